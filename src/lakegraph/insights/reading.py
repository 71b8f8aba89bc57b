"""The inventory, read from a graph. Each property is scanned once: a look-up for each column is slow."""

import json
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from io import BytesIO, TextIOWrapper
from itertools import islice
from sys import intern

from pyoxigraph import QueryResultsFormat, QuerySolutions, Store

from lakegraph.insights.inventory import Column, ForeignKey, Inventory, Neighbour, ScannedTable, Tag
from lakegraph.memory import release_freed_memory
from lakegraph.model.iris import parse
from lakegraph.model.knowledge import QUERIES_DIR
from lakegraph.model.vocab import PREFIXES, Term

# These have a row for each column. The store works outside the GIL, so it answers while the rest is read.
_LARGE = ("columns", "flows")


def read_inventory(store: Store) -> Inventory:
    """Everything in it is in an order that does not depend on the store's."""
    with ThreadPoolExecutor(len(_LARGE)) as threads:
        started = {name: threads.submit(_answer, store, _query(name)) for name in _LARGE}
        return _InventoryReader(store, started).inventory()


class _InventoryReader:
    def __init__(self, store: Store, started: dict[str, Future[bytes]]) -> None:
        self._store, self._started = store, started
        self._kinds: dict[Term, str] = {}
        self._names: dict[Term, str] = {}
        self._comments: dict[Term, str] = {}
        for asset, *said in self._rows("assets"):
            for known, value in zip((self._kinds, self._names, self._comments), said, strict=True):
                if value:
                    known[asset] = _unquoted(value)

    def inventory(self) -> Inventory:
        tables = self._tables()
        columns = self._add_columns(tables)
        self._add_keys(tables)
        flows = {(source, target) for source, target in self._rows("flows") if source != target}
        flows |= {(source, view) for view, source in self._pairs("derivedFrom") if view in tables}
        lineage = sorted(pair for pair in flows if pair[0] in tables and pair[1] in tables)
        for source, target in sorted(pair for pair in flows if pair[1] in tables and pair[0] not in tables):
            if self._kinds.get(source) != "Function":
                tables[target].other_sources.append(self._neighbour(source))
        needs = {(needed, dependant) for needed, dependant in self._rows("needs")}
        for needed, dependant in sorted(needs):
            if dependant not in tables:
                tables[needed].consumers.append(self._neighbour(dependant))
        for writer, written in sorted(self._pairs("writesTo")):
            if written in tables:
                tables[written].writers.append(writer)
        return Inventory(
            tables=tables,
            table_lineage=lineage,
            column_lineage=sorted(pair for pair in flows if pair[0] in columns and pair[1] in columns),
            joins=sorted((a, b) for a, b in self._pairs("joinsWith") if a in columns and b in columns),
            tested_references=sorted(p for p in self._pairs("isTestedAgainst") if columns.issuperset(p)),
            current_lineage=needs.intersection(lineage),
            schema_comments={
                (key[0], key[1]): self._comments[asset]
                for asset, kind in self._kinds.items()
                if kind == "Schema" and asset in self._comments and len(key := parse(asset).key) > 1
            },
        )

    def _tables(self) -> dict[Term, ScannedTable]:
        owners, types, created = map(self._texts, ("ownerName", "tableType", "createdAt"))
        reads, costs, sizes = map(self._texts, ("readCount30d", "allocatedCost", "sizeBytes"))
        stale = self._texts("isStale")
        layers, bases, layer_tags = map(self._texts, ("layer", "layerBasis", "layerTag"))
        tables = {}
        # Every relation but a stub has a use status.
        for iri, status in sorted(self._texts("useStatus").items()):
            catalog, schema, name = ("", "", *parse(iri).key)[-3:]
            tables[iri] = ScannedTable(
                iri,
                catalog,
                schema,
                self._names.get(iri, name),
                type=self._kinds[iri],
                comment=self._comments.get(iri, ""),
                owner=owners.get(iri, ""),
                tags=self._tags.get(iri, ()),
                table_type=types.get(iri, ""),
                layer=layers.get(iri, ""),
                layer_basis=bases.get(iri, ""),
                layer_tag=layer_tags.get(iri, ""),
                use_status=status,
                reads=int(reads[iri]) if iri in reads else None,
                cost=float(costs[iri]) if iri in costs else None,
                size_bytes=int(sizes[iri]) if iri in sizes else None,
                created_at=created.get(iri, ""),
                is_stale=iri in stale,
            )
        return tables

    def _add_columns(self, tables: dict[Term, ScannedTable]) -> set[Term]:
        tags, masked = self._tags, {column for column, _ in self._pairs("isMaskedBy")}
        children, facts = defaultdict(list), dict[Term, list[str]]()
        for iri, position, *said in self._rows("columns"):
            # Two columns that differ only in letter case have one IRI.
            own = [intern(_unquoted(value)) for value in said]
            facts[iri] = min(own, facts.get(iri, own))
            children[iri[: iri.rindex("/")]].append((int(position), iri))

        def below(parent: str, path: str) -> list[tuple[Term, str]]:
            return [(iri, path) for _, iri in sorted(set(children.pop(parent, ())), reverse=True)]

        for table in tables.values():
            pending = below(table.iri[:-1].replace(":relation:", ":column:", 1), "")
            while pending:
                iri, path = pending.pop()
                own_name, data_type, comment = facts[iri]
                name = path + own_name
                table.columns.append(
                    Column(iri, name, data_type, comment, tags.get(iri, ()), bool(path), iri in masked)
                )
                if iri[:-1] in children:
                    pending += below(iri[:-1], f"{name}.")
        return {column.iri for table in tables.values() for column in table.columns}

    def _add_keys(self, tables: dict[Term, ScannedTable]) -> None:
        lists, parents = self._texts("columnList"), dict(self._pairs("referencesTable"))
        members, targets = defaultdict(list), defaultdict(list)
        for key, column in self._pairs("hasKeyColumn"):
            members[key].append(column)
        for column, target in sorted(self._pairs("references")):
            targets[column].append(target)
        for iri, key in sorted(self._pairs("hasKey")):
            if iri not in tables:
                continue
            declared = f", {lists.get(key, '').lower()}, "
            columns = sorted(members[key], key=lambda c: (declared.find(f", {_bare_name(c)}, "), c))
            names = tuple(map(_bare_name, columns))
            if parent := parents.get(key):
                table = parse(parent).key
                referred = [t for c in columns for t in targets[c] if parse(t).key[:-1] == table]
                tables[iri].foreign_keys.append(ForeignKey(names, parent, tuple(map(_bare_name, referred))))
            else:
                tables[iri].primary_key = names

    @cached_property
    def _tags(self) -> dict[Term, tuple[Tag, ...]]:
        keys, values = self._texts("tagKey"), self._texts("tagValue")
        says = dict.fromkeys(self._texts("meansSensitive"), True) | dict.fromkeys(
            self._texts("deniesSensitive"), False
        )
        tags = defaultdict(list)
        for tagged, tag in self._pairs("hasTag"):
            tags[tagged].append(Tag(keys[tag], values.get(tag, ""), says.get(tag)))
        return {tagged: tuple(sorted(found)) for tagged, found in tags.items()}

    def _neighbour(self, asset: Term) -> Neighbour:
        return Neighbour(self._kinds.get(asset, ""), self._names.get(asset, ""), asset)

    def _texts(self, predicate: str) -> dict[Term, str]:
        """Where there are several values, as for two columns that differ in letter case, any one of them."""
        return {subject: intern(_unquoted(value)) for subject, value in self._pairs(predicate)}

    def _pairs(self, predicate: str) -> Iterator[tuple[Term, Term]]:
        answer = _answer(self._store, f"SELECT ?s ?o {{ ?s lg:{predicate} ?o }}")
        return ((subject, value) for subject, value in _cells(answer))

    def _rows(self, name: str) -> Iterator[list[Term]]:
        if name not in self._started:
            return _cells(_answer(self._store, _query(name)))
        answer = self._started.pop(name).result()
        release_freed_memory()
        return _cells(answer)


def _query(name: str) -> str:
    return (QUERIES_DIR / "insights" / f"{name}.rq").read_text(encoding="utf-8")


def _answer(store: Store, query: str) -> bytes:
    """As text, the results cross into Python several times faster than as objects."""
    solutions = store.query(query, prefixes=PREFIXES)
    assert isinstance(solutions, QuerySolutions)
    return solutions.serialize(format=QueryResultsFormat.TSV) or b""


def _cells(answer: bytes) -> Iterator[list[Term]]:
    for line in islice(TextIOWrapper(BytesIO(answer), "utf-8", newline="\n"), 1, None):
        yield [*map(intern, line[:-1].split("\t"))]


def _unquoted(value: str) -> str:
    if not value.startswith('"'):
        return value
    end = value.rindex('"')
    return json.loads(value[: end + 1], strict=False) if "\\" in value else value[1:end]


def _bare_name(column: Term) -> str:
    return parse(column).key[-1]
