"""The figures in the header of one of Forge's scans, and how they moved between two."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, cast

from pyoxigraph import Store

from lakegraph.answers.basis import incomplete_sources
from lakegraph.answers.estate.report import EstateReport
from lakegraph.predecessors.forge.shapes import Figures, Metric
from lakegraph.sparql.catalogue import ask

UNKNOWN = cast(Figures, dict.fromkeys(Figures.__annotations__))
# Each with its label, and whether more of it is good (1), bad (-1) or neither.
_TRENDS = {
    "tableCount": ("Tables", 0),
    "totalSizeBytes": ("Total Size", 0),
    "totalRows": ("Total Rows", 0),
    "domainCount": ("Domains", 0),
    "piiTablesCount": ("PII Tables", -1),
    "avgGovernanceScore": ("Governance Score", 1),
    "redundancyPairsCount": ("Redundancy Pairs", -1),
    "dataProductCount": ("Data Products", 1),
    "tablesWithStreaming": ("Streaming Tables", 0),
    "tablesWithCDF": ("CDF Tables", 0),
    "tablesNeedingOptimize": ("Needing OPTIMIZE", -1),
    "tablesNeedingVacuum": ("Needing VACUUM", -1),
}
_DIRECTIONS: tuple[Literal["stable", "up", "down"], ...] = ("stable", "up", "down")
_SENTIMENTS: tuple[Literal["neutral", "positive", "negative"], ...] = ("neutral", "positive", "negative")


def figures_of(store: Store, view: EstateReport, *, with_analytics: bool = True) -> Figures:
    inventory = asset_inventory(store, view) if with_analytics else {}
    spaces, dashboards = inventory.get("genieSpaceCount"), inventory.get("dashboardCount")
    is_measured = view.tables and spaces is not None and dashboards is not None
    return Figures(
        tableCount=len(view.tables),
        totalSizeBytes=view.total("size_bytes"),
        totalRows=view.total("rows"),
        totalFiles=view.total("files"),
        tablesWithStreaming=view.streamed(),
        tablesWithCDF=view.total("change_data_feed"),
        tablesNeedingOptimize=view.failing("no_optimize_30d"),
        tablesNeedingVacuum=view.failing("no_vacuum_30d"),
        lineageDiscoveredCount=view.total("is_backfilled"),
        domainCount=len(view.domains()),
        piiTablesCount=view.total("is_sensitive"),
        redundancyPairsCount=len(view.copies),
        dataProductCount=len(view.products),
        avgGovernanceScore=view.mean("governance"),
        genieSpaceCount=spaces,
        dashboardCount=dashboards,
        metricViewCount=inventory.get("metricViewCount"),
        analyticsCoveragePercent=(
            round(100 * sum(view.known("is_analysed")) / len(view.tables), 1) if is_measured else None
        ),
    )


def asset_inventory(store: Store, view: EstateReport) -> dict[str, int | None]:
    counts = {row["type"]: row["count"] for row in ask(store, "asset-counts") if row["count"]}
    unread = incomplete_sources(store)
    return {
        "genieSpaceCount": counts.get("GenieSpace", None if "genie_spaces" in unread else 0),
        "dashboardCount": counts.get("Dashboard", None if "dashboards" in unread else 0),
        "metricViewCount": view.known("table_type").count("METRIC_VIEW"),
    }


def metrics(previous: Mapping[str, Any], current: Mapping[str, Any]) -> Iterator[Metric]:
    """A figure that either scan does not know has no trend."""
    for name, (label, goodness) in _TRENDS.items():
        if (before := previous[name]) is not None and (now := current[name]) is not None:
            change = round(now - before, 1)
            sign = (change > 0) - (change < 0)
            yield Metric(
                label=label,
                previous=before,
                current=now,
                change=change,
                changeLabel=f"{change:+,}" if change else "No change",
                direction=_DIRECTIONS[sign],
                sentiment=_SENTIMENTS[sign * goodness],
            )
