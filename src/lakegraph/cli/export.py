"""`lakegraph export`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Annotated

import typer

from lakegraph.cli.common import DataDirOption, ProfileOption, ScanOption, current_snapshot, settings_from
from lakegraph.cli.cost import warn_of_gaps
from lakegraph.cli.output import note
from lakegraph.cli.policy import ConfigOption, graph_from, under_policy
from lakegraph.exports.formats import OF_THE_BILL, ExportFormat


def export(
    format: Annotated[ExportFormat, typer.Argument(case_sensitive=False, help="The format to write.")],
    output: Annotated[
        str,
        typer.Option("--output", "-o", metavar="FILE", help="The file to write, or - for standard output."),
    ],
    scope: Annotated[
        list[str] | None, typer.Option(help="Only this catalog, schema or table. May be repeated.")
    ] = None,
    asset: Annotated[str | None, typer.Option(help="Only this asset and its neighbourhood.")] = None,
    depth: Annotated[int | None, typer.Option(help="Steps from the asset, 0 to 10. By default 1.")] = None,
    month: Annotated[
        str | None, typer.Option(metavar="YYYY-MM", help="Of the bill. By default, the last that has ended.")
    ] = None,
    team: Annotated[str | None, typer.Option(help="Only this team's statement.")] = None,
    scan: ScanOption = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Write the estate, a part of it, or a month's bill to a file."""
    from lakegraph.exports.rdf import WRITERS
    from lakegraph.server.state.exporting import bill_exported, chosen, exported, refuse_misfits

    refuse_misfits(format, has_part=any((scope, asset, depth)), month=month, team=team)
    if format in OF_THE_BILL:
        graph = graph_from(data_dir, profile, scan, config)
        month, chunks = bill_exported(graph, format, month, team)
        with _writing(output, f", for {month}") as stream:
            stream.writelines(chunks)
        warn_of_gaps((bill := graph.cost(by="team", month=month)).gaps)
        for line in bill.notes:
            note(line, "dim")
        return
    settings = settings_from(data_dir, profile)
    store = under_policy(current_snapshot(settings, scan), settings, config).open()
    selection = chosen(store, scope, asset, depth)
    with _writing(output) as stream:
        if format in WRITERS and selection.assets is None:
            WRITERS[format](store, stream)
        else:
            stream.writelines(exported(store, format, selection))


@contextmanager
def _writing(output: str, remark: str = "") -> Iterator[IO[bytes]]:
    from lakegraph.exports.destination import replacing

    with nullcontext(sys.stdout.buffer) if output == "-" else replacing(Path(output).expanduser()) as stream:
        yield stream
        stream.flush()
    if output != "-":
        note(f"Wrote {output}{remark}")
