"""Excel: `write_workbook(estate_sheets(store, selection), stream)`."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import chain, islice
from tempfile import TemporaryDirectory
from typing import IO, Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from lakegraph.exports.sheets import Heading, Sheet
from lakegraph.stopping import stop_if_asked

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
MOST_ROWS = 1_048_576
_LONGEST_CELL = 32_767
_CUT = " … [cut]"
_ROWS_MEASURED = 200
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_STYLES: dict[str, dict[str, Any]] = {
    "text": {},
    "prose": {"text_wrap": True},
    "count": {"num_format": "#,##0"},
    "bytes": {"num_format": '#,##0 "B"'},
    "number": {"num_format": "#,##0.00"},
    "score": {"num_format": "0"},
    "time": {"num_format": 'yyyy-mm-dd hh:mm "UTC"'},
    "green": {"bg_color": "#C6EFCE", "font_color": "#006100"},
    "amber": {"bg_color": "#FFEB9C", "font_color": "#7F6000"},
    "red": {"bg_color": "#FFC7CE", "font_color": "#9C0006"},
    "heading": {"bold": True, "bg_color": "#1F3A4D", "font_color": "#FFFFFF"},
}


def write_workbook(sheets: Iterable[Sheet], stream: IO[bytes]) -> None:
    """Rows go to disk as they come, so only one is held at a time."""
    with TemporaryDirectory() as scratch:
        book = Workbook(stream, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        styles = {name: book.add_format({"valign": "top", **style}) for name, style in _STYLES.items()}
        for sheet in sheets:
            _write_sheet(book.add_worksheet(sheet.title), sheet, styles)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # The OSError, which callers know how to report.


def _write_sheet(page: Any, sheet: Sheet, styles: dict[str, Any]) -> None:
    rows = iter(sheet.rows)
    first = list(islice(rows, _ROWS_MEASURED))
    for column, heading in enumerate(sheet.headings):
        page.set_column(column, column, _width(heading, [row[column] for row in first]))
        page.write_string(0, column, heading.title, styles["heading"])
    page.freeze_panes(1, 0)
    rows, last = chain(first, rows), 0
    for last, row in enumerate(islice(rows, MOST_ROWS - 2), 1):
        stop_if_asked()
        for column, (heading, value) in enumerate(zip(sheet.headings, row, strict=True)):
            if value is not None and value != "":
                _write_cell(page, (last, column), heading.kind, value, styles)
    page.autofilter(0, 0, last, len(sheet.headings) - 1)
    if left := sum(1 for _ in rows):
        note = f"[cut] Excel has no room for {left:,} more rows. Export a narrower scope."
        page.write_string(last + 1, 0, note, styles["red"])


def _write_cell(
    page: Any, at: tuple[int, int], kind: str, value: str | float, styles: dict[str, Any]
) -> None:
    if isinstance(value, bool):
        page.write_string(*at, "Yes" if value else "No", styles["text"])
    elif not isinstance(value, str):
        if kind == "score":
            kind = "green" if value >= 70 else "amber" if value >= 40 else "red"
        elif kind in ("text", "prose", "time"):
            kind = "count" if isinstance(value, int) else "number"
        page.write_number(*at, value, styles[kind])
    elif kind == "time" and (moment := _moment(value)):
        page.write_datetime(*at, moment, styles["time"])
    else:
        text, style = _fitted(value), styles["prose" if kind == "prose" else "text"]
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter takes such a string for its own markup, and would write it unescaped.
            text = _fitted(value, _LONGEST_CELL // 6)
            page.write_rich_string(*at, text[0], text[1], text[2:], style)
        else:
            page.write_string(*at, text, style)


def _moment(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    # Excel has no earlier dates.
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo and moment.year > 1900 else None


def _fitted(text: str, limit: int = _LONGEST_CELL) -> str:
    """A control character becomes its picture. Excel counts length in UTF-16."""
    text = text.replace("\r\n", "\n")
    text = _NOT_XML.sub(lambda sign: chr(0x2400 + ord(sign[0])) if sign[0] < " " else "\ufffd", text)
    if len(units := text.encode("utf-16-le")) <= 2 * limit:
        return text
    return units[: 2 * (limit - len(_CUT))].decode("utf-16-le", errors="ignore") + _CUT


def _width(heading: Heading, values: list[Any]) -> int:
    lines = (line for value in values if value is not None for line in str(value).split("\n"))
    longest = max(map(len, lines), default=0)
    # Separators, units and the filter's button need room too.
    needed = {"time": 21, "bytes": longest * 4 // 3 + 4, "number": 12}.get(heading.kind, longest + 3)
    return min(max(needed, len(heading.title) + 4), 70)
