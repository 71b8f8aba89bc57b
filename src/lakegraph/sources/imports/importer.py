"""What an importer declares, and the files that it is given."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import IO, Any

from lakegraph.model.errors import BadInput
from lakegraph.model.text import decoded
from lakegraph.model.vocab import Triple
from lakegraph.sources.imports.context import ImportContext
from lakegraph.store.files import whole_json
from lakegraph.store.records import Record

LARGEST_IMPORT = 512 * 2**20


@dataclass(frozen=True)
class ImportFile:
    """`name` is what messages call it, and is never opened."""

    name: str
    stream: IO[bytes]

    def content(self, largest: int = LARGEST_IMPORT) -> bytes:
        if len(content := self.stream.read(largest + 1)) > largest:
            raise self.too_large(largest)
        return content

    def too_large(self, largest: int = LARGEST_IMPORT) -> BadInput:
        return BadInput(f"{self.name} is larger than {largest // 2**20} MiB. Split it.")

    def text(self, largest: int = LARGEST_IMPORT) -> str:
        return decoded(self.content(largest), self.name)

    def json(self) -> Any:
        return parsed_json(self.text(), self.name)


def parsed_json(text: str, name: str, line: int = 1) -> Any:
    """`line` is the line of the file on which the text starts."""
    try:
        return whole_json(text)
    except json.JSONDecodeError as error:
        if not text.strip():
            raise BadInput(f"{name} is empty.") from None
        is_cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "is cut short. Copy or write it again" if is_cut else f"is not JSON: {error.msg}"
        raise BadInput(f"{name}, line {line + error.lineno - 1}, column {error.colno} {cause}.") from None
    except (RecursionError, ValueError):
        raise BadInput(f"{name}, line {line} is nested too deeply, or holds too long a number.") from None


@dataclass(frozen=True)
class Importer:
    """A source that reads the files it is handed, once, and not a system at each scan.

    `read` yields records that do not depend on any scan, or raises `BadInput`. `to_triples` is pure, and runs
    at each build, so that names are matched to the tables that are there then.
    """

    name: str
    read: Callable[[Sequence[ImportFile]], Iterable[Record]]
    to_triples: Callable[[Record, ImportContext], Iterable[Triple] | None]
    _: KW_ONLY
    # The files to read for the path that the user gave.
    paths: Callable[[Path], Sequence[Path]] = lambda path: [path]
    # Without one, an import is named after its first file.
    default_name: Callable[[Sequence[Record]], str | None] = lambda records: None
    # Why the new records are no later edition of the old, which they would replace by that name alone.
    clash: Callable[[Iterable[Record], Sequence[Record]], str | None] = lambda old, new: None
