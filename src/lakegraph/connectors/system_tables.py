"""What the sources that read system tables share."""

from collections.abc import Collection
from datetime import date, timedelta

from lakegraph.connectors.reading import Reading
from lakegraph.databricks.failures import Failure
from lakegraph.store.records import Key

HISTORY_TABLE = "system.query.history"
_LONGEST_IN_LIST = 100


def select_grant(reading: Reading, *tables: str) -> str:
    who = reading.grantee
    schemas = dict.fromkeys(table.rpartition(".")[0] for table in tables)
    return "\n".join(
        [
            f"GRANT USE CATALOG ON CATALOG system TO {who};",
            *(f"GRANT USE SCHEMA ON SCHEMA {schema} TO {who};" for schema in schemas),
            *(f"GRANT SELECT ON TABLE {table} TO {who};" for table in tables),
        ]
    )


def metastore_id(reading: Reading) -> str:
    if not reading.plan.identity.metastore_id:
        raise Failure("unavailable", "the workspace has no Unity Catalog metastore")
    return reading.plan.identity.metastore_id


def days_back(reading: Reading, days: int) -> date:
    return (reading.plan.clock - timedelta(days=days)).date()


def in_catalogs(keys: Collection[Key], *columns: str) -> tuple[str, dict[str, object]]:
    """A condition, and its parameters, that saves reading about other catalogs."""
    catalogs = sorted({key[0] if key else None for key in keys}, key=str)
    if not catalogs or None in catalogs or len(catalogs) > _LONGEST_IN_LIST:
        return "TRUE", {}
    parameters: dict[str, object] = {f"catalog{number}": name for number, name in enumerate(catalogs)}
    markers = ", ".join(f":{name}" for name in parameters)
    return f"({' OR '.join(f'lower({column}) IN ({markers})' for column in columns)})", parameters


def name_in(row: dict[str, str], *columns: str) -> Key:
    return tuple(row[column].lower() for column in columns)
