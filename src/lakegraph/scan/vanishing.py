"""When most of an estate vanishes at once, it is carried forward as unseen until a person accepts the loss.

A listing leaves out what the identity may not see, and says nothing of it. So a lost grant looks just like
a mass deletion, and is far more common.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from lakegraph.sources.databricks.registry import BACKFILL, CONNECTORS
from lakegraph.sources.databricks.subjects import NAMESPACE_LISTINGS, subject_of
from lakegraph.store.files import Damaged
from lakegraph.store.ledger import Ledger
from lakegraph.store.manifest import SETTLE_THE_LOSS, Coverage, Manifest, RecordFile
from lakegraph.store.records import Key, Record, is_within, key_of
from lakegraph.store.revision import Revision
from lakegraph.store.scope import matches

_FEWEST_FOR_A_MASS = 5
_FEWEST_FOR_ALL = 3
_REASON = "most of what earlier scans saw has vanished at once, and is carried forward as unseen"
_LISTINGS = (*(c.source for c in CONNECTORS if c.kind and not c.annotates), "principals")
_CONTAINERS = {"catalogs", "schemas"}
# One lost grant hides all of these together.
_IN_CATALOGS = (*NAMESPACE_LISTINGS, "vector_indexes", "monitors")
_FAMILIES = (_IN_CATALOGS, *((source,) for source in _LISTINGS if source not in _IN_CATALOGS))
# What these hold of a table comes from events, which are read whether or not the table is seen.
_READ_ANYWAY = ("table_lineage", "table_use", "column_use", "unlinked_reads", "outside_reads")


@dataclass(frozen=True)
class _Tally:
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


def carry_unseen(
    revision: Revision,
    previous: Manifest,
    ledgers: Mapping[str, Ledger],
    excluded: Collection[str],
    *,
    accepts_loss: bool,
) -> None:
    """Where a loss is waiting, that is the one which is accepted: nobody has looked at a newer one."""
    if accepts_loss and not previous.unseen:
        return
    lost: dict[str, set[Key]] = {}
    for family in _FAMILIES:
        tallies = {source: _tally(revision, previous, ledgers[source], excluded) for source in family}
        is_new, is_lasting = _is_a_new_loss(tallies), _is_lasting(tallies) and not accepts_loss
        for source, tally in tallies.items():
            lost[source] = (tally.gone if is_new else set()) | (tally.still_unseen if is_lasting else set())
    for file in previous.files:
        if keys := lost.get(file.source):
            _carry(revision, file, keys)
    _carry_what_is_known_of(revision, previous, lost)


def loss_notice(manifest: Manifest) -> str:
    counts = ", ".join(f"{name.replace('_', ' ')} {number:,}" for name, number in manifest.unseen.items())
    return f"Many assets vanished at once, and are carried forward as unseen: {counts}. {SETTLE_THE_LOSS}"


def _tally(revision: Revision, previous: Manifest, ledger: Ledger, excluded: Collection[str]) -> _Tally:
    def counts(key: Key) -> bool:
        return not any(matches(pattern, subject_of(ledger.source, {"key": key})) for pattern in excluded)

    earlier = {key: id_ for key, (id_, _) in ledger.earlier_ids().items() if counts(key)}
    present = {key_of(record): record.get("id") for record in ledger.records() if counts(key_of(record))}
    # What is there under another name has not vanished.
    ids = set(present.values()) - {None}
    missing = {key for key, id_ in earlier.items() if key not in present and id_ not in ids}
    unseen = {
        key_of(record)
        for file in previous.files
        if file.source == ledger.source and file.is_unseen
        for record in _readable(revision, file)
    } & earlier.keys()
    return _Tally(
        before=len(earlier.keys() - unseen),
        now=len(present.keys() - unseen),
        gone=missing - unseen,
        looked_for=unseen - (present.keys() - ledger.fresh_keys),
        still_unseen=missing & unseen,
    )


def _is_a_new_loss(tallies: Mapping[str, _Tally]) -> bool:
    """Catalogs and schemas are judged by what they held, so that tidying empty ones away is no loss."""
    if any(tally.is_a_mass for source, tally in tallies.items() if source not in _CONTAINERS):
        return True
    # Most of the tables, however few, if they went with their catalogs.
    tables = tallies.get("tables")
    return bool(
        tables and 2 * sum(key[:1] in tallies["catalogs"].gone for key in tables.gone) > tables.before
    )


def _is_lasting(tallies: Mapping[str, _Tally]) -> bool:
    """Once sight is back, the few that were really dropped meanwhile need nobody's word."""
    missing = sum(len(tally.still_unseen) for tally in tallies.values())
    return 2 * missing > sum(len(tally.looked_for) for tally in tallies.values()) or any(
        tallies[source].still_unseen for source in tallies.keys() & _CONTAINERS
    )


def _carry(revision: Revision, file: RecordFile, keys: set[Key]) -> None:
    if not (records := [record for record in _readable(revision, file) if key_of(record) in keys]):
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


def _carry_what_is_known_of(revision: Revision, previous: Manifest, lost: Mapping[str, set[Key]]) -> None:
    """Their tags, keys, grants, sizes and runs, which the sources dropped with the assets."""
    names = {key for source in _IN_CATALOGS for key in lost[source]}
    if names:
        names |= _carry_backfilled(revision, previous)
    for source in (c.source for c in CONNECTORS if c.source not in (*_LISTINGS, *_READ_ANYWAY, "backfill")):
        if not (wanted := lost["jobs"] if source == "job_runs" else names):
            continue
        present = set(map(key_of, revision.records(source)))
        for file in (file for file in previous.files if file.source == source):
            absent = (record for record in _readable(revision, file) if key_of(record) not in present)
            revision.add(file, (r for r in absent if (subject_of(source, r) or key_of(r)) in wanted))


def _carry_backfilled(revision: Revision, previous: Manifest) -> set[Key]:
    """What lies outside the scope, and can no longer be fetched by name either. Returns its names."""
    source = BACKFILL.source
    settled = {key_of(r) for r in revision.records(source) if "found" in r or r.get("stub") == "excluded"}
    carried = {
        file: [
            r
            for r in _readable(revision, file)
            if "found" in r and subject_of(source, r) and key_of(r) not in settled
        ]
        for file in previous.files
        if file.source == source
    }
    keys = {key_of(record) for records in carried.values() for record in records}
    revision.change(source, lambda record: None if key_of(record) in keys else record)
    for file, records in carried.items():
        revision.add(file, records)
    return {key[1:] for key in keys}


def _readable(revision: Revision, file: RecordFile) -> Sequence[Record]:
    with suppress(Damaged):
        return list(revision.read(file))
    return ()
