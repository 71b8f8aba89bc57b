"""What the scans of several workspaces say together.

Workspaces that share a metastore each read its tables, lineage and use, so of those one scan's word is taken.
Each reads its own jobs, compute and bill, so those add up.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from datetime import datetime

from lakegraph.model.iris import METASTORE_KINDS, parse
from lakegraph.model.vocab import LG, TYPE, Term, Triple, literal, text, url
from lakegraph.sources.databricks import backfill
from lakegraph.sources.databricks.billing import usage as billing
from lakegraph.sources.databricks.catalog.tables import TABLES
from lakegraph.sources.databricks.lineage import outside_reads
from lakegraph.sources.databricks.lineage.lineage import known_only_from_lineage
from lakegraph.sources.databricks.lineage.use import SPAN, TABLE_USE, span_of_all
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.workspace.pipelines import PIPELINES
from lakegraph.sources.describe import doubt_triples
from lakegraph.sources.scanned import ScanRecords
from lakegraph.sources.source import Context
from lakegraph.store.manifest import Manifest
from lakegraph.store.records import Record, key_of

_COST_SOURCES = (
    billing.SOURCE,
    "billed_writes",
    "query_history",
    "billing_months",
    "cluster_runs",
    "billed_assets",
)
# Each scan has one of these about itself, and the graph gets one about them all.
_BILL, _SPAN = (billing.SOURCE, ["summary"]), (TABLE_USE.name, SPAN)
_ACCESS = (outside_reads.SOURCE, outside_reads.ACCESS)
_NAMESAKE = "another metastore of these workspaces has a table of the same name"
_NAMESAKE_STEP = "Ask about it with the profiles of one metastore at a time."
_SECOND_HAND = {"gaps", "browse_only", "is_unlisted", "is_second_hand"}


class CombinedWorkspaces:
    def __init__(self, scans: Sequence[ScanRecords], whole: Manifest) -> None:
        self._scans, self._whole, self._mentions = scans, whole, scans[0].mentions
        self._context = Context(whole.identity, whole.clock)
        self._bills = [bill for bill, _ in self._of_each(*_BILL)]

    def manifest(self) -> Manifest:
        why = self._why_no_total()
        return _without_cost(self._whole, why) if why else self._whole

    def triples(self, sources: Sequence[WorkspaceSource]) -> Iterator[Triple]:
        yield from self._about_them_all()
        mentions, pipelines = self._mentions, self._misplaced_pipelines()
        for source in sources:
            if source.name not in _COST_SOURCES or not self._why_no_total():
                for triples in self._merged(source):
                    # What one workspace cannot see, another may have listed.
                    triples = [t for t in triples if t[1] != LG.stub or t[0] not in mentions.described]
                    if pipelines and source.name in (TABLES.name, backfill.SOURCE):
                        triples = [(pipelines.get(s, s), p, pipelines.get(o, o)) for s, p, o in triples]
                    mentions.watch(triples)
                    yield from triples
        mentions.watch(notebooks := list(self._notebooks()))
        yield from notebooks
        yield from _namesakes(mentions.described)

    def _merged(self, source: WorkspaceSource) -> Iterator[list[Triple]]:
        """The newest scan speaks for each thing, but one that saw it in full goes before one that did not."""
        speakers: dict[Hashable, ScanRecords] = {}
        last_reads: dict[Hashable, int] = defaultdict(int)
        second_hand = []

        def spoken(scan: ScanRecords, record: Record, read_at: datetime) -> list[Triple]:
            thing = _shared_thing(source, record, scan.manifest)
            is_read = source is TABLE_USE and record["key"][0] == "read"
            if thing is None or speakers.setdefault(thing, scan) is scan:
                if is_read:
                    last_reads[thing] = max(last_reads[thing], record["last"])
                return source.triples(record, read_at, scan)
            if is_read and record["last"] > last_reads[thing]:
                # It came later, or under a name that the speaker does not know for the table's.
                # Its counts overlap with the speaker's, and are left out.
                apart = {"key": [*record["key"], scan.manifest.identity.workspace_id], "as_of": None}
                return source.triples(record | apart, read_at, scan)
            if source.name == "principals":  # A directory lists only the members that it has.
                return [t for t in source.triples(record, read_at, scan) if t[1] == LG.isMemberOf]
            return []

        for scan in self._scans:
            for record, read_at in scan.of(source.name):
                if (source.name, record["key"]) in (_BILL, _SPAN, _ACCESS):
                    continue
                if read_at != scan.manifest.clock or record.keys() & _SECOND_HAND:
                    second_hand.append((scan, record, read_at))
                else:
                    yield spoken(scan, record, read_at)
        yield from (spoken(*each) for each in sorted(second_hand, key=lambda each: each[2], reverse=True))

    def _misplaced_pipelines(self) -> dict[Term, Term]:
        """A table names its pipeline by id alone, and each scan takes that for one of its own workspace."""
        iris, homes = self._context.iris, defaultdict(set)
        for scan in self._scans:
            ids = [record["key"][0] for record, _ in scan.of(PIPELINES.name)]
            fetched = (record["key"] for record, _ in scan.of(backfill.SOURCE) if "found" in record)
            for id_ in (*ids, *(key[1] for key in fetched if key[0] == "pipeline")):
                homes[id_].add(scan.manifest.identity.workspace_id)
        return {
            iris.of("pipeline", id_, workspace_id=other): iris.of("pipeline", id_, workspace_id=min(home))
            for id_, home in homes.items()
            for other in {scan.manifest.identity.workspace_id for scan in self._scans} - home
        }

    def _notebooks(self) -> Iterator[Triple]:
        """Only a notebook's own scan describes it, and another may have spoken for its lineage."""
        contexts = [scan.context for scan in self._scans]
        for iri in sorted(self._mentions.undescribed()):
            if (ref := parse(iri)).kind == "notebook":
                for context in contexts:
                    yield from known_only_from_lineage(iri, [ref.kind, ref.owner, *ref.key], context)

    def _of_each(self, source: str, key: list[str]) -> list[tuple[Record, datetime]]:
        """With each scan's clock. A bill that was carried forward is of another window, and is left out."""
        return [
            (record, read_at)
            for scan in self._scans
            for record, read_at in scan.of(source)
            if record["key"] == key and read_at == scan.manifest.clock
        ]

    def _why_no_total(self) -> str | None:
        """Some workspaces' bills would pass for the bill of all."""
        if sum("total" in bill for bill in self._bills) < len(self._scans):
            return "not every workspace's bill was read, so there is no total: ask each profile by itself"
        if len({(bill["currency"], bill["discount"], bill.get("discounts")) for bill in self._bills}) > 1:
            return "the bills differ in currency or discount: scan each workspace with the same settings"
        return None

    def _about_them_all(self) -> Iterator[Triple]:
        for scan in self._scans:
            manifest, iris = scan.manifest, scan.context.iris
            node = iris.of("workspace", iris.workspace_id)
            yield node, TYPE, LG.Workspace
            yield node, LG.host, url(manifest.identity.host)
            yield node, LG.workspaceId, text(iris.workspace_id)
            yield node, LG.metastoreId, text(iris.metastore_id)
            yield node, LG.readAt, literal(manifest.clock)
        if not self._why_no_total():
            yield from billing.summary_triples(billing.summed(self._bills), self._context)
        if len(spans := self._of_each(*_SPAN)) == len(self._scans):
            yield from TABLE_USE.to_triples(span_of_all(spans), self._context)
        # A workspace that has no record could tell nothing.
        access = self._of_each(*_ACCESS)
        access += [({}, self._whole.clock)] * (len(self._scans) - len(access))
        yield from outside_reads.access_triples(outside_reads.access_of_all(access), self._context)


def _shared_thing(source: WorkspaceSource, record: Record, manifest: Manifest) -> Hashable | None:
    """What a record is about, unless that is its workspace's own."""
    if source.name in (backfill.SOURCE, *_COST_SOURCES):
        return None
    if source.iri_word and source.iri_word not in METASTORE_KINDS:
        return None
    # Two scans may tell a table's reads apart differently, so all of them come from one. Those by path are a
    # thing of their own, as only a scan that knows where the table lies has them. Any scan's doubt holds.
    is_use = source is TABLE_USE and "doubt" not in record
    key = (*key_of(record)[:2], "by_path" in record) if is_use else key_of(record)
    return Context(manifest.identity, manifest.clock).iris.metastore_id, key


def _without_cost(manifest: Manifest, why: str) -> Manifest:
    unread = {"state": "unavailable", "reason": why}
    rows = (
        row.model_copy(update=unread) if row.source in _COST_SOURCES and row.state == "complete" else row
        for row in manifest.coverage
    )
    return manifest.model_copy(update={"coverage": tuple(rows)})


def _namesakes(described: set[Term]) -> Iterator[Triple]:
    """Lists name a table by its fqn, so one of two namesakes must never be called unused."""
    by_name = defaultdict(list)
    for iri in described:
        if iri.startswith("<urn:lakegraph:relation:"):
            by_name[parse(iri).key].append(iri)
    if namesakes := [table for tables in by_name.values() if len(tables) > 1 for table in tables]:
        yield from doubt_triples(namesakes, LG.ReadOnCompute, _NAMESAKE, _NAMESAKE_STEP)
