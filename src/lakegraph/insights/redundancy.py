"""Tables that another seems to make unnecessary. Like columns alone are weak evidence: no row is read."""

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cache
from typing import NamedTuple

from lakegraph.insights.column_sets import SIMILAR, ColumnSet, SimilarSets, similarity
from lakegraph.insights.insight import Insight
from lakegraph.insights.inventory import Inventory, ScannedTable
from lakegraph.insights.links import Links
from lakegraph.insights.table_names import TableNames
from lakegraph.insights.words import Lexicon
from lakegraph.model.phrases import listed
from lakegraph.model.vocab import LG, Term, literal, text

_FEWEST_COLUMNS = 3
_MOST_SIMILAR_SETS = 4
_MOST_ANCESTORS = 100
_FAMILY = 5
_USE_ORDER = {"in-use": 0, "unknown": 1, "too-new": 2, "orphan": 3}


class _Likeness(NamedTuple):
    confidence: float
    method: str
    reason: str

    @property
    def is_copy(self) -> bool:
        return self.confidence >= 0.7


def redundant_tables(
    inventory: Inventory, lexicon: Lexicon, links: Links, names: TableNames, tier_of: dict[Term, str]
) -> list[Insight]:
    return sorted(_Search(inventory, lexicon, links, names, tier_of).insights(), key=lambda i: i.subject)


class _Search:
    def __init__(
        self,
        inventory: Inventory,
        lexicon: Lexicon,
        links: Links,
        names: TableNames,
        tier_of: dict[Term, str],
    ) -> None:
        self._inventory, self._links = inventory, links
        self._names, self._tier_of = names, tier_of
        self._spelling = cache(lambda name: "".join(lexicon.tokens(name)) or name)
        column_set = cache(self._column_set)
        # A view stores nothing, and its rows may be any selection.
        stored = (t for t in inventory.tables.values() if t.type != "View" and tier_of.get(t.iri) != "system")
        sets = {t: column_set(tuple(c.name for c in t.columns if not c.is_nested)) for t in stored}
        self._sets = {table: columns for table, columns in sets.items() if len(columns[0]) >= _FEWEST_COLUMNS}
        self._family_sizes = Counter(self._sets.values())
        self._lookalikes: set[ScannedTable] = set()
        self._mark = cache(self._copy_mark)
        self._sources = cache(self._all_sources)

    def insights(self) -> Iterator[Insight]:
        """Tables come in the order of their claim to be kept, and each is compared with a few kept ones."""
        index = SimilarSets(self._family_sizes)
        kept: set[ScannedTable] = set()
        first_with: dict[tuple[ColumnSet, Hashable], ScannedTable] = {}
        for table in sorted(self._sets, key=self._claim):
            columns, traits = self._sets[table], self._traits(table)
            alike = index.like(columns)[:_MOST_SIMILAR_SETS]
            candidates = [other for other in self._links.lineage(table) if other in kept]
            candidates += [first_with[s, t] for t in traits for s in alike if (s, t) in first_with]
            matches = [(o, like) for o in dict.fromkeys(candidates) if (like := self._likeness(table, o))]
            if matches:
                keeper, likeness = max(matches, key=lambda match: match[1].confidence)
                yield self._insight(table, keeper, likeness)
                if likeness.is_copy:
                    continue
                # It can still have copies of its own, which are known by name or by lineage.
                self._lookalikes.add(table)
            kept.add(table)
            index.add(columns)
            for trait in traits[:2] if matches else traits:
                first_with.setdefault((columns, trait), table)

    def _column_set(self, names: tuple[str, ...]) -> ColumnSet:
        audit = frozenset(self._spelling(name) for name in names if self._names.is_audit_column(name))
        return frozenset(map(self._spelling, names)) - audit, audit

    def _claim(self, table: ScannedTable) -> tuple[int, bool, int, int, float, str, str]:
        return (
            _USE_ORDER[table.use_status],
            bool(self._mark(table)),
            -(table.reads or 0),
            -len(table.consumers) - len(self._links.targets[table.iri]),
            table.cost or 0,
            table.created_at,
            table.iri,
        )

    def _traits(self, table: ScannedTable) -> list[Hashable]:
        """What a copy may have in common with its original, the most telling first."""
        subject = self._names.of(table).subject
        return [
            ("place", table.catalog, table.schema, subject),
            ("subject", subject),
            ("sources", self._sources(table)),
            ("tier", self._tier_of.get(table.iri)),
        ]

    def _all_sources(self, table: ScannedTable) -> frozenset[Hashable]:
        return frozenset((*self._links.sources[table.iri], *table.other_sources))

    def _copy_mark(self, table: ScannedTable) -> str:
        if mark := self._names.of(table).copy_mark:
            return f"{table.name} has {mark} in its name"
        if self._names.is_in_scratch_place(table):
            return f"{table.name} lies in {table.catalog}.{table.schema}"
        return ""

    def _likeness(self, table: ScannedTable, keeper: ScannedTable) -> _Likeness | None:
        if similarity(self._sets[table], self._sets[keeper]) < SIMILAR:
            return None
        if (table.iri, keeper.iri) in self._inventory.current_lineage:
            return None
        mark = self._mark(table) or (self._names.of(keeper).copy_mark and self._mark(keeper))
        is_namesake = self._names.of(table).parts == self._names.of(keeper).parts
        tiers = {self._tier_of.get(table.iri), self._tier_of.get(keeper.iri)} - {None}
        sources, keepers_sources = self._sources(table), self._sources(keeper)
        if keeper in sources and self._mark(table):
            if is_namesake:
                return _Likeness(0.9, "lineage", f"It was made from {keeper.fqn}, and {mark}.")
            return _Likeness(
                0.6, "lineage", f"It was made from {keeper.fqn}, perhaps of some rows, and {mark}."
            )
        if len(tiers) > 1:
            return None
        if keeper in sources:
            if (keeper.iri, table.iri) in self._inventory.current_lineage:
                return None
            return _Likeness(
                0.6, "lineage", f"It was made from {keeper.fqn}, and is no longer refreshed from it."
            )
        if self._descends(table, keeper) or self._descends(keeper, table):
            return None
        if is_namesake and mark:
            is_beside = (table.catalog, table.schema) == (keeper.catalog, keeper.schema)
            return _Likeness(0.8 if is_beside else 0.65, "names", f"The names match, and {mark}.")
        if sources and sources == keepers_sources:
            return _Likeness(0.65 if is_namesake else 0.5, "lineage", "Both are built from the same sources.")
        family = self._family_sizes[self._sets[table]]
        # Tables that are filled from different places hold different rows.
        if keeper in self._lookalikes or bool(sources) + bool(keepers_sources) > (family <= _FAMILY):
            return None
        if family > _FAMILY:
            return _Likeness(
                0.3, "columns", f"{family:,} tables have these columns, and may be parts of one."
            )
        return _Likeness(0.4, "columns", "Only the columns suggest it, and the rows may differ.")

    def _descends(self, table: ScannedTable, ancestor: ScannedTable) -> bool:
        upstream, seen = [table], {table}
        for reached in upstream:
            for source in self._links.sources[reached.iri][:_MOST_ANCESTORS]:
                if source is ancestor:
                    return True
                if source not in seen and len(seen) < _MOST_ANCESTORS:
                    seen.add(source)
                    upstream.append(source)
        return False

    def _insight(self, table: ScannedTable, keeper: ScannedTable, likeness: _Likeness) -> Insight:
        keepers = self._sets[keeper][0] | self._sets[keeper][1]
        own = [column.name for column in table.columns if not column.is_nested]
        shared = [name for name in own if self._spelling(name) in keepers]
        extra = [name for name in own if self._spelling(name) not in keepers]
        extra += self._own_fields(table, keeper, shared)
        is_judged = table.use_status in ("in-use", "orphan") and keeper.use_status != "unknown"
        stale = [each.fqn for each in (table, keeper) if each.is_stale]
        if not likeness.is_copy or not is_judged or stale:
            recommendation = "investigate"
        else:
            recommendation = "archive" if table.use_status == "orphan" and not extra else "consolidate"
        reason = f"{likeness.reason} It {_use(table)}; {keeper.fqn} {_use(keeper)}."
        if extra:
            reason += f" It alone has {listed(extra)}."
        if stale:
            reason += f" This scan did not read {listed(stale)}."
        details = (
            (LG.similarity, literal(round(similarity(self._sets[table], self._sets[keeper]), 2))),
            (LG.sharedColumns, text(", ".join(shared))),
        )
        return Insight(
            "redundancy",
            table.iri,
            recommendation,
            likeness.confidence,
            likeness.method,
            reason,
            keeper.iri,
            details,
        )

    def _own_fields(self, table: ScannedTable, keeper: ScannedTable, shared: list[str]) -> list[str]:
        """Those that the keeper lacks, inside the structs that both have."""
        fields = [column.name for column in table.columns if column.is_nested]
        if not fields:
            return []
        structs, keepers = set(shared), {self._spelling(c.name) for c in keeper.columns if c.is_nested}
        return [f for f in fields if f.partition(".")[0] in structs and self._spelling(f) not in keepers]


def _use(table: ScannedTable) -> str:
    use = {
        "in-use": f"is in use, with {table.reads:,} reads in 30 days" if table.reads else "is in use",
        "orphan": "is unused",
        "too-new": "is too new to judge",
        "unknown": "may have readers that the scan could not see",
    }[table.use_status]
    return f"{use}, and cost {table.cost:,.2f} in the window" if table.cost else use
