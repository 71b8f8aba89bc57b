"""DROP and UNDROP, and the statements that make a view or a key again."""

import re
from datetime import timedelta

import sqlglot
from sqlglot import exp

from lakegraph.simulator.alterations import find
from lakegraph.simulator.estate import Estate
from lakegraph.simulator.metastore import DroppedTable
from lakegraph.simulator.privileges import require
from lakegraph.simulator.tokens import Tokens
from lakegraph.simulator.wire import Json, SqlError, millis, table_not_found

_KEYWORDS = {"VIEW": "VIEW", "METRIC_VIEW": "VIEW", "MATERIALIZED_VIEW": "MATERIALIZED VIEW"}
_RECOVERY_PERIOD = timedelta(days=7)
_HEAD_OF_VIEW = re.compile(r"""(?:'(?:[^'\\]|\\.)*'|`[^`]*`|[^'`])*?\sAS\s""", re.I | re.S)


def drop(estate: Estate, tokens: Tokens) -> None:
    """Foreign keys that refer to the table go with it."""
    keyword = tokens.need("TABLE", "VIEW", "MATERIALIZED VIEW")
    may_lack, name = tokens.take("IF EXISTS"), tokens.name()
    tokens.end()
    if may_lack and ".".join(name).lower() not in estate.tables:
        return
    table = find(estate, "TABLE", name)
    require(estate, fqn := table["full_name"], "MANAGE")
    _check_keyword(table, keyword)
    if keyword != "VIEW":
        parts = [(register, register[fqn]) for register in estate.table_parts() if fqn in register]
        estate.dropped[table["table_id"]] = DroppedTable(table, parts, estate.clock())
    estate.drop(fqn)
    for child in estate.tables.values():
        if keys := child.get("table_constraints"):
            keys[:] = [
                key for key in keys if key.get("foreign_key_constraint", {}).get("parent_table") != fqn
            ]


def undrop(estate: Estate, tokens: Tokens) -> None:
    """It brings back all but the primary and foreign keys."""
    keyword = tokens.need("TABLE", "MATERIALIZED VIEW")
    tokens.need("WITH ID")
    id_ = tokens.text()
    tokens.end()
    if not (dropped := estate.dropped.get(id_)) or estate.clock() - dropped.at > _RECOVERY_PERIOD:
        raise table_not_found(id_)
    _check_keyword(dropped.table, keyword)
    _check_free(estate, dropped.table["full_name"])
    table = {field: value for field, value in dropped.table.items() if field != "table_constraints"}
    estate.restore(table["full_name"], table, estate.dropped.pop(id_).parts)


def create_view(estate: Estate, sql: str) -> None:
    """Sessions keep no current schema here, so the query must give names in full."""
    head = _HEAD_OF_VIEW.match(sql)
    tokens, query = Tokens(head[0] if head else sql), sql[head.end() if head else 0 :].strip().rstrip("; \n")

    def comment() -> str | None:
        return tokens.text() if tokens.take("COMMENT") else None

    tokens.need("CREATE VIEW")
    fqn = ".".join(tokens.name()).lower()
    columns, about = tokens.listed(lambda: (tokens.identifier(), comment())), comment()
    pairs = []
    if tokens.take("TBLPROPERTIES"):
        pairs = tokens.listed(lambda: (tokens.text(), tokens.need("="), tokens.text()))
    tokens.need("AS")
    _check_free(estate, fqn)
    try:
        named = sqlglot.parse_one(query, read="databricks").find_all(exp.Table)
    except sqlglot.errors.SqlglotError as error:
        raise SqlError("PARSE_SYNTAX_ERROR", str(error), "42601") from None
    sources = [find(estate, "TABLE", [part.name for part in table.parts]) for table in named]
    types = {column["name"]: column["type_text"] for source in sources for column in source["columns"]}
    estate.view(
        fqn,
        [source["full_name"] for source in sources],
        [{"name": n, "type_text": types.get(n, "string"), "comment": text} for n, text in columns],
        view_definition=query,
        comment=about,
        properties={key: value for key, _, value in pairs} or None,
        owner=estate.me,
        created_at=millis(estate.clock()),
    )


def grant(estate: Estate, tokens: Tokens) -> None:
    privilege = tokens.need("SELECT", "MODIFY", "MANAGE", "APPLY TAG", "ALL PRIVILEGES")
    tokens.need("ON TABLE")
    fqn = find(estate, "TABLE", tokens.name())["full_name"]
    tokens.need("TO")
    principal = tokens.identifier()
    tokens.end()
    require(estate, fqn, "MANAGE")
    estate.grant(principal, privilege, fqn)


def _check_keyword(table: Json, keyword: str) -> None:
    if (right := _KEYWORDS.get(table["table_type"], "TABLE")) != keyword:
        message = f"The operation requires a {keyword}. But {table['full_name']} is a {right}."
        raise SqlError("WRONG_COMMAND_FOR_OBJECT_TYPE", message, "42809")


def _check_free(estate: Estate, fqn: str) -> None:
    require(estate, find(estate, "SCHEMA", fqn.split(".")[:2])["full_name"], "CREATE_TABLE")
    if fqn in estate.tables:
        raise SqlError("TABLE_OR_VIEW_ALREADY_EXISTS", f"The table {fqn} already exists.", "42P07")
