"""Signing in to a workspace and learning which one it is."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

from lakegraph.model.errors import WorkspaceUnreadable
from lakegraph.profiles import origin_of, workspace_in
from lakegraph.settings import Settings
from lakegraph.sources.databricks.client.credentials import make_config, secrets_in
from lakegraph.sources.databricks.client.failures import Invalid, Throttled
from lakegraph.sources.databricks.client.rest import SCIM, UC, Json, Rest, Watcher
from lakegraph.sources.databricks.client.warehouse import Warehouse
from lakegraph.sources.failure import Failure, Refused

_ORG_ID_HEADER = "X-Databricks-Org-Id"
_WORKSPACE_GROUPS = {"admins", "users"}


@dataclass(frozen=True)
class Client:
    rest: Rest
    warehouse: Warehouse
    host: str
    workspace_id: str
    metastore_id: str | None
    default_catalog: str | None
    user: str
    user_id: str | None
    is_admin: bool
    account_groups: frozenset[str]


def connect(credentials: Mapping[str, str], settings: Settings, watcher: Watcher | None = None) -> Client:
    # The libraries log what they retry; whatever matters ends up in coverage.
    for library in ("databricks", "urllib3", "thrift"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    config = make_config(credentials)
    host, secrets = origin_of(config.host), secrets_in(credentials)
    impatient = Rest(config, secrets, watcher)
    config.retry_timeout_seconds = settings.retry_timeout
    config.http_timeout_seconds = settings.request_timeout
    rest = Rest(config, secrets, watcher)
    rest.calls = impatient.calls
    try:
        try:
            me = impatient.get(f"{SCIM}/Me", reply_headers=[_ORG_ID_HEADER])
        except Throttled:
            me = rest.get(f"{SCIM}/Me", reply_headers=[_ORG_ID_HEADER])
        assignment = _metastore_assignment(rest)
    except Failure as failure:
        fix = (
            "the token, which may be wrong or expired"
            if _is_refusal(failure)
            else "the host and your network"
        )
        if isinstance(failure, Invalid) and not config.workspace_id:
            fix = "the host: one that serves several workspaces must end in ?o= and the workspace's id"
        raise WorkspaceUnreadable(
            f"Could not read {host}: {failure.reason.rstrip('.')}. Check {fix}."
        ) from None
    workspace_id = me.get(_ORG_ID_HEADER) or assignment.get("workspace_id") or config.workspace_id
    if not (workspace_id and me.get("userName")):
        raise WorkspaceUnreadable(f"{host} does not answer like a Databricks workspace. Check the host.")
    if (asked := workspace_in(credentials["host"])) and asked != str(workspace_id):
        raise WorkspaceUnreadable(
            f"{host} answers as workspace {workspace_id}, and not as {asked}. Check the ?o= in the host."
        )
    groups = [group for group in me.get("groups") or () if group.get("display")]
    # Only a host that needed to be told the workspace for REST needs it for SQL.
    routing = f"?o={workspace_id}" if config.workspace_id else ""
    return Client(
        rest=rest,
        warehouse=Warehouse(config, rest, me["userName"], settings, secrets, routing),
        host=host,
        workspace_id=str(workspace_id),
        metastore_id=assignment.get("metastore_id"),
        default_catalog=assignment.get("default_catalog_name"),
        user=me["userName"],
        user_id=me.get("id") and str(me["id"]),
        is_admin=any(group["display"] == "admins" for group in groups),
        account_groups=frozenset(group["display"] for group in groups) - _WORKSPACE_GROUPS,
    )


def check_still_accepted(client: Client) -> None:
    try:
        client.rest.get(f"{SCIM}/Me")
    except Failure as failure:
        if _is_refusal(failure):
            raise WorkspaceUnreadable(
                f"{client.host} stopped accepting the credentials during the scan, so the scan was not kept. "
                "Renew the token and scan again: the tables that were described are kept for a day."
            ) from None


def _is_refusal(failure: Failure) -> bool:
    return isinstance(failure, Refused) or failure.state == "denied"


def _metastore_assignment(rest: Rest) -> Json:
    try:
        return rest.get(f"{UC}/current-metastore-assignment")
    except Failure as failure:
        if failure.state == "failed":
            raise
    # Catalogs name their metastore too. A workspace without Unity Catalog has neither.
    try:
        catalogs = rest.items(f"{UC}/catalogs", "catalogs", max_results=0, include_browse=True)
        return next(({"metastore_id": c["metastore_id"]} for c in catalogs if c.get("metastore_id")), {})
    except Failure:
        return {}
