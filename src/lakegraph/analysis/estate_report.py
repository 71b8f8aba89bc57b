"""What the workbook and Forge's routes say of tables: rows of named queries, joined by table."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from pyoxigraph import Store

from lakegraph.curation.subjects import holder_of, value_of
from lakegraph.graph.vocab import PREFIXES
from lakegraph.sparql.catalogue import ask

Row = dict[str, Any]


@dataclass(frozen=True)
class Table:
    """`facts` has the columns of `table-details` and `forge/tables`."""

    facts: Row
    # Rows of the queries `domains`, `tiers` and `descriptions`, or empty.
    domain: Row = field(default_factory=dict)
    tier: Row = field(default_factory=dict)
    description: Row = field(default_factory=dict)
    # By group of rules: the findings that are not waived, and the rules that were not evaluated.
    findings: defaultdict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))
    unjudged: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    # Each with its column, or None for the table's own.
    tags: list[tuple[str | None, str, str | None]] = field(default_factory=list)
    properties: dict[str, str] = field(default_factory=dict)

    @property
    def is_managed(self) -> bool | None:
        kind = self.facts["table_type"] or ""
        return (
            True
            if kind.startswith("MANAGED")
            else False
            if kind.startswith(("EXTERNAL", "FOREIGN"))
            else None
        )

    @property
    def is_streamed(self) -> bool | None:
        return None if self.facts["streaming_writes"] is None else self.facts["streaming_writes"] > 0

    @property
    def discovered_via(self) -> str:
        return "lineage" if self.facts["is_backfilled"] else "selected"

    def fails(self, rule: str) -> bool:
        return any(finding["rule"] == rule for finding in self.findings["health"])


@dataclass(frozen=True)
class Flow:
    source: str
    target: str
    source_type: str | None
    target_type: str | None
    entity_type: str | None
    last_seen: str | None
    events: int | None
    is_current: bool


@dataclass(frozen=True)
class Estate:
    tables: dict[str, Table]
    flows: list[Flow]
    sensitive: list[Row]
    keys: list[Row]
    copies: list[Row]
    products: list[Row]
    # Of all assets, the waived ones too.
    findings: list[Row]

    def narrowed(self, fqns: Collection[str]) -> "Estate":
        """What is said of these tables. A flow, key, copy or product may lead to others."""
        return replace(
            self,
            tables={fqn: table for fqn, table in self.tables.items() if fqn in fqns},
            flows=[flow for flow in self.flows if flow.source in fqns or flow.target in fqns],
            sensitive=[row for row in self.sensitive if row["table"] in fqns],
            keys=[row for row in self.keys if row["table"] in fqns],
            copies=[row for row in self.copies if row["table"] in fqns],
            products=[row for row in self.products if any(fqn in fqns for fqn in listed(row["members"]))],
        )

    def known(self, fact: str) -> list[Any]:
        return [table.facts[fact] for table in self.tables.values() if table.facts[fact] is not None]

    def total(self, fact: str) -> int | None:
        """Over the tables for which it is known."""
        return sum(known) if (known := self.known(fact)) or not self.tables else None

    def mean(self, fact: str) -> float | None:
        return round(sum(known) / len(known), 1) if (known := self.known(fact)) else None

    def streamed(self) -> int | None:
        return sum(map(bool, known)) if (known := self.known("streaming_writes")) or not self.tables else None

    def failing(self, rule: str) -> int | None:
        """Unknown if no table fails it, and it was not evaluated for some that might."""
        tables = self.tables.values()
        count = sum(table.fails(rule) for table in tables)
        is_blind = any(rule in table.unjudged["health"] for table in tables)
        return None if is_blind and not count else count

    def domains(self) -> set[str]:
        return {table.domain["domain"] for table in self.tables.values() if table.domain}


def estate_of(store: Store) -> Estate:
    details = {row["table"]: row for row in ask(store, "table-details")}
    facts = sorted(ask(store, "forge/tables"), key=lambda row: row["table"])
    tables = {row["table"]: Table(details[row["table"]] | row) for row in facts if row["table"] in details}
    by_iri = {table.facts["iri"]: table for table in tables.values()}
    for query, label in (("domains", "domain"), ("tiers", "tier"), ("descriptions", "description")):
        for row in sorted(ask(store, query), key=lambda row: row["confidence"] or 0):
            if table := tables.get(row["table"]):
                getattr(table, label).update(row)
    findings = ask(store, "forge/findings")
    for row in findings:
        if row["iri"] in by_iri and row["waiver"] is None:
            by_iri[row["iri"]].findings[row["group"]].append(row)
    for row in ask(store, "forge/unjudged"):
        if table := by_iri.get(row["iri"]):
            table.unjudged[row["group"]].append(row["rule"])
    for row in ask(store, "map/tags"):
        holder, path = holder_of(node := f"<{row['subject']}>")
        if table := by_iri.get(holder[1:-1]):
            table.tags.append((value_of(store, node, "name") if path else None, row["key"], row["value"]))
    for row in ask(store, "map/values", property=PREFIXES["lg"] + "tableProperty"):
        if table := by_iri.get(row["asset"]):
            table.properties.update([row["value"].split("=", 1)])
    return Estate(
        tables,
        list(_flows(store)),
        ask(store, "sensitive-columns"),
        ask(store, "implicit-keys"),
        sorted(ask(store, "redundant-tables"), key=lambda row: -(row["similarity"] or 0)),
        ask(store, "data-products"),
        findings,
    )


def listed(names: str | None) -> list[str]:
    return names.split(", ") if names else []


def type_name(kind: str | None) -> str | None:
    """As Databricks spells it."""
    return kind and kind.replace("dView", "d_View").replace("gTable", "g_Table").upper()


def percent(share: float | None) -> int | None:
    return None if share is None else round(100 * share)


def _flows(store: Store) -> Iterator[Flow]:
    movers: defaultdict[tuple[str, bool], set[tuple[str, str]]] = defaultdict(set)
    for row in ask(store, "forge/movers"):
        movers[row["table"], row["writes"]].add((row["mover"], row["type"]))
    accounts = defaultdict(list)
    for row in ask(store, "forge/lineage"):
        accounts[row["source"], row["target"]].append(row)
    for (source, target), rows in sorted(accounts.items()):
        kinds = {kind for _, kind in movers[source, False] & movers[target, True]}
        yield Flow(
            source,
            target,
            type_name(rows[0]["source_type"]),
            type_name(rows[0]["target_type"]),
            type_name(kinds.pop()) if len(kinds) == 1 else None,
            _greatest(row["last_seen"] for row in rows),
            _greatest(row["events"] for row in rows),
            any(row["is_current"] for row in rows),
        )


def _greatest(values: Iterable[Any]) -> Any:
    return max((value for value in values if value is not None), default=None)
