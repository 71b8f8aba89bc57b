"""`lakegraph pack` and `lakegraph unpack`."""

from pathlib import Path
from typing import Annotated

import typer

from lakegraph.cli.common import DataDirOption, ProfileOption, settings_from
from lakegraph.cli.output import note, warn


def pack(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")],
    scan: Annotated[str, typer.Argument(help="Its id or number, latest, previous or a date.")] = "latest",
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Write a scan to one file, without credentials, that opens on another machine."""
    from lakegraph.exports.destination import replacing
    from lakegraph.scan import packing

    settings = settings_from(data_dir, profile)
    with replacing(output.expanduser()) as stream:
        scan_id = packing.pack(settings, scan, stream)
    note(f"Wrote scan {scan_id} to {output}. It holds names, comments, owners, grants and costs.")


def unpack(
    file: Annotated[Path, typer.Argument(help="A file that `lakegraph pack` wrote.")],
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Take in a packed scan. It never replaces a scan that is here."""
    from lakegraph.scan import packing

    done = packing.unpack(settings_from(data_dir, profile), file.expanduser())
    scan = f"scan {done.scan_id} of {done.host}"
    outcomes = {
        "current": f"Unpacked {scan}.",
        "aside": f"Unpacked {scan} beside that workspace's scans, and the current one stays current. "
        f"Ask it with --scan {done.scan_id}, or unpack it into an empty --data-dir.",
        "already-here": f"Nothing to do: {scan} is here already.",
    }
    note(outcomes[done.place])
    if done.profile:
        warn(f"The data directory holds several workspaces. Choose this one with --profile {done.profile}.")
