"""`lakegraph retire`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lakegraph.cli.common import (
    DataDirOption,
    Format,
    FormatOption,
    ProfileOption,
    editor_from,
    settings_from,
    workspace_from,
)
from lakegraph.cli.output import note, print_json, print_rows, say, warn
from lakegraph.cli.policy import ConfigOption, graph_from, with_config

if TYPE_CHECKING:
    from lakegraph.actions.retire.status import PlanStatus
    from lakegraph.actions.retire.steps import Planner
    from lakegraph.curation.holds import Hold

app = typer.Typer(
    help="Retire tables safely. Nothing is dropped.", no_args_is_help=True, rich_markup_mode=None
)

_Name = Annotated[str, typer.Argument(help="The plan's name.")]
_Table = Annotated[str, typer.Argument(help="A table or view.")]
_Tables = Annotated[list[str], typer.Argument(metavar="TABLE...", help="Tables of the plan.")]
_Reason = Annotated[str, typer.Option("--reason", help="It is recorded with your name.")]


@app.command()
def plan(
    name: _Name,
    tables: Annotated[list[str] | None, typer.Argument(metavar="[TABLE]...", help="Tables or views.")] = None,
    file: Annotated[Path | None, typer.Option("--from", help="A CSV with a column fqn, or a list.")] = None,
    orphans: Annotated[bool, typer.Option("--orphans", help="All the orphans.")] = False,
    scope: Annotated[str | None, typer.Option(help="The orphans of this catalog or schema.")] = None,
    owner: Annotated[str | None, typer.Option(help="The orphans of this owner.")] = None,
    wait: Annotated[int | None, typer.Option(metavar="DAYS", help="After the notice; 14 by default.")] = None,
    format: FormatOption = Format.TABLE,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Start a plan to retire tables, or add tables to one."""
    from lakegraph.actions.retire import steps
    from lakegraph.actions.retire.table_list import tables_in

    planner = _planner(data_dir, profile, config)
    named = [
        *(tables or ()),
        *(tables_in(planner.editor.store, file.read_bytes(), str(file)) if file else ()),
    ]
    _print(
        steps.plan(planner, name, named, all_orphans=orphans, scope=scope, owner=owner, wait_days=wait),
        format,
    )


@app.command()
def status(
    name: Annotated[str | None, typer.Argument(help="The plan's name; all plans by default.")] = None,
    log: Annotated[bool, typer.Option("--log", help="Show who did what, too.")] = False,
    format: FormatOption = Format.TABLE,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Show how the last scan judges a plan."""
    graph = graph_from(data_dir, profile, None, config)
    if name is not None:
        _print(graph.retirement(name), format, with_log=log)
    elif format is Format.JSON:
        print_json([each.as_json() for each in graph.retirements()])
    else:
        rows = (vars(each) | {"tables": _counts(each)} for each in graph.retirements())
        print_rows(("name", "author", "tables", "savings", "cancelled"), rows, format)


@app.command()
def accept(
    name: _Name,
    tables: _Tables,
    reason: _Reason,
    format: FormatOption = Format.TABLE,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Accept, in your name, the doubts about tables whose use is unknown."""
    from lakegraph.actions.retire import steps

    _print(steps.accept(_planner(data_dir, profile, config), name, tables, reason), format)


@app.command()
def announce(
    name: _Name,
    format: FormatOption = Format.TABLE,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Send a notice for each owner, draft the deprecated tags, and start the wait."""
    from lakegraph.server.state.retiring import announce_and_send

    settings = with_config(settings_from(data_dir, profile), config)
    planner = _planner(data_dir, profile, config)
    _print(announced := announce_and_send(settings, workspace_from(settings), planner, name), format)
    for notice in announced.notices if format is Format.TABLE else ():
        say(f"\nTo {notice.owner or 'nobody'}: {notice.subject}", "bold")
        say(notice.body)
    note("\nThe deprecated tags are drafts. `lakegraph writeback publish` sets them.", "dim")


@app.command()
def clear(
    name: _Name,
    tables: _Tables,
    reason: _Reason,
    format: FormatOption = Format.TABLE,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Say that the reads since the notice were no use, as when an owner only took a look."""
    from lakegraph.actions.retire import steps

    _print(steps.clear(_planner(data_dir, profile, config), name, tables, reason), format)


@app.command()
def script(
    name: _Name,
    folder: Annotated[Path, typer.Option("--output", "-o", help="The folder for drop.sql and undo.sql.")],
    format: FormatOption = Format.TABLE,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Write drop.sql and undo.sql for the tables that are clear. It reads the workspace."""
    from lakegraph.actions.retire.scripts import scripts
    from lakegraph.exports.destination import replacing
    from lakegraph.server.state.workspaces import credentials_of

    settings = settings_from(data_dir, profile)
    folder.mkdir(parents=True, exist_ok=True)
    made = scripts(_planner(data_dir, profile, config), name, credentials_of(settings), settings)
    if (earlier := folder / "undo.sql").is_file():
        # It may hold the only copy of a dropped view's definition.
        copy = earlier.rename(folder / f"undo-{earlier.stat().st_mtime_ns}.sql")
        note(f"The earlier undo.sql is now {copy}.")
    for file, sql in (("undo.sql", made.undo_sql), ("drop.sql", made.drop_sql)):
        with replacing(folder / file) as stream:
            stream.write(sql.encode())
    if format is Format.JSON:
        print_json(asdict(made))
    else:
        print_rows(("fqn",), ({"fqn": fqn} for fqn in made.tables), format)
    for warning in made.warnings:
        warn(warning)
    if made.left_out:
        warn(f"Not clear, and left out: {', '.join(made.left_out)}.")
    note(f"Wrote drop.sql and undo.sql in {folder}.", "green")
    if made.undo_by:
        note(f"A drop today can be undone until {made.undo_by}.")
    else:
        warn("Not all of the drop can surely be undone.")


@app.command()
def cancel(
    name: _Name,
    format: FormatOption = Format.TABLE,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """End a plan, and take back its deprecated tags. Its log stays."""
    from lakegraph.actions.retire import steps

    _print(steps.cancel(_planner(data_dir, profile, config), name), format)


@app.command()
def keep(
    table: _Table,
    reason: _Reason,
    until: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Its last day.")] = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Record a hold, so that no plan can take the table."""
    from lakegraph.actions.retire import keeping

    editor = editor_from(settings_from(data_dir, profile))
    hold, warnings = keeping.keep(editor, table, reason, until and until.date())
    for warning in warnings:
        warn(warning)
    if format is Format.JSON:
        print_json(asdict(hold))
    else:
        _print_holds([hold], format)


@app.command()
def release(table: _Table, data_dir: DataDirOption = None, profile: ProfileOption = None) -> None:
    """Lift a table's hold."""
    from lakegraph.actions.retire import keeping

    keeping.release(editor_from(settings_from(data_dir, profile)), table)
    note(f"{table} is no longer kept.")


@app.command("holds")
def list_holds(
    log: Annotated[bool, typer.Option("--log", help="List who set and lifted holds instead.")] = False,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """List the holds, also those that have ended."""
    from lakegraph.curation import holds

    editor = editor_from(settings_from(data_dir, profile))
    if log:
        entries = editor.state.entries(holds.LOG)
        rows = ({"time": each.updated_at, "author": each.author} | each.body for each in entries)
        print_rows(("time", "author", "action", "detail"), rows, format)
        return
    _print_holds(holds.all_holds(editor.store, editor.state.entries(holds.KIND)), format)


def _planner(data_dir: Path | None, profile: str | None, config: Path | None) -> "Planner":
    from lakegraph.actions.retire.steps import Planner
    from lakegraph.curation.editing import local_user
    from lakegraph.server.state.durable.state import user_state

    settings = settings_from(data_dir, profile)
    state = user_state(settings, workspace_from(settings))
    return Planner(graph_from(data_dir, profile, None, config).scans.view().premises(), state, local_user())


def _print_holds(found: Sequence["Hold"], format: Format) -> None:
    print_rows(("fqn", "reason", "until", "author", "since"), map(asdict, found), format)


def _counts(plan: "PlanStatus") -> str:
    return ", ".join(f"{n:,} {state}" for state, n in sorted(Counter(t.state for t in plan.tables).items()))


def _print(plan: "PlanStatus", format: Format, *, with_log: bool = False) -> None:
    if format is Format.JSON:
        print_json(plan.as_json())
        return
    if format is Format.CSV:
        print_rows(("fqn", "state", "reason", "owner", "wait_ends"), map(asdict, plan.tables), format)
        return

    def money(amount: float | None) -> str:
        return "an unknown amount" if amount is None else f"{amount:,.2f} {plan.currency}"

    say(f"Plan {plan.name}{' (cancelled)' * plan.cancelled}: {_counts(plan)}.", "bold")
    print_rows(("fqn", "state", "reason"), map(asdict, plan.tables), format)
    if plan.jobs_to_stop or any(table.state in ("waiting", "clear") for table in plan.tables):
        say(f"\nRetiring them would save {money(plan.savings)} in 30 days.")
    if spend := plan.spend:
        say(f"\nSpend in 30 days: {money(spend.before)} before the drop, and {money(spend.after)} now.")
        if not spend.is_final:
            say(f"Until {spend.final_on}, the second figure includes days from before the drop.")
    for title, jobs in (
        ("Jobs to stop", [job for job in plan.jobs_to_stop if job not in plan.still_running]),
        ("Jobs to edit, as they serve other tables too", plan.jobs_to_edit),
        ("Still running after the drop", plan.still_running),
    ):
        if jobs:
            say(f"\n{title}", "bold")
            say("\n".join(f"  {job.name} ({job.ref})" for job in jobs))
    if with_log:
        say("\nLog", "bold")
        print_rows(("time", "author", "action", "detail"), map(asdict, plan.log), format)
    for each in plan.notes:
        note(each)
