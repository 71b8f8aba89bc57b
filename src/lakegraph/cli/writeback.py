"""`lakegraph writeback`."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from lakegraph.cli.common import (
    DataDirOption,
    Format,
    FormatOption,
    ProfileOption,
    editor_from,
    settings_from,
)
from lakegraph.cli.output import note, print_json, print_rows, warn
from lakegraph.model.errors import BadInput

if TYPE_CHECKING:
    from lakegraph.actions.writeback.drafts import Draft
    from lakegraph.actions.writeback.log import LogEntry

app = typer.Typer(help="Draft, preview and publish changes.", no_args_is_help=True, rich_markup_mode=None)

_Ids = Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="As `writeback list` shows them.")]
_All = Annotated[bool, typer.Option("--all", help="Every draft.")]


@app.command()
def draft(
    asset: Annotated[str, typer.Argument(help="A catalog, schema, table, view, volume or column.")],
    owner: Annotated[str | None, typer.Option("--owner", help="A user, group or service principal.")] = None,
    comment: Annotated[str | None, typer.Option("--comment", help="An empty one clears it.")] = None,
    tag: Annotated[list[str] | None, typer.Option("--tag", metavar="KEY[=VALUE]", help="To set.")] = None,
    untag: Annotated[list[str] | None, typer.Option("--untag", metavar="KEY", help="To remove.")] = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Draft a change to an owner, a comment or tags. Nothing is sent."""
    from lakegraph.actions.writeback import changes, drafts

    editor = editor_from(settings_from(data_dir, profile))
    tags = dict(each.partition("=")[::2] for each in tag or ())
    wanted = changes.by_hand(editor.store, asset, owner, comment, tags, untag or ())
    _print_drafts(drafts.draft(editor, wanted), format)


@app.command()
def accept(
    insights: Annotated[list[str], typer.Argument(metavar="INSIGHT...", help="An IRI, or KIND:ASSET.")],
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Draft the comment or tags that insights suggest."""
    from lakegraph.actions.writeback import changes, drafts

    editor = editor_from(settings_from(data_dir, profile))
    _print_drafts(drafts.draft(editor, changes.from_insights(editor.store, insights)), format)


@app.command("list")
def list_drafts(
    format: FormatOption = Format.TABLE, data_dir: DataDirOption = None, profile: ProfileOption = None
) -> None:
    """Show the drafts, each with its SQL."""
    from lakegraph.actions.writeback import drafts

    editor = editor_from(settings_from(data_dir, profile))
    _print_drafts(drafts.drafts(editor.store, editor.state.entries(drafts.KIND)), format)


@app.command()
def discard(
    ids: _Ids = None, every: _All = False, data_dir: DataDirOption = None, profile: ProfileOption = None
) -> None:
    """Throw drafts away."""
    from lakegraph.actions.writeback import drafts

    _check_choice(ids, every)
    editor = editor_from(settings_from(data_dir, profile))
    chosen = ids or [entry.key for entry in editor.state.entries(drafts.KIND)]
    drafts.discard(editor, chosen)
    note(f"Discarded: {len(set(chosen)):,}.")


@app.command()
def publish(
    ids: _Ids = None,
    every: _All = False,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Write drafts to the workspace. Exits 1 if any is left unpublished."""
    from lakegraph.actions.writeback import log, publishing
    from lakegraph.server.state.workspaces import credentials_of

    _check_choice(ids, every)
    settings = settings_from(data_dir, profile)
    attempts = publishing.publish(editor_from(settings), ids or None, credentials_of(settings), settings)
    _print_log(attempts, format)
    if left := sum(attempt.outcome not in log.DONE for attempt in attempts):
        warn(f"Not published, and kept as drafts: {left:,} of {len(attempts):,}.")
        raise typer.Exit(1)
    note("The graph shows the changes after the next scan." if attempts else "There are no drafts.", "dim")


@app.command("log")
def show_log(
    format: FormatOption = Format.TABLE, data_dir: DataDirOption = None, profile: ProfileOption = None
) -> None:
    """Show each attempt to publish, newest first."""
    from lakegraph.actions.writeback import log

    _print_log(
        log.newest_first(editor_from(settings_from(data_dir, profile)).state.entries(log.KIND)), format
    )


@app.command()
def revert(
    entry: Annotated[str, typer.Argument(metavar="ID", help="As `writeback log` shows it.")],
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Draft the change that undoes a published one."""
    from lakegraph.actions.writeback import drafts

    _print_drafts(drafts.revert(editor_from(settings_from(data_dir, profile)), entry), format)


def _check_choice(ids: list[str] | None, every: bool) -> None:
    if every == bool(ids):
        raise BadInput("Give either the ids of drafts, or --all.")


def _print_drafts(found: Sequence["Draft"], format: Format) -> None:
    if format is Format.JSON:
        print_json([asdict(each) for each in found])
        return
    rows = (asdict(each) | ({} if each.before_is_known else {"before": "(not read)"}) for each in found)
    print_rows(("id", "sql", "before", "author"), rows, format)
    for each in found:
        if each.warning:
            warn(f"Draft {each.id}, of {each.asset}: {each.warning}")


def _print_log(entries: Sequence["LogEntry"], format: Format) -> None:
    rows = [asdict(each) for each in entries]
    if format is Format.JSON:
        print_json(rows)
    else:
        print_rows(("id", "outcome", "sql", "before", "detail", "published_by", "time"), rows, format)
