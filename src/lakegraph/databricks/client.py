"""Signing in to a workspace and learning which one it is."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

from lakegraph.databricks.credentials import make_config, secrets_in
from lakegraph.databricks.failures import Busy, Failure, Refused
from lakegraph.databricks.rest import SCIM, UC, Json, Rest
from lakegraph.databricks.warehouse import Warehouse
from lakegraph.errors import WorkspaceUnreadable
from lakegraph.profiles import origin_of
from lakegraph.settings import Settings

_ORG_ID_HEADER = "X-Databricks-Org-Id"


@dataclass(frozen=True)
class Client:
    rest: Rest
    warehouse: Warehouse
    host: str
    workspace_id: str
    metastore_id: str | None
    default_catalog: str | None
    user: str
    is_admin: bool


def connect(credentials: Mapping[str, str], settings: Settings) -> Client:
    # The libraries log what they retry; whatever matters ends up in coverage.
    for library in ("databricks", "urllib3", "thrift"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    config = make_config(credentials)
    host, secrets = origin_of(config.host), secrets_in(credentials)
    impatient = Rest(config, secrets)
    config.retry_timeout_seconds = settings.retry_timeout
    config.http_timeout_seconds = settings.request_timeout
    rest = Rest(config, secrets)
    rest.calls = impatient.calls
    try:
        try:
            me = impatient.get(f"{SCIM}/Me", reply_headers=[_ORG_ID_HEADER])
        except Busy:
            me = rest.get(f"{SCIM}/Me", reply_headers=[_ORG_ID_HEADER])
        assignment = _metastore_assignment(rest)
    except Failure as failure:
        fix = (
            "the token, which may be wrong or expired"
            if _is_refusal(failure)
            else "the host and your network"
        )
        raise WorkspaceUnreadable(
            f"Could not read {host}: {failure.reason.rstrip('.')}. Check {fix}."
        ) from None
    workspace_id = me.get(_ORG_ID_HEADER) or assignment.get("workspace_id") or config.workspace_id
    if not (workspace_id and me.get("userName")):
        raise WorkspaceUnreadable(f"{host} does not answer like a Databricks workspace. Check the host.")
    return Client(
        rest=rest,
        warehouse=Warehouse(config, rest, me["userName"], settings, secrets),
        host=host,
        workspace_id=str(workspace_id),
        metastore_id=assignment.get("metastore_id"),
        default_catalog=assignment.get("default_catalog_name"),
        user=me["userName"],
        is_admin=any(group.get("display") == "admins" for group in me.get("groups") or ()),
    )


def check_still_accepted(client: Client) -> None:
    try:
        client.rest.get(f"{SCIM}/Me")
    except Failure as failure:
        if _is_refusal(failure):
            raise WorkspaceUnreadable(
                f"{client.host} stopped accepting the credentials during the scan, so nothing was published. "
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
