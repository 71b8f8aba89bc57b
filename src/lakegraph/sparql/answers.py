"""What goes to a query worker and what comes back."""

from dataclasses import dataclass

from lakegraph.model.errors import BadInput, LakegraphError

RESULTS_JSON = "application/sparql-results+json"
RESULTS_XML = "application/sparql-results+xml"
CSV = "text/csv"
TSV = "text/tab-separated-values"
TURTLE = "text/turtle"
N_TRIPLES = "application/n-triples"
RDF_XML = "application/rdf+xml"
# What rdflib's Dataset calls the default graph.
RDFLIB_DEFAULT_GRAPH = "urn:x-rdflib:default"


@dataclass(frozen=True)
class Question:
    """A user's query. Its form is known only once it is parsed, so a format is given for either kind."""

    text: str
    results_type: str | None = RESULTS_JSON
    graph_type: str | None = N_TRIPLES
    default_graphs: tuple[str, ...] = ()
    named_graphs: tuple[str, ...] = ()
    base_iri: str | None = None
    # A named query with its values in place. A block that is still empty then means that there are none.
    is_filled: bool = False


@dataclass(frozen=True)
class Answer:
    body: bytes
    media_type: str
    is_graph: bool
    warnings: list[str]


class QueryTooLong(BadInput):
    """The query's text is over the limit."""

    def __init__(self, limit: int) -> None:
        super().__init__(
            f"The query is longer than {limit:,} bytes. Shorten it, or raise LAKEGRAPH_QUERY_MAX_BYTES."
        )


class QueryTooCostly(BadInput):
    """The query gave too many rows, took too much memory or crashed its worker."""


class QueryTimedOut(BadInput):
    """The query was stopped at its deadline."""


class NoSuchFormat(BadInput):
    """The answer cannot be written in a format that was asked for."""


class Unavailable(LakegraphError):
    """The query was not run, through no fault of its own."""
