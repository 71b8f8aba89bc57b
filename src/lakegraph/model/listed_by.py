"""The sources that list each kind of asset."""

# Notebooks, storage paths and the serverless pool are in no listing: they come and go with their use.
LISTED_BY = {
    **dict.fromkeys(("Catalog", "ForeignCatalog"), ("catalogs",)),
    **dict.fromkeys(("Table", "View", "MaterializedView", "StreamingTable"), ("tables",)),
    **{
        kind: (f"{kind.lower()}s",)
        for kind in (
            *("Schema", "Volume", "Model", "Function", "Warehouse", "Cluster", "Job", "Pipeline"),
            *("Dashboard", "App", "Connection", "Share", "Recipient", "Alert", "Monitor"),
        )
    },
    "VectorSearchIndex": ("tables", "vector_indexes"),
    "Database": ("lakebase_instances", "lakebase_projects"),
    "GenieSpace": ("genie_spaces",),
    "SavedQuery": ("saved_queries",),
    "OutsideAsset": ("outside_lineage",),
    "ServingEndpoint": ("serving_endpoints",),
}
