"""Applying the statements of one file to the draft. What is not listed here as harmless is unread."""

import re
from collections.abc import Mapping
from itertools import pairwise

from lakegraph.actions.check.altering import alter_columns, declared_columns
from lakegraph.actions.check.columns import UNKNOWN, Columns, moved
from lakegraph.actions.check.draft import CatalogDraft, GrantEdit, Occupant, Slot
from lakegraph.actions.check.places import CannotRead, Place
from lakegraph.actions.check.queries import definition_of, output_of
from lakegraph.actions.check.scripts import literal_text, spelt_out, statements_of
from lakegraph.actions.check.words import NOT_UNDERSTOOD, Words
from lakegraph.model.kinds import container_kinds, iri_word
from lakegraph.model.names import Name, split_name

# These read, or change rows, files or descriptions.
_HARMLESS = (
    *("SELECT", "WITH", "VALUES", "( SELECT", "( WITH", "SHOW", "DESCRIBE", "DESC", "EXPLAIN", "LIST"),
    *("INSERT", "UPDATE", "MERGE", "DELETE", "COPY INTO", "OPTIMIZE", "VACUUM", "ANALYZE", "REFRESH"),
    *("COMMENT ON", "SET TAG ON", "UNSET TAG ON", "SET TIME ZONE", "SET VARIABLE", "SET VAR", "DECLARE"),
    *("CREATE WIDGET", "REMOVE WIDGET", "DROP TEMPORARY VARIABLE", "DROP TEMPORARY FUNCTION"),
)
_LOSING_ROWS = {"DELETE", "UPDATE", "MERGE", "OVERWRITE", "REPLACE", "VACUUM"}
_HARMLESS_ALTERATIONS = (
    *("SET TAGS", "UNSET TAGS", "SET TBLPROPERTIES", "UNSET TBLPROPERTIES", "SET DBPROPERTIES", "CLUSTER BY"),
    *("ENABLE PREDICTIVE OPTIMIZATION", "DISABLE PREDICTIVE OPTIMIZATION", "INHERIT PREDICTIVE OPTIMIZATION"),
    *("ADD PRIMARY KEY", "ADD FOREIGN KEY"),
)
_KINDS = {
    "TABLE": "Table",
    "VIEW": "View",
    "MATERIALIZED VIEW": "MaterializedView",
    "STREAMING TABLE": "StreamingTable",
    "FUNCTION": "Function",
    "VOLUME": "Volume",
    "SCHEMA": "Schema",
    "DATABASE": "Schema",
    "CATALOG": "Catalog",
}
_PARTS = {"Catalog": 1, "Schema": 2}
_DEEPEST = 40
_STRAY = re.compile(
    r"(DROP|ALTER) (TABLE|VIEW|MATERIALIZED|STREAMING|FUNCTION|VOLUME|SCHEMA|DATABASE|CATALOG|SHARE)"
    r"|REVOKE \w+|RENAME TO|CREATE OR|REPLACE TABLE|EXECUTE IMMEDIATE|USE \w+"
)


class SqlSession:
    """Each file starts afresh, with the given defaults and no temporary views."""

    def __init__(
        self, draft: CatalogDraft, catalog: str | None, schema: str | None, variables: Mapping[str, str]
    ) -> None:
        self.draft, self.catalog, self.schema, self.variables = draft, catalog, schema, variables
        self.temporary: dict[Name, Columns | None] = {}
        self.place = Place()

    def read(self, file: str, text: str, within: Place | None = None) -> None:
        for place, words in statements_of(file, text, self.variables):
            self.place = Place(within.file, within.line, within.accepted) if within else place
            try:
                if isinstance(words, CannotRead):
                    raise words
                if words.nesting() > _DEEPEST:
                    raise CannotRead("The statement is nested too deeply to read.")
                if within and "IMMEDIATE" in words:
                    raise CannotRead("EXECUTE IMMEDIATE cannot be nested.")
                self._statement(words)
            except CannotRead as why:
                self.draft.cannot_read(self.place, why)

    def _statement(self, words: Words) -> None:
        # A plain block runs its statements in order, as a file does.
        while words.take("BEGIN TRANSACTION", "BEGIN ATOMIC", "BEGIN NOT ATOMIC", "BEGIN"):
            pass
        if list(words) in ([], ["END"], ["COMMIT"]):
            return
        if words.sees("USE", "SET CATALOG"):
            self._use(words)
            return
        words = spelt_out(words, self.variables)
        if words.take("EXECUTE IMMEDIATE"):
            if (sql := literal_text(words, self.variables)) is None:
                raise CannotRead("EXECUTE IMMEDIATE runs SQL that is worked out at that moment.")
            self.read("", sql, self.place)
        elif verb := words.take(*_HARMLESS) or self._setting(words):
            if verb == "DECLARE" and "HANDLER" in words:
                raise CannotRead("A handler decides at run time which statements run.")
            if verb != "EXPLAIN":
                _refuse_second_statement(words)
                self._refuse_losing_held_rows(verb, words)
        elif verb := words.take("GRANT", "REVOKE"):
            self._privileges(words, is_grant=verb == "GRANT")
        elif words.take("DROP"):
            self._drop(words)
        elif words.take("ALTER"):
            self._alter(words)
        elif verb := words.take("CREATE OR REPLACE", "CREATE OR REFRESH", "CREATE", "REPLACE"):
            self._create(words, may_replace=verb != "CREATE")
        else:
            raise _not_harmless(words)

    def _refuse_losing_held_rows(self, verb: str, words: Words) -> None:
        """Any mention counts, since the target may follow a WITH or go by an alias."""
        if _LOSING_ROWS.isdisjoint((verb, *words)) or verb in ("SELECT", "SHOW", "DESCRIBE", "DESC"):
            return
        names = {token.text.lower() for token in words.tokens}
        for hold in self.draft.holds:
            if split_name(hold.fqn)[-1] in names:
                raise CannotRead(f"It may remove or change rows of {hold.fqn}. {hold}")

    def _setting(self, words: Words) -> str:
        """`SET key = value`, unless it may change what a name means."""
        if not (words.sees("SET") and "=" in words):
            return ""
        key = Words(words.tokens[1:], words.sql).until("=").text().strip("`")
        if key in self.variables or re.search(
            "catalog|namespace|database|^path$|casesens", key, re.IGNORECASE
        ):
            raise CannotRead("This SET may change what a name means. Use USE or --var instead.")
        return words.take("SET")

    def _use(self, words: Words) -> None:
        """After one that cannot be read, short names mean nothing."""
        catalog, self.catalog, self.schema = self.catalog, None, None
        words = spelt_out(words, self.variables)
        verb = words.need("USE CATALOG", "SET CATALOG", "USE SCHEMA", "USE DATABASE", "USE")
        literal = literal_text(Words(words.tokens[:], words.sql), self.variables)
        name = (literal.lower(),) if literal else words.name()
        if (words and not literal) or len(name) > (1 if "CATALOG" in verb else 2):
            raise CannotRead(NOT_UNDERSTOOD)
        self.catalog, self.schema = (name[0], "default") if "CATALOG" in verb else (catalog, *name)[-2:]

    def full_name(self, name: Name, parts: int = 3) -> Name:
        defaults = (self.catalog, self.schema)[: max(parts - len(name), 0)]
        if len(name) > parts or any("." in part or "/" in part or not part for part in name):
            raise CannotRead("A name is a path, or does not have the form catalog.schema.name.")
        if None in defaults:
            option = "--schema" if self.catalog else "--catalog"
            raise CannotRead(f"{'.'.join(name)} is not a full name. Give {option}, or put USE before it.")
        return (*filter(None, defaults), *name)

    def _slot(self, kind: str, name: Name) -> Slot:
        return Slot(iri_word(kind), self.full_name(name, _PARTS.get(kind, 3)))

    def _kind(self, words: Words, verb: str) -> str:
        if not (kind := words.take(*_KINDS)):
            raise _not_harmless(words, verb)
        return _KINDS[kind]

    def _columns_of(self, name: Name) -> Columns | None:
        if name in self.temporary:
            return self.temporary[name]
        occupant = self.draft.find(Slot("relation", self.full_name(name)))
        return self.draft.columns(occupant) if occupant else None

    def _check_kind(self, slot: Slot, kind: str, occupant: Occupant) -> None:
        """Such a statement fails, and leaves the set half done."""
        if (kind == "View") != (occupant.kind == "View") and not (occupant.origin and occupant.origin.stub):
            noun = "a view" if occupant.kind == "View" else "no view"
            self.draft.cannot_read(self.place, f"{slot} is {noun}, so the statement would fail.")

    def _drop(self, words: Words) -> None:
        kind, may_lack, name = self._kind(words, "DROP"), words.take("IF EXISTS"), words.name()
        words.take("CASCADE", "RESTRICT", "PURGE", "FORCE")
        words.end()
        if kind == "View" and name in self.temporary:
            del self.temporary[name]
            return
        slot = self._relation(kind, name)
        if may_lack and not self.draft.find(slot):
            if slot not in self.draft.now:
                self.draft.blind_drops[slot] = self.place
            return
        self._check_kind(slot, kind, self.draft.get(slot))
        self.draft.drop(slot, self.place)

    def _relation(self, kind: str, name: Name) -> Slot:
        if name in self.temporary and iri_word(kind) == "relation":
            raise CannotRead(f"{name[0]} may mean the temporary view, or a table. Give the full name.")
        return self._slot(kind, name)

    def _create(self, words: Words, *, may_replace: bool) -> None:
        is_temporary = words.take("TEMPORARY", "TEMP")
        words.take("EXTERNAL")
        kind, may_exist, name = self._kind(words, "CREATE"), words.take("IF NOT EXISTS"), words.name()
        is_relation = iri_word(kind) == "relation"
        _refuse_second_statement(words)
        columns, sql = self._shape(words) if is_relation else (None, "")
        if is_temporary:
            self.temporary |= {name: columns} if is_relation else {}
            return
        slot, draft = self._slot(kind, name), self.draft
        occupant = draft.find(slot)
        if occupant and may_exist:
            return
        if occupant and not (may_replace or (occupant.origin and occupant.origin.stub)):
            raise CannotRead(f"{slot} exists already, so the statement would fail.")
        if not occupant and not draft.is_known_absent(slot):
            if may_exist:
                return  # It may be there with other columns, so later changes to it stay unread.
            if may_replace or slot in draft.blind_drops:
                draft.blind_drops.pop(slot, None)
                raise CannotRead(f"{slot} may exist, as the scan did not list all that is there. Scan it.")
        if occupant:
            self._check_kind(slot, kind, occupant)
        # Unlike a table, a view that is replaced is dropped first, and loses its id and its grants.
        if occupant and kind == occupant.kind == "View":
            draft.drop(slot, self.place)
            occupant = None
        if not occupant:
            draft.put(slot, occupant := Occupant(kind, arrived=self.place))
        self._define(occupant, columns, sql)

    def _shape(self, words: Words) -> tuple[Columns | None, str]:
        """The columns of a new relation, and its query."""
        declared = declared_columns(words) if words.sees("(") else None
        if words.take("LIKE", "SHALLOW CLONE", "DEEP CLONE", "CLONE"):
            source = words.name()
            # An earlier version may have other columns.
            is_earlier = words.sees("VERSION", "TIMESTAMP", "FOR", "@") or " AS OF" in " ".join(words)
            return None if is_earlier else self._columns_of(source), ""
        options = words.until("AS")
        if not words.take("AS"):
            options.until("PARTITIONED BY", "PARTITIONED_BY")
            if declared and options.take("PARTITIONED BY", "PARTITIONED_BY"):
                declared |= {k: kind for k, kind in declared_columns(options).items() if k not in declared}
            return declared, ""
        output = output_of(sql := words.text(), self._columns_of)
        if not declared:
            return output, sql
        # A view's list names the query's columns by position.
        names = [path for path in declared if not path[1:]]
        given = [path for path in output or () if not path[1:]]
        for path, source in zip(names, given if len(given) == len(names) else (), strict=False):
            if declared[path] == UNKNOWN and output:
                declared |= moved(
                    {key: kind for key, kind in output.items() if key[:1] == source}, source, path
                )
        return declared, sql

    def _define(self, occupant: Occupant, columns: Columns | None, sql: str) -> None:
        try:
            if occupant.kind in ("View", "MaterializedView"):
                occupant.definition = None
                occupant.definition = definition_of(sql, self.catalog, self.schema, self.draft, self.place)
        finally:
            occupant.columns, occupant.replaced = columns, self.place
            occupant.altered, occupant.renamed = {}, {}

    def _alter(self, words: Words) -> None:
        kind, name = self._kind(words, "ALTER"), words.name()
        if words.sees(*_HARMLESS_ALTERATIONS) or (words.sees("ADD CONSTRAINT") and "CHECK" not in words):
            text = words.text().lower()
            if "enablechangedatafeed" in text and not re.search(r"datafeed\W*=\W*true", text):
                raise CannotRead("Indexes, synced tables and streams may need the change data feed.")
            _refuse_second_statement(words)
            return
        slot = self._relation(kind, name)
        if kind in container_kinds() or slot.space != "relation":
            raise _not_harmless(words, "ALTER …")
        if words.take("RENAME TO"):
            to = words.name()
            words.end()
            self._rename(slot, kind, to)
        elif kind == "View" and words.take("AS"):
            _refuse_second_statement(words)
            self._check_kind(slot, kind, occupant := self.draft.get(slot))
            self._define(occupant, output_of(words.text(), self._columns_of), words.text())
        else:
            _refuse_second_statement(Words(words.tokens[1:], words.sql))
            if not alter_columns(words, self.draft, slot, self.place):
                raise _not_harmless(words, "ALTER …")

    def _rename(self, slot: Slot, kind: str, to: Name) -> None:
        """Spark completes a short new name from the old one, and Unity Catalog from the session."""
        beside = self.full_name((*slot.name[: max(3 - len(to), 0)], *to))
        is_sure = len(to) == 3 or (self.catalog, self.schema)[: 3 - len(to)] == slot.name[: 3 - len(to)]
        if kind == "View":
            self._check_kind(slot, kind, self.draft.get(slot))
        self.draft.rename(slot, beside, self.place)
        if not is_sure and (self.catalog or self.draft.scanned(Slot("relation", beside))):
            raise CannotRead(f"It is not sure in which schema {'.'.join(to)} lands. Give its full name.")

    def _privileges(self, words: Words, *, is_grant: bool) -> None:
        privileges = frozenset("_".join(" ".join(each).split()) for each in words.until("ON").items())
        words.need("ON")
        _refuse_second_statement(words)
        try:
            kind, name = _KINDS[words.take(*_KINDS) or "TABLE"], words.name()
            words.need("TO" if is_grant else "FROM")
            principal = ".".join(words.name())
            words.end()
            slot = self._slot(kind, name)
            occupant = self.draft.get(slot)
        except CannotRead:
            if is_grant:
                return
            raise
        self.draft.grant_edits.append(
            (occupant, GrantEdit(self.place, is_grant, privileges, slot, principal))
        )


def _refuse_second_statement(words: Words) -> None:
    """Without its semicolon, a statement would pass for a part of the one before."""
    for before, (word, after) in zip(["", *words], pairwise(words), strict=False):
        if before != "." and _STRAY.fullmatch(f"{word} {after}"):
            raise CannotRead(f"{word} stands within another statement. Put a semicolon before it.")


def _not_harmless(words: Words, verb: str = "") -> CannotRead:
    word = next(iter(words), "")
    opening = f"{verb} {word if word.replace(' ', '').isalpha() else ''}".strip()[:40] or "This statement"
    return CannotRead(f"{opening} is not known to be harmless, and check cannot judge it.")
