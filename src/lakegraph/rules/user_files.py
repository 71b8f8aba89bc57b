"""Finding and decoding the files that users keep their policy, shapes and data in."""

import io
from pathlib import Path

from pyoxigraph import RdfFormat

from lakegraph.errors import BadInput
from lakegraph.sparql.query_file import read_query

# TriG takes in Turtle and N-Triples, so it is also the guess for any other ending.
RDF_FORMATS = {
    **dict.fromkeys((".ttl", ".trig", ".nt", ".shacl"), RdfFormat.TRIG),
    **dict.fromkeys((".jsonld", ".json"), RdfFormat.JSON_LD),
    **dict.fromkeys((".rdf", ".owl", ".xml"), RdfFormat.RDF_XML),
    ".nq": RdfFormat.N_QUADS,
}


def rdf_files_in(path: Path) -> list[Path]:
    """The file itself, or the RDF files anywhere under a directory."""
    if not path.is_dir():
        return [path]
    files = [f for f in sorted(path.rglob("*")) if f.suffix.lower() in RDF_FORMATS and f.is_file()]
    files = [f for f in files if not any(part.startswith(".") for part in f.relative_to(path).parts)]
    if not files:
        raise BadInput(f"{path} holds no RDF file. Their names end in {', '.join(RDF_FORMATS)}.")
    return files


def read_bytes(path: Path, expected: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}. Give the path of {expected}.") from None


def read_text(path: Path, expected: str) -> str:
    """Whatever its byte order mark and line ends."""
    raw = read_bytes(path, expected)
    return read_query(io.BytesIO(raw), str(path), len(raw))
