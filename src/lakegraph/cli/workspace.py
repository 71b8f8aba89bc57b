"""`lakegraph workspace`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from lakegraph.cli.common import DataDirOption, Format, FormatOption, ProfileOption, settings_from
from lakegraph.cli.output import note, print_rows

app = typer.Typer(
    help="List, add, test, switch or remove workspaces.", no_args_is_help=True, rich_markup_mode=None
)
Name = Annotated[str, typer.Argument(help="The name to use with --profile.")]


@app.command("list")
def list_(
    format: FormatOption = Format.TABLE, data_dir: DataDirOption = None, profile: ProfileOption = None
) -> None:
    """List the workspaces, and which one a server starts with."""
    from lakegraph.profiles import PRIMARY
    from lakegraph.server.state.workspaces import listed_workspaces, starting_workspace

    settings = settings_from(data_dir, profile)
    active = settings.profile or starting_workspace(settings.data_dir) or PRIMARY
    rows = [asdict(each) | {"active": each.name == active} for each in listed_workspaces(settings.data_dir)]
    print_rows(("name", "host", "source", "active"), rows, format)


@app.command()
def add(
    name: Name,
    host: Annotated[str, typer.Argument(help="Such as https://name.cloud.databricks.com.")],
    warehouse: Annotated[str | None, typer.Option("--warehouse", help="A SQL warehouse's id.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace the host and token of a workspace with this name.")
    ] = False,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Store a workspace. Its token is asked for, or read from standard input."""
    from lakegraph.server.state.workspaces import add_workspace

    is_asked = sys.stdin.isatty()
    token = (
        typer.prompt("Token", "", hide_input=True, show_default=False) if is_asked else sys.stdin.readline()
    )
    added = add_workspace(
        settings_from(data_dir, profile).data_dir, name, host, token, warehouse, replace=replace
    )
    note(f"Stored {added.host}. Scan it with `lakegraph scan --profile {name}`.", "green")


@app.command()
def test(name: Name, data_dir: DataDirOption = None, profile: ProfileOption = None) -> None:
    """Try to sign in."""
    from lakegraph.server.state.workspaces import signed_in_user

    note(f"Signed in as {signed_in_user(settings_from(data_dir, profile), name)}.", "green")


@app.command()
def switch(name: Name, data_dir: DataDirOption = None, profile: ProfileOption = None) -> None:
    """Choose the workspace that `serve` and `mcp` start with when they are given no profile."""
    from lakegraph.server.state.service import Service

    Service(settings_from(data_dir, profile)).switch(name)
    note(f"A server now starts with {name}.", "green")


@app.command()
def remove(name: Name, data_dir: DataDirOption = None, profile: ProfileOption = None) -> None:
    """Forget a stored workspace's token and settings. Its scans stay, listed until it is removed again."""
    from lakegraph.server.state.service import Service
    from lakegraph.server.state.workspaces import remove_workspace

    service = Service(settings := settings_from(data_dir, profile))
    service.forget(name, is_unlisted=remove_workspace(settings.data_dir, name))
    note(f"Removed {name}.", "green")


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="A lattice_config.json.")],
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Take over Lattice's profiles, settings and scorecard notes."""
    from lakegraph.model.errors import BadInput
    from lakegraph.server.app import EXTENSIONS

    if not (importer := next((each.import_config for each in EXTENSIONS if each.import_config), None)):
        raise BadInput("This installation reads no other product's settings. Use `lakegraph workspace add`.")
    print_rows(("item", "outcome"), importer(settings_from(data_dir, profile), file), format)
