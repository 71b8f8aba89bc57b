"""`lakegraph sparql`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lakegraph.cli.common import (
    DataDirOption,
    Format,
    FormatOption,
    ProfileOption,
    ScanOption,
    current_snapshot,
    settings_from,
)
from lakegraph.cli.output import note, print_rows, warn
from lakegraph.cli.policy import ConfigOption, under_policy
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
    from lakegraph.sparql.answers import RESULTS_JSON, TSV, Question
    from lakegraph.sparql.freshness import freshness
    from lakegraph.sparql.pool import WorkerPool
    from lakegraph.sparql.values import answer_as_rows

    settings = settings_from(data_dir, profile)
    text = _query_text(query, settings.query_max_bytes)
    snapshot = under_policy(current_snapshot(settings, scan), settings, config)
    with WorkerPool(settings) as workers:
        answer = workers.ask(snapshot, Question(text, RESULTS_JSON if format is Format.JSON else TSV))
    if format is Format.JSON:
        _print_json(answer)
    else:
        print_rows(*answer_as_rows(answer), format)
    for warning in answer.warnings:
        warn(warning)
    if format is Format.TABLE:
        note(freshness(snapshot.open()), "dim")


def _query_text(argument: str, max_bytes: int) -> str:
    from lakegraph.sparql.query_file import read_query

    if argument == "-":
        return read_query(sys.stdin.buffer, "Standard input", max_bytes)
    if argument.startswith("@"):
        try:
            with Path(argument[1:]).expanduser().open("rb") as stream:
                return read_query(stream, argument[1:], max_bytes)
        except OSError as error:
            raise BadInput(f"Cannot read the query file {argument[1:]!r}: {error.strerror}.") from None
    if argument.endswith((".rq", ".sparql")) and "{" not in argument:
        raise BadInput(f"To run the query in a file, write @{argument}.")
    return argument


def _print_json(answer: "Answer") -> None:
    """The results format has no form for a graph, so that is JSON-LD."""
    from lakegraph.exports.jsonld import ntriples_as_jsonld

    sys.stdout.buffer.write(ntriples_as_jsonld(answer.body) if answer.is_graph else answer.body + b"\n")
    sys.stdout.buffer.flush()
