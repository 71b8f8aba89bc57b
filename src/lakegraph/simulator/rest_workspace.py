"""The REST APIs of the workspace: compute, jobs, dashboards, apps, endpoints and SCIM."""

import re
from collections import Counter
from collections.abc import Callable

from lakegraph.simulator import rest_definitions
from lakegraph.simulator.rest_assets import find_asset, visible_assets
from lakegraph.simulator.routing import Call, Routes, invalid, page_token
from lakegraph.simulator.wire import HttpError, Json, only, without

routes = Routes("/api/")
rest_definitions.add_to(routes)

_TASKS_PER_PAGE = 100
_JOB_LISTS = ("tasks", "job_clusters", "parameters", "environments")
_SCIM_KINDS = {"Users": "user", "Groups": "group", "ServicePrincipals": "service_principal"}


def _route_get(path: str, kind: str) -> None:
    routes.get(f"{path}/*")(lambda call, key: find_asset(call, kind, key))


def _route_collection(
    path: str, kind: str, key: str, show: Callable[[Json], Json] = dict, size_field: str = "page_size"
) -> None:
    routes.get(path)(lambda call: call.page(key, visible_assets(call, kind), show, size_field))
    _route_get(path, kind)


_route_collection("2.0/sql/warehouses", "warehouse", "warehouses")
_route_collection("2.0/apps", "app", "apps", lambda app: without(app, "resources"))
_route_collection("2.0/database/instances", "database_instance", "database_instances")
_route_collection("2.0/postgres/projects", "postgres_project", "projects")
_route_collection(
    "2.0/pipelines",
    "pipeline",
    "statuses",
    lambda item: without(item, "spec", "last_modified"),
    "max_results",
)
_route_get("2.0/database/catalogs", "database_catalog")
_route_get("2.0/lakeview/dashboards", "dashboard")
_route_get("2.0/serving-endpoints", "serving_endpoint")
_route_get("2.0/vector-search/endpoints", "vector_endpoint")
_route_get("2.0/vector-search/indexes", "vector_index")


@routes.get("2.0/database/instances/*/catalogs")
def list_database_catalogs(call: Call, instance: str) -> Json:
    raise HttpError(501, "NOT_IMPLEMENTED", "This API is currently unimplemented.")


@routes.get("2.1/clusters/list")
def list_clusters(call: Call) -> Json:
    sources = call.query.get("filter_by.cluster_sources")
    clusters = [
        item
        for item in visible_assets(call, "cluster")
        if not sources or item.get("cluster_source") in sources
    ]
    return call.page("clusters", clusters, size_field="page_size", default_size=20)


@routes.get("2.1/clusters/get")
def get_cluster(call: Call) -> Json:
    return find_asset(call, "cluster", call.required("cluster_id"))


def _job_page(job: Json, offset: int) -> tuple[Json, bool]:
    """A job with one page of each of its lists, and whether any list goes on."""
    lists = only(job["settings"], *_JOB_LISTS)
    stop = offset + _TASKS_PER_PAGE
    settings = {} if offset else without(job["settings"], *_JOB_LISTS)
    settings |= {key: items[offset:stop] for key, items in lists.items() if items[offset:stop]}
    return job | {"settings": settings}, any(len(items) > stop for items in lists.values())


@routes.get("2.2/jobs/list")
def list_jobs(call: Call) -> Json:
    def show(job: Json) -> Json:
        job = without(job, "run_as_user_name")
        if not call.flag("expand_tasks"):
            return job | {"settings": without(job["settings"], *_JOB_LISTS)}
        first_page, has_more = _job_page(job, 0)
        return first_page | ({"has_more": True} if has_more else {})

    if call.number("limit") > 100:
        raise invalid("The limit must be between 1 and 100.")
    return call.page("jobs", visible_assets(call, "job"), show, size_field="limit", default_size=20)


@routes.get("2.2/jobs/get")
def get_job(call: Call) -> Json:
    offset, _ = call.position()
    job, has_more = _job_page(find_asset(call, "job", call.required("job_id")), offset)
    if has_more:
        following = page_token(offset + _TASKS_PER_PAGE)
        job["next_page_token"] = (call.repeats_token and call.text("page_token")) or following
    return job


@routes.get("2.0/lakeview/dashboards")
def list_dashboards(call: Call) -> Json:
    shows_trashed = call.flag("show_trashed")
    listed = [
        d for d in visible_assets(call, "dashboard") if shows_trashed or d.get("lifecycle_state") != "TRASHED"
    ]
    left_out = ("serialized_dashboard", "path", "parent_path", "update_time", "etag")
    return call.page("dashboards", listed, lambda item: without(item, *left_out), "page_size")


@routes.get("2.0/serving-endpoints")
def list_serving_endpoints(call: Call) -> Json:
    summary = ("served_entities", "served_models")
    endpoints = [
        without(item, "pending_config")
        | ({"config": only(item["config"], *summary)} if "config" in item else {})
        for item in visible_assets(call, "serving_endpoint")
    ]
    return {"endpoints": endpoints} if endpoints else {}


@routes.get("2.0/vector-search/endpoints")
def list_vector_endpoints(call: Call) -> Json:
    held = Counter(index["endpoint_name"] for index in list(call.estate.assets["vector_index"].values()))
    endpoints = visible_assets(call, "vector_endpoint")
    return call.page("endpoints", endpoints, lambda item: item | {"num_indexes": held[item["name"]]})


@routes.get("2.0/vector-search/indexes")
def list_indexes(call: Call) -> Json:
    endpoint = find_asset(call, "vector_endpoint", call.required("endpoint_name"))["name"]
    indexes = [index for index in visible_assets(call, "vector_index") if index["endpoint_name"] == endpoint]
    left_out = ("delta_sync_index_spec", "direct_access_index_spec", "status")
    return call.page("vector_indexes", indexes, lambda index: without(index, *left_out))


@routes.get("2.0/genie/spaces")
def list_genie_spaces(call: Call) -> Json:
    spaces = visible_assets(call, "genie_space")
    return call.page("spaces", spaces, lambda space: without(space, "serialized_space"), "page_size", 20)


@routes.get("2.0/genie/spaces/*")
def get_genie_space(call: Call, space_id: str) -> Json:
    space = find_asset(call, "genie_space", space_id)
    if not call.flag("include_serialized_space"):
        return without(space, "serialized_space")
    if space_id in call.estate.read_only_spaces:
        raise HttpError(403, "PERMISSION_DENIED", 'You need "Can Edit" permission to perform this action.')
    return space


@routes.get("2.0/preview/scim/v2/Me")
def current_user(call: Call) -> Json:
    estate = call.estate
    principal = estate.assets["user"].get(estate.me) or estate.assets["service_principal"].get(estate.me, {})
    groups = [{"display": name} for name in ("users", *["admins"] * estate.admin)]
    return principal | {"userName": estate.me, "groups": groups}


@routes.get("2.0/preview/scim/v2/*")
def list_principals(call: Call, resource: str) -> Json:
    if resource not in _SCIM_KINDS:
        raise HttpError(404, "ENDPOINT_NOT_FOUND", f"No API found for 'GET {call.path}'")
    principals = visible_assets(call, _SCIM_KINDS[resource])
    if condition := call.text("filter"):
        if not (equality := re.fullmatch(r'(\w+) eq "?([^"]*)"?', condition)):
            raise invalid(f"Unsupported filter: {condition}")
        principals = [item for item in principals if item.get(equality[1]) == equality[2]]
    start = max(call.number("startIndex"), 1)
    page = principals[start - 1 :][: min(call.number("count", call.page_size), call.page_size)]
    if attributes := call.text("attributes"):
        page = [only(item, "id", *map(str.strip, attributes.split(","))) for item in page]
    return {
        "schemas": ["urn:ietf:params:scim:api:messages:2.0:ListResponse"],
        "totalResults": len(principals),
        "startIndex": start,
        "itemsPerPage": len(page),
    } | ({"Resources": page} if page else {})
