"""What the scans of several workspaces can vouch for together: no more than the weakest of them can."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from lakegraph.model.errors import BadInput
from lakegraph.model.kinds import listings_of
from lakegraph.sources.registry import all_sources
from lakegraph.store.manifest import Coverage, Manifest, ScopeRequest
from lakegraph.store.records import Key
from lakegraph.store.workspaces import WorkspaceStore

# What a workspace lacks hides no use, so that must not cover up what another has and did not read.
_WORST_FIRST = ("denied", "failed", "skipped", "partial", "unavailable", "complete")
_MUST_AGREE = {
    "window_days": "have windows of different days ({}), so their use and cost do not add up",
    "lookback_days": "look back different days ({}), so one may miss a steady reader that another sees",
}


@dataclass(frozen=True)
class Member:
    name: str
    store: WorkspaceStore
    manifest: Manifest


def combined_manifest(members: Sequence[Member]) -> Manifest:
    """Its clock is the oldest scan's, since nothing later is known of that workspace. It names no files."""
    manifests = [member.manifest for member in members]
    for setting, problem in _MUST_AGREE.items():
        if len({getattr(manifest, setting) for manifest in manifests}) > 1:
            days = ", ".join(f"{each.name} {getattr(each.manifest, setting)}" for each in members)
            raise BadInput(
                f"These scans {problem.format(days)}. Scan them with the same LAKEGRAPH_{setting.upper()}."
            )
    oldest = min(manifests, key=lambda manifest: manifest.clock)
    identity = {
        "user": ", ".join(sorted({manifest.identity.user for manifest in manifests})),
        "is_admin": all(manifest.identity.is_admin for manifest in manifests),
    }
    return oldest.model_copy(
        update={
            "scan_id": ", ".join(f"{each.name} {each.manifest.scan_id}" for each in members),
            "identity": oldest.identity.model_copy(update=identity),
            "requests": tuple(dict.fromkeys(_requests(manifests))),
            "coverage": tuple(_coverage(members, oldest.clock)),
            "files": (),
            "unseen": dict(sum((Counter(manifest.unseen) for manifest in manifests), Counter[str]())),
            "seconds": sum(manifest.seconds for manifest in manifests),
            "rest_calls": sum(manifest.rest_calls for manifest in manifests),
            "statements": sum(manifest.statements for manifest in manifests),
            "warehouse_seconds": _sum_if_known([manifest.warehouse_seconds for manifest in manifests]),
            "words": "".join(manifest.words for manifest in manifests),
        }
    )


def _requests(manifests: Sequence[Manifest]) -> Iterator[ScopeRequest]:
    """Unless each was scanned whole, one that was stands for its own catalogs."""
    are_all_whole = all(any(not request.scope for request in each.requests) for each in manifests)
    for manifest in manifests:
        for request in manifest.requests:
            if request.scope or are_all_whole:
                yield request
            else:
                listed = (
                    row
                    for row in manifest.coverage
                    if row.source in listings_of("Schema") and len(row.scope) == 1
                )
                yield from (ScopeRequest(scope=row.scope, exclude=request.exclude) for row in listed)


def _coverage(members: Sequence[Member], clock: datetime) -> Iterator[Coverage]:
    alike: dict[tuple[str, Key], list[tuple[Member, Coverage]]] = defaultdict(list)
    sources = [source.name for source in all_sources()]
    for member in members:
        for row in member.manifest.coverage_of(sources):
            alike[row.source, row.scope].append((member, row))
    for pairs in alike.values():
        incomplete = [(member, row) for member, row in pairs if row.state != "complete"]
        carried = [row.read_at for member, row in pairs if row.read_at != member.manifest.clock]
        worst = min((row for _, row in pairs), key=lambda row: _WORST_FIRST.index(row.state))
        yield worst.model_copy(
            update={
                "state": "partial" if carried and worst.state == "unavailable" else worst.state,
                "read_at": min(carried, default=clock),
                "reason": "; ".join(f"in {member.name}: {row.reason}" for member, row in incomplete) or None,
                "grant": "\n".join(dict.fromkeys(row.grant for _, row in incomplete if row.grant)) or None,
                "records": sum(row.records for _, row in pairs),
                "has_only_gaps": bool(incomplete) and all(row.has_only_gaps for _, row in incomplete),
            }
        )


def _sum_if_known(figures: list[float | None]) -> float | None:
    return None if None in figures else sum(figure or 0.0 for figure in figures)
