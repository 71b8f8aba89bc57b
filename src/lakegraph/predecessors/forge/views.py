"""What Forge's routes answer: a kept scan's snapshot narrowed to its scope, or all of the current one."""

import json
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache

from pydantic import TypeAdapter, ValidationError
from pyoxigraph import Store

from lakegraph.answers.basis import incomplete_sources
from lakegraph.answers.estate.diagram import Diagram, EdgeKind
from lakegraph.answers.estate.erd import erd
from lakegraph.answers.estate.gathering import estate_of
from lakegraph.answers.estate.report import EstateReport
from lakegraph.model.errors import BadInput, NoSnapshot, UnknownName
from lakegraph.model.names import parse_name
from lakegraph.predecessors.forge.erd import part_of
from lakegraph.predecessors.forge.figures import UNKNOWN, asset_inventory, figures_of, metrics
from lakegraph.predecessors.forge.records import Spelling, one_table, records
from lakegraph.predecessors.forge.scans import Scan, kept_scans
from lakegraph.predecessors.forge.scope import view_of
from lakegraph.predecessors.forge.shapes import (
    Aggregate,
    Figures,
    ForgeStats,
    FullScan,
    Header,
    OneTable,
    Records,
    ScopeCoverage,
    Trend,
    Trends,
)
from lakegraph.server.state.service import Service
from lakegraph.store.scan_notes import read_note, write_note
from lakegraph.store.snapshot import Snapshot

_SECONDS_FOR_A_LIST = 10
_FIGURES = TypeAdapter(Figures)
# Each pass, with the least tables that it needs.
_PASSES = {"redundancy": 2, "relationships": 2, "products": 3}
_PASSES |= dict.fromkeys(("domains", "pii", "descriptions", "tiers", "governance"), 1)
_COMPARED_SOURCES = ("catalogs", "schemas", "tables", "delta", "table_lineage", "table_tags", "column_tags")


@dataclass(frozen=True)
class ScanView:
    snapshot: Snapshot
    store: Store
    estate: EstateReport

    def unread(self) -> list[str]:
        return incomplete_sources(self.store)


class ScanViews:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._estate = lru_cache(maxsize=3)(lambda snapshot: estate_of(service.open(snapshot)))
        self._erd = lru_cache(maxsize=1)(lambda snapshot: erd(service.open(snapshot)))

    def whole(self) -> ScanView:
        return self._view(self._service.snapshot())

    def of(self, scan: Scan) -> ScanView:
        whole = self._view(self._service.snapshot(scan.kept().scan_id))
        return ScanView(whole.snapshot, whole.store, view_of(whole.estate, scan.scope, scan.asked))

    def diagram(self, view: ScanView, domain: str | None, kinds: Collection[EdgeKind]) -> Diagram:
        return part_of(self._erd(view.snapshot), view.estate, domain, kinds)

    def header(self, scan: Scan, view: ScanView | None = None) -> Header:
        if not scan.manifest:
            return _header(scan, UNKNOWN)
        view = view or self.of(scan)
        figures = figures_of(view.store, view.estate, with_analytics=scan.asked.assetDiscoveryEnabled)
        if figures != self._saved(scan):
            write_note(self._service.workspace(), scan.manifest.scan_id, "figures", dict(figures))
        return _header(scan, figures)

    def headers(self, scans: list[Scan]) -> list[Header]:
        """An earlier graph may have to be rebuilt, so its figures are saved, and a list has a deadline."""
        deadline, headers = time.monotonic() + _SECONDS_FOR_A_LIST, []
        for scan in scans:
            saved = self._saved(scan)
            headers.append(_header(scan, saved or UNKNOWN))
            if scan.is_current or (not saved and time.monotonic() < deadline):
                # One that cannot be rebuilt says why when it is asked for.
                with suppress(BadInput):
                    headers[-1] = self.header(scan)
        return headers

    def full(self, scan: Scan) -> FullScan:
        view = self.of(scan) if scan.manifest else None
        return {**self.header(scan, view), **_records(view, int)}

    def aggregate(self) -> Aggregate:
        scans, view = kept_scans(self._service), None
        with suppress(NoSnapshot):
            view = self.whole()
        estate = view.estate if view else EstateReport({}, [], [], [], [], [])
        size, rows = (
            None if (n := estate.total(fact)) is None else str(n) for fact in ("size_bytes", "rows")
        )
        newest = {tuple(request.scope for request in scan.scope.requests): scan for scan in reversed(scans)}
        stats = ForgeStats(
            totalTables=len(estate.tables),
            totalScans=len(scans),
            totalSizeBytes=size,
            totalRows=rows,
            domainCount=len(estate.domains()),
            piiTablesCount=sum(estate.known("is_sensitive")),
            avgGovernanceScore=estate.mean("governance"),
            oldestScanAt=time_text(scans[-1].created_at) if scans else None,
            newestScanAt=time_text(scans[0].created_at) if scans else None,
            coverageByScope=[_coverage(scan, estate) for scan in scans if scan in newest.values()],
            assetInventory=asset_inventory(view.store, estate) if view else None,
            maturity=None,
            metadataCoverage={"incompleteSources": view.unread()} if view else None,
        )
        return {**_records(view, str), "stats": stats}

    def table(self, fqn: str) -> OneTable:
        try:
            view = self.whole()
        except NoSnapshot as error:
            raise UnknownName(str(error)) from None
        scans = kept_scans(self._service)
        readers = [scan for scan in scans if scan.scope.covers(parse_name(fqn))] or scans
        scan_id = readers[0].id if readers else None
        return one_table(view.store, view.estate, fqn, scan_id, view.unread())

    def trends(self, scan: Scan | None) -> Trends:
        """Against the last scan before it that was asked the same, and could see the same."""
        scans = kept_scans(self._service)
        scan = scan or next(iter(scans), None)
        earlier = [other for other in scans if scan and other.kept().scan_id < scan.kept().scan_id]
        before = next((other for other in earlier if scan and _terms(other) == _terms(scan)), None)
        if not scan or not before:
            why = "Trends need two complete scans of the same scope and filters, with the same access."
            return Trends(hasTrends=False, message=why)
        old, new = self.of(before), self.of(scan)
        previous, current = self.header(before, old), self.header(scan, new)
        trend = Trend(
            previous=previous,
            current=current,
            metrics=list(metrics(previous, current)),
            newTables=sorted(new.estate.tables.keys() - old.estate.tables.keys()),
            removedTables=sorted(old.estate.tables.keys() - new.estate.tables.keys()),
            daysBetween=round((scan.created_at - before.created_at).total_seconds() / 86_400),
        )
        return Trends(hasTrends=True, trends=trend)

    def _view(self, snapshot: Snapshot) -> ScanView:
        return ScanView(snapshot, self._service.open(snapshot), self._estate(snapshot))

    def _saved(self, scan: Scan) -> Figures | None:
        with suppress(ValidationError):
            note = scan.manifest and read_note(self._service.workspace(), scan.manifest.scan_id, "figures")
            return _FIGURES.validate_python(note)
        return None


def time_text(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _records(view: ScanView | None, spell: Spelling) -> Records:
    if view is None:
        return Records(details=[], histories=[], lineage=[], insights=[])
    return records(view.store, view.estate, spell)


def _header(scan: Scan, figures: Figures) -> Header:
    manifest, asked, tables = scan.manifest, scan.asked, figures["tableCount"]
    unread = sorted({row.source for row in manifest.coverage if row.state != "complete"}) if manifest else []
    passes = {name: "success" if (tables or 0) >= least else "skipped" for name, least in _PASSES.items()}
    return {
        "scanId": scan.id,
        "runId": None,
        "ucPath": asked.ucMetadata,
        "scanStatus": scan.status,
        "excludedScope": asked.excludedScope,
        "exclusionPatterns": asked.exclusionPatterns,
        "inclusionPatterns": asked.inclusionPatterns,
        **figures,
        "scanDurationMs": round(1000 * manifest.seconds) if manifest else None,
        "scanSummaryJson": json.dumps({"incompleteSources": unread}) if manifest else None,
        "passResultsJson": None if tables is None else json.dumps(passes),
        "createdAt": time_text(scan.created_at),
    }


def _coverage(scan: Scan, estate: EstateReport) -> ScopeCoverage:
    return ScopeCoverage(
        ucPath=scan.asked.ucMetadata,
        scanId=scan.id,
        runId=None,
        tableCount=len(view_of(estate, scan.scope, scan.asked).tables),
        scannedAt=time_text(scan.created_at),
    )


def _terms(scan: Scan) -> tuple[object, ...]:
    manifest = scan.kept()
    unread = {
        (row.source, row.scope)
        for row in manifest.coverage
        if row.source in _COMPARED_SOURCES and row.read_at == manifest.clock
        if row.state != "complete" and not row.has_only_gaps
    }
    return scan.asked.outline(scan.scope), manifest.identity.user, unread
