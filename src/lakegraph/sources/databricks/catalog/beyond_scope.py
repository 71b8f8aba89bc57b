"""What lies outside the scope and needs a table in it without leaving lineage.

Whether such a thing is itself in use is not known, so the table gets a doubt and no edge. A need that cannot
be traced could be of any table, and keeps the source from being whole.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from lakegraph.model.vocab import LG, Triple
from lakegraph.sources.databricks.access.catalog_policies import policy_functions
from lakegraph.sources.databricks.catalog import monitors, shallow_clones, synced_tables
from lakegraph.sources.databricks.catalog.locations import locations
from lakegraph.sources.databricks.catalog.namespace import catalog_grant
from lakegraph.sources.databricks.catalog.object_facts import known_assets
from lakegraph.sources.databricks.catalog.schemas import FUNCTIONS
from lakegraph.sources.databricks.catalog.tables import TABLES, kind_of
from lakegraph.sources.databricks.catalog.unscanned import Unscanned
from lakegraph.sources.databricks.listing import not_understood
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.system.system_tables import metastore_id
from lakegraph.sources.describe import doubt_triples
from lakegraph.sources.failure import ODD_REPLY, Failure, Missing
from lakegraph.sources.reading import Part
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record, key_of

_GRANT = "GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG {catalog} TO {who};"
_CAP = "lineage_backfill_tables"
_MOST_SCHEMAS_ASKED = 200
_POLICIES_LEFT = "the policies of what is excluded are not read"
_SCHEMA_POLICIES_LEFT = "outside the scope, only the policies of whole catalogs are read"

# A kind and then a name.
Need = Sequence[str]


class _DependentFinder:
    def __init__(self, reading: WorkspaceReading, part: Part) -> None:
        self._reading, self._part = reading, part
        self._outside = Unscanned(reading)
        self._known = known_assets(reading, relation="tables")["relation"]
        self._inside = {key: self._known[key].record for key in reading.after("tables").fresh_keys}
        self._doubts: dict[Key, dict[tuple[str, str], str]] = defaultdict(dict)
        self._fetched: dict[tuple[str, Key], list[Need]] = {}
        self._lock = threading.Lock()

    def run(self) -> None:
        steps = (self._keys, self._guards, self._synced, self._clones, self._monitors, self._policies)
        for step in steps:
            step()
        if closed := self._outside.closed_catalogs():
            reason = f"the identity may only browse {len(closed):,} catalogs outside the scope"
            grants = "\n".join(catalog_grant(self._reading, key, _GRANT) for key in closed)
            self._part.failure = Failure("denied", reason, grant=grants)
        for key, doubts in self._doubts.items():
            self._part.add({"key": key, "doubts": sorted((d, step) for (_, step), d in doubts.items())})

    def _keys(self) -> None:
        def declared(child: Key) -> list[Need]:
            keys = _by_name(TABLES, self._reading, child)["keys"]
            return [("relation", *key["parent"].split(".")) for key in keys if key.get("parent")]

        for child, parent in self._outside.foreign_keys():
            parents = [("relation", *parent)] if parent else self._fetch("keys", child, declared)
            self._doubt(child, "has a foreign key to it", parents)

    def _guards(self) -> None:
        def trace(guard: tuple[Key, Key]) -> None:
            self._doubt(guard[0], "has a row filter or mask that reads it", [("function", *guard[1])])

        self._reading.each(self._outside.guards(), trace)

    def _synced(self) -> None:
        def source(table: Key) -> list[Need]:
            try:
                return [synced_tables.source_of(self._reading, table)]
            except Failure as failure:
                if failure.state != "unavailable":
                    raise
                return []

        tables = synced_tables.maybe_synced(self._outside.tables.values(), self._outside.catalogs.values())
        self._reading.each(
            map(key_of, tables),
            lambda key: self._doubt(key, "is synced from it", self._fetch("source", key, source)),
        )

    def _clones(self) -> None:
        # Those that this scan fetched by name are traced like any in the scope.
        clones = {
            key: table
            for key, table in self._outside.tables.items()
            if shallow_clones.is_clone(table) and not (key in self._known and self._known[key].is_fresh)
        }
        if not clones:
            return
        flows = shallow_clones.flows_into(self._reading, clones)
        columns = shallow_clones.column_names(self._reading) | self._outside.clone_columns()
        for key, clone in clones.items():
            fitting = (k for k, t in self._inside.items() if shallow_clones.could_be_base(t, clone, columns))
            bases = [*shallow_clones.likely_bases(clone, flows[key]), *(["relation", *k] for k in fitting)]
            self._doubt(key, "may be a shallow clone of it", bases)

    def _monitors(self) -> None:
        """Where monitors are found by their metric tables, either those or the table may lie outside."""
        everywhere = [*self._inside, *self._outside.tables]
        metrics = {name: key for key in everywhere if (name := monitors.monitored_name(key))}
        known = {tuple(key[0].split(".")) for key in self._reading.after("monitors").fresh_keys}
        asked = {monitors.monitored_name(key) for key in self._inside}
        tables = [
            key
            for key in everywhere
            if key[2] in metrics and key not in known and not (key in self._inside and key[2] in asked)
        ]

        def trace(key: Key) -> None:
            needs = self._fetch("monitor", key, lambda table: monitors.needs_of(self._reading, table))
            outside = metrics[key[2]] if key in self._inside else key
            self._doubt(outside, "is part of a monitor that needs it", needs)

        if tables and not monitors.are_listed(self._reading):
            self._reading.each(tables, trace)

    def _policies(self) -> None:
        """As in the scope, policies that cannot be read put nothing in doubt."""
        schemas = {key[:2] for key in self._outside.tables}
        places = {key for key in schemas if not self._pattern(key)}
        remarks = [_POLICIES_LEFT] if places != schemas else []
        if len(places) > _MOST_SCHEMAS_ASKED:
            places = {key[:1] for key in places}
            remarks.append(_SCHEMA_POLICIES_LEFT)
        self._part.remark = "; ".join(remarks) or None
        of_metastore = policy_functions(self._reading, ()) if schemas else []

        def trace(place: Key) -> None:
            functions = of_metastore + (policy_functions(self._reading, place) if place in places else [])
            self._doubt(place, "falls under a policy that reads it", [("function", *f) for f in functions])

        self._reading.each(places | {key for key in schemas if self._pattern(key)}, trace)

    def _doubt(self, outside: Key, how: str, needs: Iterable[Need]) -> None:
        """Of several things that need a table alike and take one step, the first by name is told of."""
        if pattern := self._pattern(outside):
            who = f"something excluded by {pattern}"
            step = f"Scan without --exclude {pattern}. Run `lakegraph exclusions lift '{pattern}'` first."
        else:
            who, step = (
                f"{'.'.join(outside)}, outside the scanned scope,",
                f"Scan the catalog {outside[0]} too.",
            )
        doubt = f"{who} {how}"
        for table in self._reached(needs):
            with self._lock:
                self._doubts[table][how, step] = min(doubt, self._doubts[table].get((how, step), doubt))

    def _reached(self, needs: Iterable[Need]) -> Iterator[Key]:
        """The tables in the scope, through functions and outside views. From there the graph goes on."""
        pending, seen = [tuple(need) for need in needs], set()
        while pending:
            if (need := pending.pop()) in seen:
                continue
            seen.add(need)
            kind, key = need[0], need[1:]
            if kind == "relation" and key in self._inside:
                yield key
            elif kind == "path":
                pending.append(tuple(locations(self._reading).owner_of(key[0])))
            elif kind == "function" and key[0] != "system":
                pending += map(tuple, self._fetch(kind, key, lambda k: self._sources(FUNCTIONS, k)))
            elif kind == "relation" and kind_of(self._outside.tables.get(key, {})) == "View":
                pending += map(tuple, self._fetch(kind, key, lambda k: self._sources(TABLES, k)))

    def _sources(self, connector: WorkspaceSource, key: Key) -> list[Need]:
        record = _by_name(connector, self._reading, key)
        for gap in record.get("gaps", ()):
            if gap["kind"] == "unread":
                raise Failure("denied", gap["reason"])
        names = set(record.get("may_name", ()))
        named = [k for k in self._inside if k[2] in names or ".".join(k) in names] if names else []
        return [*record.get("sources", ()), *(("relation", *k) for k in named)]

    def _fetch(self, what: str, key: Key, read: Callable[[Key], list[Need]]) -> list[Need]:
        cap = getattr(self._reading.plan.settings, _CAP)
        if (what, key) in self._fetched:
            return self._fetched[what, key]
        needs: list[Need] = []
        if pattern := self._pattern(key):
            step = f"lift the exclusion, and scan without --exclude {pattern}"
            reason = f"something excluded by {pattern} may need any table: {step}"
            self._part.failure = self._part.failure or Failure("skipped", reason)
        elif cap is not None and len(self._fetched) >= cap:
            self._part.capped(cap, _CAP)
        else:
            try:
                needs = read(key)
            except (Failure, *ODD_REPLY) as error:
                failure = error if isinstance(error, Failure) else not_understood(error)
                # What is hidden gets the reply of what was dropped.
                is_denied = failure.state == "denied" or isinstance(failure, Missing)
                self._part.failure = Failure(
                    "denied" if is_denied else "failed",
                    f"what {'.'.join(key)} needs could not be read: {failure.reason}",
                    grant=catalog_grant(self._reading, key, _GRANT),
                )
            self._fetched[what, key] = needs
        return needs

    def _pattern(self, key: Key) -> str | None:
        plan = self._reading.plan
        return plan.scope.excluded_by(key) or plan.all_scopes.excluded_by(key)


def _by_name(connector: WorkspaceSource, reading: WorkspaceReading, key: Key) -> Record:
    assert connector.by_name
    return connector.by_name(reading, key)


def fetch(reading: WorkspaceReading) -> None:
    # An earlier scan's doubts were about its own scope.
    reading.ledger.keeps_only_marked = True
    with reading.part(grant=catalog_grant(reading, (), _GRANT)) as part:
        if reading.plan.scope.is_whole:
            return
        metastore_id(reading)
        try:
            _DependentFinder(reading, part).run()
        except Failure as failure:
            # "Unavailable" would say that there is nothing outside, where only a way to ask is missing.
            raise Failure("failed", failure.reason) if failure.state == "unavailable" else failure from None


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    table = context.iris.of("relation", *record["key"])
    for doubt, step in record["doubts"]:
        yield from doubt_triples([table], LG.UnseenDefinition, doubt, step)


BEYOND_SCOPE = WorkspaceSource(
    "beyond_scope", fetch, to_triples, kind="Table", annotates=True, sees=(LG.UnseenDefinition,)
)
