"""The patterns that a workspace's scans leave out, until somebody lifts them."""

from collections.abc import Iterable
from dataclasses import dataclass

from lakegraph.connectors.scope import parse_pattern
from lakegraph.errors import UnknownName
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


def after_asking(
    store: WorkspaceStore, added: Iterable[str], in_settings: Iterable[str] | None
) -> dict[str, bool]:
    """The patterns that would then hold, each with whether only the settings give it."""
    entry = UserState(store).get(*_KEPT)
    kept = _kept(store, entry)
    if in_settings is not None:
        configured = dict.fromkeys(in_settings, True)
        by_hand = {pattern: False for pattern, is_configured in kept.items() if not is_configured}
        # A scan's manifest does not say where its patterns came from.
        kept = configured | by_hand if entry else by_hand | configured
    return kept | dict.fromkeys(added, False)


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
