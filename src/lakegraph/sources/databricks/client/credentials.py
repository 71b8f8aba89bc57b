"""From the Databricks conventions to an SDK configuration."""

import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from databricks.sdk.core import Config
from requests.adapters import HTTPAdapter

from lakegraph.model.errors import BadInput, WorkspaceUnreadable
from lakegraph.model.names import did_you_mean
from lakegraph.model.version import __version__
from lakegraph.profiles import (
    check_encrypted,
    config_path,
    is_combination,
    origin_of,
    read_profiles,
    workspace_in,
)
from lakegraph.sources.databricks.client.failures import tidy

# What the SDK would otherwise spend on an unreachable host is five minutes.
FIRST_CONTACT_RETRY_SECONDS = 1
FIRST_CONTACT_TIMEOUT_SECONDS = 6
_MOST_CONNECTIONS = 20


class _GivenConfig(Config):
    """Takes only what it is given. The SDK would pair one workspace's host with another's token."""

    def _load_from_env(self) -> None:
        pass

    def _known_file_config_loader(self) -> None:
        pass


def configured_credentials(profile: str | None) -> dict[str, str]:
    """SDK settings from the environment and the config file. A named profile wins over the environment."""
    environment = {
        attribute.name: value.strip()
        for attribute in Config.attributes()
        if attribute.env and attribute.name != "profile" and (value := os.environ.get(attribute.env))
    }
    if not profile and "host" in environment:
        return environment
    profiles, default = read_profiles()
    if profile and is_combination(profile):
        raise BadInput(f"This works on one workspace at a time. Run it for each of {profile}.")
    if profile and profile not in profiles:
        raise BadInput(f"{config_path()} has no profile named {profile}.{did_you_mean(profile, profiles)}")
    chosen = profiles.get(profile or default, {})
    if "host" in chosen and _are_apart(environment, chosen):
        environment = {}
    if not profile:
        return {**chosen, **environment}
    return {**environment, **chosen, "profile": profile}


def _are_apart(environment: Mapping[str, str], profile: Mapping[str, str]) -> bool:
    """Whether they name different workspaces, on two hosts or on one."""
    ids = {_workspace_id(environment), _workspace_id(profile)} - {None}
    return len(ids) > 1 or origin_of(environment.get("host", profile["host"])) != origin_of(profile["host"])


def _workspace_id(credentials: Mapping[str, str]) -> str | None:
    return workspace_in(credentials.get("host", "")) or credentials.get("workspace_id")


def make_config(credentials: Mapping[str, str]) -> Config:
    if not credentials.get("host"):
        raise BadInput(
            "No workspace is configured. Set DATABRICKS_HOST and DATABRICKS_TOKEN, or pass --profile. "
            "To try lakegraph without one, run `lakegraph demo`."
        )
    origin = origin_of(credentials["host"])
    if origin.startswith("http://"):
        _keep_on_this_machine(origin)
    known = {attribute.name for attribute in Config.attributes()}
    values: dict[str, Any] = {name: value for name, value in credentials.items() if name in known}
    values["host"] = values["host"].strip()
    if workspace_id := _workspace_id(credentials):
        values["workspace_id"] = workspace_id
    if token := values.get("token"):
        if not (token.isascii() and token.isprintable()):
            raise BadInput("The Databricks token holds a line break or a stray character. Copy it again.")
        values.setdefault("auth_type", "pat")
    values["retry_timeout_seconds"] = FIRST_CONTACT_RETRY_SECONDS
    values["http_timeout_seconds"] = FIRST_CONTACT_TIMEOUT_SECONDS
    adapter = HTTPAdapter(pool_maxsize=_MOST_CONNECTIONS, pool_block=True)
    try:
        return _GivenConfig(product="lakegraph", product_version=__version__, http_adapter=adapter, **values)
    except (ValueError, OSError) as error:
        reason = tidy(str(error), secrets_in(values))
        raise WorkspaceUnreadable(
            f"Could not sign in to {origin}: {reason}. "
            "Set DATABRICKS_TOKEN, or run `databricks auth login` and pass --profile."
        ) from None


def secrets_in(values: Mapping[str, Any]) -> list[str]:
    return [
        str(values[attribute.name])
        for attribute in Config.attributes()
        if attribute.sensitive and values.get(attribute.name)
    ]


def _keep_on_this_machine(origin: str) -> None:
    """Plain HTTP carries the token unencrypted, so it may go neither to another host nor to a proxy."""
    check_encrypted(origin)
    name = urlsplit(origin).hostname or ""
    # The SDK and the connector each read the proxy variables themselves.
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    if direct != "*" and name not in direct.split(","):
        os.environ["no_proxy"] = f"{direct},{name}".lstrip(",")
