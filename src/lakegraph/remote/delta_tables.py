"""A snapshot as Delta tables, written through the SQL warehouse.

A statement takes 256 parameters of 1 MB together, so rows travel as JSON in one parameter. They gather in a
staging table, and one statement, which Delta commits whole, then replaces the table that people read.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

from pyoxigraph import QuerySolutions, Store

from lakegraph.model.errors import BadInput, Conflict, WorkspaceUnreadable
from lakegraph.model.knowledge import QUERIES_DIR
from lakegraph.model.names import Name, quoted
from lakegraph.model.vocab import PREFIXES
from lakegraph.sources.databricks.client.warehouse import Warehouse
from lakegraph.sources.failure import Failure
from lakegraph.sparql.catalogue import ask, load_query
from lakegraph.sparql.values import plain_value

FORMAT = "1"
BYTES_IN_A_STATEMENT = 900_000
_FORMAT, _WORKSPACE = "lakegraph.format", "lakegraph.workspace"


@dataclass(frozen=True)
class _Table:
    name: str
    query: str
    comment: str
    # Names, each with its type after a colon unless that is STRING.
    declared: str

    @property
    def columns(self) -> dict[str, str]:
        pairs = (each.partition(":") for each in f"scan scanned_at:TIMESTAMP {self.declared}".split())
        return {name: kind or "STRING" for name, _, kind in pairs}


_TABLES = (
    _Table(
        "lakegraph_assets",
        "tables/assets",
        "One row for each asset. NULL is unknown or does not apply.",
        "iri type fqn name id stub owner comment created:TIMESTAMP size_bytes:BIGINT heat use_status "
        "last_read:TIMESTAMP reads_30d:BIGINT health:DOUBLE governance:DOUBLE",
    ),
    _Table(
        "lakegraph_edges",
        "tables/edges",
        "One row for each edge between assets or columns, and each origin of it.",
        "source_iri source_fqn edge target_iri target_fqn origin is_current:BOOLEAN first_seen:TIMESTAMP "
        "last_seen:TIMESTAMP events:BIGINT",
    ),
    _Table(
        "lakegraph_findings",
        "findings",
        "One row for each finding. An asset without one may have gone unjudged.",
        "id rule severity iri fqn name type message remedy waived:BOOLEAN waiver_reason waiver_expires:DATE",
    ),
    _Table(
        "lakegraph_costs",
        "tables/costs",
        "One row for each share of the bill. A row with a note says what is unknown.",
        "resource_iri resource iri fqn counts_as rule amount:DOUBLE currency note",
    ),
    _Table(
        "lakegraph_coverage",
        "coverage",
        "What the scan could and could not read. The other tables lack what was not read.",
        "source scope state reason read_at:TIMESTAMP stale:BOOLEAN",
    ),
)


def write_tables(
    warehouse: Warehouse, store: Store, schema: Name, workspace: str, progress: Callable[[str], None]
) -> dict[str, int]:
    """The number of rows by table. `workspace` holds no quote. All are staged before any is replaced."""
    writer, scan = _Writer(warehouse, schema, workspace), ask(store, "scan")[0]
    stamp = {"scan": scan["scan"], "scanned_at": scan["clock"]}
    counts, replaced = {}, []
    try:
        for table in _TABLES:
            writer.exists(table.name)
            writer.exists(f"{table.name}_loading")
        for table in _TABLES:
            progress(f"Writing {table.name}…")
            counts[table.name] = writer.stage(table, _rows(store, table, stamp))
        for table in _TABLES:
            writer.replace(table)
            replaced.append(table.name)
    except Failure as failure:
        fix = failure.grant or (
            "docs/reference/grants.md lists what this needs." if failure.state == "denied" else ""
        )
        state = "No table was replaced."
        if len(counts) == len(_TABLES):
            state = f"Each table is whole. Surely replaced: {', '.join(replaced) or 'none'}."
        raise WorkspaceUnreadable(
            f"Could not write to {'.'.join(schema)}: {failure.reason.rstrip('.')}. {state} {fix}".rstrip()
        ) from None
    finally:
        writer.drop_stages()
    return {".".join((*schema, name)): count for name, count in counts.items()}


def _rows(store: Store, table: _Table, stamp: dict[str, object]) -> Iterator[str]:
    query = load_query(QUERIES_DIR / f"{table.query}.rq").bind()
    names = [name for name in table.columns if name not in stamp]
    for solution in cast(QuerySolutions, store.query(query, prefixes=PREFIXES)):
        row = {name: plain_value(term) for name in names if (term := solution[name]) is not None}
        yield json.dumps(stamp | row, separators=(",", ":"))


def _batches(rows: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for row in rows:
        if len(row) > BYTES_IN_A_STATEMENT:
            raise BadInput(f"A row is larger than a statement can carry: {row[:300]}… No table was replaced.")
        if size + len(row) > BYTES_IN_A_STATEMENT:
            yield batch
            batch, size = [], 0
        batch.append(row)
        size += len(row) + 1
    if batch:
        yield batch


class _Writer:
    def __init__(self, warehouse: Warehouse, schema: Name, workspace: str) -> None:
        self._warehouse, self._schema, self._workspace = warehouse, schema, workspace
        self._properties = f"TBLPROPERTIES ('{_FORMAT}' = '{FORMAT}', '{_WORKSPACE}' = '{workspace}')"
        self._stages: list[str] = []

    def exists(self, name: str) -> bool:
        """Refuses a table that is not this workspace's lakegraph's."""
        try:
            rows = self._warehouse.rows(f"SHOW TBLPROPERTIES {quoted(*self._schema, name)}")
            properties = {row["key"]: row["value"] for row in rows}
        except Failure as failure:
            if failure.state == "unavailable":
                return False
            raise
        fqn = ".".join((*self._schema, name))
        if _FORMAT not in properties:
            raise Conflict(f"{fqn} exists, and lakegraph did not create it. Choose another schema.")
        if properties[_FORMAT] != FORMAT:
            raise Conflict(f"{fqn} was written by a newer lakegraph. Upgrade this one.")
        if properties.get(_WORKSPACE) != self._workspace:
            raise Conflict(f"{fqn} holds another workspace's scan. Give each workspace its own schema.")
        return True

    def stage(self, table: _Table, rows: Iterable[str]) -> int:
        stage = quoted(*self._schema, name := f"{table.name}_loading")
        columns = ", ".join(f"{quoted(column)} {kind}" for column, kind in table.columns.items())
        self._warehouse.run(f"{self._create(name)} ({columns}) USING DELTA {self._properties}")
        self._stages.append(stage)
        insert = (
            f"INSERT INTO {stage} ({', '.join(map(quoted, table.columns))}) "
            f"SELECT inline(from_json(:rows, 'ARRAY<STRUCT<{columns}>>', map('mode', 'FAILFAST')))"
        )
        sent = 0
        for batch in _batches(rows):
            self._warehouse.run(insert, {"rows": f"[{','.join(batch)}]"})
            sent += len(batch)
        [counted] = self._warehouse.rows(f"SELECT count(*) AS n FROM {stage}")
        if counted["n"] != sent:
            raise Failure("failed", f"{sent:,} rows were sent to {name}, and it holds {counted['n']:,}")
        return sent

    def replace(self, table: _Table) -> None:
        self._warehouse.run(
            f"{self._create(table.name)} USING DELTA COMMENT '{table.comment}' {self._properties} "
            f"AS SELECT * FROM {quoted(*self._schema, f'{table.name}_loading')}"
        )

    def drop_stages(self) -> None:
        """What stays is replaced by the next publish."""
        with suppress(Failure):
            for stage in self._stages:
                self._warehouse.run(f"DROP TABLE IF EXISTS {stage}")

    def _create(self, name: str) -> str:
        # A table that is hidden from us is not found either, and a plain CREATE leaves it alone.
        return f"CREATE {'OR REPLACE ' * self.exists(name)}TABLE {quoted(*self._schema, name)}"
