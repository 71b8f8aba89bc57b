"""The value that a draft starts from: the scan's, or what a later attempt to publish saw or wrote."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from pyoxigraph import NamedNode, Store

from lakegraph.actions.writeback.statements import Field, Target
from lakegraph.curation.subjects import Subject, holder_of, key_of, value_of
from lakegraph.model import iris
from lakegraph.model.kinds import listings_of, sources_of
from lakegraph.model.names import split_name
from lakegraph.model.vocab import LG, Term
from lakegraph.sparql.catalogue import rows
from lakegraph.store.user_state import Entry

Place = tuple[str, Field, str | None]


def place_of(body: dict[str, Any]) -> Place:
    """Which value a draft or a log entry is about."""
    return _object(body["subject"]), body["field"], body["key"]


def _object(subject: Subject) -> str:
    """A table that is created anew has none of its forerunner's values."""
    return key_of(subject | Subject(first_id=subject.get("id", "")))


def target_of(store: Store, node: Term) -> Target:
    holder, path = holder_of(node)
    column = value_of(store, node, "name") if path else None
    return Target(value_of(store, holder, "kind") or "", iris.parse(holder).key, column)


class KnownValues:
    def __init__(self, store: Store, log: Iterable[Entry]) -> None:
        self._store = store
        self._readings = [row for row in rows(store, "coverage") if row["state"] in ("complete", "partial")]
        self._seen = {
            place_of(entry.body): entry
            for entry in log
            if entry.body["outcome"] != "unknown" and "found" in entry.body
        }

    def value(self, subject: Subject, field: Field, key: str | None) -> tuple[str | None, bool]:
        """And whether it was ever read. One that was not is taken to be absent, which publishing checks."""
        node = subject["iri"]
        read_at = self._read_at(target_of(self._store, node), field)
        seen = self._seen.get((_object(subject), field, key))
        if seen and not (read_at and read_at > datetime.fromisoformat(seen.updated_at)):
            return seen.body["after" if seen.body["outcome"] == "published" else "found"], True
        scanned = self._scanned(node, field, key)
        return scanned, scanned is not None or read_at is not None

    def _scanned(self, node: Term, field: Field, key: str | None) -> str | None:
        if field == "comment":
            return value_of(self._store, node, "comment")
        if field == "owner":
            owner = value_of(self._store, node, "isOwnedBy")
            return owner and iris.parse(f"<{owner}>").key[0]
        quads = self._store.quads_for_pattern(NamedNode(node[1:-1]), NamedNode(LG.hasTag[1:-1]), None)
        tags = (iris.parse(str(quad.object)).key for quad in quads)
        return next((value for name, value in tags if name == key), None)

    def _read_at(self, target: Target, field: Field) -> datetime | None:
        sources = listings_of(target.family.capitalize())
        if field == "tag":
            sources = sources_of("hasTag", on="Relation" if target.column is None else "Column")
            sources = sources if target.family == "table" else ()
        times = [
            datetime.fromisoformat(str(row["read_at"]))
            for row in self._readings
            if row["source"] in sources and _covers(str(row["scope"]), target)
        ]
        return max(times, default=None)


def _covers(scope: str, target: Target) -> bool:
    return scope == "*" or target.name[: scope.count(".") + 1] == split_name(scope)
