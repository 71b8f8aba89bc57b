"""Questions about columns: which are sensitive, and which refer to other tables. No column is left out."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from lakegraph.insights.insight import Insight, Kind
from lakegraph.insights.inventory import Column, ScannedTable
from lakegraph.insights.model.task import (
    CONFIDENCE,
    METHOD,
    TEXT,
    Json,
    ModelQuestion,
    Task,
    choice,
    labelled,
    list_of,
    one_line,
    present,
)
from lakegraph.insights.sensitive_categories import Category, categories, family
from lakegraph.model.vocab import LG, Term, text

_CHARACTERS_PER_PART = 2400
# A default result that is this sure rests on more than the model was shown.
_SURE = 0.85


class Columns(Task):
    name = "columns"
    answer_tokens = 200
    instructions = (
        "Each item is a table, or some of its columns. Under sensitive, list the columns that hold personal "
        "or secret data, with the category. Under keys, list the columns that refer to the key of a table, "
        "with that key as catalog.schema.table.column. The background lists such keys. A list may be empty."
    )

    @cached_property
    def _categories(self) -> dict[str, Category]:
        return {category.id: category for category in categories(self.lexicon).values()}

    @cached_property
    def fields(self) -> Json:
        return {
            "sensitive": list_of(column=TEXT, category=choice(sorted(self._categories)), reason=TEXT),
            "keys": list_of(column=TEXT, refers_to=TEXT, reason=TEXT),
        }

    def questions(self) -> Iterator[ModelQuestion]:
        for table in self.inventory.tables.values():
            parts: list[Json] = [{}]
            size = 0
            for column in table.columns:
                said = f"{one_line(column.data_type, 30)} {one_line(column.comment, 120)}".strip()
                if size > _CHARACTERS_PER_PART:
                    parts.append({})
                    size = 0
                parts[-1][column.name] = said
                size += len(json.dumps([column.name, said], ensure_ascii=False).encode(errors="replace"))
            for number, part in enumerate(filter(None, parts), 1):
                name = table.fqn if number == 1 else f"{table.fqn} (part {number})"
                yield ModelQuestion(name, table, present(comment=one_line(table.comment, 200), columns=part))

    def background(self, questions: list[ModelQuestion]) -> Iterator[str]:
        for schema in dict.fromkeys((q.table.catalog, q.table.schema) for q in questions):
            yield from self._keys_by_schema[schema]

    @cached_property
    def _keys_by_schema(self) -> dict[tuple[str, str], list[str]]:
        keys = defaultdict(list)
        for table in self.inventory.tables.values():
            if table.columns and len(table.primary_key) < 2 and not table.is_stale:
                key = table.primary_key[0] if table.primary_key else table.columns[0].name
                keys[table.catalog, table.schema].append(f"{table.fqn}.{key}")
        return keys

    @cached_property
    def _tables(self) -> dict[str, ScannedTable]:
        return {table.fqn: table for table in self.inventory.tables.values()}

    def apply(self, question: ModelQuestion, answer: Json) -> None:
        table = question.table
        asked = {c.name.lower(): c for c in table.columns if c.name in question.input["columns"]}
        offers: dict[tuple[Kind, Term], Insight] = {}
        for entries, read in ((answer["sensitive"], self._sensitivity), (answer["keys"], self._key)):
            for entry in entries:
                column = asked.get(entry["column"].strip().lower())
                if insight := column and read(column, entry):
                    offers.setdefault((insight.kind, insight.subject), insight)
                else:
                    self.dropped += 1
        declared = {name for key in table.foreign_keys for name in key.columns}
        for name, column in asked.items():
            if all(tag.is_sensitive is None for tag in column.tags):
                self._weigh(("sensitivity", column.iri), offers)
            if name not in declared:
                self._weigh(("key", column.iri), offers)

    def _sensitivity(self, column: Column, entry: Json) -> Insight | None:
        category = self._categories.get(entry["category"])
        if not category or not category.fits(column.data_type):
            return None
        reason = labelled(entry["reason"])
        details = category.details + (((LG.fieldPath, text(column.name)),) if column.is_nested else ())
        return Insight("sensitivity", column.iri, category.id, CONFIDENCE, METHOD, reason, None, details)

    def _key(self, column: Column, entry: Json) -> Insight | None:
        *name, key = entry["refers_to"].strip().lower().split(".", 3)
        parent = self._tables.get(".".join(name))
        target = next((c for c in parent.columns if c.name.lower() == key), None) if parent else None
        if not target or target is column:
            return None
        if len({family(column.data_type), family(target.data_type)} - {"text"}) > 1:
            return None
        return Insight("key", column.iri, "", CONFIDENCE, METHOD, labelled(entry["reason"]), target.iri)

    def _weigh(self, place: tuple[Kind, Term], offers: dict[tuple[Kind, Term], Insight]) -> None:
        default, offer = self.found.get(place), offers.get(place)
        if default and offer and default.iri == offer.iri:
            self.agree(default)
        elif default and (default.confidence >= _SURE or default.method in ("lineage", "mask", "join")):
            return
        elif offer and default and default.kind == "sensitivity":
            self.put(replace(offer, confidence=default.confidence))
        elif offer:
            self.put(offer)
        elif default and default.kind == "sensitivity":
            self.doubt(default)
