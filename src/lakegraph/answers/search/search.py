"""Finding assets by their names, columns, comments, owners, tags and annotations."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

from pyoxigraph import Store

from lakegraph.answers.canvas.asset_table import AssetTable
from lakegraph.answers.labels import Label, labels_of
from lakegraph.answers.search.index import SPELT, WEIGHTS, index_of, meanings, words_of
from lakegraph.answers.selection import Selection
from lakegraph.model.errors import BadInput
from lakegraph.model.iris import parse
from lakegraph.model.names import quoted
from lakegraph.model.results import Result
from lakegraph.sparql.catalogue import rows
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


def search(snapshot: Snapshot, store: Store, text: str, types: Sequence[str] = (), limit: int = 20) -> Hits:
    """Each word must begin a word of the asset, or mean the same. `store` is the snapshot's."""
    text = text.encode(errors="replace").decode()
    if len(text) > _LONGEST_TEXT or len(words := words_of(text)) > _MOST_WORDS or not 0 < limit <= MOST_HITS:
        raise BadInput(f"A search takes up to {_MOST_WORDS} words, and gives 1 to {MOST_HITS} hits.")
    kinds = {term.value for term in Parameter("type", "kind").terms(list(types))} if types else None
    if not words:
        raise BadInput("Type a word to search for.")
    wanted = " AND ".join(f'("{word}"* OR "{meanings(word) or word}")' for word in words)
    with closing(sqlite3.connect(f"{index_of(snapshot).as_uri()}?mode=ro&immutable=1", uri=True)) as index:
        typed = text.strip().lower().replace("`", "")
        ranked = [
            r for r in index.execute(_RANKED, {"words": wanted, "typed": typed}) if not kinds or r[2] in kinds
        ]
        annotated = [iri for iri, kind in _annotated(store, words) if not kinds or kind in kinds]
        order = list(dict.fromkeys([*(r[1] for r in ranked if r[3]), *annotated, *(r[1] for r in ranked)]))
        marked = {
            iri: index.execute(
                f"SELECT {_MARKED} FROM words WHERE words MATCH ? AND rowid = ?", (wanted, row)
            ).fetchone()
            for row, iri, *_ in ranked[:limit]
        }
    return Hits(len(order), _hits(store, order[:limit], marked, set(annotated)))


def _annotated(store: Store, words: list[str]) -> list[tuple[str, str]]:
    """Annotations change between scans, so the index does not hold them."""
    found = []
    for row in rows(store, "annotations"):
        said = " ".join(["", *words_of(f"{row['tags']} {row['note'] or ''}")])
        if row["iri"] and all(f" {word}" in said for word in words):
            found.append((row["iri"], row["type"]))
    return found


def _hits(
    store: Store, iris: list[str], marked: dict[str, tuple[str, ...]], annotated: set[str]
) -> list[Hit]:
    labels, table = labels_of(store, iris), AssetTable(store, Selection(tuple(iris)))
    comment, heat, reads, written, seen_written = map(
        table.value, ("comment", "heat", "readCount30d", "lastWriteAt", "lastWriteEventAt")
    )
    hits = []
    for iri in iris:
        fields = dict(zip(WEIGHTS, marked.get(iri, ()), strict=False))
        lines = [line for line in fields.get("columns", "").split("\n") if _MARK in line][:_MOST_COLUMNS]
        hits.append(
            Hit(
                **vars(labels[iri]),
                quoted_name=quoted(*parse(f"<{iri}>").key) if labels[iri].fqn else None,
                comment=comment.get(iri),
                heat=heat.get(iri),
                reads_30d=reads.get(iri),
                last_write=written.get(iri) or seen_written.get(iri),
                matched=[name for name, text in fields.items() if _MARK in text]
                + ["annotation"] * (iri in annotated),
                columns=[line.partition(SPELT)[0].replace(_MARK, "") for line in lines],
            )
        )
    return hits
