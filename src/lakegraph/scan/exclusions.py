"""The patterns that a workspace's scans leave out, until somebody lifts them."""

from collections.abc import Iterable
from dataclasses import dataclass

from lakegraph.model.errors import UnknownName
from lakegraph.store.scope import parse_pattern
from lakegraph.store.user_state import Entry, UserState
from lakegraph.store.workspaces import WorkspaceStore

_KEPT = ("scanning", "exclusions")


@dataclass(frozen=True)
class Exclusion:
    pattern: str
    # The server's settings gave it, so taking it out of those lifts it.
    from_settings: bool


def exclusions(store: WorkspaceStore) -> list[Exclusion]:
    store.refuse_if_combined()
    kept = _kept(store, UserState(store).get(*_KEPT))
    return [Exclusion(pattern, kept[pattern]) for pattern in sorted(kept)]


def named_exclusion(store: WorkspaceStore, typed: str) -> Exclusion:
    kept = {each.pattern: each for each in exclusions(store)}
    if (pattern := parse_pattern(typed)) not in kept:
        raise UnknownName(f"{pattern[:80]} is no exclusion here. They are: {', '.join(kept) or 'none'}.")
    return kept[pattern]


def after_asking(store: WorkspaceStore, added: Iterable[str], in_settings: Iterable[str]) -> dict[str, bool]:
    """The patterns that would then hold, each with whether only the settings give it.

    A scan lifts none: its server may know the workspace by another name, which has other settings.
    """
    entry = UserState(store).get(*_KEPT)
    kept, configured = _kept(store, entry), dict.fromkeys(in_settings, True)
    # A scan's manifest does not say where its patterns came from.
    return (configured | kept if entry else kept | configured) | dict.fromkeys(added, False)


def follow_settings(store: WorkspaceStore, state: UserState, before: set[str], now: set[str]) -> None:
    """When a person changes the exclusions in the server's settings."""
    standing = after_asking(store, (), sorted(before | now))
    lifted = {pattern for pattern in before - now if standing[pattern]}
    keep_exclusions(
        store, state, {pattern: standing[pattern] for pattern in standing if pattern not in lifted}
    )


def keep_exclusions(store: WorkspaceStore, state: UserState, patterns: dict[str, bool]) -> None:
    entry = state.get(*_KEPT)
    if patterns != (entry.body["patterns"] if entry else {}) or patterns != _kept(store, entry):
        with state.editing("lakegraph") as edit:
            edit.put(*_KEPT, {"patterns": patterns})


def lift(store: WorkspaceStore, state: UserState, author: str, pattern: str) -> None:
    with state.editing(author) as edit:
        kept = _kept(store, edit.get(*_KEPT))
        edit.put(*_KEPT, {"patterns": {each: kept[each] for each in kept if each != pattern}})


def _kept(store: WorkspaceStore, entry: Entry | None) -> dict[str, bool]:
    """Where the user state has none, as after `unpack`, those of the last scan hold."""
    if entry:
        return dict(entry.body["patterns"])
    last = store.latest_manifest()
    return dict.fromkeys(last.standing_exclusions if last else (), False)
