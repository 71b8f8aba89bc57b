"""The SQL that drops a table or view, and the SQL that brings it back. None of it is run here."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from lakegraph.actions.writeback.statements import Target, sql_name, sql_text, statement
from lakegraph.model.errors import Conflict, WorkspaceUnreadable
from lakegraph.model.names import split_name
from lakegraph.settings import Settings
from lakegraph.sources.failure import ODD_REPLY, Failure, Missing

if TYPE_CHECKING:
    from lakegraph.sources.databricks.client.rest import Rest

Json = dict[str, Any]

DEFAULT_RECOVERY_DAYS = 7
_MANAGED = "Its files are deleted for good once it can no longer be undropped."
_EXTERNAL = "Its files stay where they are, and their storage is still billed."
_VIEW = "It has no files."
# For each type of table, its word in DROP, and what a drop does to its files.
DROPPED_AS = {
    "MANAGED": ("TABLE", _MANAGED),
    "MANAGED_SHALLOW_CLONE": ("TABLE", _MANAGED),
    "STREAMING_TABLE": ("TABLE", _MANAGED),
    "MATERIALIZED_VIEW": ("MATERIALIZED VIEW", _MANAGED),
    "EXTERNAL": ("TABLE", _EXTERNAL),
    "EXTERNAL_SHALLOW_CLONE": ("TABLE", _EXTERNAL),
    "VIEW": ("VIEW", _VIEW),
    "METRIC_VIEW": ("VIEW", _VIEW),
}
_NEEDS_ITS_PIPELINE = (
    "It can be undropped only if an ETL pipeline made it, and that still exists. "
    "If it was made in Databricks SQL, save its SHOW CREATE TABLE first."
)
_NO_RECOVERY = "Its schema or catalog reports a recovery period of 0. Copy it first, as UNDROP may not work."
_SCHEMA_MODES = ("BINDING", "TYPE EVOLUTION", "EVOLUTION")
# Databricks sets these itself.
_OWN_PROPERTIES = ("view.", "spark.", "metric_view.", "transient_lastDdlTime")


@dataclass(frozen=True)
class Reversal:
    """`days` is for how many whole days a drop can surely be undone. With 0, `caveat` says why."""

    name: str
    drop: str
    undo: list[str]
    effect: str
    caveat: str | None
    days: int


def reversals(
    credentials: Mapping[str, str], settings: Settings, ids: Mapping[str, str], children: Collection[str]
) -> tuple[list[Reversal], list[str]]:
    """For tables by name, which must still have these ids, and then the statements that restore keys.

    `children` have foreign keys to them, which a drop removes too.
    """
    # The SDK is slow to import, and judging a plan does without it.
    from lakegraph.sources.databricks.client.connection import connect

    rest, name = connect(credentials, settings).rest, ""
    tables, found, get = {}, [], cache(rest.get)
    try:
        for name in (*ids, *sorted(set(children) - set(ids))):
            tables[name] = table = rest.get(_path("tables", name))
            if name in ids and table["table_id"] != ids[name]:
                raise Conflict(f"The name {name} has passed to a different table since the scan. Scan again.")
            if table.get("browse_only"):
                raise Failure("denied", "it may only be browsed, which hides its keys and definition")
            if name in ids:
                found.append(_reversal(rest, name, table, _recovery_days(get, name, table)))
        return found, _keys(tables, ids)
    except Missing:
        raise Conflict(
            f"{name} is no longer in the workspace that the credentials are for. Scan again."
        ) from None
    except (Failure, *ODD_REPLY) as error:
        reason = error.reason if isinstance(error, Failure) else "the reply lacks what undoing needs"
        raise WorkspaceUnreadable(
            f"No script was written, as {name} could not be read: {reason.rstrip('.')}. "
            "Use an identity that may select from it."
        ) from None


def _path(resource: str, name: str, parts: int = 3) -> str:
    from lakegraph.sources.databricks.client.rest import UC, segment

    return f"{UC}/{resource}/{segment(*split_name(name)[:parts])}"


def _recovery_days(get: Callable[[str], Json], name: str, table: Json) -> int:
    """A schema's period wins over its catalog's. A longer one is promised for managed tables only."""
    keyword, files = DROPPED_AS[table["table_type"]]
    if keyword != "VIEW":
        for resource, size in (("schemas", 2), ("catalogs", 1)):
            hours = get(_path(resource, name, size)).get("custom_max_retention_hours")
            if hours is not None:
                days = max(int(hours), 0) // 24
                return days if files == _MANAGED else min(days, DEFAULT_RECOVERY_DAYS)
    return DEFAULT_RECOVERY_DAYS


def _reversal(rest: "Rest", name: str, table: Json, days: int) -> Reversal:
    keyword, files = DROPPED_AS[kind := table["table_type"]]
    caveat = None if days else _NO_RECOVERY
    if kind in ("MATERIALIZED_VIEW", "STREAMING_TABLE"):
        caveat, days = " ".join(filter(None, (caveat, _NEEDS_ITS_PIPELINE))), 0
    if keyword == "VIEW":
        undo = [*_view(name, table), *_governance(rest, name, table)]
    else:
        undo = [f"UNDROP {keyword} WITH ID {sql_text(table['table_id'])}"]
    effect = f"{kind.replace('_', ' ').capitalize()}, id {table['table_id']}. {files}"
    return Reversal(name, f"DROP {keyword} {_spelt(name)}", undo, effect, caveat, days)


def _view(name: str, view: Json) -> Iterator[str]:
    if not (definition := view.get("view_definition") or "").strip():
        raise Failure("denied", "its definition is hidden")
    is_metric = view["table_type"] == "METRIC_VIEW"
    if "${" in definition or (is_metric and "$$" in definition):
        raise Conflict(
            f"The definition of {name} holds ${{ or $$, which a script would not keep. Retire it by hand."
        )
    properties, own = view.get("properties") or {}, split_name(name)
    # Partial names in the definition mean what they meant where the view was created.
    for number, word in enumerate(("CATALOG", "SCHEMA")):
        yield f"USE {word} {sql_name(properties.get(f'view.catalogAndNamespace.part.{number}', own[number]))}"
    mode = properties.get("view.schemaMode")
    # A list of columns would keep the view from following its query's.
    listed = () if is_metric or mode == "EVOLUTION" else view.get("columns") or ()
    columns = [sql_name(each["name"]) + _comment(each) for each in listed]
    pairs = [
        f"{sql_text(k)} = {sql_text(v)}" for k, v in properties.items() if not k.startswith(_OWN_PROPERTIES)
    ]
    head = f"CREATE VIEW {_spelt(name)}" + f" ({', '.join(columns)})" * bool(columns)
    head += " WITH METRICS LANGUAGE YAML" if is_metric else f" WITH SCHEMA {mode}" * (mode in _SCHEMA_MODES)
    head += _comment(view)
    head += f" TBLPROPERTIES ({', '.join(pairs)})" * bool(pairs)
    # The last line of a definition may be a comment.
    yield f"{head} AS $$\n{definition}\n$$" if is_metric else f"{head} AS\n{definition.rstrip()}\n"


def _governance(rest: "Rest", name: str, view: Json) -> Iterator[str]:
    """A new view has none of it. The owner goes last, as that may end the right to grant."""
    from lakegraph.sources.databricks.client.rest import UC, segment

    target = Target("View", split_name(name))
    for each in (target, *(Target("View", target.name, c["name"]) for c in view.get("columns") or ())):
        path = f"{UC}/entity-tag-assignments/{'columns' if each.column else 'tables'}/{segment(*each.parts)}"
        for tag in rest.items(f"{path}/tags", "tag_assignments"):
            yield statement(each, "tag", tag["tag_key"], tag.get("tag_value") or "")
    for grant in rest.items(_path("permissions/table", name), "privilege_assignments", max_results=0):
        to = sql_name(grant["principal"])
        for privilege in grant.get("privileges") or ():
            yield f"GRANT {privilege.replace('_', ' ')} ON TABLE {_spelt(name)} TO {to}"
    if owner := view.get("owner"):
        yield statement(target, "owner", None, owner)


def _keys(tables: Mapping[str, Json], dropped: Collection[str]) -> list[str]:
    """Primary keys come first, since foreign keys refer to them. A pipeline's keys are in its definition."""
    primary, foreign = [], []
    for name, table in tables.items():
        if table["table_type"] in ("MATERIALIZED_VIEW", "STREAMING_TABLE"):
            continue
        for each in table.get("table_constraints") or ():
            if (key := each.get("primary_key_constraint")) and name in dropped:
                primary.append(_constraint(name, key, f"PRIMARY KEY {_columns(key, 'child_columns')}"))
            key = each.get("foreign_key_constraint")
            if key and (name in dropped or key["parent_table"].lower() in dropped):
                parent = f"{_spelt(key['parent_table'])} {_columns(key, 'parent_columns')}"
                clause = f"FOREIGN KEY {_columns(key, 'child_columns')} REFERENCES {parent}"
                foreign.append(_constraint(name, key, clause))
    return primary + foreign


def _constraint(table: str, key: Json, clause: str) -> str:
    rely = " RELY" * bool(key.get("rely"))
    return f"ALTER TABLE {_spelt(table)} ADD CONSTRAINT {sql_name(key['name'])} {clause}{rely}"


def _columns(key: Json, field: str) -> str:
    times = key.get("timeseries_columns") or ()
    return f"({', '.join(sql_name(name) + ' TIMESERIES' * (name in times) for name in key[field])})"


def _comment(item: Json) -> str:
    return f" COMMENT {sql_text(item['comment'])}" if item.get("comment") else ""


def _spelt(name: str) -> str:
    return sql_name(*split_name(name))
