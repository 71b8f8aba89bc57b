"""From a scan's records to its triples. Nothing here touches the network or the clock."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path

from lakegraph.model.iris import NAMESPACE_KINDS, parse
from lakegraph.model.vocab import LG, TRUE, TYPE, Term, Triple, literal, text, url
from lakegraph.sources.describe import doubt_triples
from lakegraph.sources.imports.family import IMPORTERS
from lakegraph.sources.registry import all_sources, families
from lakegraph.sources.scanned import ScanRecords
from lakegraph.store.manifest import SETTLE_THE_LOSS, Coverage, Manifest, scope_text
from lakegraph.store.scope import Scope


def scan_triples(manifest: Manifest, scans_dir: Path) -> Iterator[Triple]:
    scan = ScanRecords(manifest, scans_dir)
    for family in families(manifest):
        yield from family.triples(scan)
    yield from stubs([scan])
    yield from about_the_scan(scan, [scan])


def stubs(scans: Sequence[ScanRecords]) -> Iterator[Triple]:
    """For all that the scans mention and none describes. The first scan's reason stands."""
    mentions = scans[0].mentions
    reasons: dict[Term, str] = {}
    for scan in reversed(scans):
        reasons |= scan.stub_reasons
        # Backfill does not look at all that is mentioned, such as what only the bill names.
        scope = Scope(scan.manifest.requests)
        for iri in () if scope.is_whole else mentions.undescribed():
            if (ref := parse(iri)).kind in NAMESPACE_KINDS and scope.excluded_by(ref.key[:3]):
                reasons[iri] = "excluded"
    return mentions.stubs(reasons, [scan.manifest.identity.workspace_id for scan in scans])


def about_the_scan(whole: ScanRecords, mapped: Sequence[ScanRecords]) -> Iterator[Triple]:
    """It comes last, since a source counts as read only if all its records could be mapped."""
    manifest, iris = whole.manifest, whole.context.iris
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
    if manifest.warehouse_seconds is not None:
        facts[LG.warehouseSeconds] = float(manifest.warehouse_seconds)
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
    manifests = [each.manifest for each in mapped]
    sources, (_, imported, _) = all_sources(*manifests), families(*manifests)
    yield from ((LG.Imported, LG.listedBy, text(source.name)) for source in imported.sources)
    yield from ((way, LG.isSeenThrough, text(source.name)) for source in sources for way in source.sees)
    for coverage in _with_faults(manifest.coverage_of(source.name for source in sources), mapped):
        yield from coverage_triples(whole, coverage)


def coverage_triples(scan: ScanRecords, coverage: Coverage) -> Iterator[Triple]:
    node = scan.context.iris.of("coverage", coverage.source, *coverage.scope)
    yield node, TYPE, LG.Coverage
    yield node, LG.source, text(coverage.source)
    yield node, LG.scope, text(scope_text(coverage.scope))
    yield node, LG.coverageState, text(coverage.state)
    yield node, LG.recordCount, literal(coverage.records)
    if coverage.has_only_gaps:
        yield node, LG.hasOnlyGaps, TRUE
    # No scan renews an import, so it has its age and is never stale.
    is_import = coverage.source in IMPORTERS
    yield from (
        [(node, LG.readAt, literal(coverage.read_at))] if is_import else scan.age(node, coverage.read_at)
    )
    for predicate, words in ((LG.reason, coverage.reason), (LG.grant, coverage.grant)):
        if words:
            yield node, predicate, text(words)


def _with_faults(rows: Iterable[Coverage], scans: Sequence[ScanRecords]) -> Iterator[Coverage]:
    faults = {source: fault for scan in scans for source, fault in scan.faults.items()}
    for row in rows:
        if fault := faults.get(row.source):
            state = "partial" if row.state == "partial" else "failed"
            update = {"state": state, "reason": fault.reason, "grant": fault.grant, "has_only_gaps": False}
            row = row.model_copy(update=update)
        yield row
