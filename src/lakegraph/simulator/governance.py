"""Policies that mask and filter by tag, workspace bindings, and the switch for the Hive metastore."""

from collections.abc import Sequence
from typing import Any

from lakegraph.simulator.estate import Estate
from lakegraph.simulator.metastore import ancestry
from lakegraph.simulator.privileges import holds, identities
from lakegraph.simulator.routing import Call, Routes, invalid
from lakegraph.simulator.wire import HttpError, Json, overlay

routes = Routes("/api/")

_LEVELS = ("CATALOG", "SCHEMA", "TABLE")


def add_policy(
    estate: Estate, on: str | None, name: str, function: str, columns: Sequence[str] = (), **fields: Any
) -> Json:
    """A mask on the columns that meet the conditions, or with none a row filter. None is the metastore."""
    effect = "column_mask" if columns else "row_filter"
    matches = [{"condition": condition, "alias": f"c{n}"} for n, condition in enumerate(columns)]
    defaults = {
        "id": estate.new_id(),
        "name": name,
        "on_securable_type": _LEVELS[on.count(".")] if on else "METASTORE",
        "on_securable_fullname": on or estate.metastore_id,
        "for_securable_type": "TABLE",
        "to_principals": ["account users"],
        "policy_type": f"POLICY_TYPE_{effect.upper()}",
        "match_columns": matches or None,
        effect: {"function_name": function} | ({"on_column": "c0"} if columns else {}),
    }
    policy = estate.assets.setdefault("policy", {})[name] = overlay(defaults, fields)
    return policy


def bind_elsewhere(estate: Estate, catalog: str) -> None:
    """Bind a catalog to other workspaces alone."""
    estate.catalogs[catalog]["isolation_mode"] = "ISOLATED"
    estate.hide(catalog)


def unbound_catalogs(estate: Estate) -> list[Json]:
    """Those whose bindings the caller may change."""
    return [
        catalog
        for name, catalog in list(estate.catalogs.items())
        if estate.is_hidden(name) and catalog.get("isolation_mode") == "ISOLATED"
        if estate.admin or catalog.get("owner") in identities(estate)
    ]


def _may_read_policies(estate: Estate, fqn: str) -> bool:
    registers = (estate.catalogs, estate.schemas, estate.tables)
    names = ancestry(fqn)
    owners = {each[name].get("owner") for name in names for each in registers if name in each}
    return not owners.isdisjoint(identities(estate)) or any(
        holds(estate, name, privilege)
        for name in (estate.metastore_id, *names)
        for privilege in ("MANAGE", "READ_METADATA")
    )


@routes.get("2.1/unity-catalog/policies/*/*")
def list_policies(call: Call, kind: str, name: str) -> Json:
    """Inherited ones that the caller may not read are left out silently."""
    estate, name = call.estate, name.lower()
    registers = dict(zip(_LEVELS, (estate.catalogs, estate.schemas, estate.tables), strict=True))
    registers["METASTORE"] = {estate.metastore_id: {}}
    if (known := registers.get(kind.upper())) is None:
        raise invalid(f"{kind} is not a valid securable type.")
    if name not in known or estate.is_hidden(name):
        raise HttpError(404, f"{kind.upper()}_DOES_NOT_EXIST", f"{kind.title()} '{name}' does not exist.")
    if not _may_read_policies(estate, name):
        message = f"User does not have READ METADATA on {kind.title()} '{name}'."
        raise HttpError(403, "PERMISSION_DENIED", message)
    places = ancestry(name) if call.flag("include_inherited") else [name]
    policies = [
        policy
        for policy in list(estate.assets.get("policy", {}).values())
        if (place := policy["on_securable_fullname"]) in places and _may_read_policies(estate, place)
    ]
    return call.page("policies", policies)


@routes.get("2.0/settings/types/disable_legacy_access/names/default")
def legacy_access(call: Call) -> Json:
    setting = {"value": not call.faults.has_hive_metastore}
    return {"etag": "1", "setting_name": "default", "disable_legacy_access": setting}
