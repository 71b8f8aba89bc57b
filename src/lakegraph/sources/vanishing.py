"""When most of an estate vanishes at once, it is carried forward as unseen until a person accepts the loss.

A listing leaves out what the identity may not see, and says nothing of it. So a lost grant looks just like
a mass deletion, and is far more common.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from lakegraph.store.files import Damaged
from lakegraph.store.ledger import Ledger
from lakegraph.store.manifest import SETTLE_THE_LOSS, Coverage, Manifest, RecordFile
from lakegraph.store.records import Key, Record, is_within, key_of
from lakegraph.store.revision import Revision

_FEWEST_FOR_A_MASS = 5
_FEWEST_FOR_ALL = 3
_REASON = "most of what earlier scans saw has vanished at once, and is carried forward as unseen"


@dataclass(frozen=True)
class ListingTally:
    """Of one listing. What was unseen already is counted apart from the rest."""

    before: int
    now: int
    gone: set[Key]
    looked_for: set[Key]
    still_unseen: set[Key]

    @property
    def is_a_mass(self) -> bool:
        fewest = _FEWEST_FOR_A_MASS if self.now else _FEWEST_FOR_ALL
        return len(self.gone) >= fewest and 2 * self.now < self.before


def loss_notice(manifest: Manifest) -> str:
    counts = ", ".join(f"{name.replace('_', ' ')} {number:,}" for name, number in manifest.unseen.items())
    return f"Many assets vanished at once, and are carried forward as unseen: {counts}. {SETTLE_THE_LOSS}"


def tally(
    revision: Revision, previous: Manifest, ledger: Ledger, counts: Callable[[Key], bool] = bool
) -> ListingTally:
    earlier = {key: id_ for key, (id_, _) in ledger.earlier_ids().items() if counts(key)}
    present = {key_of(record): record.get("id") for record in ledger.records() if counts(key_of(record))}
    # What is there under another name has not vanished.
    ids = set(present.values()) - {None}
    missing = {key for key, id_ in earlier.items() if key not in present and id_ not in ids}
    unseen = {
        key_of(record)
        for file in previous.files
        if file.source == ledger.source and file.is_unseen
        for record in readable(revision, file)
    } & earlier.keys()
    return ListingTally(
        before=len(earlier.keys() - unseen),
        now=len(present.keys() - unseen),
        gone=missing - unseen,
        looked_for=unseen - (present.keys() - ledger.fresh_keys),
        still_unseen=missing & unseen,
    )


def lost_keys(
    tallies: Mapping[str, ListingTally],
    *,
    accepts_loss: bool,
    is_new: bool | None = None,
    is_lasting: bool = False,
) -> dict[str, set[Key]]:
    """By source, what to carry forward. One lost grant hides all these listings together."""
    if is_new is None:
        is_new = any(each.is_a_mass for each in tallies.values())
    # Once sight is back, the few that were really dropped meanwhile need nobody's word.
    missing = sum(len(each.still_unseen) for each in tallies.values())
    is_lasting |= 2 * missing > sum(len(each.looked_for) for each in tallies.values())
    return {
        source: (each.gone if is_new else set())
        | (each.still_unseen if is_lasting and not accepts_loss else set())
        for source, each in tallies.items()
    }


def carry(revision: Revision, previous: Manifest, lost: Mapping[str, set[Key]]) -> None:
    for file in previous.files:
        if keys := lost.get(file.source):
            _carry(revision, file, keys)


def _carry(revision: Revision, file: RecordFile, keys: set[Key]) -> None:
    if not (records := [record for record in readable(revision, file) if key_of(record) in keys]):
        return
    revision.add(file.model_copy(update={"is_unseen": True}), records)
    doubted = {"state": "partial", "reason": _REASON, "grant": SETTLE_THE_LOSS, "has_only_gaps": False}
    rows = revision.coverage
    for at, row in enumerate(rows):
        if row.source == file.source and any(is_within(key_of(record), row.scope) for record in records):
            rows[at] = row.model_copy(update=doubted)
    if all((row.source, row.scope) != (file.source, file.scope) for row in rows):
        place = {"source": file.source, "scope": file.scope, "read_at": revision.original.clock}
        rows.append(Coverage.model_validate(place | doubted))


def readable(revision: Revision, file: RecordFile) -> Sequence[Record]:
    with suppress(Damaged):
        return list(revision.read(file))
    return ()
