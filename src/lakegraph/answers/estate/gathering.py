"""The rows of named queries, joined by table. They are joined on disk, as there may be millions."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from pyoxigraph import Store

from lakegraph.answers.estate.report import EstateReport, ReportedTable, Row, TableFlow, type_name
from lakegraph.curation.subjects import holder_of, value_of
from lakegraph.model.vocab import PREFIXES
from lakegraph.sparql.catalogue import each_row
from lakegraph.store.spool import Key, Spool, SpooledMapping

_LABELS = {"domain": "domains", "tier": "tiers", "description": "descriptions"}


def estate_of(store: Store) -> EstateReport:
    """In memory, for many questions."""
    spooled = spooled_estate(store)
    parts = (spooled.flows, spooled.sensitive, spooled.keys, spooled.copies, spooled.products)
    return EstateReport(dict(spooled.tables), *map(list[Any], parts))


def spooled_estate(store: Store) -> EstateReport:
    return EstateReport(
        SpooledMapping(_tables(store), lambda table: table.facts["table"]),
        Spool(_flows(store)),
        Spool(each_row(store, "sensitive-columns")),
        Spool(each_row(store, "implicit-keys")),
        Spool(each_row(store, "redundant-tables"), lambda row: (-(row["similarity"] or 0),)),
        Spool(each_row(store, "data-products")),
    )


def _tables(store: Store) -> Iterator[ReportedTable]:
    details = SpooledMapping(each_row(store, "table-details"), itemgetter("table"))
    labels = {
        label: Spool(each_row(store, query), itemgetter("table", "confidence"))
        for label, query in _LABELS.items()
    }
    findings = Spool((row for row in each_row(store, "report/findings") if row["waiver"] is None), _costliest)
    unjudged = Spool(each_row(store, "report/unjudged"), itemgetter("iri", "rule"))
    tags = Spool(_tags(store), lambda tag: tag[:1])
    properties = Spool(
        each_row(store, "map/values", property=PREFIXES["lg"] + "tableProperty"), lambda row: (row["asset"],)
    )
    for facts in each_row(store, "report/tables"):
        iri, fqn = facts["iri"], facts["table"]
        if (detail := details.get(fqn)) is None:
            continue
        table = ReportedTable(detail | facts)
        for label, rows in labels.items():
            # The surest comes last.
            for row in rows.under(fqn):
                getattr(table, label).update(row)
        for row in findings.under(iri):
            table.findings[row["group"]].append(row)
        for row in unjudged.under(iri):
            table.unjudged[row["group"]].append(row["rule"])
        table.tags.extend(tag[1:] for tag in tags.under(iri))
        table.properties.update(row["value"].split("=", 1) for row in properties.under(iri))
        yield table


def _costliest(finding: Row) -> Key:
    return finding["iri"], -(finding["points"] or 0), finding["rule"], finding["id"]


def _tags(store: Store) -> Iterator[tuple[str, str | None, str, str | None]]:
    """Each with the IRI of its table, and the name of its column if it is on one."""
    for row in each_row(store, "map/tags"):
        holder, path = holder_of(node := f"<{row['subject']}>")
        yield holder[1:-1], value_of(store, node, "name") if path else None, row["key"], row["value"]


def _flows(store: Store) -> Iterator[TableFlow]:
    movers = Spool(each_row(store, "report/movers"), lambda row: (f"{row['writes']} {row['table']}",))

    def moving(table: str, *, writes: bool) -> set[tuple[str, str]]:
        return {(row["mover"], row["type"]) for row in movers.under(f"{writes} {table}")}

    ends = itemgetter("source", "target")
    for source, leaving in groupby(Spool(each_row(store, "report/lineage"), ends), itemgetter("source")):
        readers = moving(source, writes=False)
        for target, accounts in groupby(leaving, itemgetter("target")):
            rows = list(accounts)
            kinds = {kind for _, kind in readers & moving(target, writes=True)}
            yield TableFlow(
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
