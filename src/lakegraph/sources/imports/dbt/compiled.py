"""What a model's compiled SQL says of columns, and whether that is all the SQL that builds it."""

import re
from collections.abc import Iterable, Mapping, Sequence

from sqlglot import Dialect

from lakegraph.model.names import Name
from lakegraph.sources.databricks.sql.references import ALL_COLUMNS, References, references
from lakegraph.sources.imports.dbt.artifacts import DbtNode
from lakegraph.store.records import Record

_DIALECTS = {"spark": "databricks", "sqlserver": "tsql", "synapse": "tsql"}
_TAG = re.compile(r"\{[{%#]")
_ENDS = {"{{": "}}", "{%": "%}", "{#": "#}"}
_BRANCH = re.compile(r"\{%[-+]?\s*if\b")
# A macro may hold any SQL.
_READS = re.compile(r"\{\{[^{}(]*\(|\{%|\b(?:select|merge|from|using|call)\b", re.IGNORECASE)
_HOOKS = ("pre-hook", "post-hook", "pre_hook", "post_hook", "sql_header")
# Any other is the project's own macro.
_PLAIN_BUILDS = (None, "table", "view", "incremental", "snapshot", "materialized_view", "streaming_table")
_IS_INCREMENTAL = "macro.dbt.is_incremental"


def read_sql(node: DbtNode, adapter: str, columns: Mapping[Name, Sequence[str]]) -> References:
    if not node.compiled_code or node.language not in (None, "sql"):
        return References()
    dialect = _DIALECTS.get(adapter, adapter)
    dialect = dialect if Dialect.get(dialect) else "databricks"
    return references(node.compiled_code, columns_of=columns.get, dialect=dialect)


def lineage_fields(
    node: DbtNode, inlined: Iterable[DbtNode], found: References, columns: Mapping[Name, Sequence[str]]
) -> Record:
    """For each table that it selects from: the columns that it needs, and those that each one feeds."""
    if not found.flows:
        return {}
    inputs: dict[Name, Record] = {
        table: {"table": list(table), "needs": sorted(names), "feeds": []}
        for table, names in sorted(found.flows.needs.items())
        if table != node.table
    }
    # With some edges of a table whose other columns pass unseen, those would seem to stop there.
    starred = {table for table, names in found.flows.needs.items() if ALL_COLUMNS in names}
    untraced = found.flows.unplaced | {table for table in starred if table not in columns}
    for output, origins in found.flows.outputs.items():
        for table, name in sorted(origins):
            if table in inputs and table not in untraced:
                inputs[table]["feeds"].append([name, output])
    is_whole = not found.gaps and not _has_hook_that_reads(node) and _is_fully_rendered(node, inlined, found)
    return {"inputs": list(inputs.values()), "is_whole": is_whole}


def _has_hook_that_reads(node: DbtNode) -> bool:
    return any(_READS.search(str(node.config.get(name))) for name in _HOOKS)


def _is_fully_rendered(node: DbtNode, inlined: Iterable[DbtNode], found: References) -> bool:
    """An incremental model runs other SQL once its table exists, and any `if` may go the other way."""
    if node.config.get("materialized") not in _PLAIN_BUILDS:
        return False
    if node.config.get("materialized") == "incremental":
        if node.config.get("incremental_strategy") == "microbatch":
            return False  # dbt adds a filter on each input.
        if node.table not in found.tables and set(node.depends_on.macros) - {_IS_INCREMENTAL}:
            return False
    compiled = "".join((node.compiled_code or "").split())
    sources = (each.raw_code or "" for each in (node, *inlined))
    return all(piece in compiled for raw in sources if _BRANCH.search(raw) for piece in _outside_tags(raw))


def _outside_tags(raw: str) -> Iterable[str]:
    """Without white space, and without an opening WITH, after which dbt puts ephemeral models."""
    start = 0
    while start < len(raw):
        tag = _TAG.search(raw, start)
        for piece in re.split(r"(?i)\bwith\b", raw[start : tag.start() if tag else len(raw)]):
            yield "".join(piece.split())
        end = raw.find(_ENDS[tag[0]], tag.end()) if tag else -1
        start = end + 2 if end >= 0 else len(raw)
