"""How each SQL warehouse's bill divides among the tables that its statements wrote and read.

The split is made in the warehouse, hour by hour, and comes back as a row for each warehouse and table.
Statement text never leaves the warehouse.
"""

from collections import defaultdict
from collections.abc import Iterator

from lakegraph.model.iris import hashed
from lakegraph.model.vocab import LG, TYPE, Triple, literal, text
from lakegraph.sources.databricks.billing.usage import is_of_this_scan, priced_bill, stamped
from lakegraph.sources.databricks.billing.usage_sql import UsageTable, window
from lakegraph.sources.databricks.billing.writes import TARGET_IS_VIEW, data_asset
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.lineage.lineage import (
    TABLE_LINEAGE_TABLE,
    Node,
    data_node,
    known_only_from_lineage,
)
from lakegraph.sources.databricks.lineage.lineage_sql import IN_METASTORE, SOURCE, TARGET, LineageTable
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.system.dated import around, dated_rows
from lakegraph.sources.databricks.system.history_sql import History
from lakegraph.sources.databricks.system.system_tables import HISTORY_TABLE, select_grant
from lakegraph.sources.failure import Failure
from lakegraph.sources.source import Context
from lakegraph.store.records import Record

# Warehouses end a statement after two days by default.
_LONGEST_STATEMENT_DAYS = 7
_HOUR = 3_600_000
_HOURS_SPANNED = (
    f"explode(sequence(CAST(floor(first_ms / {_HOUR}) AS BIGINT),"
    f" CAST(floor((last_ms - 1) / {_HOUR}) AS BIGINT))) AS hour_number"
)
_PART_IN_HOUR = (
    f"(least(last_ms, (hour_number + 1) * {_HOUR}) - greatest(first_ms, hour_number * {_HOUR}))"
    " / (last_ms - first_ms)"
)

# Where no statement of an hour did any work, as when all came from the cache, they share it evenly.
_SPLIT = """
WITH {priced}, billed AS (
  SELECT owner_key AS warehouse, CAST(usage_quantity AS DOUBLE) * CAST(price AS DOUBLE) AS cost,
         unix_millis(usage_start_time) AS first_ms,
         greatest(unix_millis(usage_end_time), unix_millis(usage_start_time) + 1) AS last_ms
  FROM priced
  WHERE owner_kind = 'warehouse' AND price IS NOT NULL
), billed_hours AS (
  SELECT warehouse, hour_number, sum(cost * {part_in_hour}) AS cost
  FROM (SELECT warehouse, cost, first_ms, last_ms, {hours_spanned} FROM billed) AS spread
  GROUP BY warehouse, hour_number
), statements AS (
  SELECT statement_id, compute.warehouse_id AS warehouse, {is_own} AS is_own,
         CAST(greatest(coalesce(total_task_duration_ms, execution_duration_ms, 0), 0) AS DOUBLE) AS effort,
         unix_millis(start_time) AS first_ms,
         greatest(unix_millis(end_time), unix_millis(start_time) + 1) AS last_ms
  FROM {history}
  WHERE workspace_id = :workspace AND {near_start} AND compute.warehouse_id IS NOT NULL
), slices AS (
  SELECT statement_id, warehouse, is_own, hour_number, effort * {part_in_hour} AS effort
  FROM (
    SELECT statement_id, warehouse, is_own, effort, first_ms, last_ms, {hours_spanned} FROM statements
  ) AS spread
), weighed AS (
  SELECT statement_id, warehouse, is_own, hour_number, effort,
         sum(effort) OVER (PARTITION BY warehouse, hour_number) AS hour_effort,
         count(*) OVER (PARTITION BY warehouse, hour_number) AS hour_statements
  FROM slices
), costed AS (
  SELECT h.warehouse, s.statement_id, s.is_own, s.hour_number IS NULL AS is_idle,
         CASE WHEN s.hour_number IS NULL THEN h.cost
              WHEN s.hour_effort > 0 THEN h.cost * s.effort / s.hour_effort
              ELSE h.cost / s.hour_statements END AS cost
  FROM billed_hours h LEFT JOIN weighed s ON h.warehouse = s.warehouse AND h.hour_number = s.hour_number
), {touched}, shares AS (
  SELECT c.warehouse, t.data_table, t.data_location, c.cost / coalesce(t.sharers, 1) AS cost,
         CASE WHEN c.is_idle THEN 'idle-hours' WHEN c.is_own THEN 'lakegraph-statements'
              WHEN t.precedence = 1 THEN 'statement-wrote' WHEN t.precedence > 1 THEN 'statement-read'
              ELSE '{without_table}' END AS cost_rule
  FROM costed c LEFT JOIN touched t ON c.statement_id = t.statement_id AND NOT c.is_own
)
SELECT warehouse, cost_rule, data_table, data_location, sum(cost) AS cost
FROM shares
GROUP BY warehouse, cost_rule, data_table, data_location
UNION ALL
SELECT warehouse, 'total', CAST(NULL AS STRING), CAST(NULL AS STRING), sum(cost)
FROM billed
GROUP BY warehouse"""

# What a statement wrote; else what it named, so a view and not the tables behind it; else what it reached.
_TOUCHED = """ends AS (
  SELECT statement_id,
         lower(CASE WHEN {target} IS NULL THEN source_table_full_name ELSE target_table_full_name END)
           AS data_table,
         coalesce({target}, {source}) AS data_name,
         CASE WHEN {target} IS NOT NULL AND NOT {target_is_view} THEN 1 WHEN {direct} THEN 2 ELSE 3 END
           AS precedence
  FROM {table}
  WHERE {recent} AND statement_id IS NOT NULL AND coalesce({target}, {source}) IS NOT NULL
), ranked AS (
  SELECT DISTINCT statement_id, data_table, data_name, precedence,
         min(precedence) OVER (PARTITION BY statement_id) AS first_precedence
  FROM ends
), touched AS (
  SELECT statement_id, data_table, CASE WHEN data_table IS NULL THEN data_name END AS data_location,
         precedence, count(*) OVER (PARTITION BY statement_id) AS sharers
  FROM ranked
  WHERE precedence = first_precedence
)"""
_NOTHING_TOUCHED = """touched AS (
  SELECT CAST(NULL AS STRING) AS statement_id, CAST(NULL AS STRING) AS data_table,
         CAST(NULL AS STRING) AS data_location, 0 AS precedence, 1 AS sharers
)"""


def _lineage(reading: WorkspaceReading, history: History) -> LineageTable:
    """Raises if statements cannot be tied to tables."""
    if not history.shows_ours(reading):
        raise Failure("unavailable", f"{HISTORY_TABLE} has no query_tags to tell lakegraph's own apart")
    table = LineageTable.probed(reading, TABLE_LINEAGE_TABLE)
    if "statement_id" not in table.columns:
        raise Failure("unavailable", f"{TABLE_LINEAGE_TABLE} has no statement_id")
    return table


def _statement(usage: UsageTable, lineage: LineageTable | None, history: History) -> str:
    touched = _NOTHING_TOUCHED
    if lineage:
        touched = _TOUCHED.format(
            source=SOURCE,
            target=TARGET,
            target_is_view=TARGET_IS_VIEW,
            direct=lineage.is_direct,
            table=lineage.name,
            recent=f"{IN_METASTORE} AND {around('event_date', _LONGEST_STATEMENT_DAYS)}",
        )
    return _SPLIT.format(
        priced=usage.priced(),
        history=HISTORY_TABLE,
        near_start=around("start_time", _LONGEST_STATEMENT_DAYS),
        hours_spanned=_HOURS_SPANNED,
        part_in_hour=_PART_IN_HOUR,
        is_own=history.is_ours,
        touched=touched,
        without_table="statement-without-table" if lineage else "evidence-unread",
    )


def _records(reading: WorkspaceReading, rows: list[Json]) -> Iterator[Record]:
    """Shares are fractions of this statement's own total, as billing may have gained rows since it was read.

    That total is summed before the split, so a split that loses or repeats money fails the reconciliation.
    """
    costs: dict[str, dict[tuple[str, Node], float]] = defaultdict(lambda: defaultdict(float))
    for row in rows:
        node = data_node(reading, row, "data") if row["data_table"] or row["data_location"] else ()
        costs[row["warehouse"]][row["cost_rule"], node] += row["cost"] or 0.0
    for warehouse, parts in costs.items():
        total = parts.pop(("total", ()))
        # Corrections that cancel leave rounding noise, which is nothing to divide by.
        if round(total, 9):
            shares = [
                {"rule": rule, "fraction": cost / total, **(data_asset(reading, node) if node else {})}
                for (rule, node), cost in sorted(parts.items())
                if round(cost, 12)
            ]
            yield stamped(reading, key=[warehouse], shares=shares)


def fetch(reading: WorkspaceReading) -> None:
    with reading.part(grant=select_grant(reading, HISTORY_TABLE)) as part:
        history = History.probed(reading)
        summary, billed = priced_bill(reading)
        if not (reading.plan.is_probe or any(key[0] == "warehouse" for key in billed)):
            return
        parameters = window(reading) | history.parameters
        parameters |= {"currency": summary["currency"]}
        lineage = untied = None
        try:
            lineage = _lineage(reading, history)
            parameters["metastore"] = lineage.parameters["metastore"]
        except Failure as failure:
            reason = f"statements cannot be tied to tables, so their cost is unallocated: {failure.reason}"
            untied = Failure(failure.state, reason, grant=select_grant(reading, TABLE_LINEAGE_TABLE))
        statement = _statement(UsageTable(tuple(summary["metadata_fields"])), lineage, history)
        for record in list(_records(reading, list(dated_rows(reading, statement, parameters)))):
            part.add(record)
        part.failure = untied


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    if not is_of_this_scan(record, context):
        return
    warehouse = context.iris.of("warehouse", *record["key"])
    for share in record["shares"]:
        node = hashed("cost-share", warehouse, share["rule"], *share.get("node", ()))
        yield node, TYPE, LG.CostShare
        yield node, LG.isShareOf, warehouse
        yield node, LG.costRule, text(share["rule"])
        yield node, LG.fraction, literal(float(share["fraction"]))
        if "node" in share:
            asset = context.iris.of(*share["node"])
            yield node, LG.allocatedTo, asset
            yield from known_only_from_lineage(asset, share["node"], context)


def _links(record: Record, context: Context) -> Iterator[Triple]:
    return to_triples({**record, "shares": [s for s in record["shares"] if s.get("look_up")]}, context)


QUERY_HISTORY = WorkspaceSource("query_history", fetch, to_triples, links=_links)
