"""What ALTER does to the columns of a relation, and lists of columns."""

from lakegraph.actions.check.columns import Columns, flattened, moved, parsed_type
from lakegraph.actions.check.draft import CatalogDraft, Slot
from lakegraph.actions.check.places import CannotRead, Place
from lakegraph.actions.check.words import Words
from lakegraph.model.names import Name

_AFTER_A_TYPE = (
    *("NOT", "COMMENT", "DEFAULT", "GENERATED", "FIRST", "AFTER", "MASK"),
    *("CONSTRAINT", "PRIMARY KEY", "FOREIGN KEY", "REFERENCES", "UNIQUE", "CHECK"),
)
_NO_COLUMN = ("CONSTRAINT", "PRIMARY KEY", "FOREIGN KEY", "CHECK (", "UNIQUE (")
_HARMLESS = (
    "COMMENT",
    "DROP NOT NULL",
    "SET DEFAULT",
    "FIRST",
    "AFTER",
    "SYNC IDENTITY",
    "SET TAGS",
    "UNSET TAGS",
)


def declared_columns(words: Words) -> Columns:
    columns: Columns = {}
    for item in words.items():
        if not item.sees(*_NO_COLUMN):
            columns |= _typed(item.name(), item)
    return columns


def _typed(path: Name, words: Words) -> Columns:
    text = words.until(*_AFTER_A_TYPE, in_types=True).text()
    if text and not parsed_type(text):
        raise CannotRead(f"The type of {'.'.join(path)} is not understood.")
    return flattened(path, parsed_type(text) if text else None)


def alter_columns(words: Words, draft: CatalogDraft, slot: Slot, place: Place) -> bool:
    """False if the action is none on columns."""
    if words.take("ADD COLUMNS", "ADD COLUMN"):
        for item in words.items():
            occupant = draft.alter(slot, path := item.name(), place, is_new=True)
            occupant.columns = (occupant.columns or {}) | _typed(path, item)
    elif words.take("DROP COLUMNS", "DROP COLUMN"):
        words.take("IF EXISTS")
        for item in words.items():
            try:
                drop_column(draft, slot, item.name(), place)
            except CannotRead as why:
                draft.cannot_read(place, why)
            item.end()
    elif words.take("RENAME COLUMN"):
        path, _, to = words.name(), words.need("TO"), words.name()
        rename_column(draft, slot, path, to[-1], place)
    elif words.take("REPLACE COLUMNS"):
        occupant = draft.get(slot)
        occupant.columns, occupant.replaced = declared_columns(words), place
    elif words.take("ALTER COLUMN", "CHANGE COLUMN", "ALTER", "CHANGE"):
        for item in words.items():
            _alter_column(item, draft, slot, place)
    else:
        return False
    words.end()
    return True


def _alter_column(words: Words, draft: CatalogDraft, slot: Slot, place: Place) -> None:
    path = words.name()
    if words.take("TYPE", "SET DATA TYPE"):
        typed, occupant = _typed(path, words), draft.alter(slot, path, place)
        old = occupant.columns or {}
        occupant.columns = {
            each: kind for each, kind in old.items() if each[:-1][: len(path)] != path
        } | typed
        words.end()
    elif not words.take(*_HARMLESS) or "TYPE" in words:
        raise CannotRead(f"This change of the column {'.'.join(path)} is not known to be harmless.")


def drop_column(draft: CatalogDraft, slot: Slot, path: Name, place: Place) -> None:
    occupant = draft.alter(slot, path, place)
    occupant.columns = moved(occupant.columns or {}, path, None)
    occupant.renamed[path] = None


def rename_column(draft: CatalogDraft, slot: Slot, path: Name, to: str, place: Place) -> None:
    draft.alter(slot, (*path[:-1], to), place, is_new=True)
    occupant = draft.alter(slot, path, place)
    occupant.columns, occupant.renamed[path] = moved(occupant.columns or {}, path, (*path[:-1], to)), to
