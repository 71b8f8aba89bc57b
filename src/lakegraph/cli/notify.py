"""`lakegraph notify`."""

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
from lakegraph.cli.output import print_rows, say
from lakegraph.cli.policy import ConfigOption, policy_from, with_config


def notify(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the digests, and send none.")] = False,
    since: Annotated[
        str | None,
        typer.Option("--since", metavar="SCAN", help="Tell the changes since this scan, told or not."),
    ] = None,
    config: ConfigOption = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Send what the policy's [[notify]] addresses have not been told. Each scan does this too."""
    from lakegraph.server.state import notifying

    settings = with_config(settings_from(data_dir, profile), config)
    policy_from(settings)
    messages = notifying.notify(settings, workspace_from(settings), since=since, dry_run=dry_run)
    if format is not Format.TABLE:
        print_rows(("to", "title", "body", "sent", "problem"), map(asdict, messages), format)
    elif dry_run and messages:
        say("\n\n".join(f"To {each.to}: {each.title}\n{each.body}" for each in messages))
    else:
        say("\n".join(each.outcome for each in messages) or "There is nothing to tell.")
    if any(each.problem for each in messages):
        raise typer.Exit(1)
