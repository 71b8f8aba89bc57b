"""`lakegraph export`."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from lakegraph.cli.common import DataDirOption, ProfileOption, ScanOption, current_snapshot, settings_from
from lakegraph.cli.output import note
from lakegraph.cli.policy import ConfigOption, under_policy
from lakegraph.exports.formats import ExportFormat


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
    scan: ScanOption = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Write the estate, or a part of it, to a file."""
    from lakegraph.exports.destination import replacing
    from lakegraph.exports.rdf import WRITERS
    from lakegraph.server.state.exporting import chosen, exported

    settings = settings_from(data_dir, profile)
    store = under_policy(current_snapshot(settings, scan), settings, config).open()
    selection = chosen(store, scope, asset, depth)
    with nullcontext(sys.stdout.buffer) if output == "-" else replacing(Path(output).expanduser()) as stream:
        if format in WRITERS and selection.assets is None:
            WRITERS[format](store, stream)
        else:
            stream.writelines(exported(store, format, selection))
        stream.flush()
    if output != "-":
        note(f"Wrote {output}")
