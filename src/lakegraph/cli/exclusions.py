"""`lakegraph exclusions`."""

from dataclasses import asdict
from typing import Annotated

import typer

from lakegraph.cli.common import (
    DataDirOption,
    Format,
    FormatOption,
    ProfileOption,
    settings_from,
    workspace_from,
)
from lakegraph.cli.output import note, print_json, print_rows, warn

app = typer.Typer(help="What the workspace's scans leave out.", no_args_is_help=True)
Pattern = Annotated[str, typer.Argument(help="As `lakegraph exclusions list` shows it.")]


@app.command("list")
def list_(
    format: FormatOption = Format.TABLE, data_dir: DataDirOption = None, profile: ProfileOption = None
) -> None:
    """List the patterns that every scan leaves out."""
    from lakegraph.scan.exclusions import exclusions

    settings = settings_from(data_dir, profile)
    kept = exclusions(workspace_from(settings))
    print_rows(("pattern", "from_settings"), map(asdict, kept), format)


@app.command()
def lift(pattern: Pattern, data_dir: DataDirOption = None, profile: ProfileOption = None) -> None:
    """Let scans read what a pattern matches again."""
    from lakegraph.curation.editing import local_user
    from lakegraph.server.state.kept_history import lift_exclusion

    settings = settings_from(data_dir, profile)
    store = workspace_from(settings)
    lifted = lift_exclusion(settings, store, local_user(), pattern)
    note(f"Lifted {lifted.pattern}. The next scan whose scope holds it reads it.", "green")
    if lifted.from_settings:
        warn("Take it out of the server's settings too, or the server's next scan excludes it again.")


@app.command()
def purge(
    pattern: Pattern,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Remove what an exclusion matches from every kept scan, pinned ones too. This cannot be undone."""
    from lakegraph.server.state.kept_history import purge_exclusion

    settings = settings_from(data_dir, profile)
    purged = purge_exclusion(workspace_from(settings), pattern)
    if format is Format.JSON:
        print_json(asdict(purged))
    else:
        print_rows(("purged_scan",), ({"purged_scan": scan} for scan in purged.scans), format)
    note(f"No kept scan describes what matches {purged.pattern} any more.", "green")
