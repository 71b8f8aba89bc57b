"""Taking what is excluded out of a scan's records. Where something else mentions it, a bare stub remains."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, partial

from lakegraph.model.kinds import namespace_listings
from lakegraph.model.names import split_name
from lakegraph.sources.databricks import backfill
from lakegraph.sources.databricks.catalog.successions import is_succession, without_names
from lakegraph.sources.databricks.subjects import name_of_node, subject_of
from lakegraph.store.manifest import Coverage, RecordFile
from lakegraph.store.records import Key, Record, key_of
from lakegraph.store.revision import Revision
from lakegraph.store.scope import matches

_DEFINING_RELATIONS = ("tables", "vector_indexes", backfill.SOURCE)


class Redaction:
    def __init__(self, revision: Revision, patterns: Sequence[str]) -> None:
        self._revision = revision
        self._pattern_of = cache(lambda name: next((p for p in patterns if matches(p, name)), None))
        # What each excluded view or index was last known to select from.
        self._needs: dict[Key, Record] = {}
        self._unlisted: set[tuple[str, Key]] = set()

    def run(self, sources: Iterable[str]) -> None:
        self._cut_lineage()
        for source in sources:
            self._revision.change(source, partial(self._redacted, source))
        self._keep_dependants()
        self._state_coverage()

    def _is_out(self, name: Key) -> bool:
        return self._pattern_of(name[:3]) is not None

    def _is_node_out(self, node: Key | list[str]) -> bool:
        return self._is_out(name_of_node(node))

    def _redacted(self, source: str, record: Record) -> Record | None:
        if source == "column_lineage":
            return None if self._is_node_out(record["start"]) or self._is_node_out(record["end"]) else record
        if not self._is_out(name := subject_of(source, record)):
            if "found" in record:
                return record | {"found": self._without_their_columns(record["found"])}
            return self._without_their_columns(record)
        if record.get("stub") == "excluded" or (source == "table_lineage" and record["key"][0] == "cut"):
            return record
        if source == "renames" and is_succession(record):
            return without_names(record)
        if source == "monitors" and self._needs_others(record):
            return record
        if source in namespace_listings():
            self._unlisted.add((source, name))
        if source in _DEFINING_RELATIONS and (source != backfill.SOURCE or record["key"][0] == "relation"):
            self._note_needs(name, record.get("found", record))
        return None

    def _needs_others(self, monitor: Record) -> bool:
        names = [*map(name_of_node, monitor.get("reads", ())), *map(tuple, monitor.get("keeps", ()))]
        return not all(map(self._is_out, names))

    def _note_needs(self, name: Key, record: Record) -> None:
        sources = [node for node in record.get("sources", ()) if name_of_node(node)]
        if sources := [node for node in sources if not self._is_node_out(node)]:
            stub = {
                "stub": "excluded",
                "sources": sources,
                "origin": record.get("sources_origin", "declared"),
            }
            self._needs["relation", *name] = stub

    def _without_their_columns(self, record: Record) -> Record:
        """A definition keeps the names of the excluded tables that it needs, and loses their columns."""

        def is_out(fqn: str) -> bool:
            return self._is_out(split_name(fqn))

        changes: Record = {}
        if "used_columns" in record:
            changes["used_columns"] = {
                t: names for t, names in record["used_columns"].items() if not is_out(t)
            }
        if "joins" in record:
            changes["joins"] = [pair for pair in record["joins"] if not any(map(is_out, pair))]
        if "needs" in record:
            changes["needs"] = [
                n for n in record["needs"] if not any(self._is_out(tuple(t)) for t in n["tables"])
            ]
        if "keys" in record:
            changes["keys"] = [
                key | {"parent_columns": []} if "parent" in key and is_out(key["parent"]) else key
                for key in record["keys"]
            ]
        return record | changes

    def _cut_lineage(self) -> None:
        """Of what is excluded, only what feeds an asset directly or is fed by one keeps its edges."""
        revision, source = self._revision, "table_lineage"
        edges = [
            (r["key"][0], tuple(r["start"]), tuple(r["end"])) for r in revision.records(source) if "end" in r
        ]
        feeds: dict[Key, set[Key]] = defaultdict(set)
        for variety, start, end in edges:
            if variety == "flow":
                feeds[start].add(end)
        nodes = {node for _, *ends in edges for node in ends}
        excluded = set(filter(self._is_node_out, nodes))
        fed = frontier = {node for node in nodes - excluded if name_of_node(node)}
        while frontier := {end for node in frontier for end in feeds[node]} - fed:
            fed = fed | frontier
        dropped = {node for node in excluded - fed if feeds[node] <= excluded}

        def stays(variety: str, start: Key, end: Key) -> bool:
            if variety == "flow" and end in excluded:
                return start in fed
            return end not in dropped

        kept = {node for edge in edges if stays(*edge) for node in edge[1:]}
        # Or a job that also writes what is excluded would seem to do nothing else.
        cut = {start for variety, start, end in edges if variety == "write" and end in dropped} & kept

        def lineage(record: Record) -> Record | None:
            if "end" in record:
                return (
                    record if stays(record["key"][0], tuple(record["start"]), tuple(record["end"])) else None
                )
            node = tuple(record.get("node", ()))
            cut.discard(node)
            return None if self._is_node_out(node) and node not in kept else record

        revision.change(source, lineage)
        revision.add(self._file(source), ({"key": ["cut", "/".join(n)], "node": n} for n in sorted(cut)))

    def _keep_dependants(self) -> None:
        source, needs = backfill.SOURCE, self._needs
        self._revision.change(source, lambda record: None if key_of(record) in needs else record)
        self._revision.add(self._file(source), ({"key": key, **needs[key]} for key in sorted(needs)))

    def _state_coverage(self) -> None:
        """One row at the top of each excluded branch, in place of those within it."""
        rows, places = [], set(self._unlisted)
        for row in self._revision.coverage:
            if row.source in namespace_listings() and self._is_out(row.scope) and row.state != "skipped":
                places.add((row.source, row.scope))
            else:
                rows.append(row)
        tops = {
            (source, next(name[:end] for end in (1, 2, 3) if self._is_out(name[:end])))
            for source, name in places
        }
        for source, scope in sorted(tops - {(row.source, row.scope) for row in rows}):
            reason, clock = (
                f"excluded by the pattern {self._pattern_of(scope)}",
                self._revision.original.clock,
            )
            rows.append(Coverage(source=source, scope=scope, state="skipped", reason=reason, read_at=clock))
        self._revision.coverage = rows

    def _file(self, source: str) -> RecordFile:
        return RecordFile(source=source, scope=(), path="", read_at=self._revision.original.clock)
