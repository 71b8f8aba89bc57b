"""DESCRIBE DETAIL and DESCRIBE HISTORY: the one source that costs statements for each table."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence

from lakegraph.model.names import quoted
from lakegraph.model.vocab import LG, TRUE, Term, Triple, literal, text
from lakegraph.sources.databricks.catalog.namespace import catalog_grant
from lakegraph.sources.databricks.catalog.object_facts import KnownAsset, keeping_facts_of, known_assets
from lakegraph.sources.databricks.catalog.tables import kind_of
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.delta.failure_streak import FailureStreak
from lakegraph.sources.databricks.delta.history import HISTORY_LIMIT, as_text, summarise
from lakegraph.sources.databricks.delta.properties import allowed_properties, nested
from lakegraph.sources.databricks.delta.reuse import choose
from lakegraph.sources.databricks.delta.signs import ChangeSigns, read_signs
from lakegraph.sources.databricks.describe import moment, properties
from lakegraph.sources.databricks.listing import fields, not_understood
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.failure import ODD_REPLY, Failure
from lakegraph.sources.reading import PENDING, Part
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record, key_of

SOURCE = "delta"

# With the source that builds on this one.
DEFERRED_SOURCES = (SOURCE, "shallow_clones")
# Fewer are described in about the time that a second graph takes to build.
WORTH_DEFERRING = 250

_SELECT_GRANT = "GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG {catalog} TO {who};"
_REMOTE_CATALOGS = ("FOREIGN_CATALOG", "DELTASHARING_CATALOG", "SYSTEM_CATALOG")
# The rest of the deadline is for the statements that are under way.
_SHARE_OF_DEADLINE = 0.9
_BROWSE_ONLY = Failure("denied", "they are visible by BROWSE alone")


def _detail(rows: Sequence[Json]) -> Record:
    row = rows[0]
    detail = fields(
        size=row.get("sizeInBytes"),
        files=row.get("numFiles"),
        modified=as_text(row.get("lastModified")),
        reader_version=row.get("minReaderVersion"),
        writer_version=row.get("minWriterVersion"),
        partition_columns=", ".join(nested(row.get("partitionColumns")) or ()),
        clustering_columns=", ".join(nested(row.get("clusteringColumns")) or ()),
        features=nested(row.get("tableFeatures")) or None,
    )
    if str(row.get("format")).lower() == "delta" and row.get("properties") is not None:
        enabled = {key for key, value in allowed_properties(row["properties"]).items() if value != "false"}
        detail["change_data_feed"] = "delta.enableChangeDataFeed" in enabled
        detail["auto_optimize"] = any(key.startswith("delta.autoOptimize.") for key in enabled)
    return detail


_COMMANDS: dict[str, tuple[str, Callable[[Sequence[Json]], Record]]] = {
    "detail": ("DESCRIBE DETAIL {}", _detail),
    "history": (f"DESCRIBE HISTORY {{}} LIMIT {HISTORY_LIMIT}", summarise),
}


class _Describer:
    def __init__(
        self,
        reading: WorkspaceReading,
        part: Part,
        signs: ChangeSigns,
        earlier: Mapping[Key, Record],
        start: float,
    ) -> None:
        self._reading, self._part, self._signs = reading, part, signs
        failed_before = {key for key, record in earlier.items() if record.get("signs") is False}
        self._stop_at = start + reading.plan.settings.source_deadline * _SHARE_OF_DEADLINE
        self._too_late = Failure(
            "failed",
            f"{reading.plan.settings.source_deadline:g} s were not enough. The next scan starts with them; "
            "or raise LAKEGRAPH_SOURCE_DEADLINE or LAKEGRAPH_CONCURRENCY",
        )
        self._streaks = {command: FailureStreak(failed_before) for command in _COMMANDS}
        self._streaming_tables_have_detail = True
        self._failures: list[Failure] = []
        self._untried: dict[Key, Failure] = {}
        self._closed_catalogs: set[Key] = set()

    def reuse(self, record: Record) -> None:
        facts = {name: value for name, value in record.items() if name != "carried_from"}
        self._part.add({**facts, "reused_at": self._reading.plan.clock.isoformat()})
        for command in record.keys() & _COMMANDS.keys():
            self._streaks[command].succeeded(key_of(record))

    def drain(self, queue: deque[Record]) -> None:
        while True:
            try:
                table = queue.popleft()
            except IndexError:
                return
            self._describe(table)

    def _describe(self, table: Record) -> None:
        key, now = key_of(table), self._reading.plan.clock.isoformat()
        found: Record = {}
        for command in self._commands_for(table):
            if hindrance := self._hindrance(table, command):
                self._untried[key] = hindrance
                self._note_denial(key, hindrance)
                break
            try:
                found[command] = {**self._run(command, key), "read_at": now}
            except Failure as failure:
                # Whether a streaming table counts as a view here depends on the warehouse's release.
                is_refusal = command == "detail" and "EXPECT_TABLE_NOT_VIEW" in failure.reason
                if is_refusal and kind_of(table) == "StreamingTable":
                    self._streaming_tables_have_detail = False
                    continue
                self._streaks[command].failed(key, failure)
                self._failures.append(failure)
                self._note_denial(key, failure)
                found["gaps"] = [self._part.unread(f"its {command}", failure)]
                break
        if found:
            if hindrance := self._untried.get(key):
                found["gaps"] = [self._part.unread("its history", hindrance)]
            # A record with a gap is filled from an earlier one, whose signs must not pass for its own.
            signs = "gaps" not in found and self._signs.of(table)
            record = fields(key=key, id=table.get("id"), tried_at=now, signs=signs, **found)
            self._part.add(record)
            if signs and (journal := self._reading.plan.journal):
                journal.add(record)

    def conclude(self, total: int) -> None:
        grants = (catalog_grant(self._reading, key, _SELECT_GRANT) for key in sorted(self._closed_catalogs))
        self._part.grant = "\n".join(grants) or None
        self._part.needs_grant = bool(self._closed_catalogs)
        if self._failures and not any(streak.successes for streak in self._streaks.values()):
            self._part.lines.clear()
            raise self._failures[0]
        if self._untried:
            [(why, _)] = Counter(self._untried.values()).most_common(1)
            reason = f"{len(self._untried):,} of {total:,} tables were not described: {why.reason}"
            raise Failure(why.state, reason, grant=why.grant)

    def _commands_for(self, table: Record) -> Iterator[str]:
        is_streaming = kind_of(table) == "StreamingTable"
        if self._streaming_tables_have_detail or not is_streaming:
            yield "detail"
        if is_streaming or table.get("format") == "DELTA":
            yield "history"

    def _hindrance(self, table: Record, command: str) -> Failure | None:
        if table.get("browse_only"):
            return _BROWSE_ONLY
        if time.monotonic() > self._stop_at or self._reading.finished.is_set():
            return self._too_late
        return self._streaks[command].given_up_on(key_of(table))

    def _note_denial(self, table: Key, failure: Failure) -> None:
        if failure.state == "denied":
            self._closed_catalogs.add(table[:1])

    def _run(self, command: str, table: Key) -> Record:
        statement, understand = _COMMANDS[command]
        rows = list(self._reading.client.warehouse.rows(statement.format(quoted(*table))))
        try:
            facts = understand(rows)
        except ODD_REPLY as error:
            raise not_understood(error) from None
        self._streaks[command].succeeded(table)
        return facts


def _is_describable(table: Record, catalogs: Mapping[Key, KnownAsset]) -> bool:
    catalog = catalogs.get(key_of(table)[:1])
    return (
        kind_of(table) in ("Table", "StreamingTable")
        and table.get("table_type") != "FOREIGN"
        and table.get("format") != "DELTASHARING"
        and not (catalog and catalog.record.get("subtype") in _REMOTE_CATALOGS)
    )


def _sessions_to_take(reading: WorkspaceReading) -> int:
    """A quarter of the sessions stay free while other sources read. A single one is theirs first."""
    concurrency, readings = reading.plan.settings.concurrency, reading.plan.readings
    others = readings.keys() - DEFERRED_SOURCES
    if concurrency == 1:
        for source in others:
            reading.after(source)
    if all(readings[source].finished.is_set() for source in others):
        return concurrency
    return max(1, concurrency - max(1, concurrency // 4))


def fetch(reading: WorkspaceReading) -> None:
    plan = reading.plan
    assets = known_assets(reading, relation="tables", catalog="catalogs")
    tables = {key: t for key, t in assets["relation"].items() if _is_describable(t.record, assets["catalog"])}
    with keeping_facts_of(reading, tables) as earlier, reading.part() as part:
        if plan.settings.shallow:
            raise Failure("skipped", "the scan was shallow: scan without --shallow")
        if not reading.client.warehouse.id:
            raise Failure("skipped", "no SQL warehouse is configured: set DATABRICKS_WAREHOUSE_ID")
        fresh = {key: table.record for key, table in tables.items() if table.is_fresh}
        if plan.may_defer and len(fresh) >= WORTH_DEFERRING:
            raise Failure("skipped", PENDING)
        sessions = _sessions_to_take(reading)
        start = time.monotonic()
        signs = read_signs(reading) if fresh else ChangeSigns(plan.identity.user)
        interrupted = plan.journal.take(lambda k: k in fresh or plan.scope.covers(k)) if plan.journal else {}
        choice = choose(fresh, earlier, interrupted, signs, plan.settings, plan.clock)
        queue = sorted(choice.queue, key=lambda key: plan.urgent.get(key, len(plan.urgent)))
        queue = queue[:1] if plan.is_probe else queue
        remarks = [choice.remark] if choice.remark else []
        if unread := len(tables.keys() - fresh.keys() - earlier.keys()):
            remarks.append(f"{unread:,} of {len(tables):,} tables are outside this scan, and never described")
        part.remark = "; ".join(remarks) or None
        describer = _Describer(reading, part, signs, earlier, start)
        for record in choice.reused.values():
            describer.reuse(record)
        reading.each([deque(fresh[key] for key in queue)] * sessions, describer.drain)
        describer.conclude(len(queue) + len(choice.reused))


def moments(subject: Term, record: Record, **predicates: Term) -> Iterator[Triple]:
    for name, predicate in predicates.items():
        if when := moment(record.get(name)):
            yield subject, predicate, literal(when)


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    table = context.iris.of("relation", *record["key"])
    detail, history = record.get("detail", {}), record.get("history", {})
    if record.get("reused_at") == context.clock.isoformat():
        yield table, LG.isDeltaReused, TRUE
    yield from moments(table, detail, read_at=LG.detailReadAt, modified=LG.lastModifiedAt)
    yield from properties(
        table,
        detail,
        size=LG.sizeBytes,
        files=LG.fileCount,
        reader_version=LG.minReaderVersion,
        writer_version=LG.minWriterVersion,
        partition_columns=LG.partitionColumns,
        clustering_columns=LG.clusteringColumns,
        change_data_feed=LG.isChangeDataFeedEnabled,
        auto_optimize=LG.isAutoOptimized,
    )
    for feature in detail.get("features", ()):
        yield table, LG.tableFeature, text(feature)
    yield from moments(
        table,
        history,
        read_at=LG.historyReadAt,
        since=LG.historySince,
        last_write=LG.lastWriteAt,
        last_optimize=LG.lastOptimizeAt,
        last_vacuum=LG.lastVacuumAt,
        last_unknown=LG.lastUnknownCommitAt,
    )
    yield from properties(
        table,
        history,
        version=LG.deltaVersion,
        extent=LG.historyExtent,
        days=LG.historyDays,
        operations=LG.operationSummary,
        writes=LG.writeCommitCount,
        streaming_writes=LG.streamingCommitCount,
        merges=LG.mergeCount,
        optimizes=LG.optimizeCount,
        vacuums=LG.vacuumCount,
        unknown=LG.unknownCommitCount,
        last_write_operation=LG.lastWriteOperation,
        last_write_rows=LG.lastWriteRows,
        last_write_bytes=LG.lastWriteBytes,
    )


DELTA = WorkspaceSource(SOURCE, fetch, to_triples, kind="Table", annotates=True)
