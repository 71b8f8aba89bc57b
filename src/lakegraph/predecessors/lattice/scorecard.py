"""The scorecard as Lattice works it out, with its offenders named and dated as Lattice's nodes are."""

from collections.abc import Collection
from dataclasses import replace

from lakegraph.answers.scorecard.counts import Definition, ScoreCounts, definitions, graded, weighted
from lakegraph.answers.scorecard.offenders import Item
from lakegraph.answers.scorecard.scorecard import Scorecard
from lakegraph.predecessors.lattice.graph import LatticeGraph

_AS_IN_THE_NODE = (
    *("id", "type", "state", "owner", "created_at", "updated_at", "table_type"),
    *("creator_user_name", "created_time", "schedule"),
)
_TEXTS = ("owner", "comment", "last_queried", "last_run")
_EDGE_TYPES = ("queries", "derivedFrom", "feedsInto", "writesTo", "readsFrom", "indexesFrom")
_TOP_STEP_FOR_ORPHANS = (90, 100)


class LatticeCounts(ScoreCounts):
    """An orphan is a table without an edge, and the dimensions that have data share the others' weight."""

    def test_of(self, key: str) -> str:
        return "connection" if key == "orphan_rate" else key

    def may_miss_assets(self, definition: Definition, catalog: str | None) -> bool:
        return False

    def unproven(self, catalog: str | None, without: Collection[str]) -> list[Definition]:
        return []

    def wanted(self, catalog: str | None, without: Collection[str]) -> list[Definition]:
        """A catalog's own scorecard takes in the workspace's compute and DBUs. A few orphans cost nothing."""
        return [
            replace(each, steps=(_TOP_STEP_FOR_ORPHANS, *each.steps[1:]))
            if each.key == "orphan_rate"
            else each
            for each in super().wanted(None, without)
        ]

    def catalog_grade(self, catalog: str, without: Collection[str]) -> tuple[int, str, int] | None:
        """The list of catalogs does not, and grades before it rounds."""
        unused = {*without, *(each.key for each in definitions() if not each.per_catalog)}
        if not (scores := self.scores(catalog, unused)):
            return None
        return round(weighted(scores)), graded(weighted(scores))[0], self.at_most(catalog, unused)


def with_node_ids(card: Scorecard, graph: LatticeGraph) -> Scorecard:
    def converted(item: Item) -> Item:
        node = graph.by_iri[item["id"]]
        texts = {name: item[name] or "" for name in _TEXTS if name in item}
        return item | texts | {name: node[name] for name in _AS_IN_THE_NODE if name in item and name in node}

    groups = [replace(group, items=list(map(converted, group.items))) for group in card.offenders]
    dimensions = [
        replace(each, detail=each.detail | {"edge_types_checked": list(_EDGE_TYPES)})
        if each.key == "orphan_rate"
        else each
        for each in card.dimensions
    ]
    return replace(
        card, dimensions=dimensions, offenders=groups, notes_updated_at=card.notes_updated_at or ""
    )
