"""Finding and decoding the files that users keep their policy, shapes, queries and data in."""

import re
from collections.abc import Iterator
from pathlib import Path

from lakegraph.model.errors import BadInput
from lakegraph.model.rdf_text import RDF_FORMATS, format_of
from lakegraph.model.text import decoded, with_plain_line_ends

_QUERIES = (".rq", ".sparql")
# Documents, code and editors' backups may quote shapes.
_NOT_SHAPES = (".md", ".rst", ".html", ".py", ".pyc", ".sh", ".toml", ".rq", ".sparql", ".bak", ".orig", "~")
_SIGN_OF_SHAPES = re.compile(rb"/ns/shacl|\bsh:target")


def rdf_files_in(path: Path) -> list[Path]:
    """The file itself, or the RDF files anywhere under a directory. None is passed over in silence."""
    if not path.is_dir():
        return [path]
    files = []
    for file in _files_under(path, frozenset()):
        if format_of(file):
            files.append(file)
        elif _holds_shapes(file):
            raise BadInput(
                f"{file} looks like shapes, but its name does not tell its format. "
                f"End it in {', '.join(RDF_FORMATS)}, or move it out of {path}."
            )
    if not files:
        raise BadInput(f"{path} holds no RDF file. Their names end in {', '.join(RDF_FORMATS)}.")
    return files


def query_files_in(path: Path) -> list[Path]:
    files = _files_under(path, frozenset()) if path.is_dir() else [path]
    if queries := [file for file in files if file.name.lower().removesuffix(".txt").endswith(_QUERIES)]:
        return queries
    raise BadInput(f"{path} holds no query. Their files' names end in {' or '.join(_QUERIES)}.")


def _files_under(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Through links to folders too, which `rglob` would skip, as it would a folder that it may not read."""
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError as error:
        raise BadInput(f"{folder} cannot be read: {error.strerror}. What is in it would not run.") from None
    above |= {folder.resolve()}
    for entry in entries:
        if not entry.is_dir():
            yield entry
        elif entry.resolve() not in above:
            yield from _files_under(entry, above)


def _holds_shapes(file: Path) -> bool:
    if file.name.lower().endswith(_NOT_SHAPES) or not file.is_file():
        return False
    # Without its zero bytes, UTF-16 reads like ASCII.
    return bool(_SIGN_OF_SHAPES.search(read_bytes(file, "an RDF file").replace(b"\0", b"")))


def read_bytes(path: Path, expected: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}. Give the path of {expected}.") from None


def read_text(path: Path, expected: str) -> str:
    """Whatever its byte order mark and line ends."""
    return with_plain_line_ends(decoded(read_bytes(path, expected), path))
