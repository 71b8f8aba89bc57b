"""COMMENT ON, and the ALTER statements for tags, owners and keys."""

import re

from lakegraph.simulator.estate import Estate
from lakegraph.simulator.privileges import require
from lakegraph.simulator.tokens import Tokens
from lakegraph.simulator.wire import Json, SqlError, millis, quoted, table_not_found

_MOST_TAGS, _MOST_COLUMN_TAGS, _LONGEST_KEY, _LONGEST_VALUE = 50, 1000, 255, 256
_VIEWS = ("VIEW", "METRIC_VIEW")
_TABLE_TYPES = {
    "VIEW": _VIEWS,
    "MATERIALIZED VIEW": ("MATERIALIZED_VIEW",),
    "STREAMING TABLE": ("STREAMING_TABLE",),
}


def comment_on(estate: Estate, tokens: Tokens) -> None:
    kind, name = tokens.need("CATALOG", "SCHEMA", "TABLE", "VOLUME", "COLUMN"), tokens.name()
    tokens.need("IS")
    comment = None if tokens.take("NULL") else tokens.text()
    tokens.end()
    securable = find(estate, kind, name[:-1] if kind == "COLUMN" else name)
    commented = _column(securable, name[-1]) if kind == "COLUMN" else securable
    is_table = securable.get("table_type", "VIEW") not in _VIEWS
    require(estate, securable["full_name"], "MODIFY" if is_table else "MANAGE")
    commented.pop("comment", None)
    commented.update({"comment": comment} if comment else {})
    _touch(estate, securable)
    if securable.get("data_source_format") == "DELTA":
        operation = "CHANGE COLUMN" if kind == "COLUMN" else "SET TBLPROPERTIES"
        estate.commit(securable["full_name"], operation, timestamp=estate.clock())


def alter(estate: Estate, tokens: Tokens) -> None:
    kind = tokens.need("CATALOG", "SCHEMA", "VOLUME", "TABLE", *_TABLE_TYPES)
    securable = find(estate, kind, tokens.name())
    column = _column(securable, tokens.identifier()) if tokens.take("ALTER COLUMN") else None
    table_type = securable.get("table_type")
    if kind in _TABLE_TYPES and table_type not in _TABLE_TYPES[kind]:
        raise SqlError("EXPECT_VIEW_NOT_TABLE.USE_ALTER_TABLE", f"'ALTER {kind}' expects one.", "42809")
    if kind == "TABLE" and table_type in (*_VIEWS, "MATERIALIZED_VIEW") and not column:
        raise SqlError("EXPECT_TABLE_NOT_VIEW.USE_ALTER_VIEW", "'ALTER TABLE' expects a table.", "42809")
    if kind == "TABLE" and not column and tokens.take("ADD CONSTRAINT"):
        _add_key(estate, securable, tokens)
        return
    action = tokens.need("SET TAGS", "UNSET TAGS", *(() if column else ("SET OWNER TO", "OWNER TO")))
    if action.endswith("TAGS"):
        _retag(estate, securable["full_name"], column, tokens, is_removal=action == "UNSET TAGS")
        return
    owner = tokens.identifier()
    tokens.end()
    require(estate, securable["full_name"], "MANAGE")
    known = {n.lower(): n for each in ("user", "group", "service_principal") for n in estate.assets[each]}
    if owner.lower() not in known:
        raise SqlError("PRINCIPAL_DOES_NOT_EXIST", f"Could not find principal with name {owner}.", "42704")
    securable["owner"] = known[owner.lower()]
    _touch(estate, securable)


def find(estate: Estate, kind: str, name: list[str]) -> Json:
    fqn = ".".join(name).lower()
    registers = {"CATALOG": estate.catalogs, "SCHEMA": estate.schemas, "VOLUME": estate.volumes}
    found = registers.get(kind, estate.tables).get(fqn)
    if found and not estate.is_hidden(fqn) and len(name) == fqn.count(".") + 1:
        return found
    if kind in registers:
        raise SqlError(f"{kind}_NOT_FOUND", f"The {kind.lower()} {quoted(fqn)} cannot be found.", "42704")
    raise table_not_found(quoted(fqn))


def _add_key(estate: Estate, table: Json, tokens: Tokens) -> None:
    """A foreign key needs the primary key that it refers to."""
    name, variety = tokens.identifier(), tokens.need("PRIMARY KEY", "FOREIGN KEY")
    columns = tokens.listed(lambda: _column(table, tokens.identifier())["name"])
    key: Json = {"name": name, "child_columns": columns}
    if variety == "FOREIGN KEY":
        tokens.need("REFERENCES")
        parent = find(estate, "TABLE", tokens.name())
        key |= {"parent_table": parent["full_name"], "parent_columns": tokens.listed(tokens.identifier)}
        primary = (each.get("primary_key_constraint", {}) for each in parent.get("table_constraints", ()))
        if all(set(each.get("child_columns", ())) != set(key["parent_columns"]) for each in primary):
            raise SqlError(
                "INVALID_PARAMETER_VALUE", f"{parent['full_name']} has no such primary key.", "22023"
            )
    if tokens.take("RELY"):
        key["rely"] = True
    tokens.end()
    require(estate, table["full_name"], "MANAGE")
    table.setdefault("table_constraints", []).append({f"{variety.split()[0].lower()}_key_constraint": key})


def _retag(estate: Estate, fqn: str, column: Json | None, tokens: Tokens, *, is_removal: bool) -> None:
    given = dict(tokens.listed(lambda: (tokens.text(), tokens.text() if tokens.take("=") else "")))
    tokens.end()
    require(estate, fqn, "APPLY_TAG")
    by_column = dict(estate.column_tags.get(fqn, {}))
    old = by_column.get(column["name"], {}) if column else estate.tags.get(fqn, {})
    if is_removal:
        tags = {key: value for key, value in old.items() if key not in given}
    else:
        tags = {**old, **given}
        for key, value in given.items():
            _check_tag(key, value)
    if column:
        by_column[column["name"]] = tags
    if len(tags) > _MOST_TAGS or sum(map(len, by_column.values())) > _MOST_COLUMN_TAGS:
        raise SqlError("QUOTA_EXCEEDED", f"'{fqn}' would have too many tags.", "54000")
    if column:
        estate.column_tags[fqn] = by_column
    else:
        estate.tags[fqn] = tags


def _check_tag(key: str, value: str) -> None:
    has_reserved = re.search(r"[.,\-=/:]", re.sub(r"^(class|system)\.", "", key))
    is_padded = (key, value) != (key.strip(" "), value.strip(" "))
    if has_reserved or is_padded or not 0 < len(key) <= _LONGEST_KEY or len(value) > _LONGEST_VALUE:
        raise SqlError("INVALID_PARAMETER_VALUE", f"The tag {key} is not valid.", "22023")


def _column(table: Json, name: str) -> Json:
    columns: list[Json] = table.get("columns", [])
    for column in columns:
        if column["name"].lower() == name.lower():
            return column
    raise SqlError("UNRESOLVED_COLUMN.WITH_SUGGESTION", f"The column `{name}` cannot be resolved.", "42703")


def _touch(estate: Estate, securable: Json) -> None:
    securable.update(updated_at=millis(estate.clock()), updated_by=estate.me)
