"""The SQL that finds the names after FROM and JOIN in statements that left no lineage.

Only those names leave the warehouse. Statements that differ in nothing but literals are taken apart once.
"""

from lakegraph.sources.databricks.lineage.lineage_sql import RECENT, LineageTable
from lakegraph.sources.databricks.system.dated import are_near, around, within
from lakegraph.sources.databricks.system.history_sql import CODE, CODE_PATTERNS, IS_REDACTED, NAME, History
from lakegraph.sources.databricks.system.system_tables import HISTORY_TABLE

# What a statement is taken to name when its text cannot be seen. No table can have this name.
REDACTED = "`.`"
PATTERNS = CODE_PATTERNS | {
    "other_from": (r"\b(?:(?:extract|trim|substr\w*|overlay)\s*(\()[^()]*?|distinct\s+|delete\s+)\bfrom\b"),
    "stream": r"\b(from|join)\s+stream\b",
    "token": rf"{NAME}|[(),;]",
    "spaced_dot": r"\s*\.\s*",
    "no_table": r"[\s/]",
}

_READ_NOTHING = "'DESCRIBE', 'SHOW', 'EXPLAIN', 'GRANT', 'REVOKE', 'USE', 'DROP', 'ALTER', 'COMMENT'"
_OPENS_TABLES = "'from', 'join'"
_ENDS_TABLES = "'(', ';', 'select', 'where', 'by', 'having', 'limit', 'window', 'qualify', 'set', 'lateral'"

# A cached result is linked if its origin is.
#
# A comma is followed by a table if the last clause to begin at its depth is FROM or JOIN. A bare name is a
# common table expression once the definition of one of that name has closed.
_NAMES = """
WITH linked AS (
  SELECT DISTINCT statement_id AS linked_id, event_date
  FROM {lineage}
  WHERE metastore_id = :metastore AND event_date >= :window_date AND {around} AND statement_id IS NOT NULL
), statements AS (
  SELECT CASE WHEN {is_redacted} THEN 'from {redacted}' ELSE {code} END AS code,
         executed_by AS reader_login, client_application AS reader_client, start_time,
         unix_millis(start_time) >= :lag_start AS is_fresh,
         CASE WHEN compute.warehouse_id IS NULL THEN coalesce(
           query_source.job_info.job_id, query_source.pipeline_info.pipeline_id, query_source.notebook_id
         ) END AS work
  FROM {history}
  LEFT JOIN linked own ON own.linked_id = statement_id AND {near_own}
  LEFT JOIN linked origin ON origin.linked_id = {origin} AND {near_origin}
  WHERE {within} AND unix_millis(start_time) >= :window_start
    AND execution_status = 'FINISHED' AND coalesce(statement_type, '') NOT IN ({read_nothing})
    AND (unix_millis(start_time) < :lag_start OR statement_type = 'SELECT')
    AND own.linked_id IS NULL AND origin.linked_id IS NULL AND NOT {is_ours}
), runs AS (
  SELECT md5(code) AS code_id, reader_login, reader_client, is_fresh, work, {counts}
  FROM statements
  GROUP BY md5(code), reader_login, reader_client, is_fresh, work
), tokens AS (
  SELECT md5(code) AS code_id, place, token
  FROM (SELECT DISTINCT code FROM statements) AS codes
  LATERAL VIEW posexplode(regexp_extract_all(
    regexp_replace(regexp_replace(code, :other_from, '$1 '), :stream, '$1 '), :token, 0
  )) split_up AS place, token
), nested AS (
  SELECT code_id, place, token,
         sum(CASE token WHEN '(' THEN 1 WHEN ')' THEN -1 ELSE 0 END) OVER ({in_order}) AS depth,
         coalesce(lag(token) OVER ({in_order}), ';') AS before,
         coalesce(lag(token, 2) OVER ({in_order}), ';') AS two_before,
         coalesce(lead(token) OVER ({in_order}), ';') AS after,
         coalesce(lead(token, 2) OVER ({in_order}), ';') AS two_after
  FROM tokens
), placed AS (
  SELECT *,
         max(CASE WHEN token IN ({opens}) OR (token = '(' AND before IN ({opens})) THEN place * 2 + 1
                  WHEN token IN ({ends}) THEN place * 2 END)
           OVER (PARTITION BY code_id, depth ORDER BY place) % 2 = 1 AS is_among_tables,
         count(CASE WHEN token = ')' AND depth = 0 THEN 1 END) OVER ({in_order}) AS closed
  FROM nested
), scoped AS (
  SELECT *,
         min(CASE WHEN depth = 0 AND after = 'as' AND two_after = '(' AND before IN ('with', ',')
                  THEN closed END) OVER (PARTITION BY code_id, token) AS defined_at
  FROM placed
), names AS (
  SELECT DISTINCT code_id, regexp_replace(token, :spaced_dot, '.') AS name
  FROM scoped
  WHERE token NOT IN (',', ')', {ends}) AND after <> '(' AND NOT coalesce(closed > defined_at, FALSE)
    AND (before IN ({opens}, 'using', 'clone') OR (before IN (',', '(') AND is_among_tables)
         OR (before = 'table' AND two_before IN (';', '(', 'all', 'union')))
)
SELECT n.name, r.reader_login, r.reader_client, r.is_fresh, r.work, max(r.last_seen) AS last_seen,
       CAST(sum(r.count_7d) AS BIGINT) AS count_7d, CAST(sum(r.count_30d) AS BIGINT) AS count_30d
FROM runs r
JOIN names n ON r.code_id = n.code_id
WHERE NOT n.name RLIKE :no_table
GROUP BY n.name, r.reader_login, r.reader_client, r.is_fresh, r.work"""

_COUNTS = """unix_millis(max(start_time)) AS last_seen,
         count(CASE WHEN unix_millis(start_time) >= :week_ago THEN 1 END) AS count_7d,
         count(CASE WHEN unix_millis(start_time) >= :month_ago THEN 1 END) AS count_30d"""


def unlinked_names(lineage: LineageTable, history: History) -> str:
    """A row for each name and reader, and for each notebook, job or pipeline on compute of its own.

    A statement so fresh that its lineage may be on the way counts only if it is a SELECT, which is use either
    way. One that writes may turn out to feed nothing but orphans.
    """
    has_origin = "cache_origin_statement_id" in history.columns
    return _NAMES.format(
        within=within("start_time"),
        around=around("event_date"),
        near_own=are_near("own.event_date", "start_time"),
        near_origin=are_near("origin.event_date", "start_time"),
        lineage=lineage.name,
        is_redacted=IS_REDACTED,
        redacted=REDACTED,
        code=CODE,
        history=HISTORY_TABLE,
        origin="cache_origin_statement_id" if has_origin else "statement_id",
        read_nothing=_READ_NOTHING,
        is_ours=history.is_ours,
        counts=_COUNTS,
        in_order="PARTITION BY code_id ORDER BY place",
        opens=_OPENS_TABLES,
        ends=_ENDS_TABLES,
    )


def names_read_by_work(lineage: LineageTable) -> str:
    work = lineage.entity()["entity_key"]
    return f"""
SELECT DISTINCT {work} AS work, lower(source_table_full_name) AS source_table
FROM {lineage.name}
WHERE {RECENT} AND {work} IS NOT NULL AND source_table_full_name IS NOT NULL"""
