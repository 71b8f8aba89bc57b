"""Which catalog, schema or object in one a record is about."""

from lakegraph.model.iris import NAMESPACE_KINDS
from lakegraph.model.kinds import namespace_listings
from lakegraph.model.names import split_name
from lakegraph.sources.databricks.catalog.successions import is_succession
from lakegraph.store.records import Key, Record, key_of

_KEYED_BY_NAME = frozenset(
    {
        *namespace_listings(),
        "beyond_scope",
        "catalog_policies",
        "column_tags",
        "column_use",
        "container_tags",
        "delta",
        "keys",
        "pipeline_tables",
        "shallow_clones",
        "synced_tables",
        "table_tags",
        "vector_indexes",
    }
)
_KEYED_BY_NODE = frozenset({"backfill", "billed_assets", "grants", "model_versions"})


def name_of_node(node: Key | list[str]) -> Key:
    """A node is a kind and then a name. The name is empty unless it is one in a catalog."""
    return tuple(node[1:4]) if node and node[0] in NAMESPACE_KINDS else ()


def subject_of(source: str, record: Record) -> Key:
    """Empty for an edge, for a part of the bill, and for what is in no catalog."""
    key = key_of(record)
    if source in _KEYED_BY_NAME:
        return key[:3]
    if source in _KEYED_BY_NODE:
        return name_of_node(key)
    if source == "monitors":
        return split_name(key[0])
    if source == "renames" and is_succession(record):
        return tuple(record["name"])
    if source == "renames":
        return key if len(key) == 3 else tuple(record.get("last_name") or split_name(key[1]))
    if source == "table_lineage" and "since" in record:
        return tuple(record["table"])
    return name_of_node(record.get("node", ()))
