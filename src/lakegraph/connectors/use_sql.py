"""The SQL that counts reads and writes, in the warehouse, for every engine and workspace of the metastore."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from lakegraph.connectors.lineage_sql import PAUSES, RECENT, SOURCE, TARGET, LineageTable, end
from lakegraph.connectors.reading import Reading
from lakegraph.connectors.system_tables import HISTORY_TABLE
from lakegraph.databricks.failures import Failure
from lakegraph.databricks.rest import Json
from lakegraph.databricks.warehouse import STATEMENT_TAG

_HISTORY_LAG = timedelta(hours=3)

_COUNTS = """max(event_time) AS last_time,
       count(DISTINCT CASE WHEN unix_millis(event_time) >= :week_ago THEN event END) AS count_7d,
       count(DISTINCT CASE WHEN unix_millis(event_time) >= :month_ago THEN event END) AS count_30d"""

_READS = """
WITH events AS (
  SELECT {expressions}, event_date, event_time, {event} AS event,
         {direct} AS is_direct, {target} IS NULL AS is_final
  FROM {events}
  WHERE {recent} AND {source} <> coalesce({target}, '') AND {not_ours}
), days AS (
  SELECT {groups}, event_date, {counts},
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
SELECT {groups}, unix_millis(max(last_time)) AS last_seen,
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

_SPAN = """
SELECT unix_millis(min(event_time)) AS first_seen, unix_millis(max(event_time)) AS last_seen
FROM {events}
WHERE {recent} AND {not_ours}"""


@dataclass(frozen=True)
class Events:
    """A lineage table joined to query history, which names the client and knows our own statements."""

    lineage: LineageTable
    parameters: dict[str, object]
    history_columns: frozenset[str]

    @classmethod
    def probed(cls, reading: Reading, table: str) -> "Events":
        lineage = LineageTable.probed(reading, table)
        clock = reading.plan.clock
        parameters = lineage.parameters | {
            "week_ago": int((clock - timedelta(days=7)).timestamp() * 1000),
            "history_lag": int((clock - _HISTORY_LAG).timestamp() * 1000),
            "me": reading.plan.identity.user.lower(),
            "month_ago": int((clock - timedelta(days=30)).timestamp() * 1000),
        }
        columns: frozenset[str] = frozenset()
        if "statement_id" in lineage.columns:
            probe = f"SELECT * FROM {HISTORY_TABLE} WHERE start_time >= :since LIMIT 0"
            with suppress(Failure):  # The query_history source reports why.
                columns = frozenset(
                    reading.plan.client.warehouse.columns(probe, {"since": parameters["since"]})
                )
        return cls(lineage, parameters, columns)

    def table_reads(self) -> str:
        # Reading a table's own path while writing the table is feeding itself, which only we can tell.
        written = {
            "written": "CASE WHEN source_table_full_name IS NULL THEN lower(target_table_full_name) END"
        }
        return self._format(
            _READS, end("source") | written | self._reader(), source=SOURCE, target=TARGET, pauses=PAUSES
        )

    def span(self) -> str:
        return self._format(_SPAN, {})

    def reads_by_anyone(self) -> str:
        """A scheduler that submits each run as a new job is a steady reader only with all taken together."""
        return self._format(_READS, end("source"), source=SOURCE, target=TARGET, pauses=PAUSES)

    def table_writes(self) -> str:
        return self._format(_TOTALS, end("target"), condition=f"{TARGET} IS NOT NULL")

    def column_reads(self) -> str:
        groups = _column("source") | self._reader() | {"is_direct": self.lineage.is_direct}
        condition = f"{_has_column('source')} AND {SOURCE} <> coalesce({TARGET}, '')"
        return self._format(_TOTALS, groups, condition=condition)

    def column_writes(self) -> str:
        return self._format(_TOTALS, _column("target"), condition=_has_column("target"))

    def rows(self, reading: Reading, statement: str) -> Iterator[Json]:
        used = {name: value for name, value in self.parameters.items() if f":{name}" in statement}
        return reading.rows(statement, used)

    def _reader(self) -> dict[str, str]:
        """What has no entity is known by who ran it, and with which client."""
        entity = self.lineage.entity()
        is_anonymous = f"{entity['entity_key']} IS NULL"
        client = "client" if self.history_columns else "CAST(NULL AS STRING)"
        signs = [is_anonymous, f"{TARGET} IS NULL", "lower(created_by) = :me"]
        if "statement_id" in self.lineage.columns:
            signs.append("statement_id IS NOT NULL")
        if "query_tags" in self.history_columns:
            # The tag tells, once the statement has reached query history.
            signs += ["history_id IS NULL", "unix_millis(event_time) >= :history_lag"]
        may_be_ours = f"coalesce({' AND '.join(signs)}, FALSE)"
        return entity | {
            "reader_login": f"CASE WHEN {is_anonymous} THEN created_by END",
            "reader_client": f"CASE WHEN {is_anonymous} THEN {client} END",
            "may_be_ours": may_be_ours,
        }

    def _format(self, template: str, groups: dict[str, str], **parts: str) -> str:
        events, not_ours = self.lineage.name, "TRUE"
        if self.history_columns:
            name, value = STATEMENT_TAG
            is_ours = f"query_tags['{name}'] = '{value}'" if "query_tags" in self.history_columns else "FALSE"
            events += (
                f"\n  LEFT JOIN (SELECT statement_id AS history_id, client_application AS client,"
                f" {is_ours} AS is_ours FROM {HISTORY_TABLE} WHERE start_time >= :since) AS history"
                " ON history_id = statement_id"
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
    return {f"{side}_table": f"lower({side}_table_full_name)", "column_name": f"lower({side}_column_name)"}


def _has_column(side: str) -> str:
    return f"{side}_table_full_name IS NOT NULL AND {side}_column_name IS NOT NULL"
