"""From a scan's records to its triples. Nothing here touches the network or the clock."""

from collections.abc import Iterator
from datetime import datetime
from itertools import repeat
from pathlib import Path

from lakegraph.model.iris import NAMESPACE_KINDS, parse
from lakegraph.model.vocab import LG, TRUE, TYPE, Term, Triple, literal, text, url
from lakegraph.sources.databricks.listing import ODD_REPLY
from lakegraph.sources.databricks.registry import BACKFILL, CONNECTORS, SOURCES, finder_of
from lakegraph.sources.describe import doubt_triples, gap_triples
from lakegraph.sources.mentions import Mentions
from lakegraph.sources.source import Context, Source
from lakegraph.store.manifest import SETTLE_THE_LOSS, Coverage, Manifest, scope_text
from lakegraph.store.records import Record, read_records
from lakegraph.store.scope import Scope

# What an asset has at most one of. A second source may add edges, but not a second owner.
_SINGLE_VALUED = frozenset(
    {TYPE, LG.kind, LG.name, LG.id, LG.comment, LG.isOwnedBy, LG.ownerBasis, LG.isCreatedBy, LG.readAt}
)


class ScanMapping:
    def __init__(self, manifest: Manifest, scans_dir: Path, mentions: Mentions | None = None) -> None:
        """Scans that go into one graph share their `mentions`."""
        self.manifest = manifest
        self.stub_reasons: dict[Term, str] = {}
        self._scans_dir = scans_dir
        self._context = Context(manifest.identity, manifest.clock)
        self._mentions = mentions or Mentions()

    def triples(self) -> Iterator[Triple]:
        yield from self.about_the_scan()
        for connector in CONNECTORS:
            for record, read_at in self.records(connector.source):
                triples = self.record_triples(connector, record, read_at)
                self._mentions.watch(triples)
                yield from triples
        self.explain_excluded()
        yield from self._mentions.stubs(self.stub_reasons, [self.manifest.identity.workspace_id])

    def explain_excluded(self) -> None:
        """Backfill does not look at all that is mentioned, such as what only the bill names."""
        scope = Scope(self.manifest.requests)
        for iri in () if scope.is_whole else self._mentions.undescribed():
            if (ref := parse(iri)).kind in NAMESPACE_KINDS and scope.excluded_by(ref.key[:3]):
                self.stub_reasons[iri] = "excluded"

    def records(self, source: str) -> Iterator[tuple[Record, datetime]]:
        for file in self.manifest.files:
            if file.source == source:
                yield from zip(read_records(self._scans_dir / file.path), repeat(file.read_at))

    def record_triples(self, connector: Source, record: Record, read_at: datetime) -> list[Triple]:
        if connector is BACKFILL:
            return self._backfilled(record, read_at)
        return self._mapped(connector, record, read_at)

    def _mapped(self, connector: Source, record: Record, read_at: datetime) -> list[Triple]:
        if not connector.kind:
            return list(connector.to_triples(record, self._context))
        asset = self._context.iris.of(connector.kind, *record["key"])
        try:
            triples = list(connector.to_triples(record, self._context))
        except ODD_REPLY as error:
            reason = f"its record was not understood ({type(error).__name__})"
            return list(gap_triples(asset, connector.source, "unparsed", reason))
        for gap in record.get("gaps", ()):
            triples += gap_triples(asset, connector.source, gap["kind"], gap["reason"])
        if not connector.annotates:
            if "carried_from" in record:
                read_at = datetime.fromisoformat(record["carried_from"])
            triples += [*self._age(asset, read_at), (asset, LG.isDescribedBy, text(connector.source))]
            if asset in self._mentions.described:
                return [t for t in triples if t[0] != asset or t[1] not in _SINGLE_VALUED]
        return triples

    def _backfilled(self, record: Record, read_at: datetime) -> list[Triple]:
        kind, *key = record["key"]
        asset = self._context.iris.of(kind, *key)
        if asset in self._mentions.described:
            return []
        if "found" not in record:
            self.stub_reasons[asset] = record.get("stub", "not-read")
            return list(BACKFILL.to_triples(record, self._context))
        found = record["found"] | {name: record[name] for name in record.keys() & {"carried_from"}}
        return [*self._mapped(finder_of(kind), found, read_at), (asset, LG.isBackfilled, TRUE)]

    def _age(self, subject: Term, read_at: datetime) -> Iterator[Triple]:
        yield subject, LG.readAt, literal(read_at)
        if read_at != self.manifest.clock:
            yield subject, LG.isStale, TRUE

    def about_the_scan(self) -> Iterator[Triple]:
        manifest, iris = self.manifest, self._context.iris
        identity = manifest.identity
        scan = iris.of("scan", manifest.scan_id)
        yield scan, TYPE, LG.Scan
        yield scan, LG.host, url(identity.host)
        facts: dict[Term, str | bool | int | float | datetime] = {
            LG.scanId: manifest.scan_id,
            LG.clock: manifest.clock,
            LG.workspaceId: identity.workspace_id,
            LG.metastoreId: iris.metastore_id,
            LG.scannedAs: identity.user,
            LG.isScannedByAdmin: identity.is_admin,
            LG.windowDays: manifest.window_days,
            LG.lookbackDays: manifest.lookback_days,
            LG.durationSeconds: float(manifest.seconds),
            LG.requestCount: manifest.rest_calls,
            LG.statementCount: manifest.statements,
        }
        for predicate, value in facts.items():
            yield scan, predicate, literal(value)
        if unseen := sum(manifest.unseen.values()):
            yield scan, LG.unseenCount, literal(unseen)
            doubt = "many assets vanished at once, and what they need now is not known"
            yield from doubt_triples([scan], LG.UnseenDefinition, doubt, SETTLE_THE_LOSS)
        for request in manifest.requests:
            yield scan, LG.scope, text(scope_text(request.scope))
            for pattern in request.exclude:
                yield scan, LG.excludes, text(pattern)
        for coverage in manifest.coverage_of(SOURCES):
            yield from self.coverage_triples(coverage)

    def coverage_triples(self, coverage: Coverage) -> Iterator[Triple]:
        node = self._context.iris.of("coverage", coverage.source, *coverage.scope)
        yield node, TYPE, LG.Coverage
        yield node, LG.source, text(coverage.source)
        yield node, LG.scope, text(scope_text(coverage.scope))
        yield node, LG.coverageState, text(coverage.state)
        yield node, LG.recordCount, literal(coverage.records)
        if coverage.has_only_gaps:
            yield node, LG.hasOnlyGaps, TRUE
        yield from self._age(node, coverage.read_at)
        for predicate, words in ((LG.reason, coverage.reason), (LG.grant, coverage.grant)):
            if words:
                yield node, predicate, text(words)
