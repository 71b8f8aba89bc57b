"""How each SQL warehouse's bill divides among the tables that its statements wrote and read.

The split is made in the warehouse, hour by hour, and comes back as a row for each warehouse, month, table
and person. Statement text never leaves the warehouse.
"""

from collections import defaultdict
from collections.abc import Iterator

from lakegraph.model.iris import hashed
from lakegraph.model.vocab import LG, TYPE, Triple, literal, text
from lakegraph.sources.databricks.billing.spans import (
    MONTH,
    Spans,
    month_division,
    portion_triples,
    still_holds,
)
from lakegraph.sources.databricks.billing.usage import stamped
from lakegraph.sources.databricks.billing.usage_sql import HOURS_SPANNED, PART_IN_HOUR, UsageTable
from lakegraph.sources.databricks.billing.writes import TARGET_IS_VIEW, data_asset
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.lineage.lineage import (
    TABLE_LINEAGE_TABLE,
    Node,
    data_node,
    known_only_from_lineage,
)
from lakegraph.sources.databricks.lineage.lineage_sql import IN_METASTORE, SOURCE, TARGET, LineageTable
from lakegraph.sources.databricks.listing import fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.system.dated import around, dated_rows, within
from lakegraph.sources.databricks.system.history_sql import History
from lakegraph.sources.databricks.system.system_tables import HISTORY_TABLE, millis_back, select_grant
from lakegraph.sources.failure import Failure
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record

# Warehouses end a statement after two days by default.
_LONGEST_STATEMENT_DAYS = 7
_SOURCE = "query_history"
# Usage may take this long to be billed.
_LAG_DAYS = 0.5

# Where no statement of an hour did any work, as when all came from the cache, they share it evenly.
# A statement in an hour that is not billed yet is pending, and has a "cost" of 1 so that the sum counts them.
_SPLIT = """
WITH {billed_hours}, statements AS (
  SELECT statement_id, compute.warehouse_id AS warehouse, {is_own} AS is_own, lower(executed_by) AS runner,
         {may_be_pending} AS may_be_pending,
         CAST(greatest(coalesce(total_task_duration_ms, execution_duration_ms, 0), 0) AS DOUBLE) AS effort,
         unix_millis(start_time) AS first_ms,
         greatest(unix_millis(end_time), unix_millis(start_time) + 1) AS last_ms
  FROM {history}
  WHERE workspace_id = :workspace AND {near_start} AND compute.warehouse_id IS NOT NULL
), slices AS (
  SELECT statement_id, warehouse, is_own, runner, may_be_pending, hour_number,
         effort * {part_in_hour} AS effort
  FROM (
    SELECT statement_id, warehouse, is_own, runner, may_be_pending, effort, first_ms, last_ms, {hours_spanned}
    FROM statements
  ) AS spread
), weighed AS (
  SELECT statement_id, warehouse, is_own, runner, hour_number, effort,
         sum(effort) OVER (PARTITION BY warehouse, hour_number) AS hour_effort,
         count(*) OVER (PARTITION BY warehouse, hour_number) AS hour_statements
  FROM slices
), costed AS (
  SELECT h.resource AS warehouse, h.usage_month, h.in_window, s.statement_id, s.is_own, s.runner,
         s.hour_number IS NULL AS is_idle, FALSE AS is_pending,
         CASE WHEN s.hour_number IS NULL THEN h.cost
              WHEN s.hour_effort > 0 THEN h.cost * s.effort / s.hour_effort
              ELSE h.cost / s.hour_statements END AS cost
  FROM billed_hours h LEFT JOIN weighed s ON h.resource = s.warehouse AND h.hour_number = s.hour_number
  UNION ALL
  SELECT DISTINCT s.warehouse, CAST(NULL AS STRING), TRUE, s.statement_id, FALSE, CAST(NULL AS STRING),
         FALSE, TRUE, CAST(1 AS DOUBLE)
  FROM slices s LEFT JOIN billed_hours h ON h.resource = s.warehouse AND h.hour_number = s.hour_number
  WHERE h.resource IS NULL AND NOT s.is_own AND s.may_be_pending
), {touched}, shares AS (
  SELECT c.warehouse, c.usage_month, c.in_window, c.is_pending, c.runner, t.data_table, t.data_location,
         c.cost / coalesce(t.sharers, 1) AS cost,
         CASE WHEN c.is_idle THEN 'idle-hours' WHEN c.is_own THEN 'lakegraph-statements'
              WHEN t.precedence = 1 THEN 'statement-wrote' WHEN t.precedence > 1 THEN 'statement-read'
              ELSE '{without_table}' END AS cost_rule
  FROM costed c LEFT JOIN touched t ON c.statement_id = t.statement_id AND NOT c.is_own
)
SELECT warehouse, usage_month, in_window, is_pending, cost_rule, runner, data_table, data_location,
       sum(cost) AS cost
FROM shares
GROUP BY warehouse, usage_month, in_window, is_pending, cost_rule, runner, data_table, data_location
UNION ALL
SELECT resource, usage_month, in_window, FALSE, 'total', CAST(NULL AS STRING), CAST(NULL AS STRING),
       CAST(NULL AS STRING), sum(cost)
FROM billed
GROUP BY resource, usage_month, in_window"""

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
            recent=f"{IN_METASTORE} AND {around('event_date', _LONGEST_STATEMENT_DAYS)}"
            f" AND event_date >= date_sub(:tables_since, {_LONGEST_STATEMENT_DAYS})",
        )
    return _SPLIT.format(
        billed_hours=usage.billed_hours("warehouse"),
        may_be_pending=f"{within('start_time')} AND unix_millis(end_time) > :pending_from",
        history=HISTORY_TABLE,
        near_start=around("start_time", _LONGEST_STATEMENT_DAYS),
        hours_spanned=HOURS_SPANNED,
        part_in_hour=PART_IN_HOUR,
        is_own=history.is_ours,
        touched=touched,
        without_table="statement-without-table" if lineage else "evidence-unread",
    )


def _records(reading: WorkspaceReading, spans: Spans, rows: list[Json]) -> Iterator[Record]:
    """Shares are fractions of this statement's own total, as billing may have gained rows since it was read.

    That total is summed before the split, so a split that loses or repeats money fails the reconciliation.
    """
    costs: dict[Key, dict[tuple[str, Node, str], float]] = defaultdict(lambda: defaultdict(float))
    for row in (row for row in rows if not row["is_pending"]):
        rule, node = row["cost_rule"], _node(reading, row)
        for span in spans.of(row):
            key = (*span, "warehouse", row["warehouse"]) if span else (row["warehouse"],)
            is_untied = span and not spans.has_tables(span[1]) and rule.startswith("statement-")
            costs[key][
                "evidence-unread" if is_untied else rule, () if is_untied else node, row["runner"] or ""
            ] += row["cost"] or 0.0
    for key, parts in costs.items():
        total = parts.pop(("total", (), ""))
        # Corrections that cancel leave rounding noise, which is nothing to divide by.
        if round(total, 9):
            portions = [
                fields(rule=rule, node=node or None, runner=runner, fraction=cost / total)
                for (rule, node, runner), cost in sorted(parts.items())
                if round(cost, 12)
            ]
            shares = None if key[0] == MONTH else _shares(reading, portions)
            yield stamped(reading, key=key, portions=portions, shares=shares)


def _node(reading: WorkspaceReading, row: Json) -> Node:
    return data_node(reading, row, "data") if row["data_table"] or row["data_location"] else ()


def _shares(reading: WorkspaceReading, portions: list[Record]) -> list[Record]:
    """Whoever ran the statements."""
    fractions: dict[tuple[str, Node], float] = defaultdict(float)
    for portion in portions:
        fractions[portion["rule"], portion.get("node", ())] += portion["fraction"]
    return [
        {"rule": rule, "fraction": fraction, **(data_asset(reading, node) if node else {})}
        for (rule, node), fraction in fractions.items()
    ]


def _pending(reading: WorkspaceReading, rows: list[Json]) -> Iterator[Record]:
    by_warehouse = defaultdict(list)
    for row in (row for row in rows if row["is_pending"]):
        by_warehouse[row["warehouse"]].append(row)
    for warehouse, own in by_warehouse.items():
        count = round(sum(row["cost"] for row in own))
        tables = sorted({(row["cost_rule"], node) for row in own if (node := _node(reading, row))})
        yield stamped(reading, key=[warehouse, "pending"], statements=count, tables=tables)


def fetch(reading: WorkspaceReading) -> None:
    with reading.part(grant=select_grant(reading, HISTORY_TABLE)) as part:
        history, spans = History.probed(reading), Spans(reading, with_older=True)
        if not (reading.plan.is_probe or spans.billed):
            spans.finish(part)
            return
        parameters = spans.parameters() | history.parameters
        arrived = spans.summary.get("through", parameters["window_start"])
        parameters["pending_from"] = min(arrived, millis_back(reading, _LAG_DAYS))
        lineage = untied = None
        try:
            lineage = _lineage(reading, history)
            parameters["metastore"] = lineage.parameters["metastore"]
        except Failure as failure:
            reason = f"statements cannot be tied to tables, so their cost is unallocated: {failure.reason}"
            if reading.plan.is_probe or any(key[0] == "warehouse" for key in spans.billed):
                untied = Failure(failure.state, reason, grant=select_grant(reading, TABLE_LINEAGE_TABLE))
                spans.keep_final_months()
        statement = _statement(UsageTable(tuple(spans.summary["metadata_fields"])), lineage, history)
        rows = list(dated_rows(reading, statement, parameters))
        for record in [*_records(reading, spans, rows), *_pending(reading, rows)]:
            part.add(record)
        spans.finish(part, has_tables=not untied)
        part.failure = untied


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    if not still_holds(record, context):
        return
    if record["key"][0] == MONTH:
        yield from month_division(record, _SOURCE, context)
        return
    warehouse = context.iris.of("warehouse", record["key"][0])
    yield from portion_triples(warehouse, record.get("portions", ()), context)
    if "statements" in record:
        yield warehouse, LG.pendingStatements, literal(record["statements"])
    for rule, table in record.get("tables", ()):
        kind = "producing" if rule == "statement-wrote" else "querying"
        yield context.iris.of(*table), LG.pendingCost, text(kind)
    for share in record.get("shares", ()):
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
    if shares := [share for share in record.get("shares", ()) if share.get("look_up")]:
        yield from to_triples(record | {"shares": shares, "portions": ()}, context)


QUERY_HISTORY = WorkspaceSource(_SOURCE, fetch, to_triples, links=_links)
