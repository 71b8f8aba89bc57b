"""`lakegraph export`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from lakegraph.cli.common import DataDirOption, ProfileOption, ScanOption, current_snapshot, settings_from
from lakegraph.cli.output import note
from lakegraph.cli.policy import ConfigOption, under_policy


class ExportFormat(StrEnum):
    JSONLD = "jsonld"
    TURTLE = "turtle"
    NTRIPLES = "ntriples"


def export(
    format: Annotated[ExportFormat, typer.Argument(case_sensitive=False, help="The format to write.")],
    output: Annotated[
        str,
        typer.Option("--output", "-o", metavar="FILE", help="The file to write, or - for standard output."),
    ],
    scan: ScanOption = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Write the whole graph to a file."""
    from lakegraph.exports.destination import replacing
    from lakegraph.exports.rdf import WRITERS

    settings = settings_from(data_dir, profile)
    store = under_policy(current_snapshot(settings, scan), settings, config).open()
    if output == "-":
        WRITERS[format](store, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return
    with replacing(Path(output).expanduser()) as stream:
        WRITERS[format](store, stream)
    note(f"Wrote {output}")
