"""All sources. Where two describe the same asset, the earlier one's description stands."""

from lakegraph.sources.databricks import backfill
from lakegraph.sources.databricks.access.catalog_policies import CATALOG_POLICIES
from lakegraph.sources.databricks.access.grants import GRANTS
from lakegraph.sources.databricks.access.principals import PRINCIPALS
from lakegraph.sources.databricks.billing.usage import BILLING_USAGE
from lakegraph.sources.databricks.billing.warehouse_work import QUERY_HISTORY
from lakegraph.sources.databricks.billing.writes import BILLED_WRITES
from lakegraph.sources.databricks.catalog.beyond_scope import BEYOND_SCOPE
from lakegraph.sources.databricks.catalog.catalogs import CATALOGS
from lakegraph.sources.databricks.catalog.keys import KEYS
from lakegraph.sources.databricks.catalog.lakebase import LAKEBASE_INSTANCES, LAKEBASE_PROJECTS
from lakegraph.sources.databricks.catalog.model_versions import MODEL_VERSIONS
from lakegraph.sources.databricks.catalog.monitors import MONITORS
from lakegraph.sources.databricks.catalog.pipeline_tables import PIPELINE_TABLES
from lakegraph.sources.databricks.catalog.renames import RENAMES
from lakegraph.sources.databricks.catalog.schemas import FUNCTIONS, MODELS, SCHEMAS, VOLUMES
from lakegraph.sources.databricks.catalog.shallow_clones import SHALLOW_CLONES
from lakegraph.sources.databricks.catalog.sharing import CONNECTIONS, RECIPIENTS, SHARES
from lakegraph.sources.databricks.catalog.synced_tables import SYNCED_TABLES
from lakegraph.sources.databricks.catalog.tables import TABLES
from lakegraph.sources.databricks.catalog.tags import COLUMN_TAGS, TABLE_TAGS
from lakegraph.sources.databricks.delta.descriptions import DELTA
from lakegraph.sources.databricks.lineage.column_reads import COLUMN_USE
from lakegraph.sources.databricks.lineage.lineage import COLUMN_LINEAGE, TABLE_LINEAGE
from lakegraph.sources.databricks.lineage.outside_lineage import OUTSIDE_LINEAGE
from lakegraph.sources.databricks.lineage.outside_reads import OUTSIDE_READS
from lakegraph.sources.databricks.lineage.unlinked_reads import UNLINKED_READS
from lakegraph.sources.databricks.lineage.use import TABLE_USE
from lakegraph.sources.databricks.workspace.alerts import ALERTS
from lakegraph.sources.databricks.workspace.apps import APPS
from lakegraph.sources.databricks.workspace.compute import CLUSTERS, WAREHOUSES
from lakegraph.sources.databricks.workspace.dashboards import DASHBOARDS
from lakegraph.sources.databricks.workspace.genie import GENIE_SPACES
from lakegraph.sources.databricks.workspace.job_fates import JOB_FATES
from lakegraph.sources.databricks.workspace.job_runs import JOB_RUNS
from lakegraph.sources.databricks.workspace.jobs import JOBS
from lakegraph.sources.databricks.workspace.pipelines import PIPELINES
from lakegraph.sources.databricks.workspace.saved_queries import SAVED_QUERIES
from lakegraph.sources.databricks.workspace.serving import SERVING_ENDPOINTS
from lakegraph.sources.databricks.workspace.vector_search import VECTOR_INDEXES
from lakegraph.sources.source import Source

# What these mention is backfilled.
MENTIONING = (
    CATALOGS,
    SCHEMAS,
    TABLES,
    VOLUMES,
    MODELS,
    FUNCTIONS,
    KEYS,
    WAREHOUSES,
    CLUSTERS,
    JOBS,
    PIPELINES,
    DASHBOARDS,
    GENIE_SPACES,
    APPS,
    LAKEBASE_INSTANCES,
    LAKEBASE_PROJECTS,
    CONNECTIONS,
    SHARES,
    RECIPIENTS,
    SERVING_ENDPOINTS,
    VECTOR_INDEXES,
    ALERTS,
    SAVED_QUERIES,
    OUTSIDE_LINEAGE,
    MONITORS,
    SYNCED_TABLES,
    MODEL_VERSIONS,
    PIPELINE_TABLES,
    TABLE_LINEAGE,
    BILLING_USAGE,
    BILLED_WRITES,
    QUERY_HISTORY,
)
# What it finds is mapped by the connector that found it.
BACKFILL = Source(
    backfill.SOURCE, lambda reading: backfill.Backfill(reading, MENTIONING).run(), backfill.stub_triples
)
CONNECTORS = (
    *MENTIONING,
    BACKFILL,
    COLUMN_LINEAGE,
    TABLE_USE,
    COLUMN_USE,
    TABLE_TAGS,
    COLUMN_TAGS,
    PRINCIPALS,
    RENAMES,
    GRANTS,
    JOB_RUNS,
    UNLINKED_READS,
    OUTSIDE_READS,
    CATALOG_POLICIES,
    JOB_FATES,
    BEYOND_SCOPE,
    DELTA,
    SHALLOW_CLONES,
)
SOURCES = tuple(connector.source for connector in CONNECTORS)


def finder_of(kind: str) -> Source:
    return next(connector for connector in MENTIONING if connector.kind == kind and connector.by_name)
