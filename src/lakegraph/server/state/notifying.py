"""Sending the digests that the policy file asks for, after a scan or on request."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from filelock import FileLock

from lakegraph.actions.notify.news import News, news_of_diff, news_of_notice, news_of_spend
from lakegraph.actions.notify.outbox import Message, Outbox
from lakegraph.actions.retire.notices import Notice, notices_to_send
from lakegraph.answers.history.diff import diff
from lakegraph.curation.view import View
from lakegraph.model.errors import BadInput, LakegraphError
from lakegraph.model.phrases import listed
from lakegraph.profiles import configured_host
from lakegraph.rules.policy import Policy, Subscription
from lakegraph.rules.policy_file import load_policy, subscriptions_in
from lakegraph.scan.deferring import is_pending
from lakegraph.scan.history import find_scan, own_manifests, snapshot_of
from lakegraph.scan.run import ScanResult
from lakegraph.server.state.durable.state import user_state
from lakegraph.settings import Settings
from lakegraph.sources.vanishing import loss_notice
from lakegraph.store.files import Damaged
from lakegraph.store.user_state import UserState
from lakegraph.store.workspaces import WorkspaceStore, choose_workspace

# A line for the terminal or the log, and whether it is a warning.
Remark = tuple[str, bool]


def notify(
    settings: Settings,
    workspace: WorkspaceStore,
    more: Sequence[News] = (),
    *,
    since: str | None = None,
    dry_run: bool = False,
) -> list[Message]:
    """All that has not been told yet, with the changes from the scan `since` if one is named."""
    workspace.refuse_if_combined()
    if not (policy := load_policy(settings)).subscriptions:
        raise BadInput("The policy file names nobody to tell. Add a [[notify]] entry to lakegraph.toml.")
    with FileLock(workspace.directory / "notify.lock"):
        state = UserState(workspace) if dry_run else user_state(settings, workspace)
        *earlier, latest = own_manifests(workspace)
        outbox = Outbox(state, policy.subscriptions, latest.identity.host)
        news = [*more, *map(news_of_notice, notices_to_send(state))]
        # It is further back than the previous scan if that one was killed before it told anybody.
        old, kept = outbox.compared_up_to(), [manifest.scan_id for manifest in earlier]
        # A first half is deleted when its scan ends, so its changes are told with the whole.
        is_early = is_pending(latest)
        if since:
            old = find_scan(settings, since).id
        elif is_early:
            old = None
        elif old not in (*kept, latest.scan_id):
            if old:
                text = f"Scan {old} is no longer kept, so changes that came just after it may go untold."
                news.append(News("coverage", text))
            old = kept[-1] if kept else None
        if old and old != latest.scan_id:
            news += _changes(settings, policy, old, latest.scan_id)
        if any("spend" in each.events for each in policy.subscriptions):
            news += news_of_spend(View.of(snapshot_of(settings, latest.scan_id), policy).graph().open())
        outbox.add(news, old)
        if dry_run:
            return outbox.messages()
        outbox.save(None if is_early else latest.scan_id)
        return outbox.send()


def tell_of_scan(settings: Settings, scan: ScanResult, plan_changes: Sequence[str]) -> list[Remark]:
    news = [News("retirement", line, set()) for line in plan_changes]
    if scan.manifest.unseen and not (scan.previous and scan.previous.unseen == scan.manifest.unseen):
        news.append(News("coverage", loss_notice(scan.manifest)))
    workspace = WorkspaceStore.of(settings.data_dir, scan.manifest.identity.workspace_id)
    return _never_failing(settings, lambda _: notify(settings, workspace, news))


def tell_of_notices(settings: Settings, workspace: WorkspaceStore, notices: Sequence[Notice]) -> list[Remark]:
    """The wait has begun, so it also says which owners no address speaks for."""
    subscriptions = load_policy(settings).subscriptions if settings.notify else ()
    untold = [each for each in notices if not any(map(news_of_notice(each).is_for, subscriptions))]
    remarks = _never_failing(settings, lambda _: notify(settings, workspace))
    if untold:
        whom = listed(sorted({each.owner or "the tables without an owner" for each in untold}))
        remarks.append((f"No [[notify]] address takes the notice for {whom}. Send it yourself.", True))
    return remarks


def tell_of_failure(settings: Settings, reason: str) -> list[Remark]:
    news = [News("failed", f"The scan failed at {datetime.now(UTC):%Y-%m-%d %H:%M} UTC. {reason}")]

    def send(subscriptions: Sequence[Subscription]) -> list[Message]:
        # There may be no scan yet, and what failed the scan may keep the state from being saved too.
        with suppress(LakegraphError, OSError):
            workspace = choose_workspace(settings.data_dir, settings.profile, by_host=True)
            return notify(settings, workspace, news)
        name = settings.profile or configured_host(None) or "not named"
        (outbox := Outbox(None, subscriptions, name)).add(news)
        return outbox.send()

    return _never_failing(settings, send)


def failure_text(error: Exception) -> str:
    """Only our own errors are known to hold no secret."""
    if isinstance(error, LakegraphError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.strerror or error}: {error.filename}".removesuffix(": None")
    return f"The scan failed with {type(error).__name__}, a bug. `lakegraph scan` shows more."


def _changes(settings: Settings, policy: Policy, *scans: str) -> list[News]:
    try:
        old, new = (View.of(snapshot_of(settings, scan), policy).graph().open() for scan in scans)
    except Damaged as error:
        # It would hold up every later digest.
        return [News("coverage", f"The changes since scan {scans[0]} are unknown. {error}")]
    return news_of_diff(diff(old, new), old, new)


def _subscriptions(settings: Settings) -> Sequence[Subscription]:
    """A broken policy file fails every scan. Those whom the last scan's policy named must hear of that."""
    try:
        return load_policy(settings).subscriptions
    except BadInput:
        manifests = own_manifests(choose_workspace(settings.data_dir, settings.profile, by_host=True))
        return subscriptions_in(stored.text) if manifests and (stored := manifests[-1].policy) else ()


def _never_failing(
    settings: Settings, send: Callable[[Sequence[Subscription]], list[Message]]
) -> list[Remark]:
    if not settings.notify:
        return []
    try:
        messages = send(subscriptions) if (subscriptions := _subscriptions(settings)) else []
    except (LakegraphError, OSError) as error:
        return [(f"Nobody was notified: {error}", True)]
    except Exception as error:
        # Its text might quote an address.
        return [(f"Nobody was notified, because of {type(error).__name__}, a bug.", True)]
    return [(message.outcome, not message.sent) for message in messages]
