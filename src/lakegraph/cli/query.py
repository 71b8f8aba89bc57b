"""`lakegraph query`."""

from typing import Annotated

import typer

from lakegraph.cli.common import DataDirOption, Format, FormatOption, ProfileOption, ScanOption
from lakegraph.cli.output import note, print_rows, warn
from lakegraph.cli.policy import ConfigOption, graph_from
from lakegraph.model.errors import BadInput


def query(
    name: Annotated[str | None, typer.Argument(help="The query to run. Without it, all are listed.")] = None,
    parameters: Annotated[
        list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Its parameters.")
    ] = None,
    format: FormatOption = Format.TABLE,
    scan: ScanOption = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Run a named query, or list them."""
    from lakegraph.sparql.freshness import freshness
    from lakegraph.sparql.parameters import gather

    graph = graph_from(data_dir, profile, scan, config)
    if name is None:
        listing = [
            {"name": q.name, "parameters": q.usage, "summary": q.summary} for q in graph.queries().values()
        ]
        print_rows(("name", "parameters", "summary"), listing, format)
        return
    found = graph.query(name, **gather(map(_key_and_value, parameters or ())))
    print_rows(found.columns, found.rows, format)
    for warning in found.warnings:
        warn(warning)
    if format is Format.TABLE:
        note(freshness(graph.scans.store()), "dim")


def _key_and_value(argument: str) -> tuple[str, str]:
    key, equals, value = argument.partition("=")
    if not equals:
        raise BadInput(
            f"Write each parameter as KEY=VALUE, not {argument!r}. `lakegraph query` lists the keys."
        )
    return key, value
