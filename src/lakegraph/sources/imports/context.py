"""What an importer's mapping is given. It matches names, and states each fact with its origin and age."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from lakegraph.model.iris import column_of, hashed, parse
from lakegraph.model.kinds import iri_word
from lakegraph.model.names import Name, parse_name
from lakegraph.model.vocab import LG, TRUE, TYPE, Term, Triple, literal, text, url
from lakegraph.sources.describe import doubt_triples, evidenced, identify
from lakegraph.sources.imports.addresses import without_secrets
from lakegraph.sources.imports.matching import ScannedTables
from lakegraph.sources.scanned import ScanRecords
from lakegraph.store.manifest import RecordFile

_DAY = 86_400


@dataclass
class _Unscanned:
    """An asset that only imports tell of. Its triples wait, since a later record may know its kind."""

    kind: str
    name: str
    file: RecordFile
    has_columns: bool = False


@dataclass
class SharedFacts:
    """What all the imports of one graph have said so far. The first to describe a thing stands."""

    assets: dict[Term, _Unscanned] = field(default_factory=dict)
    # Each with its holder and its name.
    unlisted_columns: dict[Term, tuple[Term, str]] = field(default_factory=dict)
    stated: set[tuple[Term, Term]] = field(default_factory=set)

    def triples(self, described: set[Term]) -> Iterator[Triple]:
        for iri, asset in self.assets.items():
            yield from identify(iri, asset.kind, asset.name)
            yield iri, TYPE, LG.Imported
            yield iri, LG.isDescribedBy, text(asset.file.source)
            yield iri, LG.importedFrom, text(asset.file.scope[0])
            yield iri, LG.importedAt, literal(asset.file.read_at)
            ref = parse(iri)
            yield (iri, LG.id, text("/".join(ref.key))) if ref.imported_by else (iri, LG.fqn, text(_fqn(iri)))
        for column, (holder, name) in self.unlisted_columns.items():
            if column not in described:
                yield from _column(column, holder, name)
                yield column, LG.isStubColumnOf, holder
                yield column, LG.stub, text("not-read")


class ImportContext:
    def __init__(
        self, file: RecordFile, scan: ScanRecords, tables: ScannedTables, shared: SharedFacts
    ) -> None:
        self.iris, self.is_scanned, self.tables = scan.context.iris, scan.manifest.is_scanned, tables
        self._file, self._scan, self.shared = file, scan, shared
        self.name = file.scope[0]
        self.node = self.iris.of("import", self.name)
        # For the importer's own use, from one record to the next.
        self.known: dict[str, Term] = {}
        self._pending: list[Triple] = []
        self._matched: set[Term] = set()
        self._outside: set[Term] = set()
        self._unmatched: dict[str, str] = {}
        self._relations: dict[Name, Term] = {}
        self._edges: dict[tuple[Term, Term, Term, str], datetime] = {}

    def relation(self, name: str | Sequence[str], kind: str | None = None) -> Term:
        """The table of this full name. Where a scan has none, it is a dataset outside, and unmatched."""
        key = parse_name(name) if isinstance(name, str) else tuple(part.lower() for part in name)
        if key not in self._relations:
            self._relations[key] = self._relation(key)
        table = self._relations[key]
        if kind and not self.is_scanned and not parse(table).imported_by:
            self.shared.assets[table].kind = kind
        return table

    def outside(self, kind: str, *key: str, name: str | None = None) -> Term:
        asset = self.iris.imported(self._file.source, iri_word(kind), *key)
        self.shared.assets.setdefault(asset, _Unscanned(kind, name or key[-1], self._file))
        self._outside.add(asset)
        return asset

    def of_other_imports(self) -> dict[str, Term]:
        """By name in lower case, their outside assets, where no two share it."""
        found: dict[str, list[Term]] = {}
        for iri, asset in self.shared.assets.items():
            if parse(iri).imported_by and asset.file.source != self._file.source:
                found.setdefault(asset.name.lower(), []).append(iri)
        return {name: iris[0] for name, iris in found.items() if len(iris) == 1}

    def at_path(self, path: str) -> Term | None:
        return self.scanned(self.tables.at_path(path))

    def scanned(self, asset: Term | None) -> Term | None:
        """The asset, counted as matched, if the scan knows it."""
        if asset is None or not self.is_matched(asset):
            return None
        self._matched.add(asset)
        return asset

    def is_matched(self, asset: Term) -> bool:
        is_known = asset in self.tables.all or asset in self._scan.mentions.described
        return is_known and asset not in self.shared.assets

    def unmatched(self, name: str, reason: str) -> None:
        self._unmatched.setdefault(name, reason)

    def describe(
        self,
        asset: Term,
        *,
        comment: str | None = None,
        owner: str | None = None,
        url: str | None = None,
        subtype: str | None = None,
    ) -> None:
        """Only what nothing else has said."""
        mentions = self._scan.mentions
        if comment and comment.strip() and asset not in mentions.commented:
            self.state(asset, LG.comment, text(comment.strip()))
        if owner and owner.strip() and asset not in mentions.owned:
            self.state(asset, LG.isOwnedBy, self.iris.principal(owner.strip()))
            self.state(asset, LG.ownerBasis, text("declared"))
        if asset in self.shared.assets and url and url.startswith(("https://", "http://")):
            self.state(asset, LG.consoleUrl, _link(url))
        if asset in self.shared.assets and subtype:
            self.state(asset, LG.subtype, text(subtype))

    def columns(self, asset: Term, columns: Iterable[Sequence[str | None]]) -> None:
        """All of them, each as its name, type and comment. Those that a scan listed stand."""
        own, seen = self.shared.assets.get(asset), set[Term]()
        is_first = bool(own and not own.has_columns)
        for name, data_type, comment in columns:
            if (column := column_of(asset, name := str(name))) in seen:
                continue
            if own and is_first:
                own.has_columns = True
                self._pending += [*_column(column, asset, name), (asset, LG.hasColumn, column)]
                self._pending.append((column, LG.position, literal(len(seen))))
                self._pending += [(column, LG.dataType, text(data_type))] if data_type else []
            if is_first or column in self._scan.mentions.described:
                self.describe(column, comment=comment)
            seen.add(column)

    def column(self, asset: Term, name: str) -> Term:
        column = column_of(asset, name)
        if column not in self._scan.mentions.described:
            self.shared.unlisted_columns.setdefault(column, (asset, name))
        return column

    def lacks_column(self, asset: Term, name: str) -> bool:
        """Whether a scan listed the table, and not this column."""
        described = self._scan.mentions.described
        return self.is_matched(asset) and asset in described and column_of(asset, name) not in described

    def edge(
        self, start: Term, predicate: Term, end: Term, origin: str = "declared", last: datetime | None = None
    ) -> None:
        """`last` is when an observed edge was last seen. Any other is as old as its import."""
        key, last = (start, predicate, end, origin), last or self._file.read_at
        self._edges[key] = max(last, self._edges.get(key, last))

    def uses_columns(self, reader: Term, asset: Term, names: Iterable[str], *, is_whole: bool = True) -> None:
        """All that the reader needs of it, those of filters and joins too. `*` stands for every column."""
        use = hashed("column-use", asset, reader)
        self._pending += [(use, TYPE, LG.ColumnUse), (use, LG.columnsOf, asset), (use, LG.readBy, reader)]
        self._pending += [] if is_whole else [(use, LG.isPartial, TRUE)]
        for name in names:
            if name == "*":
                self._pending.append((use, LG.usesAllColumns, TRUE))
            else:
                self.column(asset, name)
                self._pending.append((use, LG.columnFqn, text(f"{_fqn(asset)}.{name.lower()}")))

    def age_in_windows(self, moment: datetime) -> float:
        """From 0 to 1 within the scan's window, and below 0 after the scan."""
        return (self._scan.manifest.clock - moment).total_seconds() / _DAY / self._scan.manifest.window_days

    def may_mean(self, name: Name) -> None:
        """A partial name matches nothing, and keeps the tables that it could mean from being orphans."""
        self.unmatched(typed := ".".join(name), self.tables.why_not(name))
        step = f"Write {typed} with its catalog and schema, and import {self.name} again."
        self.doubt(self.tables.ending_in(name), typed, step)

    def doubt(self, tables: Iterable[Name], named_as: str, step: str) -> None:
        self._pending += doubt_triples(
            list(filter(None, map(self.tables.named, tables))),
            LG.NamedByDefinition,
            f"the import {self.name} names {named_as}, which may be this table",
            step,
        )

    def stated(self) -> list[Triple]:
        """Since the last call."""
        stated, self._pending = self._pending, []
        return stated

    def evidence(self) -> Iterator[Triple]:
        name, clock = self.name, self._scan.manifest.clock
        for (start, predicate, end, origin), last in self._edges.items():
            evidence = hashed("evidence", start, predicate, end, origin, name, self._file.path)
            yield from evidenced(evidence, start, predicate, end, origin)
            yield evidence, LG.importedFrom, text(name)
            yield evidence, LG.lastSeen, literal(last)
            if origin == "observed":
                yield evidence, LG.ageDays, literal(round(max((clock - last).total_seconds(), 0) / _DAY, 4))

    def report(self) -> Iterator[Triple]:
        file, node = self._file, self.node
        yield node, TYPE, LG.Import
        yield node, LG.importName, text(self.name)
        yield node, LG.importKind, text(file.source)
        yield node, LG.importedAt, literal(file.read_at)
        yield node, LG.matchedCount, literal(len(self._matched))
        yield node, LG.outsideCount, literal(len(self._outside))
        for name, reason in self._unmatched.items():
            yield node, LG.hasUnmatched, (unmatched := hashed("unmatched", node, name))
            yield unmatched, LG.unmatchedName, text(name)
            yield unmatched, LG.reason, text(reason)

    def _relation(self, key: Name) -> Term:
        full_name = ".".join(key)
        if len(key) == 3 and not self.is_scanned:
            holder = None
            for depth, kind in enumerate(("Catalog", "Schema", "Table"), 1):
                asset = self.iris.of(iri_word(kind), *key[:depth])
                self.shared.assets.setdefault(asset, _Unscanned(kind, key[depth - 1], self._file))
                self._pending += [(holder, LG.contains, asset)] if holder else []
                holder = asset
            self._outside.add(asset)
            return asset
        if table := self.scanned(self.tables.named(key)):
            return table
        self.unmatched(full_name, self.tables.why_not(key))
        # Whichever import names it, it is one thing, so that a chain through it holds.
        asset = self.iris.imported("imports", iri_word("Dataset"), full_name)
        self.shared.assets.setdefault(asset, _Unscanned("Dataset", full_name, self._file))
        return asset

    def state(self, asset: Term, predicate: Term, value: Term) -> None:
        """A property with one value, unless an import has given it already."""
        if (asset, predicate) not in self.shared.stated:
            self.shared.stated.add((asset, predicate))
            self._pending.append((asset, predicate, value))
            if self.is_matched(asset):
                self._pending.append((asset, LG.importedFrom, text(self.name)))


def _link(address: str) -> Term:
    return url(without_secrets(address))


def _fqn(asset: Term) -> str:
    """An outside asset has none, so its columns are named after its ref."""
    ref = parse(asset)
    return f"{ref.kind}:{'/'.join(ref.key)}".lower() if ref.imported_by else ".".join(ref.key)


def _column(column: Term, holder: Term, name: str) -> Iterator[Triple]:
    yield column, TYPE, LG.Column
    yield column, LG.name, text(name)
    yield column, LG.fqn, text(f"{_fqn(holder)}.{name.lower()}")
