"""What setting and lifting a hold does to the plans that have its table."""

from collections.abc import Iterator, Set
from datetime import date

from lakegraph.actions.retire.deprecation import withdraw_tags
from lakegraph.actions.retire.plans import PlannedTable, all_plans, minute, record, update_table
from lakegraph.actions.retire.whereabouts import TableFinder
from lakegraph.curation import holds
from lakegraph.curation.editing import Editor
from lakegraph.model.vocab import Term

_NOTICE = ("announced_at", "announced_by", "announced_to", "wait_ends", "cleared")


def keep(editor: Editor, table: str, reason: str, until: date | None = None) -> tuple[holds.Hold, list[str]]:
    """With a warning for each script that has it. Its notice goes, so that a new wait follows the hold."""
    # First, so that after a crash the table is held, and keeping it again does the rest.
    hold = holds.keep(editor, table, reason, until)
    planned = list(_planned(editor, nodes := {holds.one_table(editor.store, table)}))
    if any("announced_at" in each for _, _, each in planned):
        withdraw_tags(editor, nodes)
    with editor.editing() as edit:
        for plan, key, _ in planned:
            update_table(edit, key, _NOTICE, logged_state="kept")
            record(edit, plan, "kept", str(hold))
    return hold, [
        f"It is in the drop.sql of {plan}, written on {minute(each['scripted_at'])}. Do not run that."
        for plan, _, each in planned
        if "scripted_at" in each
    ]


def release(editor: Editor, table: str) -> None:
    planned = list(_planned(editor, holds.release(editor, table)))
    with editor.editing() as edit:
        for plan, _, each in planned:
            record(edit, plan, "released", f"{each['subject']['name']} is no longer kept.")


def _planned(editor: Editor, nodes: Set[Term]) -> Iterator[tuple[str, str, PlannedTable]]:
    """The entries of open plans for these tables, each with its plan's name and its key."""
    finder = TableFinder(editor.store)
    for plan in all_plans(editor.state).values():
        for key, table in plan.tables.items():
            if not plan.is_cancelled and (place := finder.find(table)).is_there and place.node in nodes:
                yield plan.name, key, table
