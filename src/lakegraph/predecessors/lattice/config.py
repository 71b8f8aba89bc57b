"""Taking over the profiles, settings and scorecard notes of a `lattice_config.json`."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from lakegraph.curation.editing import local_user
from lakegraph.curation.notes import scorecard_note, set_scorecard_note
from lakegraph.model.errors import BadInput, NoSnapshot
from lakegraph.profiles import PRIMARY
from lakegraph.rules.user_files import read_text
from lakegraph.server.state.durable.state import user_state
from lakegraph.server.state.preferences import Preferences, editing_saved
from lakegraph.server.state.workspaces import add_workspace
from lakegraph.settings import Settings
from lakegraph.store.stored_profiles import stored_profiles
from lakegraph.store.workspaces import choose_workspace

_CAPS = (
    "schema_limit",
    "table_limit",
    "lineage_backfill_jobs",
    "lineage_backfill_tables",
    "lineage_query_limit",
)
_KNOWN = {*_CAPS, "catalogs", "warehouse_id", "profiles", "wizard_completed", "scorecard_notes"}


def import_lattice_config(settings: Settings, path: Path) -> list[dict[str, str]]:
    """What became of each item. Nothing that lakegraph already has is replaced."""
    config = _read(path)
    outcomes = {f"profile {n}": _profile(settings, n, each) for n, each in config.get("profiles", {}).items()}
    with editing_saved(settings.data_dir) as saved:
        saved.wizard_completed |= config.get("wizard_completed") is True
        name = settings.profile or PRIMARY
        chosen = saved.workspaces.get(name, Preferences()).model_dump(exclude_defaults=True)
        for key in ("catalogs", "warehouse_id", *_CAPS):
            if config.get(key) not in (None, "", []):
                outcomes[key] = _setting(chosen, key, config[key], name)
        saved.workspaces[name] = Preferences(**chosen)
    if notes := config.get("scorecard_notes"):
        outcomes["scorecard notes"] = _notes(settings, str(notes))
    return [{"item": item, "outcome": outcome} for item, outcome in outcomes.items()]


def _read(path: Path) -> dict[str, Any]:
    try:
        config = json.loads(read_text(path, "a lattice_config.json"))
    except json.JSONDecodeError as error:
        raise BadInput(f"{path}, line {error.lineno} is not valid JSON: {error.msg}.") from None
    except RecursionError:
        config = None
    if not isinstance(config, dict) or not _KNOWN & config.keys():
        raise BadInput(f"{path} is no lattice_config.json: it has none of {', '.join(sorted(_KNOWN))}.")
    if not isinstance(config.get("profiles", {}), dict):
        raise BadInput(f"In {path}, `profiles` must map each name to its host and token.")
    return config


def _profile(settings: Settings, name: str, profile: object) -> str:
    if name in stored_profiles(settings.data_dir):
        return "left out: a workspace of this name is stored already"
    if not isinstance(profile, dict):
        return "left out: it has no host and token"
    try:
        add_workspace(
            settings.data_dir, name, str(profile.get("host") or ""), str(profile.get("token") or "")
        )
    except BadInput as error:
        return f"left out: {error}"
    return "imported"


def _setting(chosen: dict[str, Any], key: str, value: object, workspace: str) -> str:
    if key in chosen:
        return f"left out: {workspace} has this setting already"
    try:
        Preferences.model_validate({key: value})
    except ValidationError as error:
        return f"left out: {error.errors()[0]['msg']}"
    chosen[key] = value
    caveat = "; a scan that reaches this cap is partial, and lakegraph needs none" if key in _CAPS else ""
    return f"imported for {workspace}{caveat}"


def _notes(settings: Settings, notes: str) -> str:
    with suppress(NoSnapshot):
        state = user_state(settings, choose_workspace(settings.data_dir, settings.profile))
        if scorecard_note(state):
            return "left out: the scorecard has a note already"
        set_scorecard_note(state, local_user(), notes)
        return "imported"
    return "left out: notes belong to a scanned workspace. Scan, and import again"
