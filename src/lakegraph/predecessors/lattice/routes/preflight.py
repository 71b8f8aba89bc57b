"""Our access checks as Lattice's six."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from lakegraph.model.errors import LakegraphError
from lakegraph.server.state.checks import Check, Checks
from lakegraph.server.state.service import Service
from lakegraph.sparql.catalogue import ask

_DOCS = "https://docs.databricks.com/aws/en/"
_SQL_SOURCES = ("billing_usage", "table_lineage", "query_history")


class _Kind(NamedTuple):
    name: str
    description: str
    enabled_feature: str
    page: str


_KINDS = {
    "workspace": _Kind("Workspace", "Signing in works.", "Everything", "dev-tools/auth/"),
    "catalogs": _Kind("Unity Catalog", "Catalogs can be listed.", "The graph", "catalogs/"),
    "warehouse": _Kind(
        "SQL warehouse", "It runs statements.", "Use, lineage and cost", "compute/sql-warehouse/"
    ),
    "billing_usage": _Kind("Billing", "Usage can be read.", "Cost", "admin/system-tables/billing"),
    "table_lineage": _Kind(
        "Lineage", "Lineage can be read.", "Lineage, heat and orphans", "admin/system-tables/lineage"
    ),
    "query_history": _Kind(
        "Query history", "It can be read.", "Warehouse cost by table", "admin/system-tables/query-history"
    ),
}


@dataclass(frozen=True)
class PreflightCheck:
    key: str
    name: str
    description: str
    enabled_feature: str
    ok: bool
    error: str | None
    fix_sql: str | None
    docs_url: str


@dataclass(frozen=True)
class Preflight:
    ready: bool
    running: bool
    user: str | None
    warehouse_id: str | None
    checked_at: float | None
    checks: list[PreflightCheck]


def preflight(service: Service, *, may_check: bool) -> Preflight:
    """Checking may start the SQL warehouse, so whoever may not is told what the last scan found."""
    found = service.checker.latest(service.active)
    if not found.checked_at and not found.running:
        try:
            found = service.check() if may_check else _of_last_scan(service)
        except LakegraphError as error:
            found = Checks(error=str(error))
    is_ready = bool(found.checked_at or found.error)
    return Preflight(
        ready=is_ready,
        running=found.running,
        user=found.user,
        warehouse_id=found.warehouse_id,
        checked_at=found.checked_at.timestamp() if found.checked_at else None,
        checks=[_check(key, found) for key in _KINDS if is_ready],
    )


def _of_last_scan(service: Service) -> Checks:
    store = service.store()
    scan = ask(store, "scan")[0]
    return Checks(
        checked_at=datetime.fromisoformat(scan["clock"]),
        user=scan["identity"],
        checks=[
            Check(row["source"], row["scope"], row["state"], row["reason"], row["grant"])
            for row in ask(store, "coverage")
        ],
    )


def _check(key: str, found: Checks) -> PreflightCheck:
    if key == "warehouse":
        # A denial comes from a warehouse that works.
        tried = [check for check in found.checks if check.source in _SQL_SOURCES]
        has_answered = any(check.state in ("complete", "partial", "denied") for check in tried)
        failed = [] if has_answered else tried
    else:
        failed = [check for check in found.checks if check.source == key and check.state != "complete"]
    error = found.error or "; ".join(dict.fromkeys(check.reason or check.state for check in failed))
    grants = "\n".join(dict.fromkeys(check.grant for check in failed if check.grant))
    name, description, feature, page = _KINDS[key]
    return PreflightCheck(
        key, name, description, feature, not error, error or None, grants or None, _DOCS + page
    )
