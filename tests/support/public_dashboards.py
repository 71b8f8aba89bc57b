"""Four public dashboards and the tables that each reads.

The tables are model-labelled without the parser: every word after FROM or JOIN, less the names of CTEs.
"""

import pytest

from tests.support.paths import SHARED_DATA

DASHBOARDS_DIR = SHARED_DATA / "dashboards"

needs_public_dashboards = pytest.mark.skipif(
    not DASHBOARDS_DIR.is_dir(), reason=f"the public dashboards are not in {DASHBOARDS_DIR}"
)


def _payments(*views: str) -> frozenset[str]:
    return frozenset(f"ahs_demos_catalog.payment_analysis.v_{view}" for view in views)


# By path under DASHBOARDS_DIR.
EXPECTED_TABLES: dict[str, frozenset[str]] = {
    "databricks-uc-data-discovery/uc-data-discovery.lvdash.json": frozenset(
        {
            "main.observability.table_domain_classifications",
            "main.observability.table_storage_snapshot",
            "system.access.audit",
            "system.access.column_lineage",
            "system.access.table_lineage",
            "system.access.workspaces_latest",
            "system.billing.usage",
            "system.information_schema.columns",
            "system.information_schema.table_tags",
            "system.information_schema.tables",
            "system.lakeflow.jobs",
        }
    ),
    "paymet-analysis/data_quality_unified.lvdash.json": _payments(
        "active_alerts",
        "approval_trends_by_second",
        "data_quality_summary",
        "last_hour_performance",
        "performance_by_geography",
        "silver_processed_by_second",
        "streaming_ingestion_by_second",
        "streaming_volume_per_second",
    ),
    "paymet-analysis/executive_trends_unified.lvdash.json": _payments(
        "approval_trends_by_second",
        "card_network_performance",
        "daily_trends",
        "executive_kpis",
        "merchant_segment_performance",
        "performance_by_geography",
        "solution_performance",
    ),
    "paymet-analysis/ml_optimization_unified.lvdash.json": _payments(
        "card_network_performance",
        "decline_recovery_opportunities",
        "executive_kpis",
        "merchant_segment_performance",
        "solution_performance",
        "top_decline_reasons",
    ),
}

# One dataset calls two functions in `{catalog}.{schema}`, a template that its author left unfilled.
EXPECTED_GAPS: dict[str, tuple[str, ...]] = {
    "databricks-uc-data-discovery/uc-data-discovery.lvdash.json": tuple(
        f"job_to_catalog: line {line}: a name is computed when the query runs" for line in (18, 30)
    ),
}
