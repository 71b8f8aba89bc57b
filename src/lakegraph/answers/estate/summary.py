"""The executive summary. Each number in it is a row of the query `estate-figures`, or a sum of those."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from pyoxigraph import Store

from lakegraph.answers.basis import Basis, Gap, basis_of, coverage_gaps
from lakegraph.model.kinds import listings_of, sources_of
from lakegraph.model.phrases import counted
from lakegraph.sparql.catalogue import named_query, rows

Severity = Literal["critical", "high", "medium", "info"]
_QUERY = "estate-figures"
_UNITS = ("B", "kB", "MB", "GB", "TB", "PB")
_LISTINGS = listings_of("Catalog", "Schema", "Table")
_TAGS, _LINEAGE = sources_of("hasTag"), sources_of("readsFrom")
# What each finding's numbers rest on.
_SOURCES = {
    "landscape": _LISTINGS,
    "products": _LINEAGE,
    "privacy": (*_LISTINGS, *_TAGS, *sources_of("feedsInto", on="Column")),
    "discoverability": (*sources_of("hasTag", on="Relation"), *_LINEAGE),
    "redundancy": (*_LINEAGE, *sources_of("hasReader", on="Relation")),
    "relationships": sources_of("hasKey"),
    "governance": _TAGS,
}


@dataclass(frozen=True)
class SummaryFinding:
    id: str
    title: str
    severity: Severity
    text: str
    # The named query that lists what was counted.
    query: str


@dataclass(frozen=True)
class Summary:
    business: list[SummaryFinding]
    technical: list[SummaryFinding]
    # By figure and then by part, which is empty for a figure that has none.
    figures: dict[str, dict[str, int]]
    gaps: list[Gap]
    basis: Basis


class _Figures(defaultdict[str, Counter[str]]):
    def total(self, figure: str) -> int:
        return self[figure].total()


def summary(store: Store) -> Summary:
    figures = _Figures(Counter)
    for row in rows(store, _QUERY):
        figures[row["figure"]][row["part"] or ""] = row["value"]
    gaps = coverage_gaps(store, *named_query(_QUERY).needs)
    unread = {gap.source for gap in gaps}
    rule = figures["untagged_rule"]
    is_unseen = {
        "declared_keys": any(source in unread for source in sources_of("hasKey")),
        "untagged_sensitive_tables": not rule or rule["not_evaluated"] > 0,
    }
    for figure in is_unseen:
        if is_unseen[figure] and not figures.total(figure):
            del figures[figure]
    plain = {figure: dict(parts) for figure, parts in figures.items() if parts}
    business, technical = (
        [_qualified(finding, unread) for finding in findings]
        for findings in (_business(figures), _technical(figures))
    )
    return Summary(business, technical, plain, gaps, basis_of(store))


def _qualified(finding: SummaryFinding, unread: set[str]) -> SummaryFinding:
    """A finding is quoted without the gaps below it, so it names its own."""
    if missed := [source for source in _SOURCES.get(finding.id, ()) if source in unread]:
        return replace(finding, text=f"{finding.text} Not read completely: {', '.join(missed)}.")
    return finding


def size_text(count: float) -> str:
    """In powers of 1,000, as storage is priced and as the web app shows sizes."""
    power = next((n for n in range(len(_UNITS)) if round(count / 1000**n, 1) < 1000), len(_UNITS) - 1)
    return f"{count / 1000**power:,.1f}".removesuffix(".0") + f" {_UNITS[power]}"


def _business(figures: _Figures) -> Iterator[SummaryFinding]:
    tables, sizes, containers = figures.total("tables"), figures["bytes"], figures["containers"]
    storage = "Their size is unknown."
    if sizes["counted_in"]:
        storage = (
            f"Size is known for {sizes['counted_in']:,} of them, and comes to {size_text(sizes['sum'])}."
        )
    catalogs = containers["Catalog"] + containers["ForeignCatalog"]
    where = f"{counted(containers['Schema'], 'schema')} of {counted(catalogs, 'catalog')}"
    text = f"The scan saw {counted(tables, 'table')}, views included, in {where}. {storage}"
    yield SummaryFinding("landscape", "Your Data Landscape", "info", text, "table-details")

    if bare := tables - figures.total("commented"):
        text = f"No comment tells an analyst what is in {_share(bare, tables)} tables and views."
        yield SummaryFinding(
            "self_service", "Self-Service Readiness", _by_share(bare, tables), text, "descriptions"
        )

    if products := figures["products"]:
        text = f"Lineage suggests {counted(products.total(), 'data product')}: {_parts(products)}."
        yield SummaryFinding("products", "Business Data Products", "info", text, "data-products")

    sensitive, unseen = figures.total("sensitive_tables"), figures.total("without_columns")
    weak = figures.total("weakly_suggested_columns")
    if sensitive or unseen or weak:
        untagged = figures.total("untagged_sensitive_tables")
        text = "No sensitive column was found."
        if sensitive:
            text = (
                f"Sensitive data seems to be in {counted(figures.total('sensitive_columns'), 'column')} of "
            )
            text += f"{counted(sensitive, 'table')}. {_untagged(untagged, figures['untagged_rule'])}"
        if weak:
            others = figures.total("weakly_suggested_tables")
            and_tables = f", and so to {counted(others, 'other table')}" if others else ""
            text += f" Weaker signs point to {counted(weak, 'other column')}{and_tables}."
        if regulations := sorted({name for part in figures["regulations"] for name in part.split(", ")}):
            text += f" These may apply: {', '.join(regulations)}."
        if unseen:
            text += f" The columns of {counted(unseen, 'table')} could not be seen."
        severity: Severity = "critical" if untagged else "medium"
        yield SummaryFinding("privacy", "Regulatory & Privacy Exposure", severity, text, "sensitive-columns")

    if unplaced := tables - figures.total("domains"):
        text = f"Nothing shows the business domain of {_share(unplaced, tables)} tables and views."
        severity = "medium" if unplaced * 5 > tables else "info"
        yield SummaryFinding("discoverability", "Data Discoverability", severity, text, "domain-summary")

    if copies := figures["redundant"]:
        text = f"Tables that may repeat another: {copies.total():,} ({_parts(copies)})."
        if size := figures.total("redundant_bytes"):
            text += f" They take at least {size_text(size)}."
        text += " Copies drift apart, and then give different answers."
        yield SummaryFinding(
            "redundancy", "Wasted Spend & Inconsistency Risk", "medium", text, "redundant-tables"
        )


def _technical(figures: _Figures) -> Iterator[SummaryFinding]:
    labelled = {"Types": "tables", "Table types": "table_types", "Formats": "formats", "Tiers": "tiers"}
    text = " ".join(f"{label}: {_parts(figures[name])}." for label, name in labelled.items() if figures[name])
    yield SummaryFinding(
        "composition", "Estate Composition", "info", text or "No table was seen.", "table-details"
    )

    if keys := figures.total("implicit_keys"):
        declared = f"{figures.total('declared_keys'):,}" if figures["declared_keys"] else "unknown"
        text = (
            f"Columns that seem to refer to a key, with no constraint to say so: {keys:,}. "
            f"Declared foreign keys: {declared}."
        )
        yield SummaryFinding("relationships", "Undocumented Relationships", "info", text, "implicit-keys")

    if priorities := figures["governance_priority"]:
        mean = figures.total("governance_points") / priorities.total()
        lowest = sorted(figures["lowest_governance"].items(), key=lambda pair: pair[::-1])
        text = (
            f"The mean is {mean:.0f} of 100 over {counted(priorities.total(), 'table')}. By priority: "
            f"{_parts(priorities)}. Lowest: {', '.join(f'{name} ({score})' for name, score in lowest)}. "
            "A rule that could not be evaluated withholds its points."
        )
        severity: Severity = (
            "critical" if mean < 30 else "high" if mean < 50 else "medium" if mean < 70 else "info"
        )
        yield SummaryFinding("governance", "Governance Score", severity, text, "governance-gaps")

    if views := figures["tables"]["View"]:
        known = figures.total("views_with_sources")
        text = f"A source is known for {_share(known, views)} views."
        yield SummaryFinding(
            "views", "Views in the Estate", "info" if known == views else "medium", text, "gaps"
        )


def _untagged(count: int, rule: Counter[str]) -> str:
    if not rule:
        return "The rule pii_untagged is off."
    if not rule["not_evaluated"]:
        return f"The rule pii_untagged fails for {count:,}."
    failed = f"fails for {count:,}, and " if count else ""
    return f"The rule pii_untagged {failed}could not be evaluated for {rule['not_evaluated']:,}."


def _by_share(count: int, whole: int) -> Severity:
    return "high" if count * 2 > whole else "medium" if count * 5 > whole else "info"


def _share(count: int, whole: int) -> str:
    return f"{count:,} ({count / whole:.0%}) of {whole:,}"


def _parts(counts: Mapping[str, int]) -> str:
    return ", ".join(
        f"{count:,} {part}" for part, count in sorted(counts.items(), key=lambda p: (-p[1], p[0])) if count
    )
