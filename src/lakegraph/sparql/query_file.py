"""Reading a query as editors and shells save it."""

import codecs
import re
from typing import IO

from lakegraph.model.errors import BadInput
from lakegraph.sparql.answers import QueryTooLong

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def read_query(stream: IO[bytes], origin: str, max_bytes: int) -> str:
    most = 4 * (max_bytes + 1)
    raw = stream.read(most + 1)
    if len(raw) > most:
        raise QueryTooLong(max_bytes)
    encoding = _encoding(raw)
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        # Guessing a code page could turn a name into one that matches nothing.
        line = raw.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{origin} is not {encoding.upper()} at line {line}. Save it as UTF-8.") from None
    return re.sub(r"\r+\n|\r", "\n", text.lstrip("\N{BYTE ORDER MARK}").rstrip("\x1a"))


def _encoding(raw: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if raw.startswith(mark):
            return encoding
    # A query begins with an ASCII character, which UTF-16 pads with a zero.
    return {0: "utf-16-be", 1: "utf-16-le"}.get(raw.find(0), "utf-8")
