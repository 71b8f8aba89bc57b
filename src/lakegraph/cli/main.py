"""The `lakegraph` command. Commands import what they need when they run, so that `--help` is quick."""

import os
import sys
from typing import Annotated, NoReturn

import typer

from lakegraph.cli import (
    annotate,
    check,
    cost,
    decide,
    demo,
    diff,
    doctor,
    erd,
    exclusions,
    export,
    impact,
    imports,
    mcp,
    notify,
    orphans,
    pack,
    publish,
    query,
    retire,
    scan,
    scans,
    scorecard,
    search,
    serve,
    sparql,
    summary,
    validate,
    workspace,
    writeback,
)
from lakegraph.cli.output import note, say
from lakegraph.model.errors import BadInput, LakegraphError
from lakegraph.model.version import __version__

app = typer.Typer(
    help="Scan a Databricks workspace into an RDF knowledge graph, and ask it questions.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    doctor.doctor,
    scan.scan,
    serve.serve,
    mcp.mcp,
    search.search,
    impact.impact,
    check.check,
    orphans.orphans,
    cost.cost,
    scorecard.scorecard,
    summary.summary,
    query.query,
    sparql.sparql,
    validate.validate,
    erd.erd,
    export.export,
    publish.publish,
    annotate.annotate,
    decide.decide,
    scans.scans,
    scans.pin,
    scans.unpin,
    scans.retention,
    diff.diff,
    notify.notify,
    pack.pack,
    pack.unpack,
):
    app.command()(command)
app.add_typer(exclusions.app, name="exclusions")
app.add_typer(imports.app, name="import")
app.add_typer(retire.app, name="retire")
app.add_typer(workspace.app, name="workspace")
app.add_typer(writeback.app, name="writeback")

_INTERNAL_ERROR = 70
_CLOSED_PIPE = 141


def _show_version(is_asked_for: bool) -> None:
    if is_asked_for:
        say(f"lakegraph {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        _check_arguments()
        app()
    except SystemExit as stop:
        # Typer and Rich exit with 1 when a pipe is closed, which here means that a gate failed.
        sys.exit(_CLOSED_PIPE if isinstance(stop.__context__, BrokenPipeError) else stop.code)
    except LakegraphError as error:
        _fail(str(error), error.exit_status)
    except Exception as error:
        if os.environ.get("LAKEGRAPH_DEBUG"):
            raise
        if isinstance(error, OSError):
            _fail(f"{error.strerror or error}: {error.filename}".removesuffix(": None"), BadInput.exit_status)
        _fail(
            f"{type(error).__name__}: {error}. This is a bug in lakegraph; LAKEGRAPH_DEBUG=1 shows where.",
            _INTERNAL_ERROR,
        )


def _check_arguments() -> None:
    """A file's name may be any bytes. Any other argument is text, and might be stored."""
    for argument in sys.argv[1:]:
        is_text = argument.encode(errors="ignore").decode() == argument
        if not is_text and not os.path.exists(argument):  # noqa: PTH110 - Path raises for a long name
            raise BadInput(
                f"The argument {argument[:60]!a} is not valid UTF-8: it has half of a character, or is "
                "in another encoding. Type it again, in a terminal that is set to UTF-8."
            )


def _fail(message: str, status: int) -> NoReturn:
    note(f"Error: {message}", "red")
    sys.exit(status)
