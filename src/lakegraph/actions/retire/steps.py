"""What people do to a plan. Each step is logged with its author, and returns the plan as it then stands."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property

from lakegraph.actions.retire import deprecation, plans
from lakegraph.actions.retire.judging import JudgedPlan, JudgedTable
from lakegraph.actions.retire.money import PlanCosts
from lakegraph.actions.retire.plans import PlannedTable, StoredPlan, open_plan, record, update_table
from lakegraph.actions.retire.status import PlanStatus, status
from lakegraph.actions.retire.whereabouts import TableFinder
from lakegraph.answers.basis import basis_of
from lakegraph.answers.use.orphans import orphans
from lakegraph.curation.editing import Editor
from lakegraph.curation.holds import given_reason, one_table
from lakegraph.curation.subjects import subject_of, value_of
from lakegraph.model.errors import BadInput, Conflict, UnknownName
from lakegraph.model.phrases import counted, listed
from lakegraph.model.vocab import Term
from lakegraph.store.snapshot import Snapshot
from lakegraph.store.user_state import UserState

MOST_TABLES = 5_000


@dataclass(frozen=True)
class Planner:
    """`snapshot` must follow today's policy, and have what people said laid over it."""

    snapshot: Snapshot
    state: UserState
    author: str

    @cached_property
    def editor(self) -> Editor:
        return Editor(self.state, self.snapshot.open(), self.author)

    def judged(self, name: str) -> JudgedPlan:
        return JudgedPlan(self.snapshot, open_plan(self.state, name))

    def status(self, name: str) -> PlanStatus:
        return status(self.snapshot, self.state, name)


def plan(
    planner: Planner,
    name: str,
    tables: Sequence[str] = (),
    *,
    all_orphans: bool = False,
    scope: str | None = None,
    owner: str | None = None,
    wait_days: int | None = None,
) -> PlanStatus:
    """Starts a plan, or adds to one. A new wait holds for the tables that are announced from now on."""
    plans.checked_name(name)
    if wait_days is not None and not 0 <= wait_days <= plans.LONGEST_WAIT:
        raise BadInput(f"The wait is 0 to {plans.LONGEST_WAIT} days.")
    store = planner.editor.store
    chosen = _chosen(planner, tables, all_orphans, scope, owner)
    costs, finder, clock = PlanCosts(store), TableFinder(store), basis_of(store).clock
    with planner.editor.editing() as edit:
        stored = plans.all_plans(edit).get(name)
        if not stored or stored.is_cancelled:
            for key in stored.tables if stored else ():
                edit.remove(plans.TABLE, key)
            stored = StoredPlan(name, edit.author, edit.now, plans.DEFAULT_WAIT, False, {})
        stored = stored if wait_days is None else replace(stored, wait_days=wait_days)
        plans.save_plan(edit, stored)
        for key, table in stored.tables.items():
            if (place := finder.find(table)).node in chosen and place.problem:
                edit.remove(plans.TABLE, key)
            elif place.is_there:
                chosen.pop(place.node, None)
        for node, fqn in chosen.items():
            writers = sorted(set.union(*costs.retirements.writers_of({node[1:-1]})))
            subject = subject_of(store, node)
            planned = PlannedTable(
                subject=subject,
                seen_at=clock,
                is_rebuilt=bool(value_of(store, node, "existsSince")),
                writers=writers,
                bills=costs.bills([node[1:-1], *writers]),
            )
            edit.put(plans.TABLE, f"{name}/{subject.get('id', fqn)}", dict(planned))
        added = listed(sorted(chosen.values())) or "no table"
        record(edit, name, "planned", f"Added {added}. The wait is {counted(stored.wait_days, 'day')}.")
    return planner.status(name)


def accept(planner: Planner, name: str, tables: Sequence[str], reason: str) -> PlanStatus:
    """Accepts the doubts that these tables have now. A later doubt blocks them again."""
    judged, reason = planner.judged(name), given_reason(reason)
    with planner.editor.editing() as edit:
        for table in _named(judged, tables):
            if not (doubts := judged.open_doubts(table.place)):
                raise Conflict(
                    f"{table.place.fqn} has no doubt to accept. It is {table.state}: {table.reason}"
                )
            accepted = table.planned.get("accepted", {}) | dict.fromkeys(doubts, edit.author)
            update_table(edit, table.key, accepted=accepted)
            record(edit, name, "accepted", f"{table.place.fqn}: {'; '.join(doubts)}. Reason: {reason}")
    return planner.status(name)


def announce(planner: Planner, name: str) -> PlanStatus:
    """Starts the wait of each table that is free to go and has had no notice. Others are left as they are."""
    judged = planner.judged(name)
    if not (new := [each for each in judged.tables if each.is_going and "announced_at" not in each.planned]):
        if any("announced_at" in each.planned for each in judged.tables):
            return planner.status(name)
        raise Conflict(f"No table of {name} is free to go. `lakegraph retire status` gives the reasons.")
    # First, so that after a crash between the two, announcing again makes up for it.
    deprecation.draft_tags(planner.editor, (table.place.node for table in new))
    with planner.editor.editing() as edit:
        start = datetime.fromisoformat(edit.now)
        ends = (start + timedelta(days=open_plan(edit, name).wait_days)).isoformat()
        for table in new:
            owner = value_of(judged.store, table.place.node, "ownerName")
            notice = {"announced_at": start.isoformat(), "announced_by": edit.author, "announced_to": owner}
            subject = subject_of(judged.store, table.place.node)
            update_table(edit, table.key, ["scripted_at"], **notice, wait_ends=ends, subject=subject)
        names = listed([table.place.fqn for table in new])
        record(edit, name, "announced", f"{names}. The wait ends on {plans.minute(ends)}.")
    return planner.status(name)


def clear(planner: Planner, name: str, tables: Sequence[str], reason: str) -> PlanStatus:
    """Says that the reads since the notice were no use. A later read blocks the table again."""
    judged, reason = planner.judged(name), given_reason(reason)
    with planner.editor.editing() as edit:
        for table in _named(judged, tables):
            fqn, reads = table.place.fqn, judged.reads[table.place.iri]
            if not reads:
                raise Conflict(f"{fqn} has no read since a notice. It is {table.state}: {table.reason}")
            if regular := [read for read in reads if read["will_recur"]]:
                raise Conflict(
                    f"{fqn} was read by {judged.readers(regular)}, which is scheduled or reads it regularly. "
                    "That is use. Stop the reader first, or keep the table."
                )
            last = {read["reader"]: read["last"] for read in reversed(reads)}
            update_table(edit, table.key, cleared=table.planned.get("cleared", {}) | last)
            record(edit, name, "cleared", f"{fqn}: read by {judged.readers(reads)}. Reason: {reason}")
    return planner.status(name)


def cancel(planner: Planner, name: str) -> PlanStatus:
    finder, ours = TableFinder(planner.editor.store), open_plan(planner.state, name)

    def tagged(*of: StoredPlan) -> set[Term]:
        places = (finder.find(t) for each in of for t in each.tables.values() if "announced_at" in t)
        return {place.node for place in places if place.is_there}

    others = (p for p in plans.all_plans(planner.state).values() if p.name != name and not p.is_cancelled)
    deprecation.withdraw_tags(planner.editor, tagged(ours) - tagged(*others))
    with planner.editor.editing() as edit:
        plans.save_plan(edit, replace(open_plan(edit, name), is_cancelled=True))
        record(edit, name, "cancelled", "Do not run a script of this plan.")
    return planner.status(name)


def note_scan(planner: Planner) -> list[str]:
    """Logs each state that a scan changed, and remembers drops and renames. Each change gives a line."""
    changes = []
    for stored in plans.all_plans(planner.state).values():
        if stored.is_cancelled:
            continue
        judged = JudgedPlan(planner.snapshot, stored)
        with planner.editor.editing() as edit:
            for table in judged.tables:
                place, news = table.place, dict[str, object]()
                if table.state == "dropped" and "gone_at" not in table.planned:
                    news["gone_at"] = judged.basis.clock
                if place.is_there and not place.problem and place.node != table.planned["subject"]["iri"]:
                    news["subject"] = subject_of(judged.store, place.node)
                if table.state != table.planned.get("logged_state", "waiting"):
                    news["logged_state"] = table.state
                    record(edit, stored.name, table.state, f"{place.fqn}: {table.reason}")
                    changes.append(f"Plan {stored.name}: {place.fqn} is {table.state}. {table.reason}")
                if news:
                    update_table(edit, table.key, (), **news)
    return changes


def _chosen(
    planner: Planner, tables: Sequence[str], all_orphans: bool, scope: str | None, owner: str | None
) -> dict[Term, str]:
    store, is_filtered = planner.editor.store, all_orphans or bool(scope or owner)
    if is_filtered == bool(tables):
        raise BadInput(
            "Name tables, by themselves or in a CSV, or else choose orphans: all, by scope or by owner."
        )
    references = [each.iri for each in orphans(store, scope, owner).orphans] if is_filtered else tables
    if not references:
        raise BadInput(
            "No orphan matches. `lakegraph orphans` says why; name a table to plan it all the same."
        )
    if len(references) > MOST_TABLES:
        raise BadInput(f"Add at most {MOST_TABLES:,} tables at once, and not {len(references):,}.")
    chosen = {node: value_of(store, node, "fqn") or "" for node in (one_table(store, r) for r in references)}
    for node, fqn in chosen.items():
        if value_of(store, node, "stub"):
            raise BadInput(f"{fqn} is only mentioned by other assets: it is gone, hidden or not scanned.")
    return chosen


def _named(judged: JudgedPlan, references: Sequence[str]) -> list[JudgedTable]:
    if not references:
        raise BadInput("Name at least one table of the plan.")
    by_node = {table.place.node: table for table in judged.tables}
    nodes = {one_table(judged.store, reference): reference for reference in references}
    for node, reference in nodes.items():
        if node not in by_node:
            raise UnknownName(f"{reference} is not in the plan {judged.plan.name}.")
    return [by_node[node] for node in nodes]
