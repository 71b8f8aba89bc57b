"""Who may write. An admin may do anything; for others, ownership and grants to them by name count."""

from lakegraph.simulator.estate import Estate
from lakegraph.simulator.metastore import ancestry
from lakegraph.simulator.wire import SqlError


def lacking(estate: Estate, fqn: str, *any_of: str) -> str | None:
    """The service's message, unless the caller owns the securable or has one of the privileges."""
    if estate.admin:
        return None
    uses = zip(ancestry(fqn), (("USE_CATALOG",), ("USE_SCHEMA",)), strict=False)
    for name, privileges in (*uses, (fqn, any_of)):
        if not _has(estate, name, privileges):
            return f"User does not have {privileges[0].replace('_', ' ')} on '{name}'."
    return None


def require(estate: Estate, fqn: str, *any_of: str) -> None:
    if message := lacking(estate, fqn, *any_of):
        raise SqlError("INSUFFICIENT_PERMISSIONS", f"Insufficient privileges:\n{message}", "42501")


def _has(estate: Estate, fqn: str, privileges: tuple[str, ...]) -> bool:
    registers = (estate.catalogs, estate.schemas, estate.tables, estate.volumes)
    owned = {n for n in ancestry(fqn) for each in registers if each.get(n, {}).get("owner") == estate.me}
    held = {what for name in ancestry(fqn) for who, what in estate.grants.get(name, ()) if who == estate.me}
    if "ALL_PRIVILEGES" in held:
        held |= set(privileges) - {"MANAGE"}
    if owned:
        held.add("MANAGE")
    return fqn in owned or not held.isdisjoint(privileges)
