"""Assets that something mentions and no listing returned: fetched by name, or else explained."""

from collections import Counter
from collections.abc import Iterator, Sequence

from lakegraph.model.iris import NAMESPACE_KINDS, SECURABLE_KINDS, Ref, parse
from lakegraph.model.vocab import LG, Term, Triple, literal
from lakegraph.sources.databricks.client.failures import Failure, Missing
from lakegraph.sources.databricks.listing import ODD_REPLY, not_understood
from lakegraph.sources.databricks.workspace.trash import Trashed
from lakegraph.sources.describe import edges_to, moment
from lakegraph.sources.mentions import CLASSES, Mentions
from lakegraph.sources.reading import Part, Reading
from lakegraph.sources.source import Context, Source
from lakegraph.store.records import Record, key_of

SOURCE = "backfill"
_CAPS = {"relation": "lineage_backfill_tables", "job": "lineage_backfill_jobs"}
_NAME_LENGTHS = {"catalog": 1, "schema": 2}


class Backfill:
    """A record's key is the asset's kind and then its name. It has either `found` or `stub`."""

    def __init__(self, reading: Reading, connectors: Sequence[Source]) -> None:
        self._reading = reading
        self._connectors = connectors
        self._context = Context(reading.plan.identity, reading.plan.clock)
        self._mentions = Mentions()
        self._fetched: Counter[str] = Counter()

    def run(self) -> None:
        reading = self._reading
        for connector in self._connectors:
            for record in reading.after(connector.source).records():
                self._watch(connector, record)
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

    def _watch(self, connector: Source, record: Record) -> None:
        if connector.kind and not connector.annotates:
            self._mentions.described.add(self._context.iris.of(connector.kind, *record["key"]))
        try:
            self._mentions.watch((connector.links or connector.to_triples)(record, self._context))
        except ODD_REPLY:
            return  # The graph gets a gap for this record when it is built.

    def _explain_or_pass_on(self, part: Part, iris: list[Term]) -> Iterator[tuple[Ref, Source]]:
        plan = self._reading.plan
        for ref in map(parse, iris):
            is_ours = ref.kind in SECURABLE_KINDS or ref.owner == plan.identity.workspace_id
            if ref.kind not in CLASSES or not is_ours or not self._may_be_listed(ref):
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

    def _fetch(self, part: Part, ref: Ref, connector: Source) -> None:
        assert connector.by_name
        key = (ref.kind, *ref.key)
        try:
            found = {**connector.by_name(self._reading, ref.key), "key": ref.key}
        except ODD_REPLY as error:
            failure = not_understood(error)
        except Failure as error:
            failure = error
        else:
            part.add({"key": key, "found": found})
            self._watch(connector, found)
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

    def _listers(self, ref: Ref) -> list[Source]:
        return [c for c in self._connectors if c.kind == ref.kind and not c.annotates]

    def _listing_lacks(self, ref: Ref) -> bool:
        listers = self._listers(ref)
        # Indexes are in the tables listing too, and that one is the witness for relations.
        listers = listers[:1] if ref.kind == "relation" else listers
        return bool(listers) and all(self._reading.after(c.source).replaces(ref.key) for c in listers)

    def _listing_broke(self, connector: Source) -> bool:
        """A service that timed out on its listing would time out once more for each name."""
        ledger = self._reading.after(connector.source)
        return any(c.state == "failed" and not c.scope for c in ledger.coverage)

    @staticmethod
    def _may_be_listed(ref: Ref) -> bool:
        """Unity Catalog's API knows nothing of the Hive metastore, so its silence proves nothing."""
        if ref.kind not in NAMESPACE_KINDS:
            return True
        return ref.key[0] != "hive_metastore" and len(ref.key) == _NAME_LENGTHS.get(ref.kind, 3)


def stub_triples(record: Record, context: Context) -> Iterator[Triple]:
    """What is known of an asset that was not found."""
    if "sources" in record:
        stub = context.iris.of(*record["key"])
        yield from edges_to(stub, LG.derivedFrom, record["sources"], context, record["origin"])
    if "absent" in record:
        yield context.iris.of(*record["key"]), LG.isAbsent, literal(True)
    if deleted := moment(record.get("deleted")):
        yield context.iris.of(*record["key"]), LG.deletedAt, literal(deleted)
