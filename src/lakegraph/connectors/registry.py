"""All sources. Where two describe the same asset, the earlier one's description stands."""

from lakegraph.connectors import backfill
from lakegraph.connectors.alerts import ALERTS
from lakegraph.connectors.apps import APPS
from lakegraph.connectors.base import Connector
from lakegraph.connectors.beyond_scope import BEYOND_SCOPE
from lakegraph.connectors.billing import BILLING_USAGE
from lakegraph.connectors.billing_writes import BILLED_WRITES
from lakegraph.connectors.catalog_policies import CATALOG_POLICIES
from lakegraph.connectors.catalogs import CATALOGS
from lakegraph.connectors.column_reads import COLUMN_USE
from lakegraph.connectors.compute import CLUSTERS, WAREHOUSES
from lakegraph.connectors.dashboards import DASHBOARDS
from lakegraph.connectors.delta import DELTA
from lakegraph.connectors.genie import GENIE_SPACES
from lakegraph.connectors.grants import GRANTS
from lakegraph.connectors.job_fates import JOB_FATES
from lakegraph.connectors.job_runs import JOB_RUNS
from lakegraph.connectors.jobs import JOBS
from lakegraph.connectors.keys import KEYS
from lakegraph.connectors.lakebase import LAKEBASE_INSTANCES, LAKEBASE_PROJECTS
from lakegraph.connectors.lineage import COLUMN_LINEAGE, TABLE_LINEAGE
from lakegraph.connectors.model_versions import MODEL_VERSIONS
from lakegraph.connectors.monitors import MONITORS
from lakegraph.connectors.outside_lineage import OUTSIDE_LINEAGE
from lakegraph.connectors.outside_reads import OUTSIDE_READS
from lakegraph.connectors.pipeline_tables import PIPELINE_TABLES
from lakegraph.connectors.pipelines import PIPELINES
from lakegraph.connectors.principals import PRINCIPALS
from lakegraph.connectors.renames import RENAMES
from lakegraph.connectors.saved_queries import SAVED_QUERIES
from lakegraph.connectors.schemas import FUNCTIONS, MODELS, SCHEMAS, VOLUMES
from lakegraph.connectors.serving import SERVING_ENDPOINTS
from lakegraph.connectors.shallow_clones import SHALLOW_CLONES
from lakegraph.connectors.sharing import CONNECTIONS, RECIPIENTS, SHARES
from lakegraph.connectors.synced_tables import SYNCED_TABLES
from lakegraph.connectors.tables import TABLES
from lakegraph.connectors.tags import COLUMN_TAGS, TABLE_TAGS
from lakegraph.connectors.unlinked_reads import UNLINKED_READS
from lakegraph.connectors.use import TABLE_USE
from lakegraph.connectors.vector_search import VECTOR_INDEXES
from lakegraph.connectors.warehouse_work import QUERY_HISTORY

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
BACKFILL = Connector(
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


def finder_of(kind: str) -> Connector:
    return next(connector for connector in MENTIONING if connector.kind == kind and connector.by_name)
