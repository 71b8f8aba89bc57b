"""The Unity Catalog REST API."""

from collections.abc import Iterable

from lakegraph.simulator.governance import unbound_catalogs
from lakegraph.simulator.metastore import ancestry
from lakegraph.simulator.privileges import holds, identities
from lakegraph.simulator.routing import Call, Routes, invalid
from lakegraph.simulator.wire import HttpError, Json, only, without

routes = Routes("/api/2.1/unity-catalog/")

_BROWSABLE_FIELDS = (
    *("name", "full_name", "catalog_name", "schema_name", "metastore_id", "owner", "comment", "columns"),
    *("catalog_type", "table_type", "volume_type", "table_id", "created_at", "updated_at"),
)


def _register(call: Call, kind: str) -> dict[str, Json]:
    estate = call.estate
    registers = {
        "catalog": estate.catalogs,
        "schema": estate.schemas,
        "table": estate.tables,
        "volume": estate.volumes,
        "function": estate.functions,
        "model": estate.models,
        "connection": estate.connections,
        "share": estate.shares,
        "recipient": estate.recipients,
    }
    if kind not in registers:
        raise invalid(f"{kind} is not a valid securable type.")
    return registers[kind]


def _name(item: Json) -> str:
    return str(item.get("full_name", item["name"]))


def _find(call: Call, kind: str, name: str, may_browse: bool = False) -> Json:
    name = name.lower()
    if kind == "table" and name.count(".") != 2:
        raise invalid(f"Invalid full name '{name}': it must have three parts.")
    item = _register(call, kind).get(name)
    # A hidden object gets the reply of a dropped one: the API does not say which it is.
    if item is None or call.estate.is_hidden(name):
        raise HttpError(404, f"{kind.upper()}_DOES_NOT_EXIST", f"{kind.title()} '{name}' does not exist.")
    if call.estate.is_browse_only(name) and not (may_browse or call.flag("include_browse")):
        privilege = {"catalog": "USE CATALOG", "schema": "USE SCHEMA"}.get(kind, "SELECT")
        raise HttpError(
            403, "PERMISSION_DENIED", f"User does not have {privilege} on {kind.title()} '{name}'."
        )
    return item


def _shown(call: Call, item: Json) -> Json:
    if not call.estate.is_browse_only(_name(item)):
        return item
    partial: Json = only(item, *_BROWSABLE_FIELDS) | {"browse_only": True}
    if "columns" in partial:
        partial["columns"] = [without(column, "mask") for column in partial["columns"]]
    return partial


def _visible(call: Call, items: Iterable[Json]) -> list[Json]:
    estate, browses = call.estate, call.flag("include_browse")
    return [
        item
        for item in list(items)
        if not estate.is_hidden(_name(item)) and (browses or not estate.is_browse_only(_name(item)))
    ]


def _listing(call: Call, key: str, items: Iterable[Json], *left_out: str, must_ask: bool = True) -> Json:
    visible = _visible(call, items)
    return call.page(key, visible, lambda item: without(_shown(call, item), *left_out), must_ask=must_ask)


def _in_schema(call: Call, kind: str) -> list[Json]:
    catalog = _find(call, "catalog", call.required("catalog_name"))
    schema = _find(call, "schema", f"{catalog['name']}.{call.required('schema_name')}")
    return call.estate.children(_register(call, kind), schema["full_name"])


@routes.get("current-metastore-assignment")
def metastore_assignment(call: Call) -> Json:
    ids = {"metastore_id": call.estate.metastore_id, "workspace_id": int(call.estate.workspace_id)}
    return ids | {"default_catalog_name": "hive_metastore"}


@routes.get("metastore_summary")
def metastore_summary(call: Call) -> Json:
    return {
        "metastore_id": call.estate.metastore_id,
        "name": "primary",
        "owner": call.estate.me if call.estate.admin else "metastore admins",
        "external_access_enabled": call.estate.external_access,
        "cloud": "aws",
        "region": "us-east-1",
    }


@routes.get("catalogs")
def list_catalogs(call: Call) -> Json:
    listed = _visible(call, call.estate.catalogs.values())
    if call.flag("include_unbound"):
        listed += unbound_catalogs(call.estate)
    return call.page("catalogs", listed, lambda item: _shown(call, item), must_ask=True)


@routes.get("schemas")
def list_schemas(call: Call) -> Json:
    catalog = _find(call, "catalog", call.required("catalog_name"))
    return _listing(call, "schemas", call.estate.children(call.estate.schemas, catalog["name"]))


@routes.get("tables")
def list_tables(call: Call) -> Json:
    omitted = [field for field in ("columns", "properties") if call.flag(f"omit_{field}")]
    return _listing(
        call, "tables", _in_schema(call, "table"), "view_dependencies", "table_constraints", *omitted
    )


@routes.get("table-summaries")
def list_table_summaries(call: Call) -> Json:
    estate = call.estate
    schemas = estate.children(estate.schemas, _find(call, "catalog", call.required("catalog_name"))["name"])
    tables = [table for schema in schemas for table in estate.children(estate.tables, schema["full_name"])]
    return call.page("tables", _visible(call, tables), lambda table: only(table, "full_name", "table_type"))


@routes.get("volumes")
def list_volumes(call: Call) -> Json:
    return _listing(call, "volumes", _in_schema(call, "volume"), must_ask=False)


@routes.get("functions")
def list_functions(call: Call) -> Json:
    return _listing(call, "functions", _in_schema(call, "function"), "routine_dependencies")


@routes.get("models")
def list_models(call: Call) -> Json:
    is_scoped = call.text("catalog_name") or call.text("schema_name")
    models = _in_schema(call, "model") if is_scoped else call.estate.models.values()
    return _listing(call, "registered_models", models, "aliases", must_ask=False)


@routes.get("models/*/versions")
def list_model_versions(call: Call, name: str) -> Json:
    model = _find(call, "model", name)
    common = only(model, "catalog_name", "schema_name", "created_at", "created_by")
    common |= {"model_name": model["name"], "status": "READY"}
    numbers = range(call.estate.model_versions[model["full_name"]], 0, -1)
    return call.page("model_versions", [common | {"version": number} for number in numbers])


@routes.get("connections")
def list_connections(call: Call) -> Json:
    return _listing(call, "connections", call.estate.connections.values())


def _all_or_own(call: Call, kind: str) -> list[Json]:
    estate, items = call.estate, list(_register(call, kind).values())
    if holds(estate, estate.metastore_id, f"USE_{kind.upper()}"):
        return items
    return [item for item in items if item.get("owner") in identities(estate)]


@routes.get("shares")
def list_shares(call: Call) -> Json:
    return _listing(call, "shares", _all_or_own(call, "share"), "objects")


@routes.get("shares/*")
def get_share(call: Call, name: str) -> Json:
    share = _find(call, "share", name)
    return share if call.flag("include_shared_data") else without(share, "objects")


@routes.get("recipients")
def list_recipients(call: Call) -> Json:
    return _listing(call, "recipients", _all_or_own(call, "recipient"))


@routes.get("recipients/*/share-permissions")
def list_recipient_shares(call: Call, name: str) -> Json:
    name = _find(call, "recipient", name)["name"]
    assignments = [{"principal": name, "privileges": ["SELECT"]}]
    shares = [
        {"share_name": share, "privilege_assignments": assignments}
        for share in call.estate.recipient_shares[name]
    ]
    return call.page("permissions_out", shares)


def _metastore_assignments(call: Call, metastore_id: str) -> list[Json]:
    estate = call.estate
    if metastore_id != estate.metastore_id:
        raise HttpError(404, "METASTORE_DOES_NOT_EXIST", f"Metastore '{metastore_id}' does not exist.")
    held: dict[str, list[str]] = {}
    for principal, privilege in estate.grants.get(metastore_id, ()):
        if estate.admin or principal in identities(estate):
            held.setdefault(principal, []).append(privilege)
    return [{"principal": principal, "privileges": privileges} for principal, privileges in held.items()]


def _assignments(call: Call, kind: str, name: str, effective: bool) -> list[Json]:
    kind = kind.lower()
    if kind == "metastore":
        return _metastore_assignments(call, name)
    is_model = kind == "function" and name.lower() in call.estate.models
    securable = _find(call, "model" if is_model else kind, name)
    if 0 < call.number("max_results") < 150:
        raise invalid("max_results must be 0 or at least 150.")
    above = (call.estate.metastore_id, *ancestry(_name(securable)))
    if call.faults.read_metadata_shows_grants and any(holds(call.estate, n, "READ_METADATA") for n in above):
        securable = securable | {"owner": call.estate.me}  # It is shown what an owner is.
    held: dict[str, list[str | Json]] = {}
    for principal, privilege, holder in call.estate.grants_on(kind, securable, by_rest=True):
        if call.text("principal") not in ("", principal) or (holder and not effective):
            continue
        described = {"privilege": privilege}
        if holder:
            described["inherited_from_name"] = holder
            described["inherited_from_type"] = "SCHEMA" if "." in holder else "CATALOG"
        held.setdefault(principal, []).append(described if effective else privilege)
    return [{"principal": principal, "privileges": privileges} for principal, privileges in held.items()]


@routes.get("permissions/*/*")
def get_grants(call: Call, kind: str, name: str) -> Json:
    return call.page("privilege_assignments", _assignments(call, kind, name, effective=False), must_ask=True)


@routes.get("effective-permissions/*/*")
def get_effective_grants(call: Call, kind: str, name: str) -> Json:
    return call.page("privilege_assignments", _assignments(call, kind, name, effective=True), must_ask=True)


@routes.get("privilege-assignments/*/*")
def list_grants(call: Call, kind: str, name: str) -> Json:
    assignments = _assignments(call, kind, name, effective=False)
    return call.page("privilege_assignments", assignments, size_field="page_size")


@routes.get("entity-tag-assignments/*/*/tags")
def list_tags(call: Call, entity_type: str, name: str) -> Json:
    if entity_type == "columns":
        *table_parts, column = name.split(".", 3)
        table = _find(call, "table", ".".join(table_parts), may_browse=True)
        by_column = call.estate.column_tags.get(table["full_name"], {})
        tags = next((tags for key, tags in by_column.items() if key.lower() == column.lower()), {})
    elif entity_type in ("catalogs", "schemas", "tables", "volumes"):
        tags = call.estate.tags.get(_name(_find(call, entity_type[:-1], name, may_browse=True)), {})
    else:
        raise invalid(f"{entity_type} is not a valid entity type.")
    entity = {"entity_type": entity_type, "entity_name": name}
    assignments = [entity | {"tag_key": key} | ({"tag_value": v} if v else {}) for key, v in tags.items()]
    return call.page("tag_assignments", assignments)


def _route_get(kind: str) -> None:
    routes.get(f"{kind}s/*")(lambda call, name: _shown(call, _find(call, kind, name)))


for _kind in ("catalog", "schema", "table", "volume", "function", "model", "connection", "recipient"):
    _route_get(_kind)
