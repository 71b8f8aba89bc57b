"""An answer at a prompt or in a notebook: its facts, and the start of each of its lists."""

from collections.abc import Iterator, Mapping
from html import escape
from typing import Any

_MOST_ROWS, _MOST_COLUMNS, _WIDEST_CELL = 10, 8, 60
_Cells = list[list[str]]


def as_text(title: str, answer: Mapping[str, Any]) -> str:
    lines = [title]
    for heading, cells in _sections(answer):
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines += [heading] if heading else []
        lines += ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    return "\n".join(lines)


def as_html(title: str, answer: Mapping[str, Any]) -> str:
    parts = [f"<h4>{escape(title)}</h4>"]
    for heading, cells in _sections(answer):
        rows = ("".join(f'<td style="text-align:left">{escape(cell)}</td>' for cell in row) for row in cells)
        parts.append(f"<p><b>{escape(heading)}</b></p><table><tr>{'</tr><tr>'.join(rows)}</tr></table>")
    return "".join(parts)


def _sections(answer: Mapping[str, Any]) -> Iterator[tuple[str, _Cells]]:
    if facts := [[name, _text(value)] for name, value in answer.items() if not isinstance(value, list)]:
        yield "", facts
    for name, items in answer.items():
        if isinstance(items, list) and items:
            count = f"the first {_MOST_ROWS} of {len(items):,}" if items[_MOST_ROWS:] else len(items)
            cells, hidden = _cells(items[:_MOST_ROWS])
            yield f"{name} ({count}{f'; also has {hidden}' if hidden else ''})", cells


def _cells(items: list[Any]) -> tuple[_Cells, str]:
    if not isinstance(items[0], dict):
        return [[_text(item)] for item in items], ""
    flat = [name for name in items[0] if not any(isinstance(item.get(name), list | dict) for item in items)]
    shown = ([name for name in flat if name != "iri"] or flat)[:_MOST_COLUMNS]
    cells = [shown, *([_cut(_text(item.get(name))) for name in shown] for item in items)]
    return cells, ", ".join(name for name in items[0] if name not in shown)


def _text(value: object) -> str:
    """Names and comments are other people's text, and must not drive a terminal."""
    if isinstance(value, dict):
        return ", ".join(f"{name} {_text(each)}" for name, each in value.items())
    return text if (text := str(value)).isprintable() else repr(text)[1:-1]


def _cut(text: str) -> str:
    return text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 1] + "…"
