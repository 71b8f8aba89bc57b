"""The exports' types of node, and the `lg:` property behind each of their plain fields."""

from typing import NamedTuple

from lakegraph.model.kinds import kinds_of


class NodeType(NamedTuple):
    prefix: str
    color: str
    icon: str
    fields: dict[str, str]


_DATED = {"comment": "comment", "created_at": "createdAt", "updated_at": "updatedAt"}
_OWNED = _DATED | {"owner": "ownerName"}
_CATALOG = _OWNED | {"catalog_type": "subtype"}
_TABLE = _OWNED | {"table_type": "tableType", "data_source_format": "format", "row_count": "credibleRowCount"}
_VOLUME = _OWNED | {"volume_type": "subtype", "storage_location": "location"}
_RUN = {"state": "state", "creator_user_name": "isCreatedBy"}
_SERVICE = {"state": "state", "creator": "isCreatedBy"}
_WAREHOUSE = {
    "warehouse_type": "subtype",
    "state": "state",
    "cluster_size": "size",
    "num_clusters": "workerCount",
    "auto_stop_mins": "autoStopMinutes",
    "creator_name": "isCreatedBy",
}
_CLUSTER = _RUN | {
    "spark_version": "runtimeVersion",
    "node_type_id": "size",
    "num_workers": "workerCount",
    "cluster_source": "subtype",
}
_JOB = {"creator_user_name": "isCreatedBy", "created_time": "createdAt", "schedule": "schedule"}
_DASHBOARD = {
    "owner": "ownerName",
    "created_time": "createdAt",
    "updated_time": "updatedAt",
    "lifecycle_state": "state",
}
_INDEX = {"endpoint_name": "vectorEndpoint", "index_type": "subtype", "status": "state"}
_GENIE = {"description": "comment", "creator": "isCreatedBy"}

TABLE_TYPES = kinds_of("Relation")
_OWN_LOOKS = {
    "Catalog": NodeType("catalog", "#6366f1", "database", _CATALOG),
    "ForeignCatalog": NodeType("catalog", "#f43f5e", "link", _CATALOG),
    "Schema": NodeType("schema", "#3b82f6", "folder", _OWNED),
    "Table": NodeType("table", "#22c55e", "table", _TABLE),
    "View": NodeType("table", "#14b8a6", "eye", _TABLE),
    "StreamingTable": NodeType("table", "#0369a1", "activity", _TABLE),
    "MaterializedView": NodeType("table", "#7c3aed", "layers", _TABLE),
    "Model": NodeType("model", "#ec4899", "cpu", _OWNED),
    "Volume": NodeType("volume", "#92400e", "archive", _VOLUME),
    "Warehouse": NodeType("warehouse", "#f97316", "server", _WAREHOUSE),
    "Serverless": NodeType("serverless", "#06b6d4", "zap", {"state": "state"}),
    "Cluster": NodeType("cluster", "#6b7280", "settings", _CLUSTER),
    "Job": NodeType("job", "#a855f7", "play-circle", _JOB),
    "Dashboard": NodeType("dashboard", "#f59e0b", "bar-chart-2", _DASHBOARD),
    "App": NodeType("app", "#0ea5e9", "globe", _SERVICE | {"url": "url", "description": "comment"}),
    "Database": NodeType("database", "#84cc16", "hard-drive", _SERVICE),
    "Pipeline": NodeType("pipeline", "#b91c1c", "git-branch", _RUN),
    "Connection": NodeType("connection", "#78716c", "plug", _OWNED | {"connection_type": "subtype"}),
    "Share": NodeType("share", "#d946ef", "share-2", _OWNED),
    "Recipient": NodeType("recipient", "#fb923c", "user-check", _DATED | {"authentication_type": "subtype"}),
    "ServingEndpoint": NodeType("serving", "#e11d48", "radio", _SERVICE | {"created_at": "createdAt"}),
    "VectorSearchIndex": NodeType("vsindex", "#0d9488", "search", _INDEX),
    "GenieSpace": NodeType("genie", "#ca8a04", "message-circle", _GENIE),
    "Function": NodeType("function", "#4d7c0f", "code", _OWNED),
    "Notebook": NodeType("notebook", "#475569", "book-open", {}),
    "StoragePath": NodeType("path", "#a16207", "folder-open", {}),
    "Alert": NodeType("alert", "#dc2626", "bell", _OWNED | {"schedule": "schedule"}),
    "SavedQuery": NodeType("query", "#2563eb", "file-code", _OWNED),
    "Monitor": NodeType("monitor", "#059669", "gauge", {"state": "state", "schedule": "schedule"}),
    "OutsideAsset": NodeType("outside", "#9333ea", "external-link", _OWNED | {"system_type": "subtype"}),
}
# Any other kind of the ontology looks like an outside asset.
NODE_TYPES = _OWN_LOOKS | {
    kind: _OWN_LOOKS["OutsideAsset"]._replace(prefix=kind.lower(), fields=_OWNED)
    for kind in kinds_of()
    if kind not in _OWN_LOOKS
}
