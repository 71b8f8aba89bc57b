"""Annotations from a CSV file, as a spreadsheet saves it."""

import io
import logging
import re
from collections.abc import Iterator
from itertools import chain, islice

from lakegraph.curation.annotations import (
    KIND,
    LONGEST_NAME,
    MOST_AT_ONCE,
    Annotation,
    AnnotationEdit,
    annotations,
    apply_changes,
    clean_tag,
)
from lakegraph.curation.editing import Editor
from lakegraph.curation.subjects import Subject, by_any_name, one_asset, subject_of
from lakegraph.model.csv_files import TITLE_ROWS, csv_text, heading_words, rows_below
from lakegraph.model.errors import BadInput
from lakegraph.stopping import stop_if_asked

log = logging.getLogger(__name__)
_HEADINGS = {"asset": "asset", "fqn": "asset", "tags": "tags", "tag": "tags", "note": "note", "notes": "note"}
_OF_THE_EXPORT = {"Name", "Type", "FQN", "Stub"}
_LONGEST_HEADINGS = 20_000


def import_csv(
    editor: Editor, content: bytes, source: str, *, keep_unknown: bool = False
) -> list[Annotation]:
    """Adds to what is there. One wrong row refuses the file, so that it can be mended and sent again."""
    unread = _rows(csv_text(content, source), source)
    if not (first := next(unread, None)):
        raise BadInput(f"{source} has no rows below its headings.")
    # `export csv` lists every asset. In any other file, a row with nothing to add may be a mistyped one.
    wanted = (
        (line, row)
        for line, row in chain([first], unread)
        if "type" not in row or row.get("tags") or row.get("note")
    )
    if not (rows := list(islice(wanted, MOST_AT_ONCE + 1))):
        return []
    if len(rows) > MOST_AT_ONCE:
        raise BadInput(f"{source} names more than {MOST_AT_ONCE:,} assets. Split it at line {rows[-1][0]:,}.")
    gone = {a.asset for a in annotations(editor.store, editor.state.entries(KIND)) if a.iri is None}
    changes = []
    for line, row in rows:
        try:
            name, separators = row.get("asset", ""), r"[,;|\n]"
            if "type" in row:  # `export csv` puts spaces between tags, and names some assets by a bare id.
                separators = r"[,;|\s]"
                name = name if by_any_name(editor.store, name) else f"{row['type']}:{name}"
            tags = [clean_tag(tag) for tag in re.split(separators, row.get("tags", "")) if tag.strip()]
            subject = _subject(editor, name, may_be_unknown=keep_unknown or name in gone)
        except BadInput as error:
            raise BadInput(f"{source}, line {line}: {error} Nothing was imported.") from None
        changes.append((subject, AnnotationEdit(tags=tags, note=row.get("note", ""))))
    return apply_changes(editor, changes)


def _subject(editor: Editor, name: str, *, may_be_unknown: bool) -> Subject:
    if not 0 < len(name) <= LONGEST_NAME:
        raise BadInput(f"Each row needs an asset, of at most {LONGEST_NAME:,} characters.")
    node = by_any_name(editor.store, name)
    if node is None and may_be_unknown:
        return Subject(name=name)
    return subject_of(editor.store, node or one_asset(editor.store, name))


def _rows(text: str, source: str) -> Iterator[tuple[int, dict[str, str]]]:
    lines = io.StringIO(text, newline="")
    top = list(islice(lines, TITLE_ROWS))
    start, delimiter, columns = _headings(top, source)
    for row in rows_below(chain(top[start:], lines), source, start, delimiter, columns):
        stop_if_asked()
        yield row


def _headings(lines: list[str], source: str) -> tuple[int, str, list[str | None]]:
    """The line on which the rows start, what separates their cells, and what each column holds."""
    lacking = None
    for number, line in enumerate(lines, 1):
        if len(line) > _LONGEST_HEADINGS:
            raise BadInput(
                f"{source}, line {number} has over {_LONGEST_HEADINGS:,} characters, too many for the "
                "headings. Start the file with `asset,tags,note`."
            )
        for delimiter in ",;\t|":
            cells = [cell.strip().strip('"').strip() for cell in line.split(delimiter)]
            columns = _columns(cells)
            named = [column for column in columns if column]
            if "asset" not in named:
                continue
            if len(set(named)) < len(named):
                raise BadInput(f"{source}, line {number} has the same heading twice. Keep one.")
            for cell in cells:
                for meant in {_HEADINGS.get(word) for word in heading_words(cell)} - {None, *named}:
                    raise BadInput(
                        f"{source}, line {number}: the column {cell[:60]!r} would be ignored. "
                        f"Call it `{meant}` to import it, or remove it."
                    )
            if len(named) > 1:
                others = [cell for cell, column in zip(cells, columns, strict=True) if cell and not column]
                if others and "type" not in named:
                    log.warning(
                        "%s: only assets, tags and notes are imported, and not %.200r.",
                        source,
                        ", ".join(others),
                    )
                return number, delimiter, columns
            lacking = lacking or number
    if lacking:
        raise BadInput(
            f"{source}, line {lacking} has the heading `asset`, but neither `tags` nor `note`. "
            "An annotation holds only those, so give a column one of these headings."
        )
    raise BadInput(f"{source} has no line of headings. It needs `asset`, and `tags` or `note`.")


def _columns(headings: list[str]) -> list[str | None]:
    known = _HEADINGS | ({"type": "type"} if {*headings} >= _OF_THE_EXPORT else {})
    return [known.get(" ".join(heading_words(heading))) for heading in headings]
