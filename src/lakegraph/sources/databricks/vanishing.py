"""Which of a workspace's listings vanish together, and what else is known of their assets."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial

from lakegraph.model.kinds import namespace_listings
from lakegraph.sources.databricks import backfill
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.subjects import subject_of
from lakegraph.sources.vanishing import ListingTally, carry, lost_keys, readable, tally
from lakegraph.store.ledger import Ledger
from lakegraph.store.manifest import Manifest
from lakegraph.store.records import Key, key_of
from lakegraph.store.revision import Revision
from lakegraph.store.scope import matches

_CONTAINERS = {"catalogs", "schemas"}
# One lost grant hides all of these together.
_IN_CATALOGS = (*namespace_listings(), "vector_indexes", "monitors")
# What these hold of a table comes from events, which are read whether or not the table is seen.
_READ_ANYWAY = ("table_lineage", "table_use", "column_use", "unlinked_reads", "outside_reads")


def carry_unseen(
    sources: Sequence[WorkspaceSource],
    revision: Revision,
    previous: Manifest,
    ledgers: Mapping[str, Ledger],
    excluded: Collection[str],
    *,
    accepts_loss: bool,
) -> None:
    def counts(source: str, key: Key) -> bool:
        return not any(matches(pattern, subject_of(source, {"key": key})) for pattern in excluded)

    listings = [*(source.name for source in sources if source.kind and not source.annotates), "principals"]
    tallies = {name: tally(revision, previous, ledgers[name], partial(counts, name)) for name in listings}
    together = {name: tallies.pop(name) for name in _IN_CATALOGS}
    is_lasting = any(together[name].still_unseen for name in _CONTAINERS)
    lost = lost_keys(
        together, accepts_loss=accepts_loss, is_new=_is_a_new_loss(together), is_lasting=is_lasting
    )
    for name, alone in tallies.items():
        lost |= lost_keys({name: alone}, accepts_loss=accepts_loss)
    carry(revision, previous, lost)
    others = (s.name for s in sources if s.name not in (*listings, *_READ_ANYWAY, backfill.SOURCE))
    _carry_what_is_known_of(others, revision, previous, lost)


def _is_a_new_loss(tallies: Mapping[str, ListingTally]) -> bool:
    """Catalogs and schemas are judged by what they held, so that tidying empty ones away is no loss."""
    if any(each.is_a_mass for source, each in tallies.items() if source not in _CONTAINERS):
        return True
    # Most of the tables, however few, if they went with their catalogs.
    tables = tallies["tables"]
    return 2 * sum(key[:1] in tallies["catalogs"].gone for key in tables.gone) > tables.before


def _carry_what_is_known_of(
    sources: Iterable[str], revision: Revision, previous: Manifest, lost: Mapping[str, set[Key]]
) -> None:
    """Their tags, keys, grants, sizes and runs, which the sources dropped with the assets."""
    names = {key for source in _IN_CATALOGS for key in lost[source]}
    if names:
        names |= _carry_backfilled(revision, previous)
    for source in sources:
        if not (wanted := lost["jobs"] if source == "job_runs" else names):
            continue
        present = set(map(key_of, revision.records(source)))
        for file in (file for file in previous.files if file.source == source):
            absent = (record for record in readable(revision, file) if key_of(record) not in present)
            revision.add(file, (r for r in absent if (subject_of(source, r) or key_of(r)) in wanted))


def _carry_backfilled(revision: Revision, previous: Manifest) -> set[Key]:
    """What lies outside the scope, and can no longer be fetched by name either. Returns its names."""
    source = backfill.SOURCE
    settled = {key_of(r) for r in revision.records(source) if "found" in r or r.get("stub") == "excluded"}
    carried = {
        file: [
            r
            for r in readable(revision, file)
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
