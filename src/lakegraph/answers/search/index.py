"""A full-text index of a snapshot's assets. It is a cache, made when it is first needed."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path

from pyoxigraph import Store

from lakegraph.answers.canvas.asset_table import AssetTable
from lakegraph.insights.words import lexicon
from lakegraph.model.vocab import PREFIXES
from lakegraph.sparql.catalogue import ask
from lakegraph.store.cache import cached_file
from lakegraph.store.snapshot import Snapshot

# How much a match in each field counts.
WEIGHTS = {
    "name": 12.0,
    "path": 3.0,
    "tags": 4.0,
    "owner": 3.0,
    "comment": 3.0,
    "columns": 2.0,
    "column_comments": 0.5,
}
# In `columns`, each line is a name, this, and the words that the name stands for.
SPELT = "\x1f"
_FILE = "search-1.sqlite"
_WORD = re.compile(r"[^\W_]+")
_SCHEMA = f"""
PRAGMA journal_mode = OFF;
CREATE TABLE assets (iri TEXT, type TEXT, fqn TEXT, name TEXT, boost REAL);
CREATE INDEX by_iri ON assets (iri);
CREATE VIRTUAL TABLE words USING fts5({", ".join(WEIGHTS)}, tokenize = 'unicode61 remove_diacritics 2');
"""


def index_of(snapshot: Snapshot) -> Path:
    return cached_file(snapshot.origin.directory / _FILE, lambda draft: _build(snapshot.origin.open(), draft))


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


@lru_cache(maxsize=1 << 16)
def meanings(name: str) -> str:
    """`custAddr` is found by customer and by address."""
    return " ".join(word for word in lexicon().tokens(name[:255]) if word not in words_of(name))


def _build(store: Store, path: Path) -> None:
    with closing(sqlite3.connect(path)) as database:
        database.executescript(_SCHEMA)
        for number, (asset, fields) in enumerate(_documents(store), 1):
            database.execute(
                "INSERT INTO assets (rowid, iri, type, fqn, name, boost) VALUES (?, ?, ?, ?, ?, ?)",
                (number, *asset),
            )
            database.execute(
                f"INSERT INTO words (rowid, {', '.join(WEIGHTS)}) VALUES (?{', ?' * len(WEIGHTS)})",
                (number, *fields),
            )
        database.commit()


def _documents(store: Store) -> Iterator[tuple[tuple[object, ...], tuple[str, ...]]]:
    table = AssetTable(store)
    kind, fqn, id_, owner, stub, reads = map(
        table.value, ("kind", "fqn", "id", "ownerName", "stub", "readCount30d")
    )
    name, column_names = _of_assets_and_columns(store, "name")
    comment, column_comments = _of_assets_and_columns(store, "comment")
    tags = defaultdict(set)
    for row in ask(store, "map/tags"):
        tags[_table_of(row["subject"])].add(f"{row['key']} {row['value'] or ''}")
    for iri in table.iris:
        # Among equal matches, what is read comes before its unused copy.
        boost = (0.5 if iri in stub else 1) * (1 + int(reads.get(iri, 0)).bit_length() / 20)
        columns = (f"{' '.join(each.split())}{SPELT}{meanings(each)}" for each in column_names[iri])
        yield (
            (iri, kind[iri], fqn.get(iri), name[iri].lower(), boost),
            (
                f"{name[iri]} {meanings(name[iri])}",
                fqn[iri].rpartition(".")[0] if iri in fqn else id_.get(iri, ""),
                "\n".join(sorted(tags[iri])),
                owner.get(iri, ""),
                comment.get(iri, ""),
                "\n".join(sorted(columns)),
                "\n".join(column_comments[iri]),
            ),
        )


def _of_assets_and_columns(
    store: Store, property_: str
) -> tuple[dict[str, str], defaultdict[str, list[str]]]:
    own, of_columns = {}, defaultdict(list)
    for row in ask(store, "map/values", property=PREFIXES["lg"] + property_):
        if (table := _table_of(row["asset"])) == row["asset"]:
            own[table] = row["value"]
        else:
            of_columns[table].append(row["value"])
    return own, of_columns


def _table_of(iri: str) -> str:
    """Cutting a column's IRI is many times faster than looking its table up."""
    if not iri.startswith("urn:lakegraph:column:"):
        return iri
    return "/".join(iri.replace(":column:", ":relation:", 1).split("/")[:4])
