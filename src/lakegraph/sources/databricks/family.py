"""The sources that read a Databricks workspace."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from lakegraph.model.kinds import namespace_listings
from lakegraph.model.vocab import Triple
from lakegraph.sources.databricks import backfill, vanishing
from lakegraph.sources.databricks.access.catalog_policies import CATALOG_POLICIES
from lakegraph.sources.databricks.access.grants import GRANTS
from lakegraph.sources.databricks.access.principals import PRINCIPALS
from lakegraph.sources.databricks.billing.cluster_runs import CLUSTER_RUNS
from lakegraph.sources.databricks.billing.months import BILLING_MONTHS
from lakegraph.sources.databricks.billing.remembered import BILLED_ASSETS
from lakegraph.sources.databricks.billing.usage import BILLING_USAGE, learn_notebook_paths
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
from lakegraph.sources.databricks.catalog.tags import COLUMN_TAGS, CONTAINER_TAGS, TABLE_TAGS
from lakegraph.sources.databricks.combining import CombinedWorkspaces
from lakegraph.sources.databricks.delta.descriptions import DELTA
from lakegraph.sources.databricks.lineage.column_reads import COLUMN_USE
from lakegraph.sources.databricks.lineage.lineage import COLUMN_LINEAGE, TABLE_LINEAGE
from lakegraph.sources.databricks.lineage.outside_lineage import OUTSIDE_LINEAGE
from lakegraph.sources.databricks.lineage.outside_reads import OUTSIDE_READS
from lakegraph.sources.databricks.lineage.unlinked_reads import UNLINKED_READS
from lakegraph.sources.databricks.lineage.use import TABLE_USE
from lakegraph.sources.databricks.redaction import Redaction
from lakegraph.sources.databricks.source import WorkspaceSource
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
from lakegraph.sources.family import Family
from lakegraph.sources.scanned import ScanRecords
from lakegraph.store.ledger import Ledger
from lakegraph.store.manifest import Coverage, Manifest
from lakegraph.store.revision import Revision

# What these mention is backfilled.
_MENTIONING = (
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
_SOURCES = (
    *_MENTIONING,
    backfill.backfill_of(_MENTIONING),
    COLUMN_LINEAGE,
    TABLE_USE,
    COLUMN_USE,
    TABLE_TAGS,
    COLUMN_TAGS,
    CONTAINER_TAGS,
    BILLING_MONTHS,
    CLUSTER_RUNS,
    BILLED_ASSETS,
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


class DatabricksSources(Family[WorkspaceSource]):
    def triples(self, scan: ScanRecords) -> Iterator[Triple]:
        learn_notebook_paths(scan)
        for source in self.sources:
            for record, read_at in scan.of(source.name):
                scan.mentions.watch(triples := source.triples(record, read_at, scan))
                yield from triples

    def combined_triples(self, scans: Sequence[ScanRecords], whole: Manifest) -> Iterator[Triple]:
        for scan in scans:
            learn_notebook_paths(scan)
        return CombinedWorkspaces(scans, whole).triples(self.sources)

    def combined_manifest(self, scans: Sequence[ScanRecords], whole: Manifest) -> Manifest:
        return CombinedWorkspaces(scans, whole).manifest()

    def carry_unseen(
        self,
        revision: Revision,
        previous: Manifest,
        ledgers: Mapping[str, Ledger],
        excluded: Collection[str],
        *,
        accepts_loss: bool,
    ) -> None:
        vanishing.carry_unseen(self.sources, revision, previous, ledgers, excluded, accepts_loss=accepts_loss)

    def redact(self, revision: Revision, patterns: Sequence[str]) -> None:
        Redaction(revision, patterns).run(source.name for source in self.sources)

    def purge(self, revision: Revision, pattern: str) -> None:
        """Its keys, masks and clones go with it, so this scan can no longer prove a table unused."""
        before = set(revision.files)
        self.redact(revision, [pattern])
        if any(file.source in namespace_listings() for file in before - set(revision.files)):
            name, reason = (
                BEYOND_SCOPE.name,
                f"what matches {pattern} was purged, and may have needed any table",
            )
            step, clock = "Ask a later scan.", revision.original.clock
            row = Coverage(source=name, scope=(), state="skipped", reason=reason, grant=step, read_at=clock)
            revision.coverage = [*(each for each in revision.coverage if each.source != name), row]


DATABRICKS = DatabricksSources(_SOURCES)
