"""People's own edges, from a CSV file. In each row the target needs the source."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from unicodedata import normalize

from lakegraph.model.csv_files import LARGEST_FILE, headed_rows
from lakegraph.model.errors import BadInput
from lakegraph.model.iris import parse
from lakegraph.model.names import parse_name
from lakegraph.model.vocab import LG, Term
from lakegraph.sources.imports.addresses import without_secrets
from lakegraph.sources.imports.context import ImportContext
from lakegraph.sources.imports.importer import Importer, ImportFile
from lakegraph.store.records import Record

LONGEST_CELL = 1_000
_HEADINGS = ("source", "target", "type", "owner")
_KINDS = {"dashboard": "Dashboard", "job": "OutsideJob"} | dict.fromkeys(
    ("dataset", "table", "view", "file", "topic"), "Dataset"
)
_NAME_PART = r"(?:`(?:[^`]|``)+`|[^\s.`/:]+)"
_DOTTED = re.compile(rf"{_NAME_PART}(?:\.{_NAME_PART})*")
_IN_THE_WORKSPACE = re.compile(r"(job|pipeline|dashboard):(\S+)", re.IGNORECASE)


def read(files: Sequence[ImportFile]) -> Iterator[Record]:
    """A record for each thing that is named, with what it needs."""
    things: dict[str, Record] = {}

    def thing(name: str) -> Record:
        return things.setdefault(name.lower(), {"key": [name.lower()], "name": name, "needs": {}})

    for file in files:
        for line, cells in _rows(file):
            where, row = f"{file.name}, line {line}", {name: _plain(cell) for name, cell in cells.items()}
            if not (row.get("source") and row.get("target")):
                raise BadInput(f"{where} needs both a source and a target.")
            if any(len(cell) > LONGEST_CELL for cell in row.values()):
                raise BadInput(f"{where} has a cell of over {LONGEST_CELL:,} characters. Shorten it.")
            source, target = (thing(without_secrets(row[end])) for end in ("source", "target"))
            target["needs"][source["key"][0]] = None
            for detail in filter(row.get, ("type", "owner")):
                if (before := target.setdefault(detail, row[detail])).lower() != row[detail].lower():
                    raise BadInput(
                        f"{where} gives {target['name']} the {detail} {row[detail]}, and an earlier line "
                        f"gives it {before}. Keep one, or give two things two names."
                    )
    if not things:
        raise BadInput(f"{files[0].name} has no row below its headings.")
    for each in things.values():
        yield each | {"needs": [_outline(things[name]) for name in each["needs"]]}


def _plain(cell: str) -> str:
    """A pasted name may carry spaces and marks that do not show."""
    return " ".join(normalize("NFC", re.sub("[\u200b\u200e\u200f\u2060\ufeff]", "", cell)).split())


def _outline(thing: Record) -> Record:
    return {name: thing[name] for name in ("name", "type") if name in thing} | {
        "is_target": bool(thing["needs"])
    }


def _rows(file: ImportFile) -> Iterator[tuple[int, dict[str, str]]]:
    columns = {heading: heading for heading in _HEADINGS}
    return headed_rows(file.stream.read(LARGEST_FILE + 1), file.name, columns, ("source", "target"))


def to_triples(record: Record, context: ImportContext) -> None:
    if not record["needs"]:
        return
    target, into = _named(record, context, is_source=False)
    context.describe(target, owner=record.get("owner"), subtype=record.get("type"))
    is_data = parse(target).kind in ("relation", "volume", "Dataset")
    for need in record["needs"]:
        source, column = _named(need, context, is_source=True)
        if not is_data:
            context.edge(target, LG.readsFrom, source)
        elif source != target:
            context.edge(source, LG.feedsInto, target)
        if column:
            # A row says that it needs this column, and not that it needs no other.
            start = context.column(source, column)
            context.edge(start, LG.feedsInto, context.column(target, into) if into else target)


def _named(thing: Record, context: ImportContext, *, is_source: bool) -> tuple[Term, str | None]:
    """The asset, and the column of it if one is named."""
    typed, given = thing["name"], thing.get("type", "").lower()
    kind = _KINDS.get(given, "Consumer") if given else None
    name = parse_name(typed) if _DOTTED.fullmatch(typed) else ()
    if len(name) in (3, 4) and (kind in (None, "Dataset") or context.tables.named(name[:3])):
        table, column = context.relation(name[:3]), name[3] if len(name) == 4 else None
        if column and context.lacks_column(table, column):
            context.unmatched(typed, "Its table has no such column, so the row counts for the table.")
            column = None
        return table, column
    if known := context.at_path(typed) or _of_other_imports(context).get(typed.lower()):
        return known, None
    if ref := _IN_THE_WORKSPACE.fullmatch(typed):
        if asset := context.scanned(context.iris.of(ref[1].lower(), ref[2])):
            return asset, None
        context.unmatched(typed, f"The scan has no {ref[1].lower()} with this id.")
    elif is_source and not kind and name and context.tables.ending_in(name):
        context.may_mean(name)
    elif is_source and not kind and context.is_scanned and "." in typed and not re.search("[:/]", typed):
        # It may be a table's name with a slip in it.
        context.unmatched(typed, context.tables.why_not(tuple(filter(None, parse_name(typed))) or (typed,)))
    return context.outside(kind or ("Consumer" if thing.get("is_target", True) else "Dataset"), typed), None


_of_other_imports = lru_cache(maxsize=1)(ImportContext.of_other_imports)

EDGES = Importer("edges", read, to_triples)
