"""Forge's replies. What is unknown is null, and a field that ends in Json is JSON inside a string."""

from typing import Literal, NotRequired

# Before Python 3.12, pydantic takes only this one.
from typing_extensions import TypedDict

# A decimal string in the aggregate and for one table, and a number in a scan.
Count = int | str | None
Status = Literal["running", "complete", "failed"]


class Figures(TypedDict):
    tableCount: int | None
    totalSizeBytes: int | None
    totalRows: int | None
    totalFiles: int | None
    tablesWithStreaming: int | None
    tablesWithCDF: int | None
    tablesNeedingOptimize: int | None
    tablesNeedingVacuum: int | None
    lineageDiscoveredCount: int | None
    domainCount: int | None
    piiTablesCount: int | None
    redundancyPairsCount: int | None
    dataProductCount: int | None
    avgGovernanceScore: float | None
    genieSpaceCount: int | None
    dashboardCount: int | None
    metricViewCount: int | None
    analyticsCoveragePercent: float | None


class Header(Figures):
    scanId: str
    runId: None
    ucPath: str
    scanStatus: Status
    excludedScope: str | None
    exclusionPatterns: str | None
    inclusionPatterns: str | None
    scanDurationMs: int | None
    scanSummaryJson: str | None
    passResultsJson: str | None
    createdAt: str


class ForgeColumn(TypedDict):
    name: str
    type: str | None
    nullable: bool | None
    comment: str | None


class ForgeDetail(TypedDict):
    tableFqn: str
    catalog: str
    schema: str
    tableName: str
    tableType: str | None
    comment: str | None
    generatedDescription: str | None
    format: str | None
    provider: str | None
    location: str | None
    isManaged: bool | None
    isManagedLocation: bool | None
    owner: str | None
    sizeInBytes: Count
    numRows: Count
    numFiles: int | None
    partitionColumns: str | None
    clusteringColumns: str | None
    deltaMinReaderVersion: int | None
    deltaMinWriterVersion: int | None
    cdfEnabled: bool | None
    autoOptimize: bool | None
    tableCreatedAt: str | None
    lastModified: str | None
    createdBy: str | None
    lastAccess: str | None
    dataDomain: str | None
    dataSubdomain: str | None
    dataTier: str | None
    tierReasoning: str | None
    sensitivityLevel: str | None
    governancePriority: str | None
    governanceScore: int | None
    discoveredVia: str
    propertiesJson: str
    columnsJson: str
    tagsJson: str
    columnTagsJson: str


class ForgeHistory(TypedDict):
    tableFqn: str
    lastWriteTimestamp: str | None
    lastWriteOperation: str | None
    lastWriteRows: Count
    lastWriteBytes: Count
    totalWriteOps: int | None
    totalStreamingOps: int | None
    totalOptimizeOps: int | None
    totalVacuumOps: int | None
    totalMergeOps: int | None
    lastOptimizeTimestamp: str | None
    lastVacuumTimestamp: str | None
    hasStreamingWrites: bool | None
    historyDays: int | None
    topOperationsJson: str | None
    healthScore: int | None
    issuesJson: str
    recommendationsJson: str
    notEvaluated: list[str]


class ForgeLineage(TypedDict):
    sourceTableFqn: str
    targetTableFqn: str
    sourceType: str | None
    targetType: str | None
    entityType: str | None
    lastEventTime: str | None
    eventCount: int | None


class ForgeInsight(TypedDict):
    insightType: str
    tableFqn: str | None
    payloadJson: str
    severity: str


class Records(TypedDict):
    details: list[ForgeDetail]
    histories: list[ForgeHistory]
    lineage: list[ForgeLineage]
    insights: list[ForgeInsight]


class FullScan(Header, Records):
    pass


class ScanSummary(TypedDict):
    scanId: str
    ucPath: str
    tableCount: int | None
    scanStatus: Status
    complete: bool
    hasDetails: bool


class ScopeCoverage(TypedDict):
    ucPath: str
    scanId: str
    runId: None
    tableCount: int
    scannedAt: str


class ForgeStats(TypedDict):
    totalTables: int
    totalScans: int
    totalSizeBytes: str | None
    totalRows: str | None
    domainCount: int
    piiTablesCount: int
    avgGovernanceScore: float | None
    oldestScanAt: str | None
    newestScanAt: str | None
    coverageByScope: list[ScopeCoverage]
    assetInventory: dict[str, int | None] | None
    maturity: None
    metadataCoverage: dict[str, list[str]] | None


class Aggregate(Records):
    stats: ForgeStats


class TableLineage(TypedDict):
    upstream: list[ForgeLineage]
    downstream: list[ForgeLineage]


class OneTable(TypedDict):
    detail: ForgeDetail
    columns: list[ForgeColumn]
    history: ForgeHistory
    lineage: TableLineage
    insights: list[ForgeInsight]
    useCases: list[None]
    scanId: str | None
    metadataCoverage: dict[str, list[str]]


class Metric(TypedDict):
    label: str
    previous: int | float
    current: int | float
    change: int | float
    changeLabel: str
    direction: Literal["up", "down", "stable"]
    sentiment: Literal["positive", "negative", "neutral"]


class Trend(TypedDict):
    previous: Header
    current: Header
    metrics: list[Metric]
    newTables: list[str]
    removedTables: list[str]
    daysBetween: int


class Trends(TypedDict):
    hasTrends: bool
    message: NotRequired[str]
    trends: NotRequired[Trend]


class NodeColumn(TypedDict):
    name: str
    type: str | None
    description: str | None
    isPK: bool
    isFK: bool


class ForgeNode(TypedDict):
    tableFqn: str
    displayName: str
    description: str | None
    domain: str | None
    tier: str | None
    hasPII: bool | None
    size: int | None
    rowCount: int | None
    x: int
    y: int
    columns: list[NodeColumn]


class ForgeEdge(TypedDict):
    id: str
    source: str
    target: str
    edgeType: str
    label: str
    sourceColumn: NotRequired[str]
    targetColumn: NotRequired[str]
    confidence: NotRequired[str]
    entityType: NotRequired[str]


class EdgeCounts(TypedDict):
    fkCount: int
    implicitCount: int
    lineageCount: int


class ErdGraph(TypedDict):
    nodes: list[ForgeNode]
    edges: list[ForgeEdge]
    domains: list[str]
    stats: EdgeCounts
    metadataCoverage: dict[str, list[str]]


class ErdText(TypedDict):
    erd: str
    lineage: str


class Relationships(TypedDict):
    summary: EdgeCounts
    edges: list[ForgeEdge]
    truncated: bool
    metadataCoverage: dict[str, list[str]]


class Counters(TypedDict):
    tablesFound: int
    columnsFound: int
    lineageTablesFound: int
    lineageEdgesFound: int
    enrichedCount: int
    enrichTotal: int
    domainsFound: int
    piiDetected: int


class ForgeProgress(Counters):
    scanId: str
    phase: str
    message: str
    llmPass: str | None
    elapsedMs: int
    updatedAt: str
