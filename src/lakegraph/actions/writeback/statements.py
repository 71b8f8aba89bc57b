"""The SQL of one change. These statements take no parameters, so all that keeps text as text is here."""

import re
from dataclasses import dataclass
from typing import Literal

from lakegraph.model.errors import BadInput
from lakegraph.model.names import Name, quoted

Field = Literal["comment", "tag", "owner"]

KEYWORDS = {
    "Catalog": "CATALOG",
    "ForeignCatalog": "CATALOG",
    "Schema": "SCHEMA",
    "Volume": "VOLUME",
    "Table": "TABLE",
    "View": "VIEW",
    "MaterializedView": "MATERIALIZED VIEW",
    "StreamingTable": "STREAMING TABLE",
}
_ESCAPES = {"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
# Databricks replaces ${name} before it parses a statement, within quotes and backticks too.
_NEEDS_ESCAPE = re.compile(r"[\\'\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]|\$(?=\{)")


@dataclass(frozen=True)
class Target:
    """For a column, `kind` and `name` are those of its table."""

    kind: str
    name: Name
    column: str | None = None

    @property
    def family(self) -> str:
        """Views and streaming tables are tables to the REST API and to COMMENT ON."""
        keyword = KEYWORDS[self.kind].lower()
        return keyword if keyword in ("catalog", "schema", "volume") else "table"

    @property
    def parts(self) -> Name:
        return self.name if self.column is None else (*self.name, self.column)


def statement(target: Target, field: Field, key: str | None, value: str | None) -> str:
    """A value of None clears the comment or removes the tag."""
    keyword = KEYWORDS[target.kind]
    if field == "comment":
        on = target.family.upper() if target.column is None else "COLUMN"
        return f"COMMENT ON {on} {sql_name(*target.parts)} IS {sql_text(value) if value else 'NULL'}"
    if field == "owner":
        return f"ALTER {keyword} {sql_name(*target.name)} OWNER TO {sql_name(value or '')}"
    if target.column is None:
        head = f"ALTER {keyword} {sql_name(*target.name)}"
    else:
        # Only recent warehouses have ALTER VIEW … ALTER COLUMN; all take ALTER TABLE for this.
        keyword = "TABLE" if keyword == "VIEW" else keyword
        head = f"ALTER {keyword} {sql_name(*target.name)} ALTER COLUMN {sql_name(target.column)}"
    if value is None:
        return f"{head} UNSET TAGS ({sql_text(key or '')})"
    return f"{head} SET TAGS ({sql_text(key or '')} = {sql_text(value)})"


def sql_text(value: str) -> str:
    """A doubled quote would not do: Databricks may read it as two literals, and drop it."""
    return "'" + _NEEDS_ESCAPE.sub(lambda c: _ESCAPES.get(c[0]) or f"\\u{ord(c[0]):04X}", value) + "'"


def sql_name(*parts: str) -> str:
    # An opening alone is refused too, as a later part of the statement could close it.
    if "${" in (name := quoted(*parts)):
        raise BadInput(
            f"{name} holds ${{, which Databricks takes for a variable even in backticks, so a statement "
            "could reach another name. Make this change in Catalog Explorer."
        )
    return name
