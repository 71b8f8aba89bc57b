"""A scan from start to end: sign in, check the scope, read all sources, build and switch."""

import gc
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lakegraph.building.current import build_and_switch
from lakegraph.building.loading import Phases
from lakegraph.building.suggesting import ConsultingSuggester, Suggester, users_words
from lakegraph.memory import collector_slowed
from lakegraph.model.errors import WorkspaceUnreadable
from lakegraph.model.kinds import listings_of
from lakegraph.rules.policy import Policy
from lakegraph.rules.policy_file import load_policy
from lakegraph.rules.rulebook import rulebook_of
from lakegraph.scan.deferring import drop_first_half, has_described_nothing, is_pending, urgent_tables
from lakegraph.scan.exclusions import keep_exclusions
from lakegraph.scan.importing import inheriting_imports
from lakegraph.scan.keeping import delete_expired, keep_at_least
from lakegraph.scan.scoping import ResolvedScope, ScopeOptions, resolve_scope
from lakegraph.settings import Settings
from lakegraph.sources import imported
from lakegraph.sources.databricks import backfill
from lakegraph.sources.databricks.client.chat import ServedChat
from lakegraph.sources.databricks.client.connection import Client, check_still_accepted, connect
from lakegraph.sources.databricks.comparison import Comparison
from lakegraph.sources.databricks.delta.descriptions import DEFERRED_SOURCES
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.scope_check import check_scope
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.reading import Plan, Reading
from lakegraph.sources.registry import all_sources, families
from lakegraph.sources.source import Context, Source
from lakegraph.store.files import explaining_a_full_disk
from lakegraph.store.journal import Journal
from lakegraph.store.kept_days import KeptDays
from lakegraph.store.ledger import Ledger
from lakegraph.store.manifest import Coverage, Identity, Manifest, PinnedPolicy
from lakegraph.store.revision import Revision
from lakegraph.store.scope import Scope
from lakegraph.store.snapshot import Snapshot
from lakegraph.store.user_state import UserState
from lakegraph.store.workspaces import WorkspaceStore

_TICK_SECONDS = 0.05
_AS_NAMED = ScopeOptions()


class Progress:
    """Told how a scan is going. This one shows nothing."""

    def phase(self, name: str) -> None:
        pass

    def sources(self, readings: Mapping[str, Reading]) -> None:
        pass

    def published(self, early: "ScanResult") -> None:
        """All but the descriptions of tables now answers, and the scan goes on."""


@dataclass(frozen=True)
class ScanResult:
    manifest: Manifest
    snapshot: Snapshot
    previous: Manifest | None
    seconds_by_phase: dict[str, float]
    # The earlier scans that the retention policy no longer kept.
    deleted: list[str]
    # What was read, with the workspace's exclusions.
    scope: Scope


def scan(
    credentials: Mapping[str, str],
    settings: Settings,
    scope: Scope,
    progress: Progress,
    state_of: Callable[[WorkspaceStore], UserState] = UserState,
    scope_options: ScopeOptions = _AS_NAMED,
) -> ScanResult:
    """If this raises, the last snapshot that was published stands: an earlier scan's, or one of this scan."""
    policy = load_policy(settings)
    rulebook_of(policy)  # A broken policy is refused now, and not after an hour of reading.
    words = users_words(settings)
    phases = Phases(progress.phase)
    with phases("connect"):
        client = connect(credentials, settings)
        store = WorkspaceStore.of(settings.data_dir, client.workspace_id)
        store.refuse_a_newer_format()
        state = state_of(store)
        _checked(client, store, scope, scope_options)
    with (
        explaining_a_full_disk(store.directory),
        store.writing(),
        inheriting_imports(store, state) as with_imports,
    ):
        store.discard_unfinished()
        # Again, as another scan may have ended before the lock was ours.
        resolved = resolve_scope(store, scope, scope_options)
        keep_exclusions(store, state, resolved.exclusions)
        keep_at_least(store, state, settings.keep_scans)
        previous = store.latest_manifest()
        if previous and previous.identity.metastore_id != client.metastore_id:
            previous = _previous_if_comparable(previous, client)
        # The records of a source that is no longer installed carry forward until their loss is accepted.
        sources = all_sources(previous) if previous and not scope_options.accepts_loss else all_sources()
        clock = datetime.now(UTC)
        journal = Journal(store.journal_path, clock, is_full=settings.full)
        plan = _plan(client, sources, settings, resolved, previous, clock)
        plan = replace(plan, journal=journal, discounts=policy.cost.discounts)
        first_half: Manifest | None = None

        def read(plan: Plan, sources: Sequence[Source[Any]]) -> Manifest:
            store.begin(scan_id := store.new_scan_id(clock))
            with phases("fetch"), closing(client.warehouse), closing(store.kept_days()) as kept:
                plan = replace(plan, kept_days=_usable(kept, plan))
                manifest = _read(client, sources, plan, store.scans_dir, scan_id, previous, progress)
                manifest = _revised(with_imports(manifest), store, previous, plan, resolved, scope_options)
            seconds = round(manifest.seconds + (first_half.seconds if first_half else 0), 2)
            update = {"policy": _pinned(policy), "words": words, "seconds": seconds}
            (manifest := manifest.model_copy(update=update)).write(store.manifest_path(scan_id))
            return manifest

        try:
            if settings.full:
                store.kept_days().forget()
            manifest = read(replace(plan, may_defer=has_described_nothing(previous)), sources)
            if is_pending(manifest):
                first_half, snapshot = manifest, build_and_switch(store, manifest, phases, policy)
                progress.published(
                    ScanResult(manifest, snapshot, previous, phases.seconds, [], resolved.scope)
                )
                deferred = [source for source in sources if source.name in DEFERRED_SOURCES]
                manifest = read(replace(plan, urgent=urgent_tables(snapshot)), deferred)
            del plan
            gc.collect()
            suggester = Suggester(store, manifest)
            if settings.model_endpoint:
                suggester = ConsultingSuggester(
                    store, manifest, ServedChat(client.rest, settings.model_endpoint), settings
                )
            snapshot = build_and_switch(store, manifest, phases, policy, suggester)
        except BaseException:
            store.discard_unfinished()
            if first_half:
                store.remove_unneeded()  # Its records as they were before the exclusions.
            raise
        if first_half:
            drop_first_half(store, first_half.scan_id)
        with suppress(OSError):
            journal.settle()
        deleted = delete_expired(store, clock)
    return ScanResult(suggester.manifest, snapshot, previous, phases.seconds, deleted, resolved.scope)


def probe(
    credentials: Mapping[str, str],
    settings: Settings,
    scope: Scope,
    progress: Progress,
    comparison: Comparison | None = None,
    scope_options: ScopeOptions = _AS_NAMED,
) -> tuple[Identity, list[Coverage]]:
    """Try each source with the calls and statements that a scan makes, keeping nothing."""
    progress.phase("connect")
    client = connect(credentials, settings, comparison.see_reply if comparison else None)
    resolved = _checked(
        client, WorkspaceStore.of(settings.data_dir, client.workspace_id), scope, scope_options
    )
    progress.phase("fetch")
    plan = replace(_plan(client, all_sources(), settings, resolved, None, datetime.now(UTC)), is_probe=True)
    with TemporaryDirectory() as scratch, closing(client.warehouse):
        new_ledger = partial(
            Ledger, scans_dir=Path(scratch), scan_id="probe", clock=plan.clock, previous=None
        )
        ledgers = _run(client, all_sources(), plan, new_ledger, progress)
        if comparison:
            comparison.see_the_rest(client, settings.source_deadline)
    return plan.identity, [coverage for ledger in ledgers for coverage in ledger.coverage]


def _checked(
    client: Client, store: WorkspaceStore, scope: Scope, scope_options: ScopeOptions
) -> ResolvedScope:
    """A remembered scope is no typing error: if it is gone, the scan is to find that."""
    resolved = resolve_scope(store, scope, scope_options)
    if scope_options.scope_from != "history":
        check_scope(client.rest, resolved.scope)
    return resolved


def _revised(
    manifest: Manifest,
    store: WorkspaceStore,
    previous: Manifest | None,
    plan: Plan,
    resolved: ResolvedScope,
    scope_options: ScopeOptions,
) -> Manifest:
    """With what vanished in a mass, and without what is excluded."""
    remembered = {"asked": resolved.asked, "excluded": tuple(resolved.exclusions)}
    revision = Revision(manifest.model_copy(update=remembered), store.scans_dir)
    ledgers = {source: reading.ledger for source, reading in plan.readings.items()}
    for family in families(manifest):
        # Where a loss is waiting, that is the one which is accepted: nobody has looked at a newer one.
        if previous and (previous.unseen or not scope_options.accepts_loss):
            family.carry_unseen(
                revision, previous, ledgers, resolved.exclusions, accepts_loss=scope_options.accepts_loss
            )
        if resolved.exclusions:
            family.redact(revision, list(resolved.exclusions))
    return revision.manifest()


def _usable(kept: KeptDays, plan: Plan) -> KeptDays | None:
    """They hold all the names and edges of the metastore's lineage, which an exclusion or a cap forbids."""
    has_exclusions = any(request.exclude for request in (*plan.scope.requests, *plan.all_scopes.requests))
    is_limited = has_exclusions or plan.settings.lineage_query_limit is not None
    if is_limited:
        kept.forget()
    return None if is_limited else kept


def _pinned(policy: Policy) -> PinnedPolicy | None:
    return PinnedPolicy(text=policy.text, shapes_digest=policy.shapes_digest) if policy.path else None


def _previous_if_comparable(previous: Manifest, client: Client) -> Manifest | None:
    if client.metastore_id is None:
        raise WorkspaceUnreadable(
            f"{client.user} cannot see the metastore that the last scan read. "
            "Restore its access to Unity Catalog, or scan into another --data-dir."
        )
    # Names from another metastore are other objects.
    return previous if previous.identity.metastore_id is None else None


def _plan(
    client: Client,
    sources: Sequence[Source[Any]],
    settings: Settings,
    resolved: ResolvedScope,
    previous: Manifest | None,
    clock: datetime,
) -> Plan:
    identity = Identity(
        host=client.host,
        workspace_id=client.workspace_id,
        metastore_id=client.metastore_id,
        user=client.user,
        is_admin=client.is_admin,
        profile=settings.profile,
    )
    scope = resolved.scope
    all_scopes = scope.added_to(previous.requests if previous else ()).excluding(resolved.exclusions)
    mappings = {
        source.name: partial(imported.mapped, source, context=Context(identity, clock))
        for source in sources
        if not isinstance(source, WorkspaceSource)
    }
    return Plan(identity, settings, clock, scope, all_scopes, imported=mappings)


def _read(
    client: Client,
    sources: Sequence[Source[Any]],
    plan: Plan,
    scans_dir: Path,
    scan_id: str,
    previous: Manifest | None,
    progress: Progress,
) -> Manifest:
    start = time.monotonic()
    ledgers = _run(
        client,
        sources,
        plan,
        lambda source: Ledger(source, scans_dir, scan_id, plan.clock, previous),
        progress,
    )
    coverage = [row for ledger in ledgers for row in sorted(ledger.coverage, key=lambda row: row.scope)]
    if not any(
        ledger.fresh_keys for ledger in ledgers if ledger.source not in (backfill.SOURCE, *plan.imported)
    ):
        _refuse_if_all_failed(plan, coverage)
    # What an expired token could not read is no fact about the workspace.
    if any(row.state in ("partial", "denied", "failed") and row.read_at == plan.clock for row in coverage):
        check_still_accepted(client)
    return Manifest(
        scan_id=scan_id,
        clock=plan.clock,
        identity=plan.identity,
        window_days=plan.settings.window_days,
        lookback_days=plan.settings.lookback_days,
        lineage_depth=plan.settings.lineage_depth,
        requests=plan.all_scopes.requests,
        coverage=tuple(coverage),
        files=tuple(file for ledger in ledgers for file in ledger.files),
        seconds=round(time.monotonic() - start, 2),
        rest_calls=client.rest.calls.value,
        statements=client.warehouse.statements.value,
        warehouse_seconds=round(client.warehouse.busy.seconds, 2),
    )


def _refuse_if_all_failed(plan: Plan, coverage: list[Coverage]) -> None:
    """An empty workspace is a result; one that gave nothing but errors is not."""
    failures = [c for c in coverage if c.state in ("denied", "failed") and c.read_at == plan.clock]
    if any(c.source in listings_of("Catalog") for c in failures):
        raise WorkspaceUnreadable(
            f"Nothing could be read from {plan.identity.host}: {failures[0].reason}. "
            "`lakegraph doctor` checks each source."
        )


@collector_slowed()
def _run(
    client: Client,
    sources: Sequence[Source[Any]],
    plan: Plan,
    new_ledger: Callable[[str], Ledger],
    progress: Progress,
) -> list[Ledger]:
    readings = plan.readings
    fetches: dict[str, Callable[[], object]] = {}
    for source in sources:
        if isinstance(source, WorkspaceSource):
            readings[source.name] = reading = WorkspaceReading(plan, new_ledger(source.name), client)
            fetches[source.name] = partial(source.fetch, reading)
        else:
            readings[source.name] = Reading(plan, new_ledger(source.name))
            fetches[source.name] = partial(imported.read, source, readings[source.name])
    for name, fetch in fetches.items():
        readings[name].start(fetch)
    last_tick = time.monotonic()
    try:
        while unfinished := [reading for reading in readings.values() if not reading.finished.is_set()]:
            unfinished[0].finished.wait(_TICK_SECONDS)
            now = time.monotonic()
            for each in unfinished:
                each.spend(now - last_tick)
            last_tick = now
            progress.sources(readings)
    finally:
        for each in readings.values():
            each.abandon()
    if error := next((reading.error for reading in readings.values() if reading.error), None):
        raise error
    return [reading.ledger for reading in readings.values()]
