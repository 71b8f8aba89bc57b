"""The workspaces to choose from: the environment's, those of the Databricks config file, and stored ones."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from lakegraph.model.errors import BadInput, Conflict, NoSnapshot, UnknownName
from lakegraph.model.names import did_you_mean
from lakegraph.profiles import (
    PRIMARY,
    check_encrypted,
    config_path,
    configured_host,
    origin_of,
    read_profiles,
)
from lakegraph.remote.workspace import credentials_for, sign_in
from lakegraph.server.state.preferences import read_saved, saved_path
from lakegraph.settings import Settings
from lakegraph.store.stored_profiles import StoredProfile, editing_profiles, stored_profiles
from lakegraph.store.workspaces import WorkspaceStore, choose_workspace

_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}")
_WAREHOUSE = re.compile(r"[A-Za-z0-9_-]{1,64}")
_LONGEST_TOKEN = 8_192


@dataclass(frozen=True)
class Workspace:
    """One that is `scanned` has a graph here and no credentials."""

    name: str
    host: str
    source: Literal["app", "env", "databrickscfg", "stored", "scanned"]


def workspaces(data_dir: Path) -> list[Workspace]:
    found = {}
    if host := configured_host(None):
        is_app = "DATABRICKS_APP_NAME" in os.environ
        found[PRIMARY] = Workspace(PRIMARY, host, "app" if is_app else "env")
    for name, profile in read_profiles()[0].items():
        with suppress(BadInput):
            found.setdefault(name, Workspace(name, origin_of(profile.get("host", "")), "databrickscfg"))
    found |= {name: Workspace(name, p.host, "stored") for name, p in stored_profiles(data_dir).items()}
    hosts = {workspace.host for workspace in found.values()}
    for pointer in sorted(data_dir.glob("workspaces/*/current.json")):
        current = WorkspaceStore(pointer.parent).current_or_latest()
        if current and current.host not in hosts:
            name = current.profile or PRIMARY
            found.setdefault(name, Workspace(name, current.host, "scanned"))
    return sorted(found.values(), key=lambda workspace: workspace.name != PRIMARY)


def listed_workspaces(data_dir: Path) -> list[Workspace]:
    """Without those that were taken off the list. Their names stay taken, as their scans stay."""
    unlisted = read_saved(data_dir).unlisted
    return [each for each in workspaces(data_dir) if each.source != "scanned" or each.name not in unlisted]


def find_workspace(data_dir: Path, name: str) -> Workspace:
    known = {workspace.name: workspace for workspace in workspaces(data_dir)}
    if name not in known:
        raise UnknownName(f"There is no workspace named {name[:130]!r}.{did_you_mean(name[:130], known)}")
    return known[name]


def starting_workspace(data_dir: Path, given: Collection[str] = ()) -> str | None:
    """That of a server which is given no profile. Null is the environment's, or else the only scan."""
    known = {*given, *(workspace.name for workspace in workspaces(data_dir))}
    if chosen := read_saved(data_dir).active:
        return chosen if chosen in known else stand_in(data_dir, given)
    # Where nothing was ever chosen, a guess would answer for a workspace that nobody meant.
    if PRIMARY in known or not saved_path(data_dir).exists() or _has_a_graph(data_dir, PRIMARY):
        return None
    name = stand_in(data_dir, given)
    return name if name and _has_a_graph(data_dir, name) else None


def stand_in(data_dir: Path, given: Collection[str] = ()) -> str | None:
    """The workspace to serve once the active one is gone: one with a graph, and if possible credentials."""
    known = sorted(listed_workspaces(data_dir), key=lambda workspace: workspace.source == "scanned")
    for name in (*given, *(workspace.name for workspace in known)):
        if _has_a_graph(data_dir, name):
            return name
    # Not a profile of the Databricks config file, which the server would scan unasked.
    return next(iter([*given, *(w.name for w in known if w.source != "databrickscfg")]), None)


def credentials_of(settings: Settings) -> dict[str, str]:
    return credentials_for(settings.profile, stored_profiles(settings.data_dir).get(settings.profile or ""))


def add_workspace(
    data_dir: Path,
    name: str,
    host: str,
    token: str,
    warehouse_id: str | None = None,
    *,
    replace: bool = False,
) -> Workspace:
    """A blank token keeps the stored one, if the host stays the same."""
    if not _NAME.fullmatch(name):
        raise BadInput("A workspace's name has up to 128 letters, digits, periods, hyphens and underscores.")
    if name == PRIMARY or name in read_profiles()[0]:
        owner = "the environment's workspace" if name == PRIMARY else f"a profile in {config_path()}"
        raise Conflict(f"{name} is the name of {owner}. Choose another.")
    with editing_profiles(data_dir) as profiles:
        new = _profile(host, token, warehouse_id, old := profiles.get(name))
        namesake = next((each for each in workspaces(data_dir) if each.name == name), None)
        if not replace and namesake and (namesake.host != new.host or (old and old.token != new.token)):
            raise Conflict(
                f"There is a workspace named {name} already, at {namesake.host}. Choose another name, or "
                "say that its host and token are to be replaced: with --replace, or `replace` in a request."
            )
        profiles[name] = new
    return Workspace(name, profiles[name].host, "stored")


def remove_workspace(data_dir: Path, name: str) -> bool:
    """Its scans and what people typed stay. True if they were all that was left of it."""
    with editing_profiles(data_dir) as profiles:
        if profiles.pop(name, None):
            return False
    if (source := find_workspace(data_dir, name).source) != "scanned":
        raise BadInput(f"{name} is not stored by lakegraph (its source is {source}). Remove it there.")
    return True


def signed_in_user(settings: Settings, name: str | None, host: str = "", token: str = "") -> str:
    """Tries a known workspace, or a host and a token that are not stored yet."""
    stored = stored_profiles(settings.data_dir).get(name or "")
    if token.strip() or (host.strip() and (stored or not name)):
        credentials = credentials_for(
            name, _profile(host or (stored.host if stored else ""), token, None, stored)
        )
    else:
        known = find_workspace(settings.data_dir, name or PRIMARY)
        if host.strip() and origin_of(host) != known.host:
            raise BadInput(
                f"The credentials of {known.name} are for {known.host}. Give a token for this host."
            )
        profile = None if known.name == PRIMARY else known.name
        credentials = credentials_of(settings.model_copy(update={"profile": profile}))
    return sign_in(credentials, settings).user


def _has_a_graph(data_dir: Path, name: str) -> bool:
    with suppress(NoSnapshot):
        return bool(choose_workspace(data_dir, None if name == PRIMARY else name, by_host=True))
    return False


def _profile(host: str, token: str, warehouse_id: str | None, old: StoredProfile | None) -> StoredProfile:
    origin, token = origin_of(host), token.strip()
    check_encrypted(origin)
    kept = old if old and old.host == origin else None
    if not token and not kept:
        why = f"The stored one is for {old.host}, and is sent to no other host." if old else "None is stored."
        raise BadInput(f"Give a token for {origin}. {why}")
    if len(token) > _LONGEST_TOKEN or not (token.isascii() and token.isprintable()):
        raise BadInput("The token holds a line break or a stray character. Copy it again.")
    if warehouse_id and not _WAREHOUSE.fullmatch(warehouse_id):
        raise BadInput("A warehouse's id has only letters and digits. It ends the warehouse's HTTP path.")
    if kept:
        return StoredProfile(origin, token or kept.token, warehouse_id or kept.warehouse_id)
    return StoredProfile(origin, token, warehouse_id or None)
