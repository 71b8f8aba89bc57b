"""Reading a query as editors and shells save it."""

from pathlib import Path
from typing import IO

from lakegraph.model.errors import BadInput
from lakegraph.model.text import decoded, with_plain_line_ends
from lakegraph.sparql.answers import QueryTooLong


def read_query(stream: IO[bytes], origin: object, max_bytes: int) -> str:
    most = 4 * (max_bytes + 1)  # In UTF-32.
    if len(content := stream.read(most + 1)) > most:
        raise QueryTooLong(max_bytes)
    return with_plain_line_ends(decoded(content, origin))


def read_query_file(path: Path, max_bytes: int) -> str:
    try:
        with path.expanduser().open("rb") as stream:
            return read_query(stream, path, max_bytes)
    except OSError as error:
        raise BadInput(f"Cannot read the query file {str(path)!r}: {error.strerror}.") from None
