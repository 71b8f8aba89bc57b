"""An estate: a workspace, its metastore, and what has happened in them."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from lakegraph.simulator.datatypes import split_list
from lakegraph.simulator.metastore import DeltaLog
from lakegraph.simulator.system_tables import USAGE_METADATA
from lakegraph.simulator.wire import SECRET_MARKER, Json, only, quoted, without
from lakegraph.simulator.workspace import ACCOUNT_ID, Workspace

Entity = tuple[str, str | int]
"""JOB, PIPELINE, NOTEBOOK, DASHBOARD_V3, DBSQL_DASHBOARD, DBSQL_QUERY, GENIE or ALERT, and its id."""

Amount = Decimal | float | str

DEFAULT_READER = "analyst@example.com"
DEFAULT_SKU = "PREMIUM_SQL_PRO_COMPUTE"
HOUR = timedelta(hours=1)

_VIEW_LIKE = ("VIEW", "MATERIALIZED_VIEW", "METRIC_VIEW", "STREAMING_TABLE")
_USAGE_METADATA = tuple(split_list(USAGE_METADATA))
_ID_FIELDS = {
    "NOTEBOOK": "notebook_id",
    "DASHBOARD_V3": "dashboard_id",
    "DBSQL_DASHBOARD": "legacy_dashboard_id",
    "DBSQL_QUERY": "sql_query_id",
    "GENIE": "genie_space_id",
    "ALERT": "alert_id",
}
_PRODUCTS = {
    "warehouse_id": "SQL",
    "dlt_pipeline_id": "DLT",
    "job_id": "JOBS",
    "cluster_id": "ALL_PURPOSE",
    "endpoint_name": "MODEL_SERVING",
    "app_name": "APPS",
    "app_id": "APPS",
    "database_instance_id": "DATABASE",
    "notebook_id": "INTERACTIVE",
}


class Estate(Workspace):
    """A workspace built by hand. It may be changed, through these methods or its dicts, while served.

    Times are given as `days_ago`, counted back from `now`; fractions are allowed.
    """

    def __init__(
        self,
        now: datetime | None = None,
        workspace_id: int | str = 1234567890123456,
        metastore_id: str = "11111111-2222-3333-4444-555555555555",
    ) -> None:
        super().__init__(now, workspace_id, metastore_id)
        self._run_ids = itertools.count(700_000_000_000, 1000)

    def lineage(
        self,
        source: str | None = None,
        target: str | None = None,
        days_ago: float | Iterable[float] = 1,
        entity: Entity | None = None,
        columns: Sequence[tuple[str | None, str | None]] = (),
        **row: Any,
    ) -> list[Json]:
        """Record a read, a write or a flow, once for each day given. Returns the table lineage rows."""
        written = []
        for day in [days_ago] if isinstance(days_ago, int | float) else days_ago:
            moment = row.get("event_time") or self.ago(day)
            event = {
                "metastore_id": self.metastore_id,
                "created_by": DEFAULT_READER,
                "event_time": moment,
                "event_date": moment.date(),
                "event_id": row.get("event_id") or self.new_id(),
                **self._lineage_entity(entity, row.get("entity_run_id")),
                **self._end("target", target),
            }
            direct = event | self._end("source", source) | {"direct_access": True}
            behind = [
                event | self._end("source", name) | {"direct_access": False}
                for name in self._behind_view(source, set())
            ]
            for ends in (direct, *behind):
                written.append(
                    self.row("access.table_lineage", **{"record_id": self.new_id(), **ends, **row})
                )
            for source_column, target_column in columns:
                names = {"source_column_name": source_column, "target_column_name": target_column}
                self.row("access.column_lineage", **{"record_id": self.new_id(), **direct, **names, **row})
        return written

    def steady_lineage(self, days_ago: Iterable[float] = range(41)) -> None:
        """Someone reads a system table each day, which shows that lineage was being recorded."""
        self.lineage("system.billing.usage", days_ago=[day + 0.2 for day in days_ago])

    def statement(
        self,
        reads: Sequence[str] = (),
        writes: Sequence[str] = (),
        days_ago: float = 1,
        warehouse_id: str | None = None,
        duration_ms: int = 1000,
        entity: Entity | None = None,
        columns: Mapping[str, Sequence[tuple[str | None, str | None]]] | None = None,
        run_id: str | None = None,
        **row: Any,
    ) -> Json:
        """Record a warehouse statement in query history, and its lineage under the same `statement_id`.

        `columns` gives the column lineage of each table read, and `run_id` the run of a job or pipeline.
        """
        start = row.get("start_time") or self.ago(days_ago)
        end = start + timedelta(milliseconds=duration_ms)
        user = row.get("executed_by", DEFAULT_READER)
        defaults = {
            "statement_id": self.new_id(),
            "executed_by": user,
            "executed_as": user,
            "execution_status": "FINISHED",
            "compute": {"type": "WAREHOUSE", "warehouse_id": warehouse_id or self.warehouse_id},
            "statement_text": f"SELECT * FROM customers WHERE password = '{SECRET_MARKER}'",
            "statement_type": "INSERT" if writes else "SELECT",
            "client_application": "Databricks SQL Editor",
            "start_time": start,
            "end_time": end,
            "update_time": end,
            "from_result_cache": False,
            "query_source": _query_source(entity, run_id),
            "total_duration_ms": duration_ms,
            "execution_duration_ms": duration_ms,
            "total_task_duration_ms": duration_ms,
            "read_bytes": duration_ms * 10_000,
            "read_rows": duration_ms * 100,
        }
        made = self.row("query.history", **(defaults | row))
        shared = only(made, "statement_id", "workspace_id")
        shared |= {"event_id": self.new_id(), "event_time": start, "created_by": user}
        if run_id:
            shared["entity_run_id"] = run_id
        for source, target in itertools.product([*reads] or [""], [*writes] or [""]):
            if source or target:
                pairs = (columns or {}).get(source, ())
                self.lineage(source or None, target or None, days_ago, entity, pairs, **shared)
        return made

    def rename_by_sql(self, fqn: str, new_fqn: str, days_ago: float = 1, **row: Any) -> Json:
        """Rename a table some time ago, by a statement that query history has on record."""
        text = f"ALTER TABLE {quoted(fqn)} RENAME TO {quoted(new_fqn)}"
        row = {"statement_text": text, "statement_type": "ALTER"} | row
        self.statement(days_ago=days_ago, **row)
        renamed = self.rename(fqn, new_fqn)
        renamed["updated_at"] = self.millis_ago(days_ago)
        return renamed

    def credential(
        self,
        table: str,
        days_ago: float | Iterable[float] = 1,
        by: str = DEFAULT_READER,
        user_agent: str = "Trino/476",
        operation: str = "READ",
        **row: Any,
    ) -> None:
        """Record in the audit log that a credential for a table's files was given out, on each day given."""
        asked = {"table_full_name": table, "operation": operation, "metastore_id": self.metastore_id}
        if table.lower() in self.tables:
            asked["table_id"] = self.tables[table.lower()]["table_id"]
        event = {
            "action_name": "generateTemporaryTableCredential",
            "user_identity": {"email": by},
            "user_agent": user_agent,
            "request_params": asked,
        }
        self.audit(days_ago, **(event | row))

    def audit(self, days_ago: float | Iterable[float] = range(41), **row: Any) -> None:
        """Record an event in the audit log on each day given. By default it only shows that a log is kept."""
        for day in [days_ago] if isinstance(days_ago, int | float) else days_ago:
            event = {
                "event_time": self.ago(day),
                "event_date": self.ago(day).date(),
                "event_id": self.new_id(),
                "service_name": "unityCatalog",
                "action_name": "listCatalogs",
                "user_identity": {"email": DEFAULT_READER},
                "request_params": {},
                "response": {"status_code": 200},
            }
            self.row("access.audit", **(event | row))

    def usage(
        self, quantity: Amount, days_ago: float = 1, sku: str = DEFAULT_SKU, hours: int = 1, **fields: Any
    ) -> Json:
        """Bill the clock hour that holds `days_ago`.

        `fields` takes the row's columns and those of `usage_metadata`, such as `warehouse_id` or `job_id`.
        """
        start = _start_of_hour(self.ago(days_ago))
        metadata = {key: str(value) for key, value in only(fields, *_USAGE_METADATA).items()}
        defaults = {
            "record_id": self.new_id(),
            "sku_name": sku,
            "cloud": "AWS",
            "usage_start_time": start,
            "usage_end_time": start + hours * HOUR,
            "usage_date": start.date(),
            "ingestion_date": start.date(),
            "custom_tags": {},
            "usage_unit": "DBU",
            "usage_quantity": _decimal(quantity),
            "usage_metadata": metadata,
            "identity_metadata": {},
            "record_type": "ORIGINAL",
            "billing_origin_product": next((_PRODUCTS[key] for key in _PRODUCTS if key in metadata), "SQL"),
            "product_features": {"is_serverless": "SERVERLESS" in sku, "is_photon": False},
            "usage_type": "COMPUTE_TIME",
        }
        return self.row("billing.usage", **(defaults | without(fields, *_USAGE_METADATA)))

    def correct(self, usage: Json, quantity: Amount, on: date | None = None) -> Json:
        """Retract a usage row and restate it with another quantity. The original row stays."""
        table = self.system["billing.usage"]
        late = usage | {"ingestion_date": on or min(usage["usage_date"] + timedelta(days=2), self.now.date())}
        for record_type, amount in (("RETRACTION", -usage["usage_quantity"]), ("RESTATEMENT", quantity)):
            change = {
                "record_id": self.new_id(),
                "record_type": record_type,
                "usage_quantity": _decimal(amount),
            }
            restated = table.add(late | change)
        return restated

    def price(
        self,
        sku: str,
        amount: Amount,
        from_days_ago: float = 1000,
        until_days_ago: float | None = None,
        **row: Any,
    ) -> Json:
        """A list price. Usage has none until this is called."""
        defaults = {
            "account_id": ACCOUNT_ID,
            "sku_name": sku,
            "cloud": "AWS",
            "currency_code": "USD",
            "usage_unit": "DBU",
            "price_start_time": self.ago(from_days_ago),
            "price_end_time": None if until_days_ago is None else self.ago(until_days_ago),
            "pricing": {"default": _decimal(amount), "effective_list": {"default": _decimal(amount)}},
        }
        return self.system["billing.list_prices"].add(defaults | row)

    def job_run(
        self,
        job_id: int | str,
        days_ago: float = 1,
        result_state: str | None = "SUCCEEDED",
        minutes: float = 10,
        **row: Any,
    ) -> Json:
        """Record a run as one row for each clock hour. Returns the last, the only one with a state."""
        start = self.ago(days_ago)
        end = start + timedelta(minutes=minutes)
        run = {
            "job_id": str(job_id),
            "run_id": str(next(self._run_ids)),
            "trigger_type": "CRON",
            "run_type": "JOB_RUN",
            "compute_ids": [],
            "job_parameters": {"api_key": SECRET_MARKER},
            "run_duration_seconds": 0,
        }
        while True:
            stop = min(end, _start_of_hour(start) + HOUR)
            period: Json = {"period_start_time": start, "period_end_time": stop}
            if stop == end and result_state:
                code = "SUCCESS" if result_state == "SUCCEEDED" else "RUN_EXECUTION_ERROR"
                period |= {"result_state": result_state, "termination_code": code}
            made = self.row("lakeflow.job_run_timeline", **(run | period | row))
            if stop == end:
                return made
            start = stop

    def commit(
        self,
        table: str,
        operation: str = "WRITE",
        days_ago: float = 1,
        metrics: Mapping[str, object] | None = None,
        **row: Any,
    ) -> Json:
        """Add to a table's Delta history; `row` takes the column names of DESCRIBE HISTORY."""
        made = {
            "timestamp": self.ago(days_ago),
            "operation": operation,
            "operationMetrics": {key: str(value) for key, value in (metrics or {}).items()},
            **row,
        }
        self.delta.setdefault(table.lower(), DeltaLog()).commits += (made,)
        return made

    def _end(self, side: str, name: str | None) -> Json:
        if name is None:
            return {}
        if "://" in name or name.startswith("/"):
            return {f"{side}_path": name, f"{side}_type": "PATH"}
        table = self.tables.get(name.lower(), {})
        kind = table.get("table_type")
        catalog, schema, bare_name = name.split(".")
        return {
            f"{side}_table_full_name": name,
            f"{side}_table_catalog": catalog,
            f"{side}_table_schema": schema,
            f"{side}_table_name": bare_name,
            f"{side}_path": table.get("storage_location") if kind == "EXTERNAL" else None,
            f"{side}_type": kind if kind in _VIEW_LIKE else "TABLE",
        }

    def _behind_view(self, name: str | None, seen: set[str]) -> Iterator[str]:
        view = self.tables.get((name or "").lower(), {})
        if view.get("table_type") not in ("VIEW", "METRIC_VIEW"):
            return
        for dependency in view.get("view_dependencies", {}).get("dependencies", ()):
            source = dependency.get("table", {}).get("table_full_name")
            if source and source not in seen:
                seen.add(source)
                yield source
                yield from self._behind_view(source, seen)

    def _lineage_entity(self, entity: Entity | None, run_id: str | None) -> Json:
        if entity is None:
            return {"entity_metadata": {}}
        kind, entity_id = entity[0], str(entity[1])
        metadata: Json
        if kind == "JOB":
            run_id = run_id or str(next(self._run_ids))
            metadata = {"job_info": {"job_id": entity_id, "job_run_id": run_id}}
        elif kind == "PIPELINE":
            run_id = run_id or self.new_id()
            metadata = {"dlt_pipeline_info": {"dlt_pipeline_id": entity_id, "dlt_update_id": run_id}}
        else:
            metadata = {_ID_FIELDS[kind]: entity_id} if kind in _ID_FIELDS else {}
        if kind in ("GENIE", "ALERT"):  # These have no entity type: only the metadata names them.
            return {"entity_metadata": metadata}
        return {
            "entity_type": kind,
            "entity_id": entity_id,
            "entity_run_id": run_id,
            "entity_metadata": metadata,
        }


def _query_source(entity: Entity | None, run_id: str | None) -> Json:
    kind, entity_id = (entity[0], str(entity[1])) if entity else ("", "")
    if kind == "JOB":
        return {"job_info": {"job_id": entity_id, "job_run_id": run_id}}
    if kind == "PIPELINE":
        return {"pipeline_info": {"pipeline_id": entity_id, "update_id": run_id}}
    return {_ID_FIELDS[kind]: entity_id} if kind in _ID_FIELDS else {}


def _start_of_hour(moment: datetime) -> datetime:
    return moment.replace(minute=0, second=0, microsecond=0)


def _decimal(amount: Amount) -> Decimal:
    return round(Decimal(str(amount)), 6)
