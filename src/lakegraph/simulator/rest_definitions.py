"""The REST APIs of alerts, saved queries, outside lineage, monitors, synced tables and model versions."""

from functools import partial

from lakegraph.simulator.rest_assets import find_asset, visible_assets
from lakegraph.simulator.routing import Call, Routes, invalid
from lakegraph.simulator.wire import HttpError, Json, only, overlay, without

_SQL_OBJECTS = (
    ("2.0/alerts", "alert", "alerts"),
    ("2.0/sql/alerts", "legacy_alert", "results"),
    ("2.0/sql/queries", "query", "results"),
)
_OF_TABLES = {
    "2.0/database/synced_tables/*": "synced_table",
    "2.0/postgres/synced_tables/*": "postgres_synced_table",
    "2.0/online-tables/*": "online_table",
    "2.1/unity-catalog/tables/*/monitor": "monitor",
}


def add_to(routes: Routes) -> None:
    for path, kind, list_key in _SQL_OBJECTS:
        routes.get(path)(partial(_list_sql_objects, kind, list_key))
        routes.get(f"{path}/*")(partial(_get, kind))
    for path, kind in _OF_TABLES.items():
        routes.get(path)(partial(_get_of_table, kind))
    routes.get("2.0/lineage-tracking/external-metadata")(_list_outside_assets)
    routes.get("2.0/lineage-tracking/external-lineage")(_list_outside_lineage)
    routes.get("data-quality/v1/monitors")(_list_monitors)
    routes.get("2.1/unity-catalog/models/*/versions/*")(_get_model_version)


def _get(kind: str, call: Call, key: str) -> Json:
    return find_asset(call, kind, key)


def _list_sql_objects(kind: str, list_key: str, call: Call) -> Json:
    active = [item for item in visible_assets(call, kind) if item.get("lifecycle_state") == "ACTIVE"]
    return call.page(list_key, active, lambda item: without(item, "parent_path"), "page_size", 20)


def _check_readable(call: Call, register: dict[str, Json], fqn: str, privilege: str) -> None:
    if fqn not in register or call.estate.is_hidden(fqn):
        raise HttpError(404, "RESOURCE_DOES_NOT_EXIST", f"'{fqn}' does not exist.")
    if call.estate.is_browse_only(fqn):
        raise HttpError(403, "PERMISSION_DENIED", f"User does not have {privilege} on '{fqn}'.")


def _get_of_table(kind: str, call: Call, name: str) -> Json:
    _check_readable(call, call.estate.tables, name.lower(), "SELECT")
    return find_asset(call, kind, name.lower())


def _list_outside_assets(call: Call) -> Json:
    return call.page("external_metadata", visible_assets(call, "outside_asset"), size_field="page_size")


def _list_outside_lineage(call: Call) -> Json:
    name = find_asset(call, "outside_asset", call.required("object_info.external_metadata.name"))["name"]
    sources = call.estate.outside_sources
    if (direction := call.required("lineage_direction")) not in ("UPSTREAM", "DOWNSTREAM"):
        raise invalid(f"{direction} is not a direction.")
    others = sources[name] if direction == "UPSTREAM" else [key for key in sources if name in sources[key]]
    links = [_lineage_end(call, other) for other in others]
    return call.page("external_lineage_relationships", links, size_field="page_size")


def _lineage_end(call: Call, name: str) -> Json:
    declaration = {"external_lineage_info": {"id": call.estate.new_id()}}
    if "/" in name:
        return declaration | {"file_info": {"path": name}}
    if name in call.estate.assets["outside_asset"]:
        return declaration | {"external_metadata_info": {"name": name}}
    if name in call.estate.models:
        return declaration | {"model_info": {"model_name": name, "version": 1}}
    parts = zip(("catalog_name", "schema_name", "name"), name.split("."), strict=True)
    return declaration | {"table_info": dict(parts)}


def _list_monitors(call: Call) -> Json:
    if not call.estate.lists_monitors:
        raise HttpError(501, "NOT_IMPLEMENTED", "This API is currently unimplemented.")
    monitors = [
        {
            "object_type": "table",
            "object_id": table["table_id"],
            "data_profiling_config": without(monitor, "table_name", "output_schema_name")
            | {"monitored_table_name": monitor["table_name"]},
        }
        for monitor in visible_assets(call, "monitor")
        if (table := call.estate.tables.get(monitor["table_name"].lower()))
    ]
    return call.page("monitors", monitors, size_field="page_size")


def _get_model_version(call: Call, name: str, version: str) -> Json:
    estate, name = call.estate, name.lower()
    _check_readable(call, estate.models, name, "EXECUTE")
    if not version.isdecimal() or not 0 < int(version) <= estate.model_versions[name]:
        raise HttpError(404, "RESOURCE_DOES_NOT_EXIST", f"Version {version} of '{name}' does not exist.")
    model = estate.models[name]
    described = {"model_name": model["name"], "version": int(version), "status": "READY"}
    needs = {"model_version_dependencies": estate.version_dependencies.get((name, int(version)))}
    return overlay(only(model, "catalog_name", "schema_name", "created_at") | described, needs)
