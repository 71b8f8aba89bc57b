"""`lakegraph sparql`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lakegraph.cli.common import DataDirOption, Format, FormatOption, ProfileOption, ScanOption
from lakegraph.cli.output import note, print_rows, warn
from lakegraph.cli.policy import ConfigOption, graph_from
from lakegraph.model.errors import BadInput

if TYPE_CHECKING:
    from lakegraph.sparql.answers import Answer


def sparql(
    query: Annotated[
        str, typer.Argument(help="The query, @FILE to read it from a file, or - for standard input.")
    ],
    format: FormatOption = Format.TABLE,
    scan: ScanOption = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Run a read-only SPARQL query. Prefixes such as lg: need no declaring."""
    from lakegraph.sparql.answers import Question
    from lakegraph.sparql.freshness import freshness

    graph = graph_from(data_dir, profile, scan, config)
    text = _query_text(query, graph.scans.settings().query_max_bytes)
    if format is Format.JSON:
        _print_json(answer := graph.ask(Question(text)))
        warnings = answer.warnings
    else:
        found = graph.sparql(text)
        print_rows(found.columns, found.rows, format)
        warnings = found.warnings
    for warning in warnings:
        warn(warning)
    if format is Format.TABLE:
        note(freshness(graph.scans.store()), "dim")


def _query_text(argument: str, max_bytes: int) -> str:
    from lakegraph.sparql.query_file import read_query, read_query_file

    if argument == "-":
        return read_query(sys.stdin.buffer, "Standard input", max_bytes)
    if argument.startswith("@"):
        return read_query_file(Path(argument[1:]), max_bytes)
    if argument.endswith((".rq", ".sparql")) and "{" not in argument:
        raise BadInput(f"To run the query in a file, write @{argument}.")
    return argument


def _print_json(answer: "Answer") -> None:
    """The results format has no form for a graph, so that is JSON-LD."""
    from lakegraph.exports.jsonld import ntriples_as_jsonld

    sys.stdout.buffer.write(ntriples_as_jsonld(answer.body) if answer.is_graph else answer.body + b"\n")
    sys.stdout.buffer.flush()
