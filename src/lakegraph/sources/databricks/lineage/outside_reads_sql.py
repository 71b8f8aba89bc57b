"""The SQL that finds, in the audit log, the credentials that Databricks' own compute does not account for."""

from lakegraph.sources.databricks.lineage.lineage_sql import IN_METASTORE
from lakegraph.sources.databricks.lineage.use_sql import Events, read_totals
from lakegraph.sources.databricks.system.dated import around, within
from lakegraph.sources.databricks.system.history_sql import CODE, CODE_PATTERNS
from lakegraph.sources.databricks.system.incremental import piece
from lakegraph.sources.databricks.system.system_tables import AUDIT_TABLE, HISTORY_TABLE

# Clients that are never Databricks' own compute, whoever runs them.
_ENGINES = (
    "trino|presto|starburst|snowflake|duckdb|iceberg|dremio|flink|daft|polars|clickhouse|starrocks|delta-rs"
)
_UPKEEP = "'OPTIMIZE', 'VACUUM', 'ANALYZE', 'REORG'"
_GROUPS = "source_table, table_id, reader_login, reader_client, may_write, standing"
EXPLAINED, TOO_RECENT = "explained", "too recent"
MAY_BE_UPKEEP, MAY_BE_OURS, OURS_TOO_RECENT = "may be upkeep", "may be ours", "ours and too recent"

_PART = r"(?:(?:`[^`]*`\s*)+|[\p{L}\p{N}_]+\s*)"
PATTERNS = CODE_PATTERNS | {
    "subject": (
        r"\b(?:optimize|vacuum|table|view|column|detail|history|tblproperties|from|into)\s+"
        rf"({_PART}(?:\.\s*{_PART}){{0,2}})"
    ),
    "quoting": r"[`\s]",
    "no_name": "^$|^identifier$|/",
    "last_part": "[^.]*$",
}
_HOUR, _MINUTE = 3_600_000, 60_000


def _number(time: str, unit: int) -> str:
    return f"CAST(floor(unix_millis({time}) / {unit}) AS BIGINT)"


def _numbers_around(start: str, end: str, unit: int) -> str:
    return f"explode(sequence({_number(start, unit)} - 1, {_number(end, unit)} + 1))"


# A credential is explained if, within about an hour, the same identity touched the same table in lineage, or
# named it in a chore: upkeep, or a statement of ours. Where either lacks the name, upkeep may explain it, and
# a statement of ours does if it ran within a minute. The latest credentials may be ahead of their lineage and
# history, so they are counted apart.
_EVENTS = """vended AS (
  SELECT lower(coalesce(
           request_params['table_full_name'], request_params['full_name_arg'],
           request_params['table_catalog'] || '.' || request_params['table_schema'] || '.'
             || request_params['table_name']
         )) AS source_table,
         request_params['table_id'] AS table_id,
         lower(coalesce(user_identity.email, user_identity.subject_name)) AS reader_login,
         nullif(regexp_extract(user_agent, '^[A-Za-z][A-Za-z0-9_-]*', 0), '') AS reader_client,
         coalesce(upper(request_params['operation']) LIKE '%WRITE%', FALSE) AS may_write,
         coalesce(lower(user_agent) RLIKE '{engines}', FALSE) AS is_engine,
         event_date, event_time, coalesce(event_id, CAST(event_time AS STRING)) AS event,
         {hour} AS hour_number, {minute} AS minute_number
  FROM {audit}
  WHERE {within} AND action_name = 'generateTemporaryTableCredential'
    AND coalesce(response.status_code, 200) < 400
    AND coalesce(request_params['metastore_id'], :metastore) = :metastore
), named AS (
  SELECT *, regexp_replace(source_table, :quoting, '') AS plain_name, source_table IS NULL AS is_nameless
  FROM vended
), touches AS (
  SELECT lower(created_by) AS login, event_time,
         explode(array(lower(source_table_full_name), lower(target_table_full_name))) AS touched
  FROM {lineage}
  WHERE {recent}
), explaining AS (
  SELECT DISTINCT login, touched, hour_number
  FROM (SELECT login, touched, {around_event} AS hour_number FROM touches WHERE touched IS NOT NULL) AS spread
), chores AS (
  {chores}
), chore_hours AS (
  SELECT DISTINCT login, subject, hour_number
  FROM (SELECT login, subject, {chore_hours} AS hour_number FROM chores) AS spread
), busy_hours AS (
  SELECT login, hour_number, bool_or(subject RLIKE :no_name) AS has_nameless
  FROM chore_hours
  GROUP BY login, hour_number
), our_minutes AS (
  SELECT login, minute_number, bool_or(subject RLIKE :no_name) AS has_nameless
  FROM (SELECT login, subject, {chore_minutes} AS minute_number FROM chores WHERE is_ours) AS spread
  GROUP BY login, minute_number
), judged AS (
  SELECT v.*,
         CASE WHEN is_engine THEN 'unexplained'
              WHEN reader_login = 'system-user' THEN NULL
              WHEN e.login IS NOT NULL THEN '{explained}'
              WHEN c.login IS NOT NULL OR (m.login IS NOT NULL AND (m.has_nameless OR is_nameless)) THEN NULL
              WHEN reader_login = :me AND unix_millis(event_time) >= :lag_start THEN '{ours_too_recent}'
              WHEN b.login IS NOT NULL AND (b.has_nameless OR is_nameless) THEN '{may_be_upkeep}'
              WHEN reader_login = :me AND {lacks_history} THEN '{may_be_ours}'
              WHEN unix_millis(event_time) >= :lag_start THEN '{too_recent}'
              ELSE 'unexplained' END AS standing
  FROM named v
  LEFT JOIN explaining e
    ON v.reader_login = e.login AND v.source_table = e.touched AND v.hour_number = e.hour_number
  LEFT JOIN chore_hours c
    ON v.reader_login = c.login AND v.hour_number = c.hour_number
   AND regexp_extract(v.plain_name, :last_part, 0) = regexp_extract(c.subject, :last_part, 0)
   AND endswith('.' || v.plain_name, '.' || c.subject)
  LEFT JOIN busy_hours b ON v.reader_login = b.login AND v.hour_number = b.hour_number
  LEFT JOIN our_minutes m ON v.reader_login = m.login AND v.minute_number = m.minute_number
), events AS (
  SELECT {groups}, {piece} AS piece, event_date, event_time, event, TRUE AS is_direct, TRUE AS is_final
  FROM judged
  WHERE standing IS NOT NULL
)"""
# Its first day alone counts, which keeps a chore near the credentials that it explains.
_CHORES = f"""SELECT lower(coalesce(executed_as, executed_by)) AS login, {{is_ours}} AS is_ours, start_time,
         least(greatest(start_time, end_time), start_time + INTERVAL 24 HOURS) AS stop_time,
         coalesce(regexp_replace(regexp_extract({CODE}, :subject, 1), :quoting, ''), '') AS subject
  FROM {HISTORY_TABLE}
  WHERE {around("start_time")} AND (statement_type IN ({_UPKEEP}) OR {{is_ours}})"""
_NO_CHORES = """SELECT CAST(NULL AS STRING) AS login, FALSE AS is_ours, CAST(NULL AS TIMESTAMP) AS start_time,
         CAST(NULL AS TIMESTAMP) AS stop_time, '' AS subject"""
# It may have lost its tag or mark, and is no use of a table whoever typed it.
_WE_DESCRIBE = "(lower(executed_by) = :me AND statement_type = 'DESCRIBE')"


def credentials(events: Events) -> str:
    """A row for each table, reader and standing."""
    history = events.history
    judged = _EVENTS.format(
        engines=_ENGINES,
        hour=_number("event_time", _HOUR),
        minute=_number("event_time", _MINUTE),
        audit=AUDIT_TABLE,
        lineage=events.lineage.name,
        within=within("event_date"),
        recent=f"{IN_METASTORE} AND {around('event_date')}",
        explained=EXPLAINED,
        too_recent=TOO_RECENT,
        may_be_upkeep=MAY_BE_UPKEEP,
        may_be_ours=MAY_BE_OURS,
        ours_too_recent=OURS_TOO_RECENT,
        lacks_history="FALSE" if history else "TRUE",
        around_event=_numbers_around("event_time", "event_time", _HOUR),
        chores=_CHORES.format(is_ours=f"({history.is_ours} OR {_WE_DESCRIBE})") if history else _NO_CHORES,
        chore_hours=_numbers_around("start_time", "stop_time", _HOUR),
        chore_minutes=_numbers_around("start_time", "stop_time", _MINUTE),
        groups=_GROUPS,
        **piece(),
    )
    return read_totals(judged, f"{_GROUPS}, piece")
