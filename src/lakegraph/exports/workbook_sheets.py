"""The sheets of the workbook: the estate's report, and then cost, findings and coverage."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from pyoxigraph import Store

from lakegraph.answers.basis import basis_of, incomplete_sources
from lakegraph.answers.cost.allocation import Allocation
from lakegraph.answers.cost.cents import split
from lakegraph.answers.cost.ledger import CostLedger
from lakegraph.answers.estate.gathering import spooled_estate
from lakegraph.answers.estate.report import EstateReport, ReportedTable, Row, percent, type_name
from lakegraph.answers.selection import Selection
from lakegraph.curation.subjects import holder_of
from lakegraph.exports.sheets import Heading, Sheet
from lakegraph.sparql.catalogue import each_row
from lakegraph.store.spool import Key, Spool

Rows = Iterator[tuple[Any, ...]]
_HEADINGS = {
    "Executive Summary": "Metric, Value:time",
    "Table Inventory": "FQN, Domain, Subdomain, Tier, Type, Format, Owner, Size:bytes, Rows:count, "
    "Files:count, Managed, Description:prose, Created:time, Last Modified:time, Discovered Via, Method",
    "Data Domains": "Domain, Subdomain, Table Count:count, Total Size:bytes, Tables:prose, "
    "Tables With A Size:count, Method",
    "Data Products": "Product Name, Description:prose, Domain, Maturity, Owner, Tables:prose, Method",
    "Sensitivity PII": "Table FQN, Column, Classification, Confidence:number, Reason:prose, Regulation, "
    "Method",
    "Implicit Relationships": "Source Table, Source Column, Target Table, Target Column, Confidence:number, "
    "Reasoning:prose, Method",
    "Redundancy Report": "Table A, Table B, Similarity %:count, Shared Columns:prose, Reason:prose, "
    "Recommendation, Method",
    "Governance Scorecard": "Table FQN, Score:score, Gap Categories, Top Gaps:prose, Recommendations:prose, "
    "Not Evaluated",
    "Table Health": "FQN, Domain, Health Score:score, Issues:prose, Recommendations:prose, "
    "Last OPTIMIZE:time, Last VACUUM:time, Streaming, CDF, Not Evaluated",
    "Lineage": "Source FQN, Target FQN, Source Type, Target Type, Entity Type, Last Event:time, "
    "Event Count:count, Current",
    "History Insights": "FQN, Total Writes:count, Streaming Ops:count, OPTIMIZE:count, VACUUM:count, "
    "MERGE:count, Last Write:time, Last Write Rows:count, Last Write Bytes:bytes, History Span:count, "
    "History Read",
    "Tags & Properties": "Table FQN, Source, Name, Value, Column",
    "Feature Adoption": "Feature, Category, Severity, Current State:prose, Recommendation:prose, "
    "Tables Affected:count, Example Tables:prose",
    "Cost": "Asset, Type, Owner, Allocated:number, Producing:number, Querying:number, Currency, Note:prose",
    "Findings": "Severity, Rule, Asset, Type, Message:prose, Remedy:prose, Waived Because:prose, Id",
    "Coverage": "Source, Scope, State, Reason:prose, Grant:prose, Read At:time, Carried Forward",
}
# By the health rule that shows it to be lacking: the feature, its category, and what to do.
_FEATURES = {
    "no_optimize_30d": ("OPTIMIZE", "maintenance", "Turn on predictive optimization, or schedule OPTIMIZE."),
    "no_vacuum_30d": ("VACUUM", "maintenance", "Turn on predictive optimization, or schedule VACUUM."),
    "small_file_problem": ("Compaction", "performance", "Run OPTIMIZE, and turn on optimized writes."),
    "no_cdf_with_streaming": ("Change data feed", "streaming", "Set delta.enableChangeDataFeed to true."),
    "high_partition_count": ("Liquid clustering", "performance", "Cluster in place of partitions."),
    "outdated_delta_protocol": ("Newer Delta protocol", "compatibility", "Upgrade, if all readers can."),
}
_EXAMPLES = 5
_SEVERITIES = ("violation", "warning", "info")
_HISTORY = ("writes", "streaming_writes", "optimizes", "vacuums", "merges", "last_write", "last_write_rows")
_COST_NOTE = "Idle and unallocated cost belongs to no table. `lakegraph cost` has the whole bill."
_COST_REST = "Of the bill of {:,.2f}, {:,.2f} idle and {:,.2f} unallocated belong to no table."


def estate_sheets(
    store: Store, selection: Selection | None = None, estate: EstateReport | None = None
) -> list[Sheet]:
    """`estate` saves gathering it again, and must be narrowed to the selection already."""
    selection = selection or Selection()
    chosen = None if selection.assets is None else set(selection.assets)
    if estate is None:
        estate = spooled_estate(store)
        if chosen is not None:
            estate = estate.narrowed({fqn for fqn, t in estate.tables.items() if t.facts["iri"] in chosen})

    def is_chosen(row: Row) -> bool:
        return chosen is None or not row["iri"] or holder_of(f"<{row['iri']}>")[0][1:-1] in chosen

    tables = estate.tables
    contents: list[Iterable[Any]] = [
        _summary(store, estate, selection.title),
        (_inventory(fqn, table) for fqn, table in tables.items()),
        _domains(estate),
        _suggested(estate.products, "product", "description", "domain", "maturity", "owner_hint", "members"),
        _suggested(
            estate.sensitive, "table", "column", "classification", "confidence", "reason", "regulation"
        ),
        _suggested(estate.keys, "table", "column", "ref_table", "ref_column", "confidence", "reason"),
        _suggested(
            (row | {"similarity": percent(row["similarity"])} for row in estate.copies),
            *("table", "keep", "similarity", "shared_columns", "reason", "recommendation"),
        ),
        _worst_first(_governance(estate), score_at=1),
        _worst_first(_health(estate), score_at=2),
        (tuple(vars(flow).values()) for flow in estate.flows),
        (
            _picked(table.facts, "table", *_HISTORY, "last_write_bytes", "history_days", "history")
            for table in tables.values()
            if table.facts["history"]
        ),
        _tags(estate),
        _features(estate),
        _cost(store, filter(is_chosen, each_row(store, "cost-by-asset")), is_whole=chosen is None),
        _findings(filter(is_chosen, each_row(store, "report/findings"))),
        _coverage(store, lambda fqn: chosen is None or fqn in tables),
    ]
    return [
        Sheet(title, [Heading._make([*each.split(":"), "text"][:2]) for each in headings.split(", ")], rows)
        for (title, headings), rows in zip(_HEADINGS.items(), contents, strict=True)
    ]


def _picked(row: Row, *keys: str) -> tuple[Any, ...]:
    return tuple(row.get(key) for key in keys)


def _method(row: Row) -> str:
    method = {"model": "model-labelled", "person": "set by a person"}.get(row["method"], row["method"] or "")
    return f"{method} (confirmed)" if row["decision"] == "confirmed" else str(method)


def _suggested(rows: Iterable[Row], *keys: str) -> Rows:
    return ((*_picked(row, *keys), _method(row)) for row in rows)


def _lines(findings: list[Row], key: str) -> str:
    return "\n".join(dict.fromkeys(finding[key] for finding in findings if finding[key]))


def _summary(store: Store, estate: EstateReport, title: str) -> Rows:
    basis = basis_of(store)
    yield from {
        "Report Of": title,
        "Scan": basis.scan,
        "Scanned At": basis.clock,
        "Scanned As": basis.identity,
        "Sources Not Read Completely": ", ".join(incomplete_sources(store)) or "none",
        "Total Tables": len(estate.tables),
        "Total Size (bytes)": estate.total("size_bytes"),
        "Tables With A Known Size": estate.counted("size_bytes"),
        "Total Rows": estate.total("rows"),
        "Tables With A Known Row Count": estate.counted("rows"),
        "Total Files": estate.total("files"),
        "Tables Discovered Via Lineage": estate.total("is_backfilled"),
        "Domains": len(estate.domains()),
        "Tables With Sensitive Data": estate.total("is_sensitive"),
        "Redundant Pairs": len(estate.copies),
        "Data Products": len(estate.products),
        "Average Governance Score": estate.mean("governance"),
        "Average Health Score": estate.mean("health"),
        "Tables With Streaming Writes": estate.streamed(),
        "Tables With CDF": estate.total("change_data_feed"),
        "Tables Needing OPTIMIZE": estate.failing("no_optimize_30d"),
        "Tables Needing VACUUM": estate.failing("no_vacuum_30d"),
    }.items()


def _inventory(fqn: str, table: ReportedTable) -> tuple[Any, ...]:
    facts = table.facts
    draft = {} if facts["comment"] else table.description
    labels = {"domain": table.domain, "tier": table.tier, "description": draft}
    return (
        fqn,
        *_picked(table.domain, "domain", "subdomain"),
        table.tier.get("tier"),
        type_name(facts["type"]),
        *_picked(facts, "format", "owner", "size_bytes", "rows", "files"),
        table.is_managed,
        f"Suggested: {draft['description']}" if draft else facts["comment"],
        *_picked(facts, "created", "last_modified"),
        table.discovered_via,
        "; ".join(f"{label}: {_method(row)}" for label, row in labels.items() if row),
    )


def _domains(estate: EstateReport) -> Rows:
    members = (
        (label["domain"], label["subdomain"] or "", fqn, table.facts["size_bytes"], _method(label))
        for fqn, table in estate.tables.items()
        if (label := table.domain)
    )
    for names, group in groupby(Spool(members, itemgetter(0, 1, 2)), itemgetter(0, 1)):
        *_, fqns, all_sizes, all_methods = zip(*group, strict=True)
        sizes, methods = [size for size in all_sizes if size is not None], ", ".join(sorted(set(all_methods)))
        yield *names, len(fqns), sum(sizes) if sizes else None, ", ".join(fqns), len(sizes), methods


def _worst_first(rows: Rows, score_at: int) -> Rows:
    yield from Spool(rows, lambda row: (row[score_at] is None, row[score_at]))


def _governance(estate: EstateReport) -> Rows:
    for table in estate.tables.values():
        gaps = table.findings["governance"]
        yield (
            *_picked(table.facts, "table", "governance"),
            ", ".join(dict.fromkeys(gap["rule"] for gap in gaps)),
            _lines(gaps[:3], "message"),
            _lines(gaps[:3], "remedy"),
            ", ".join(table.unjudged["governance"]),
        )


def _health(estate: EstateReport) -> Rows:
    for table in estate.tables.values():
        yield (
            table.facts["table"],
            table.domain.get("domain"),
            table.facts["health"],
            _lines(table.findings["health"], "message"),
            _lines(table.findings["health"], "remedy"),
            *_picked(table.facts, "last_optimize", "last_vacuum"),
            table.is_streamed,
            table.facts["change_data_feed"],
            ", ".join(table.unjudged["health"]),
        )


def _tags(estate: EstateReport) -> Rows:
    for fqn, table in estate.tables.items():
        for column, key, value in table.tags:
            yield fqn, "Column Tag" if column else "Tag", key, value, column
        yield from ((fqn, "Property", *setting, None) for setting in sorted(table.properties.items()))


def _features(estate: EstateReport) -> Rows:
    # By rule, the severity for each of the first tables that fail it.
    examples: dict[str, dict[str, str]] = {rule: {} for rule in _FEATURES}
    for fqn, table in estate.tables.items():
        for row in table.findings["health"]:
            if (found := examples.get(row["rule"])) is not None and len(found) < _EXAMPLES:
                found.setdefault(fqn, row["severity"])
    for rule, (feature, category, advice) in _FEATURES.items():
        if found := examples[rule]:
            failing, unjudged = estate.failing(rule), estate.unjudged(rule)
            state = f"The rule {rule} fails for {failing:,}, and was not evaluated for {unjudged:,}."
            yield feature, category, next(iter(found.values())), state, advice, failing, ", ".join(found)


def _cost(store: Store, rows: Iterable[Row], *, is_whole: bool) -> Rows:
    """A part of the estate goes to people who may not see the whole bill."""
    bill = Allocation(store, ledger := CostLedger(store))
    rest = _COST_REST.format(bill.billed, bill.idle, bill.unallocated)
    in_cents = (
        split(row | {"allocated": bill.of_asset[row["iri"]]}, "allocated", "producing", "querying")
        if row["iri"]
        else row
        for row in rows
    )
    for row in chain([{"note": rest if is_whole and ledger.has_amounts else _COST_NOTE}], in_cents):
        amounts = _picked(row, "type", "owner", "allocated", "producing", "querying", "currency", "note")
        yield row.get("fqn") or row.get("name"), *amounts


def _findings(rows: Iterable[Row]) -> Rows:
    def gravest_first(row: Row) -> Key:
        return _SEVERITIES.index(row["severity"]), *_picked(row, "rule", "fqn", "name", "id")

    for row in Spool((row for row in rows if not row["alias_of"]), gravest_first):
        said = _picked(row, "type", "message", "remedy", "waiver", "id")
        yield row["severity"], row["rule"], row["fqn"] or row["name"], *said


def _coverage(store: Store, is_chosen: Callable[[str | None], bool]) -> Rows:
    for row in each_row(store, "coverage"):
        yield _picked(row, "source", "scope", "state", "reason", "grant", "read_at", "stale")
    for row in each_row(store, "gaps"):
        if is_chosen(row["fqn"]):
            yield row["source"], row["fqn"] or row["name"], row["gap"], row["reason"], None, None, None
