"""Assets that something mentions and no listing returned: fetched by name, or else explained."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from lakegraph.model.iris import NAMESPACE_KINDS, SECURABLE_KINDS, Ref, parse
from lakegraph.model.kinds import kinds_by_word
from lakegraph.model.vocab import LG, TRUE, Term, Triple, literal
from lakegraph.sources.databricks.describe import edges_to, moment
from lakegraph.sources.databricks.listing import not_understood
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.workspace.trash import Trashed
from lakegraph.sources.failure import ODD_REPLY, Failure, Missing
from lakegraph.sources.mentions import Mentions
from lakegraph.sources.reading import Part
from lakegraph.sources.scanned import ScanRecords
from lakegraph.sources.source import Context
from lakegraph.store.records import Record, key_of

SOURCE = "backfill"
_CAPS = {"relation": "lineage_backfill_tables", "job": "lineage_backfill_jobs"}
_NAME_LENGTHS = {"catalog": 1, "schema": 2}


class Backfill:
    """A record's key is the asset's kind and then its name. It has either `found` or `stub`."""

    def __init__(self, reading: WorkspaceReading, sources: Sequence[WorkspaceSource]) -> None:
        self._reading = reading
        self._sources = sources
        self._context = Context(reading.plan.identity, reading.plan.clock)
        self._mentions = Mentions()
        self._fetched: Counter[str] = Counter()

    def run(self) -> None:
        if (reading := self._reading).plan.is_probe:
            return
        for source in self._sources:
            for record in reading.after(source.name).records():
                self._watch(source, record)
        for name, triples_of in reading.plan.imported.items():
            for record in reading.after(name).whole_records():
                with suppress(Failure):  # Its coverage says so.
                    self._mentions.watch(triples_of(record))
        with reading.part(
            grant=f"Let {reading.grantee} see the assets that lineage and others name."
        ) as part:
            tried = set(self._keep_excluded_dependants(part))
            # A view that is fetched names its own sources, and every table its schema.
            while pending := self._mentions.undescribed() - tried:
                tried |= pending
                to_fetch = list(self._explain_or_pass_on(part, sorted(pending)))
                reading.each(to_fetch, lambda wanted: self._fetch(part, *wanted))

    def _keep_excluded_dependants(self, part: Part) -> Iterator[Term]:
        """What they select from cannot be read again, so it stands until a listing shows them gone."""
        reading = self._reading
        for record, _ in reading.ledger.earlier_records():
            name = key_of(record)[1:]
            is_dependant = "sources" in record and reading.plan.all_scopes.excluded_by(name)
            if is_dependant and not reading.after("tables").replaces(name):
                part.add(record)
                self._mentions.watch(stub_triples(record, self._context))
                yield self._context.iris.of(*record["key"])

    def _watch(self, source: WorkspaceSource, record: Record) -> None:
        if source.iri_word and not source.annotates:
            self._mentions.described.add(self._context.iris.of(source.iri_word, *record["key"]))
        try:
            self._mentions.watch((source.links or source.to_triples)(record, self._context))
        except ODD_REPLY:
            return  # The graph gets a gap for this record when it is built.

    def _explain_or_pass_on(self, part: Part, iris: list[Term]) -> Iterator[tuple[Ref, WorkspaceSource]]:
        plan = self._reading.plan
        for ref in map(parse, iris):
            is_ours = ref.kind in SECURABLE_KINDS or ref.owner == plan.identity.workspace_id
            if ref.kind not in kinds_by_word() or not is_ours or not self._may_be_listed(ref):
                continue
            fetcher = next((c for c in self._listers(ref) if c.by_name), None)
            in_namespace = ref.kind in NAMESPACE_KINDS
            cap = getattr(plan.settings, _CAPS[ref.kind]) if ref.kind in _CAPS else None
            if in_namespace and plan.all_scopes.excluded_by(ref.key):
                part.add({"key": [ref.kind, *ref.key], "stub": "excluded"})
            # Workspace listings leave out some things that a call by id finds, such as a view's pipeline.
            elif (in_namespace or not fetcher) and self._listing_lacks(ref):
                part.add({"key": [ref.kind, *ref.key], "stub": "not-visible"})
            elif cap is not None and self._fetched[ref.kind] >= cap:
                part.capped(cap, _CAPS[ref.kind])
            elif fetcher and not self._listing_broke(fetcher):
                self._fetched[ref.kind] += 1
                yield ref, fetcher
            else:
                self._reading.mark((ref.kind, *ref.key), replaces=False)

    def _fetch(self, part: Part, ref: Ref, source: WorkspaceSource) -> None:
        assert source.by_name
        key = (ref.kind, *ref.key)
        try:
            found = {**source.by_name(self._reading, ref.key), "key": ref.key}
        except ODD_REPLY as error:
            failure = not_understood(error)
        except Failure as error:
            failure = error
        else:
            part.add({"key": key, "found": found})
            self._watch(source, found)
            return
        if isinstance(failure, Trashed):
            deleted = moment(failure.since) or self._reading.plan.clock
            part.add({"key": key, "stub": "not-visible", "deleted": deleted.isoformat()})
        elif isinstance(failure, Missing) and ref.kind == "cluster":
            part.add({"key": key, "stub": "not-visible", "absent": True})
        elif isinstance(failure, Missing) or (failure.state == "denied" and self._listing_lacks(ref)):
            part.add({"key": key, "stub": "not-visible"})
        else:
            part.add({"key": key, "name": ".".join(ref.key), "gaps": [part.unread("it", failure)]})

    def _listers(self, ref: Ref) -> list[WorkspaceSource]:
        return [c for c in self._sources if c.iri_word == ref.kind and not c.annotates]

    def _listing_lacks(self, ref: Ref) -> bool:
        listers = self._listers(ref)
        # Indexes are in the tables listing too, and that one says which relations exist.
        listers = listers[:1] if ref.kind == "relation" else listers
        return bool(listers) and all(self._reading.after(c.name).replaces(ref.key) for c in listers)

    def _listing_broke(self, source: WorkspaceSource) -> bool:
        """A service that timed out on its listing would time out once more for each name."""
        ledger = self._reading.after(source.name)
        return any(c.state == "failed" and not c.scope for c in ledger.coverage)

    @staticmethod
    def _may_be_listed(ref: Ref) -> bool:
        """Unity Catalog's API knows nothing of the Hive metastore, so its silence proves nothing."""
        if ref.kind not in NAMESPACE_KINDS:
            return True
        return ref.key[0] != "hive_metastore" and len(ref.key) == _NAME_LENGTHS.get(ref.kind, 3)


@dataclass(frozen=True)
class BackfillSource(WorkspaceSource):
    """What it finds is mapped by the source that found it."""

    finders: Sequence[WorkspaceSource] = ()

    def triples(self, record: Record, read_at: datetime, scan: ScanRecords) -> list[Triple]:
        word, *key = record["key"]
        asset = scan.context.iris.of(word, *key)
        if asset in scan.mentions.described:
            return []
        if "found" not in record:
            scan.stub_reasons[asset] = record.get("stub", "not-read")
            return list(stub_triples(record, scan.context))
        found = record["found"] | {name: record[name] for name in record.keys() & {"carried_from"}}
        finder = next(each for each in self.finders if each.iri_word == word and each.by_name)
        return [*finder.triples(found, read_at, scan), (asset, LG.isBackfilled, TRUE)]


def backfill_of(sources: Sequence[WorkspaceSource]) -> BackfillSource:
    return BackfillSource(
        SOURCE, lambda reading: Backfill(reading, sources).run(), stub_triples, finders=sources
    )


def stub_triples(record: Record, context: Context) -> Iterator[Triple]:
    """What is known of an asset that was not found."""
    if "sources" in record:
        stub = context.iris.of(*record["key"])
        yield from edges_to(stub, LG.derivedFrom, record["sources"], context, record["origin"])
    if "absent" in record:
        yield context.iris.of(*record["key"]), LG.isAbsent, literal(True)
    if deleted := moment(record.get("deleted")):
        yield context.iris.of(*record["key"]), LG.deletedAt, literal(deleted)
