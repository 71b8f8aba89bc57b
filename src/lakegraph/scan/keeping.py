"""A workspace's retention policy and its pinned scans. They are user state, so no process has its own."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import ValidationError

from lakegraph.model.errors import BadInput, Conflict, UnknownName
from lakegraph.store.files import Damaged
from lakegraph.store.retention import Retention
from lakegraph.store.user_state import UserState
from lakegraph.store.workspaces import WorkspaceStore

_POLICY, _PIN = ("scanning", "retention"), "pinned-scan"
_BY_THE_SETTING = "LAKEGRAPH_KEEP_SCANS"


@dataclass(frozen=True)
class RetentionReport:
    policy: Retention
    pinned: list[str]
    # What a scan would delete if it ran now.
    expired: list[str]


def pinned_scans(store: WorkspaceStore) -> set[str]:
    return {entry.key for entry in UserState(store).entries(_PIN)}


def retention_report(store: WorkspaceStore) -> RetentionReport:
    store.refuse_if_combined()
    pinned = sorted(pinned_scans(store).intersection(store.scan_ids()))
    now = datetime.now(UTC)
    return RetentionReport(_policy(store), pinned, _expired(store, now, store.new_scan_id(now)))


def set_retention(store: WorkspaceStore, state: UserState, author: str, changes: Mapping[str, int]) -> None:
    store.refuse_if_combined()
    with state.editing(author) as edit:
        before = edit.get(*_POLICY)
        try:
            policy = Retention.model_validate({**(before.body if before else {}), **changes})
        except ValidationError as error:
            problem = error.errors()[0]
            raise BadInput(f"{problem['loc'][0]} is {problem['input']}. {problem['msg']}.") from None
        edit.put(*_POLICY, policy.model_dump())


def set_pinned(store: WorkspaceStore, state: UserState, author: str, scan_id: str, is_pinned: bool) -> None:
    with store.deciding_what_stays(), state.editing(author) as edit:
        if not is_pinned:
            edit.remove(_PIN, scan_id)
        elif scan_id in store.scan_ids():
            edit.put(_PIN, scan_id, {"pinned": True})
        else:
            raise UnknownName(f"Scan {scan_id} has just been deleted. `lakegraph scans` lists the others.")


def delete_scan(store: WorkspaceStore, scan_id: str) -> None:
    """An earlier scan. If another is being written, that one removes the files when it ends."""
    with store.deciding_what_stays():
        if scan_id in pinned_scans(store):
            raise Conflict(f"Scan {scan_id} is pinned. Run `lakegraph unpin {scan_id}` first.")
        store.manifest_path(scan_id).unlink(missing_ok=True)
    with suppress(BadInput), store.writing():
        store.remove_unneeded()


def keep_at_least(store: WorkspaceStore, state: UserState, count: int | None) -> None:
    """A process's setting can raise the workspace's count, which then holds for all, and never lower it."""
    if count and count > _policy(store).newest:
        set_retention(store, state, _BY_THE_SETTING, {"newest": count})


def delete_expired(store: WorkspaceStore, now: datetime) -> list[str]:
    """Returns their ids. The caller holds the workspace's lock."""
    with store.deciding_what_stays():
        expired = _expired(store, now)
        for scan_id in expired:
            store.manifest_path(scan_id).unlink(missing_ok=True)
    store.remove_unneeded()
    return expired


def deletion_notice(scan_ids: list[str]) -> str:
    return f"Deleted under the retention policy: {', '.join(scan_ids)}."


def _policy(store: WorkspaceStore) -> Retention:
    entry = UserState(store).get(*_POLICY)
    return Retention.model_validate(entry.body if entry else {})


def _is_chosen(store: WorkspaceStore) -> bool:
    """Whether a person set the policy. Until then it spares the scans that were made before there was one."""
    entry = UserState(store).get(*_POLICY)
    return bool(entry and entry.author != _BY_THE_SETTING)


def _expired(store: WorkspaceStore, now: datetime, *coming: str) -> list[str]:
    policy, whole, damaged = _policy(store), dict.fromkeys(coming, now), {}
    spared, is_chosen = pinned_scans(store), _is_chosen(store)
    for scan_id in store.scan_ids():
        try:
            whole[scan_id] = (manifest := store.manifest(scan_id)).made_at
            if manifest.predates_retention and not is_chosen:
                spared.add(scan_id)
        except Damaged:
            with suppress(ValueError):
                damaged[scan_id] = datetime.fromisoformat(scan_id.partition("-")[2]).astimezone(UTC)
    # A damaged scan may yet be restored, and never takes the place of a whole one.
    kept = policy.keeps(whole, now) | policy.keeps(whole | damaged, now) | spared
    return sorted((whole.keys() | damaged.keys()) - kept)
