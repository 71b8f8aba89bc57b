"""Our scorecard with its offenders named and dated as Lattice's nodes are."""

from dataclasses import replace

from lakegraph.analysis.lattice_graph import LatticeGraph
from lakegraph.analysis.scorecard import Scorecard
from lakegraph.analysis.scorecard_offenders import Item

_AS_IN_THE_NODE = (
    *("id", "type", "state", "owner", "created_at", "updated_at", "table_type"),
    *("creator_user_name", "created_time", "schedule"),
)
_TEXTS = ("owner", "comment", "last_queried", "last_run")


def with_node_ids(card: Scorecard, graph: LatticeGraph) -> Scorecard:
    def converted(item: Item) -> Item:
        node = graph.by_iri[item["id"]]
        texts = {name: item[name] or "" for name in _TEXTS if name in item}
        return item | texts | {name: node[name] for name in _AS_IN_THE_NODE if name in item and name in node}

    groups = [replace(group, items=list(map(converted, group.items))) for group in card.offenders]
    return replace(card, offenders=groups, notes_updated_at=card.notes_updated_at or "")
