"""Finding assets by their names, ids, columns, comments, owners, tags and annotations."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

from pyoxigraph import Store

from lakegraph.answers.canvas.asset_table import AssetTable
from lakegraph.answers.labels import Label, labels_of
from lakegraph.answers.search.index import SPELT, WEIGHTS, index_of, meanings, words_of
from lakegraph.answers.search.question import as_question, is_question
from lakegraph.answers.selection import Selection
from lakegraph.model.errors import BadInput
from lakegraph.model.iris import column_of, parse
from lakegraph.model.names import quoted
from lakegraph.model.results import Result
from lakegraph.sparql.catalogue import rows
from lakegraph.sparql.lookup import named_exactly
from lakegraph.sparql.parameters import Parameter
from lakegraph.store.snapshot import Snapshot

MOST_HITS = 200
_LONGEST_TEXT, _MOST_WORDS, _MOST_COLUMNS = 1_024, 20, 10
_MARK = "\x01"
_RANKED = f"""
SELECT assets.rowid, iri, type, fqn = :typed OR assets.name = :typed AS is_exact
FROM words JOIN assets ON assets.rowid = words.rowid WHERE words MATCH :words
ORDER BY fqn IS :typed DESC, assets.name = :typed DESC,
    bm25(words, {", ".join(map(str, WEIGHTS.values()))}) * boost, iri
"""
_MARKED = ", ".join(f"highlight(words, {number}, '{_MARK}', '')" for number in range(len(WEIGHTS)))


@dataclass(frozen=True)
class Hit(Label):
    quoted_name: str | None
    comment: str | None
    heat: str | None
    reads_30d: int | None
    last_write: str | None
    # The fields in which a word was found, and the columns among them.
    matched: list[str]
    columns: list[str]


@dataclass(frozen=True, repr=False)
class Hits(Result):
    main_list = "hits"

    total: int
    hits: list[Hit]

    def caveats(self) -> list[str]:
        return [f"These are the best {len(self.hits):,} of {self.total:,}."] * (self.total > len(self.hits))


class _Matched(NamedTuple):
    fields: list[str]
    columns: list[str]


def search(snapshot: Snapshot, store: Store, text: str, types: Sequence[str] = (), limit: int = 20) -> Hits:
    """Each word must begin a word of the asset, or mean the same. `store` is the snapshot's."""
    text = text.encode(errors="replace").decode()
    if len(text) > _LONGEST_TEXT or len(words := words_of(text)) > _MOST_WORDS or not 0 < limit <= MOST_HITS:
        raise BadInput(f"A search takes up to {_MOST_WORDS} words, and gives 1 to {MOST_HITS} hits.")
    kinds = _kinds(types)
    if not words:
        raise BadInput("Type a word to search for.")
    readings = [(words, kinds)]
    subject, asked_for = as_question(text)
    if subject and len(text.split()) > 1:
        readings.insert(0 if is_question(text) else 1, (subject, kinds or asked_for))
    with closing(sqlite3.connect(f"{index_of(snapshot).as_uri()}?mode=ro&immutable=1", uri=True)) as index:
        found = (_found(index, store, text, *reading, limit) for reading in readings)
        return next((hits for hits in found if hits.total), Hits(0, []))


def _kinds(types: Sequence[str]) -> set[str] | None:
    of_assets = [each for each in types if each.lower() != "column"]
    kinds = {term.value for term in Parameter("type", "kind").terms(of_assets)} if of_assets else set()
    return kinds | set(["Column"] * (len(of_assets) < len(types))) or None


def _found(
    index: sqlite3.Connection, store: Store, text: str, words: list[str], kinds: set[str] | None, limit: int
) -> Hits:
    def is_wanted(kind: str) -> bool:
        return not kinds or kind in kinds

    terms = [f'("{word}"* OR "{meanings(word) or word}")' for word in words]
    wanted, typed = " AND ".join(terms), text.strip().lower().replace("`", "")
    matches = index.execute(_RANKED, {"words": wanted, "typed": typed}).fetchall()
    ranked = [row for row in matches if is_wanted(row[2])]

    def marked(row: int) -> _Matched:
        query = f"SELECT {_MARKED} FROM words WHERE words MATCH ? AND rowid = ?"
        fields = dict(zip(WEIGHTS, index.execute(query, (wanted, row)).fetchone(), strict=True))
        lines = [line for line in fields["columns"].split("\n") if _MARK in line][:_MOST_COLUMNS]
        return _Matched(
            [name for name, value in fields.items() if _MARK in value],
            [line.partition(SPELT)[0].replace(_MARK, "") for line in lines],
        )

    exact = labels_of(store, nodes) if (nodes := [n.value for n in named_exactly(store, text)]) else {}
    first = [iri for iri in nodes if iri in exact and is_wanted(exact[iri].type)]
    found = {iri: _Matched(["name" if exact[iri].fqn == typed else "id"], []) for iri in first}
    if is_wanted("Column") and (kinds or "." in typed):
        # A column is a hit by itself if columns are asked for, or if it is named with its table.
        columns = [
            column_of(f"<{table}>", name)[1:-1]
            for row, table, *_ in matches[: MOST_HITS if kinds else limit]
            for name in marked(row).columns
        ]
        labels = labels_of(store, columns) if columns else {}
        named = [
            iri for iri in columns if iri in labels and (kinds or f".{labels[iri].fqn}".endswith(f".{typed}"))
        ]
        found |= {iri: _Matched(["name"], []) for iri in named}
    annotated = [iri for iri, kind in _annotated(store, words) if is_wanted(kind)]
    order = list(
        dict.fromkeys([*found, *(r[1] for r in ranked if r[3]), *annotated, *(r[1] for r in ranked)])
    )
    found |= {iri: marked(row) for row, iri, *_ in ranked[:limit] if iri not in first or exact[iri].fqn}
    return Hits(len(order), _hits(store, order[:limit], found, set(annotated)) if order else [])


def _annotated(store: Store, words: list[str]) -> list[tuple[str, str]]:
    """Annotations change between scans, so the index does not hold them."""
    found = []
    for row in rows(store, "annotations"):
        said = " ".join(["", *words_of(f"{row['tags']} {row['note'] or ''}")])
        if row["iri"] and all(f" {word}" in said for word in words):
            found.append((row["iri"], row["type"]))
    return found


def _hits(store: Store, iris: list[str], found: dict[str, _Matched], annotated: set[str]) -> list[Hit]:
    labels, table = labels_of(store, iris), AssetTable(store, Selection(tuple(iris)))
    comment, heat, reads, written, seen_written = map(
        table.value, ("comment", "heat", "readCount30d", "lastWriteAt", "lastWriteEventAt")
    )
    hits = []
    for iri in iris:
        fields, columns = found.get(iri, _Matched([], []))
        hits.append(
            Hit(
                **vars(labels[iri]),
                quoted_name=quoted(*parse(f"<{iri}>").key) if labels[iri].fqn else None,
                comment=comment.get(iri),
                heat=heat.get(iri),
                reads_30d=reads.get(iri),
                last_write=written.get(iri) or seen_written.get(iri),
                matched=fields + ["annotation"] * (iri in annotated),
                columns=columns,
            )
        )
    return hits
