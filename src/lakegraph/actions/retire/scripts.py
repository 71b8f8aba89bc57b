"""drop.sql and undo.sql. What they hold of views is read from the workspace now, and is never stored."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from textwrap import wrap

from lakegraph.actions.retire.judging import MOST_HOURS_SINCE_SCAN, JudgedPlan, JudgedTable
from lakegraph.actions.retire.plans import minute, open_plan, record, update_table
from lakegraph.actions.retire.steps import Planner
from lakegraph.actions.writeback.restoring import Reversal, reversals
from lakegraph.answers.cost.ledger import CostLedger
from lakegraph.answers.cost.savings import Retirements
from lakegraph.answers.labels import labels_of
from lakegraph.curation.subjects import subject_of, value_of
from lakegraph.model.errors import Conflict
from lakegraph.model.phrases import counted, listed
from lakegraph.settings import Settings

# What could end a comment or carry it on, or mislead a tool that splits a script into statements.
_NOT_IN_COMMENTS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\\;'\"`]|\$(?=\{)")
_BEFORE_UNDOING = (
    "Each name must be free. Rename or drop a table that has taken one.",
    "If the * of a view stands for more columns by now, select only those that its statement lists.",
)


@dataclass(frozen=True)
class RetirementScripts:
    """`tables` is in the order of dropping. `undo_by` holds for all if the drop is run today.

    It is None if there is one for which no day can be promised, which `warnings` names.
    """

    name: str
    tables: list[str]
    left_out: list[str]
    undo_by: str | None
    warnings: list[str]
    drop_sql: str
    undo_sql: str


def scripts(
    planner: Planner, name: str, credentials: Mapping[str, str], settings: Settings
) -> RetirementScripts:
    judged = planner.judged(name)
    if not (clear := _dependants_first(judged)):
        first = min(judged.tables, key=lambda table: table.state != "waiting")
        raise Conflict(f"No table of {name} is clear. {first.place.fqn} is {first.state}: {first.reason}")
    ids = {table.place.fqn: value_of(judged.store, table.place.node, "id") or "" for table in clear}
    children = {fqn for table in clear for fqn in judged.linked(table.place, "child").values()}
    steps, keys = reversals(credentials, settings, ids, children)
    now = datetime.now(UTC)
    undo_by = _last_day(now, min(step.days for step in steps))
    warnings = _about_writers(judged, clear) + [f"{s.name}: {s.caveat}" for s in steps if s.caveat]
    warnings += judged.dbt_warnings(clear) + _about_grants(judged, clear)
    run_by = datetime.fromisoformat(judged.basis.clock) + timedelta(hours=MOST_HOURS_SINCE_SCAN)
    origin = f"Plan {name}, by {planner.author} on {minute(now.isoformat())}, from scan {judged.basis.scan}."
    undoing = (
        f"If the drop is run today, the last day for undoing all of it is {undo_by}."
        if undo_by
        else "Not all of the drop can surely be undone."
    )
    staleness = (
        f"A drop goes by name. After {minute(run_by.isoformat())}, scan and write this script again, as a "
        "table may have gained a reader or lost its name."
    )
    drop = [_comment(origin, staleness, undoing, *warnings), *(_dropping(step, now) for step in steps)]
    undo = [
        _comment(origin, undoing, *_BEFORE_UNDOING),
        *(_comment(step.name) + _statements(step.undo) for step in reversed(steps)),
        *(
            [_comment("The keys that a drop removes and UNDROP does not restore.") + _statements(keys)]
            * bool(keys)
        ),
    ]
    with planner.editor.editing() as edit:
        open_plan(edit, name)
        for table in clear:
            subject = subject_of(judged.store, table.place.node)
            update_table(edit, table.key, scripted_at=edit.now, subject=subject)
        record(edit, name, "scripted", f"{counted(len(clear), 'table')}: {listed(list(ids))}.")
    left_out = [table.place.fqn for table in judged.tables if table.state not in ("clear", "dropped")]
    return RetirementScripts(name, list(ids), left_out, undo_by, warnings, "\n".join(drop), "\n".join(undo))


def _dependants_first(judged: JudgedPlan) -> list[JudgedTable]:
    """Tables may feed each other in a circle. Within one, views go first, as they must be restored last."""
    import networkx as nx  # It is slow to import, and a server may never write a script.

    clear = {table.place.iri: table for table in judged.tables if table.state == "clear"}
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(clear)
    for iri, table in clear.items():
        for link in ("dependant", "child"):
            graph.add_edges_from((other, iri) for other in judged.linked(table.place, link) if other in clear)
    views = {iri for iri, t in clear.items() if value_of(judged.store, t.place.node, "kind") == "View"}
    for circle in list(nx.strongly_connected_components(graph)):
        graph.remove_edges_from([edge for edge in graph.subgraph(circle).edges if edge[0] not in views])
    # Views can select from each other once one has been replaced. None of those works, so any order will do.
    for circle in list(nx.strongly_connected_components(graph)):
        graph.remove_edges_from(list(graph.subgraph(circle).edges))
    return [clear[iri] for iri in nx.lexicographical_topological_sort(graph)]


def _about_writers(judged: JudgedPlan, clear: Sequence[JudgedTable]) -> list[str]:
    retired = {table.place.iri for table in (*clear, *(t for t in judged.tables if t.state == "dropped"))}
    to_stop, to_edit = Retirements(judged.store, CostLedger(judged.store)).writers_of(retired)
    return [
        f"First {verb} {label.name} ({label.ref}), or it may fail or create a table again."
        for verb, writers in (("stop", to_stop), ("edit", to_edit))
        for _, label in sorted(labels_of(judged.store, writers).items())
    ]


def _about_grants(judged: JudgedPlan, clear: Sequence[JudgedTable]) -> list[str]:
    """UNDROP brings a table's grants back, but a view has only those that undo.sql gives it."""
    return [
        f"{table.place.fqn}: The scan did not see all its grants, so undo.sql may lack some. "
        "Have its owner save SHOW GRANTS first."
        for table in clear
        if value_of(judged.store, table.place.node, "kind") == "View"
        and value_of(judged.store, table.place.node, "grantsSeen") != "all"
    ]


def _last_day(now: datetime, days: int) -> str | None:
    """The last whole one: on the next, the time runs out at the hour of the drop."""
    return (now + timedelta(days=days - 1)).date().isoformat() if days else None


def _dropping(step: Reversal, now: datetime) -> str:
    undoing = step.caveat or f"A drop today can be undone until {_last_day(now, step.days)}."
    return _comment(f"{step.effect} {undoing}") + _statements([step.drop])


def _comment(*paragraphs: str) -> str:
    texts = (_NOT_IN_COMMENTS.sub(" ", text) for text in paragraphs)
    return "".join(f"-- {line}\n" for text in texts for line in wrap(text, 107, break_on_hyphens=False))


def _statements(statements: Iterable[str]) -> str:
    return "".join(f"{statement};\n" for statement in statements)
