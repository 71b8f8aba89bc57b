"""What the caller may do. An admin may do anything; to write, others need ownership or a grant by name."""

from lakegraph.simulator.estate import Estate
from lakegraph.simulator.metastore import ancestry
from lakegraph.simulator.wire import SqlError


def identities(estate: Estate) -> set[str]:
    """The caller, and its groups at any depth."""
    me = estate.assets["user"].get(estate.me) or estate.assets["service_principal"].get(estate.me, {})
    ids = {estate.me: me.get("id"), "account users": None}
    while more := {
        name: group["id"]
        for name, group in estate.assets["group"].items()
        if name not in ids and any(member["value"] in ids.values() for member in group.get("members", ()))
    }:
        ids |= more
    return set(ids)


def holds(estate: Estate, securable: str, privilege: str) -> bool:
    """Itself or through a group. Grants on the metastore are made on its id."""
    granted = estate.grants.get(securable, ())
    return estate.admin or any((who, privilege) in granted for who in identities(estate))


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
