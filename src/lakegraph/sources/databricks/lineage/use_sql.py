"""The SQL that counts reads and writes, in the warehouse, for every engine and workspace of the metastore."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from lakegraph.model.names import TEMPORARY_SUFFIX
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.lineage.identities import identities
from lakegraph.sources.databricks.lineage.lineage_sql import PAUSES, RECENT, SOURCE, TARGET, LineageTable, end
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.system.dated import are_near, around
from lakegraph.sources.databricks.system.history_sql import History
from lakegraph.sources.databricks.system.incremental import incremental_rows, piece
from lakegraph.sources.databricks.system.system_tables import HISTORY_TABLE, moments_of
from lakegraph.sources.failure import Failure

_COUNTS = """max(event_time) AS last_time,
       count(DISTINCT CASE WHEN unix_millis(event_time) >= :week_ago THEN event END) AS count_7d,
       count(DISTINCT CASE WHEN unix_millis(event_time) >= :month_ago THEN event END) AS count_30d"""

_READ_EVENTS = """events AS (
  SELECT {expressions}, event_date, event_time, {event} AS event,
         {direct} AS is_direct, {target} IS NULL AS is_final
  FROM {events}
  WHERE {recent} AND {source} <> coalesce({target}, '') AND {not_ours}
)"""

_READ_TOTALS = """
WITH {events}, days AS (
  SELECT {groups}, event_date, min(event_time) AS first_time, {counts},
         max(CASE WHEN is_final THEN event_time END) AS last_final_time,
         max(CASE WHEN is_direct THEN event_time END) AS last_direct_time,
         max(CASE WHEN NOT is_direct THEN event_time END) AS last_indirect_time
  FROM events
  GROUP BY {groups}, event_date
), spaced AS (
  SELECT *,
         datediff(event_date, lag(event_date) OVER (PARTITION BY {groups} ORDER BY event_date)) AS days_since
  FROM days
)
SELECT {groups}, unix_millis(min(first_time)) AS first_seen, unix_millis(max(last_time)) AS last_seen,
       unix_millis(max(last_final_time)) AS last_final,
       unix_millis(max(last_direct_time)) AS last_direct,
       unix_millis(max(last_indirect_time)) AS last_indirect,
       CAST(sum(count_7d) AS BIGINT) AS count_7d, CAST(sum(count_30d) AS BIGINT) AS count_30d,
       {pauses}
FROM spaced
GROUP BY {groups}"""

_TOTALS = """
WITH events AS (
  SELECT {expressions}, event_time, {event} AS event
  FROM {events}
  WHERE {recent} AND {condition} AND {not_ours}
), totals AS (
  SELECT {groups}, {counts}
  FROM events
  GROUP BY {groups}
)
SELECT {groups}, unix_millis(last_time) AS last_seen, count_7d, count_30d FROM totals"""

_DAYS = """
SELECT CAST(event_date AS STRING) AS day, {expressions},
       unix_millis(min(event_time)) AS first_seen, unix_millis(max(event_time)) AS last_seen
FROM {events}
WHERE {recent} AND {not_ours}
GROUP BY event_date"""


def _may_be_another_name(side: str) -> str:
    name = f"lower({side}_table_full_name)"
    return f"{name} RLIKE '{TEMPORARY_SUFFIX}' OR instr(:former_names, ' ' || {name} || ' ') > 0"


# Reading a table by its path or another name while writing it is feeding itself, which only we can tell.
_WRITTEN = {
    "written": (
        f"CASE WHEN source_table_full_name IS NULL OR {_may_be_another_name('source')}"
        f" OR {_may_be_another_name('target')} THEN lower(target_table_full_name) END"
    )
}


def read_totals(events: str, groups: str) -> str:
    """The dates, counts and pauses of each group, from common table expressions that end in `events`."""
    return _READ_TOTALS.format(events=events, groups=groups, counts=_COUNTS, pauses=PAUSES)


@dataclass(frozen=True)
class Events:
    """A lineage table joined to query history, which names the client and knows our own statements."""

    lineage: LineageTable
    parameters: dict[str, object]
    history: History | None
    history_shows_ours: bool

    @classmethod
    def probed(cls, reading: WorkspaceReading, table: str) -> "Events":
        lineage = LineageTable.probed(reading, table)
        parameters = lineage.parameters | moments_of(reading) | {"me": reading.plan.identity.user.lower()}
        former_names = sorted(".".join(name) for name in identities(reading).former_names)
        parameters["former_names"] = (
            f" {' '.join(n for n in former_names if not re.search(TEMPORARY_SUFFIX, n))} "
        )
        if "statement_id" in lineage.columns:
            with suppress(Failure):  # The query_history source reports why.
                history = History.probed(reading)
                return cls(lineage, parameters | history.parameters, history, history.shows_ours(reading))
        return cls(lineage, parameters, None, history_shows_ours=False)

    @property
    def tables(self) -> list[str]:
        return [self.lineage.name, HISTORY_TABLE] if self.history else [self.lineage.name]

    def table_reads(self) -> str:
        return self._reads(end("source") | _WRITTEN | self._reader())

    def days(self) -> str:
        """The first and last event of each day."""
        return self._format(_DAYS, {})

    def reads_by_anyone(self) -> str:
        """A scheduler that submits each run as a new job is a steady reader only with all taken together."""
        return self._reads(end("source"))

    def runners(self) -> str:
        """Who ran notebooks and saved queries. Lineage names those as the readers."""
        kind = self.lineage.entity()["entity_kind"]
        by_hand = f"{kind} IN ('NOTEBOOK', 'DBSQL_QUERY') AND lower(created_by) <> 'system-user'"
        condition = f"{by_hand} AND {SOURCE} IS NOT NULL"
        return self._format(_TOTALS, end("source") | {"runner": "created_by"}, condition=condition)

    def table_writes(self) -> str:
        return self._format(_TOTALS, end("target"), condition=f"{TARGET} IS NOT NULL")

    def column_reads(self) -> str:
        groups = _column("source") | _WRITTEN | self._reader() | {"is_direct": self.lineage.is_direct}
        condition = f"{_has_column('source')} AND {SOURCE} <> coalesce({TARGET}, '')"
        return self._format(_TOTALS, groups, condition=condition)

    def column_writes(self) -> str:
        return self._format(_TOTALS, _column("target"), condition=_has_column("target"))

    def rows(
        self, reading: WorkspaceReading, name: str, statement: str, **parameters: object
    ) -> Iterator[Json]:
        return incremental_rows(reading, name, statement, self.parameters | parameters, *self.tables)

    def _reads(self, groups: dict[str, str]) -> str:
        return read_totals(
            self._format(_READ_EVENTS, groups, source=SOURCE, target=TARGET), ", ".join(groups | piece())
        )

    def _reader(self) -> dict[str, str]:
        """What has no entity is known by who ran it, and with which client."""
        entity = self.lineage.entity()
        is_anonymous = f"{entity['entity_key']} IS NULL"
        client = "client" if self.history else "CAST(NULL AS STRING)"
        signs = [is_anonymous, f"{TARGET} IS NULL", "lower(created_by) = :me"]
        if "statement_id" in self.lineage.columns:
            signs.append("statement_id IS NOT NULL")
        if self.history_shows_ours:
            # The tag or mark tells, once the statement has reached query history.
            signs.append("coalesce(hides_whose, unix_millis(event_time) >= :lag_start)")
        may_be_ours = f"coalesce({' AND '.join(signs)}, FALSE)"
        return entity | {
            "reader_login": f"CASE WHEN {is_anonymous} THEN created_by END",
            "reader_client": f"CASE WHEN {is_anonymous} THEN {client} END",
            "may_be_ours": may_be_ours,
        }

    def _format(self, template: str, groups: dict[str, str], **parts: str) -> str:
        events, not_ours, groups = self.lineage.name, "TRUE", groups | piece()
        if self.history:
            events += (
                f"\n  LEFT JOIN (SELECT statement_id AS history_id, start_time, client_application AS client,"
                f" {self.history.is_ours} AS is_ours, {self.history.hides_whose} AS hides_whose"
                f" FROM {HISTORY_TABLE} WHERE {around('start_time')}) AS history"
                f" ON history_id = statement_id AND {are_near('event_date', 'start_time')}"
            )
            not_ours = "NOT coalesce(is_ours, FALSE)"
        return template.format(
            expressions=", ".join(f"{expression} AS {name}" for name, expression in groups.items()),
            groups=", ".join(groups),
            events=events,
            event=self.lineage.event,
            direct=self.lineage.is_direct,
            recent=RECENT,
            not_ours=not_ours,
            counts=_COUNTS,
            **parts,
        )


def _column(side: str) -> dict[str, str]:
    return end(side) | {"column_name": f"lower({side}_column_name)"}


def _has_column(side: str) -> str:
    return f"coalesce({side}_table_full_name, {side}_path) IS NOT NULL AND {side}_column_name IS NOT NULL"
