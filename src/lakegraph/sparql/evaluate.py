"""Answers one user's query. This can run for ever or crash, so only a worker process calls it."""

import io
import re
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from pyoxigraph import (
    DefaultGraph,
    NamedNode,
    QueryBoolean,
    QueryResultsFormat,
    QuerySolutions,
    QueryTriples,
    RdfFormat,
    Store,
    parse,
    parse_query_results,
    serialize,
)

from lakegraph.model.errors import BadInput
from lakegraph.model.vocab import PREFIXES
from lakegraph.sparql.advice import explain_syntax_error, warnings_for
from lakegraph.sparql.answers import (
    N_TRIPLES,
    RDF_XML,
    RESULTS_XML,
    TSV,
    TURTLE,
    Answer,
    NoSuchFormat,
    QueryTooCostly,
    Question,
)
from lakegraph.sparql.external import ExternalStore
from lakegraph.sparql.guard import refuse_unsafe
from lakegraph.sparql.tokens import tokenise
from lakegraph.sparql.unmatchable import is_from_the_default_graph, refuse_unmatchable

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

# Control characters, and the element that Oxigraph writes for a predicate that XML cannot name.
_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]|<oxprefix: ")


class _RowCounter(io.BytesIO):
    """Takes a format with one row on each line, and stops the query at the first row too many."""

    def __init__(self, max_rows: int, header_lines: int) -> None:
        super().__init__()
        self._max_rows = max_rows
        self._rows = -header_lines

    def write(self, chunk: "ReadableBuffer", /) -> int:
        self._rows += bytes(chunk).count(b"\n")
        if self._rows > self._max_rows:
            raise QueryTooCostly(
                f"The answer has more than {self._max_rows:,} rows. "
                "Add a LIMIT, use `lakegraph export`, or raise LAKEGRAPH_QUERY_MAX_ROWS."
            )
        return super().write(chunk)


def evaluate(store: Store | ExternalStore, question: Question, max_rows: int) -> Answer:
    refuse_unsafe(question.text)
    graphs = {str(graph)[1:-1] for graph in store.named_graphs()}
    refuse_unmatchable(question, graphs)
    names_a_dataset = bool(question.default_graphs or question.named_graphs)
    try:
        if isinstance(store, ExternalStore):
            result = store.answer(question)
        else:
            result = store.query(
                question.text, prefixes=PREFIXES, base_iri=question.base_iri, **_dataset(question)
            )
        is_graph = isinstance(result, QueryTriples)
        media_type = question.graph_type if is_graph else question.results_type
        if media_type is None:
            offered = f"a graph, such as {TURTLE}" if is_graph else f"query results, such as {RESULTS_XML}"
            raise NoSuchFormat(f"The Accept header allows no format for {offered}.")
        if isinstance(result, QueryTriples):
            body = _write_graph(result, media_type, max_rows)
        else:
            body = _write_results(result, question.text, media_type, max_rows)
    except SyntaxError as error:
        raise BadInput(explain_syntax_error(question.text, error)) from None
    except RuntimeError as error:
        raise BadInput(f"The query cannot be evaluated: {error}.") from None
    warnings = warnings_for(question.text, names_a_dataset=names_a_dataset, has_named_graphs=bool(graphs))
    if media_type in (RESULTS_XML, RDF_XML):
        body = _faithful_xml(body)
    return Answer(body, media_type, is_graph, warnings)


def _dataset(question: Question) -> dict[str, Any]:
    """The protocol's dataset replaces the query's as a whole, even if only one half of it is given."""
    if question.default_graphs or question.named_graphs:
        return {
            "default_graph": [*map(_graph_name, question.default_graphs)],
            "named_graphs": [*map(_graph_name, question.named_graphs)],
        }
    return {"default_graph": DefaultGraph()} if is_from_the_default_graph(tokenise(question.text)) else {}


def _graph_name(iri: str) -> NamedNode:
    try:
        return NamedNode(iri)
    except ValueError:
        raise BadInput(f"The graph name {iri!r} is not an absolute IRI.") from None


def _write_results(result: QuerySolutions | QueryBoolean, text: str, media_type: str, max_rows: int) -> bytes:
    if isinstance(result, QuerySolutions):
        lines = _RowCounter(max_rows, header_lines=1)
        result.serialize(lines, QueryResultsFormat.TSV)
        tsv = _in_written_order(lines.getvalue(), text)
        if media_type == TSV:
            return tsv
        result = parse_query_results(tsv, QueryResultsFormat.TSV)
    return result.serialize(format=QueryResultsFormat.from_media_type(media_type)) or b""


def _in_written_order(tsv: bytes, query_text: str) -> bytes:
    """Oxigraph sorts the columns of `SELECT *` by name, which turns `?s ?p ?o` into `?o ?p ?s`."""
    tokens = tokenise(query_text)
    projection = (token.text for token in tokens if token.kind in ("variable", "mark"))
    if next(projection, None) != "*":
        return tsv
    header = tsv[: tsv.index(b"\n")].decode().split("\t")
    written = list(dict.fromkeys(f"?{t.text[1:]}" for t in tokens if t.kind == "variable"))
    order = [header.index(name) for name in written if name in header]
    if len(order) != len(header) or order == sorted(order):
        return tsv
    pick = itemgetter(*order)
    return b"".join(b"\t".join(pick(line[:-1].split(b"\t"))) + b"\n" for line in io.BytesIO(tsv))


def _write_graph(triples: QueryTriples, media_type: str, max_rows: int) -> bytes:
    counter = _RowCounter(max_rows, header_lines=0)
    triples.serialize(counter, RdfFormat.N_TRIPLES)
    # Sorting puts each subject's triples together.
    lines = b"".join(sorted(set(counter.getvalue().splitlines(keepends=True))))
    if media_type == N_TRIPLES:
        return lines
    quads = parse(lines, RdfFormat.N_TRIPLES, lenient=True)
    try:
        return serialize(quads, format=RdfFormat.from_media_type(media_type), prefixes=PREFIXES) or b""
    except OSError as error:
        raise NoSuchFormat(
            f"The answer cannot be written as {media_type}: {error}. Ask for {TURTLE}."
        ) from None


def _faithful_xml(body: bytes) -> bytes:
    if _NOT_XML.search(body):
        raise NoSuchFormat("The answer holds a character or name that XML cannot. Ask for JSON or Turtle.")
    # A parser would read a bare carriage return as a line feed.
    return body.replace(b"\r", b"&#13;")
