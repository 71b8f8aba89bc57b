"""`lakegraph query`."""

from functools import partial
from typing import Annotated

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
    from lakegraph.server.state.named_queries import page
    from lakegraph.sparql.catalogue import catalogue, named_query
    from lakegraph.sparql.freshness import freshness
    from lakegraph.sparql.parameters import gather
    from lakegraph.sparql.pool import WorkerPool

    if name is None:
        listing = [
            {"name": q.name, "parameters": q.usage, "summary": q.summary} for q in catalogue().values()
        ]
        print_rows(("name", "parameters", "summary"), listing, format)
        return
    chosen = named_query(name)
    values = gather(map(_key_and_value, parameters or ()))
    settings = settings_from(data_dir, profile)
    snapshot = under_policy(current_snapshot(settings, scan), settings, config)
    with WorkerPool(settings) as workers:
        found = workers.run(partial(page, snapshot, chosen.name, values))
    print_rows(*found.rows, format)
    for warning in found.warnings:
        warn(warning)
    if format is Format.TABLE:
        note(freshness(snapshot.open()), "dim")


def _key_and_value(argument: str) -> tuple[str, str]:
    key, equals, value = argument.partition("=")
    if not equals:
        raise BadInput(
            f"Write each parameter as KEY=VALUE, not {argument!r}. `lakegraph query` lists the keys."
        )
    return key, value
