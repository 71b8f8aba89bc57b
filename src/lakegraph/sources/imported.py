"""Sources from outside the workspace. Their code is other people's: its faults end as coverage."""

import json
import traceback
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, get_args

from lakegraph.model.names import parse_name
from lakegraph.model.vocab import LG, Triple
from lakegraph.sources.describe import gap_triples
from lakegraph.sources.failure import Failure, FailureState
from lakegraph.sources.family import Family
from lakegraph.sources.imported_triples import description, linked_assets, vetted
from lakegraph.sources.reading import Part, Reading
from lakegraph.sources.scanned import SINGLE_VALUED, ScanRecords, gaps_in
from lakegraph.sources.source import Context, Source
from lakegraph.sources.vanishing import carry, lost_keys, tally
from lakegraph.store.ledger import Ledger
from lakegraph.store.manifest import Coverage, Manifest
from lakegraph.store.records import Key, Record, encode, key_of
from lakegraph.store.revision import Revision
from lakegraph.store.scope import matches


class ImportedSources(Family[Source[Any]]):
    def triples(self, scan: ScanRecords) -> Iterator[Triple]:
        return self.combined_triples([scan], scan.manifest)

    def combined_triples(self, scans: Sequence[ScanRecords], whole: Manifest) -> Iterator[Triple]:
        """Each workspace's scan reads the same system, so all their edges hold, and the newest describes."""
        for source in self.sources:
            for scan in scans:
                for record, read_at in scan.of(source.name):
                    described = scan.mentions.described
                    triples = [
                        (subject, predicate, value)
                        for subject, predicate, value in _record_triples(source, record, read_at, scan)
                        if predicate not in SINGLE_VALUED or subject not in described
                    ]
                    scan.mentions.watch(triples)
                    yield from triples

    def carry_unseen(
        self,
        revision: Revision,
        previous: Manifest,
        ledgers: Mapping[str, Ledger],
        excluded: Collection[str],
        *,
        accepts_loss: bool,
    ) -> None:
        for name in (source.name for source in self.sources):
            counted = {name: tally(revision, previous, ledgers[name])}
            carry(revision, previous, lost_keys(counted, accepts_loss=accepts_loss))

    def redact(self, revision: Revision, patterns: Sequence[str]) -> None:
        """A record goes if it says that it is `about` an excluded table. One that only names it stays."""
        for source in self.sources:
            revision.change(source.name, partial(_redacted, source, revision, patterns))


def read(source: Source[Any], reading: Reading) -> None:
    """Each record is mapped once on trial, so that the scan and `doctor` report what the graph will lack."""
    context = Context(reading.plan.identity, reading.plan.clock)
    with reading.part(grant=source.grant) as part:
        try:
            # Or a forgotten `yield` would pass for a system that holds nothing.
            if (records := source.fetch(reading)) is None:
                raise Failure("failed", "its fetch neither yields nor returns records")
            for record in records:
                _add(part, source, json.loads(encode(record)), context)
                if reading.plan.is_probe:
                    break
        except (Exception, SystemExit) as error:
            part.failure = as_failure("its fetch", error)
            part.needs_grant = bool(part.failure.grant)


def mapped(source: Source[Any], record: Record, context: Context) -> list[Triple]:
    """Raises `Failure`, whatever the mapping did."""
    context = replace(context, source=source.name)
    try:
        triples = list(source.to_triples(record, context))
        if source.kind:
            asset = context.asset(source.kind, *record["key"])
            triples += [
                *description(asset, source.kind, record, context),
                *gaps_in(record, asset, source.name),
            ]
        return list(vetted(triples, sees_use=bool(source.sees)))
    except (Exception, SystemExit) as error:
        failure = as_failure("its mapping", error)
        raise Failure("failed", failure.reason, grant=failure.grant) from None


def as_failure(doing: str, error: BaseException) -> Failure:
    """Without the error's message, which may quote a secret."""
    if isinstance(error, Failure) and error.state in get_args(FailureState):
        return Failure(error.state, str(error.reason), grant=error.grant and str(error.grant))
    what = type(error).__name__ + (
        f" for {error.name}" if isinstance(error, ImportError) and error.name else ""
    )
    # The first frame that is not ours or Python's import machinery is the plug-in's own.
    frames = (Path(f"{frame.filename}:{frame.lineno}") for frame in traceback.extract_tb(error.__traceback__))
    theirs = (f for f in frames if f.parent != Path(__file__).parent and "importlib" not in str(f))
    where = next((f" at {frame.name}" for frame in theirs), "")
    return Failure("failed", f"{doing} raised {what}{where}")


def _add(part: Part, source: Source[Any], record: Record, context: Context) -> None:
    key = record.get("key") if isinstance(record, dict) else None
    names = key if isinstance(key, list) else [key]
    if not names or not all(isinstance(name, str | int) and name != "" for name in names):
        part.cut_short("a record has no key: give each a text, a number or a list of them")
        return
    record["key"] = list(map(str, names))
    if part.lines.get(key_of(record), line := encode(record)) != line:
        part.cut_short(f"two records have the key {'/'.join(record['key'])}")
        return
    part.add(record)
    try:
        mapped(source, record, context)
    except Failure as failure:
        part.cut_short(_about(record, failure))


def _about(record: Record, failure: Failure) -> str:
    return f"the record {'/'.join(record['key'])} was not understood: {failure.reason}"


def _record_triples(
    source: Source[Any], record: Record, read_at: datetime, scan: ScanRecords
) -> list[Triple]:
    context = replace(scan.context, source=source.name)
    asset = source.kind and context.asset(source.kind, *record["key"])
    try:
        triples = mapped(source, record, context)
    except Failure as failure:
        # A stand-in fails whatever the record is, and knows what to do about that.
        fault = failure if failure.grant else Failure("failed", _about(record, failure))
        scan.faults.setdefault(source.name, fault)
        triples = list(gap_triples(asset, source.name, "unparsed", failure.reason)) if asset else []
    described = [subject for subject, predicate, _ in triples if predicate == LG.kind]
    return [*triples, *(t for each in described for t in scan.origin(each, source.name, record, read_at))]


def _redacted(
    source: Source[Any], revision: Revision, patterns: Sequence[str], record: Record
) -> Record | None:
    def is_out(name: Key) -> bool:
        return any(matches(pattern, name) for pattern in patterns)

    if "about" not in record or not is_out(parse_name(str(record["about"]))):
        return record
    manifest = revision.original
    with suppress(Failure):
        # With it would go the proof that something which is not excluded is needed.
        linked = linked_assets(mapped(source, record, Context(manifest.identity, manifest.clock)))
        return None if all(ref.imported_by or is_out(ref.key) for ref in linked) else record
    reason = "records about what is excluded were removed unread, and may have needed any table"
    row = Coverage(source=source.name, scope=(), state="partial", reason=reason, read_at=manifest.clock)
    revision.coverage = [*(each for each in revision.coverage if each.source != source.name), row]
    return None
