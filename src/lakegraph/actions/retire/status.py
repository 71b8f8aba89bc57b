"""A plan as every front shows it."""

from dataclasses import dataclass
from typing import Literal

from lakegraph.actions.retire.judging import JudgedPlan, JudgedTable, TableState
from lakegraph.actions.retire.money import PlanCosts, Spend
from lakegraph.actions.retire.notices import Notice, notices_of
from lakegraph.actions.retire.plans import PlanEvent, all_plans, log_of, plan_named
from lakegraph.answers.basis import Basis
from lakegraph.answers.labels import Label, labels_of
from lakegraph.curation.subjects import value_of
from lakegraph.model.phrases import counted, listed
from lakegraph.model.results import Result
from lakegraph.store.snapshot import Snapshot
from lakegraph.store.user_state import UserState

TableStep = Literal["accept", "clear", "keep"]


@dataclass(frozen=True)
class TableStatus:
    fqn: str
    state: TableState
    reason: str
    owner: str | None
    wait_ends: str | None
    # What a person can do about it.
    steps: list[TableStep]


@dataclass(frozen=True, repr=False)
class PlanStatus(Result):
    """The jobs and the savings are for the tables that are waiting, clear or dropped."""

    main_list = "tables"

    name: str
    author: str
    created: str
    wait_days: int
    cancelled: bool
    tables: list[TableStatus]
    jobs_to_stop: list[Label]
    # They serve something that stays, too.
    jobs_to_edit: list[Label]
    savings: float | None
    currency: str | None
    spend: Spend | None
    # Writers of dropped tables that have nothing else to write, and have not been stopped.
    still_running: list[Label]
    notices: list[Notice]
    log: list[PlanEvent]
    notes: list[str]
    basis: Basis


def statuses(snapshot: Snapshot, state: UserState) -> list[PlanStatus]:
    return [status(snapshot, state, name) for name in sorted(all_plans(state))]


def status(snapshot: Snapshot, state: UserState, name: str) -> PlanStatus:
    judged = JudgedPlan(snapshot, plan := plan_named(state, name))
    store, costs = judged.store, PlanCosts(judged.store)
    dropped = [table for table in judged.tables if table.state == "dropped"]
    retired = [table for table in judged.tables if table.is_going] + dropped
    to_stop, to_edit = costs.retirements.writers_of({table.place.iri for table in retired})
    # A writer that now fails leaves no lineage, and is known only from the plan.
    gone = {table.place.iri for table in dropped}
    earlier = {writer for table in dropped for writer in table.planned["writers"]}
    running = {
        writer
        for writer in earlier | to_stop
        if value_of(store, f"<{writer}>", "kind") in ("Job", "Pipeline")
        and not value_of(store, f"<{writer}>", "hasStopped")
        and costs.retirements.outputs_of(writer) <= gone
    }
    labels = labels_of(store, to_stop | to_edit | running)
    savings, unsure = costs.savings(retired)

    def labelled(writers: set[str]) -> list[Label]:
        return sorted((labels[each] for each in writers), key=lambda label: label.ref)

    notes = []
    halted = [t for t in judged.tables if "scripted_at" in t.planned and t.state in ("kept", "blocked")]
    if halted:
        names = listed([table.place.fqn for table in halted])
        notes.append(f"Do not run the drop.sql that was written: {names} may no longer go.")
    notes += judged.dbt_warnings(retired)
    if not costs.ledger.saw_jobs:
        notes.append(
            "The bill or the jobs' writes were not read: savings are unknown, and jobs may be missing."
        )
    elif unsure:
        notes.append(f"What {counted(unsure, 'table')} would save is not known, and is not in the total.")
    return PlanStatus(
        name=name,
        author=plan.author,
        created=plan.created,
        wait_days=plan.wait_days,
        cancelled=plan.is_cancelled,
        tables=[
            TableStatus(
                table.place.fqn,
                table.state,
                table.reason,
                value_of(store, table.place.node, "ownerName") or table.planned.get("announced_to"),
                table.planned.get("wait_ends"),
                _steps(judged, table),
            )
            for table in judged.tables
        ],
        jobs_to_stop=labelled(to_stop | running),
        jobs_to_edit=labelled(to_edit),
        savings=savings,
        currency=costs.ledger.bill.currency,
        spend=costs.spend(dropped),
        still_running=labelled(running),
        notices=notices_of(plan),
        log=log_of(state, name),
        notes=notes,
        basis=judged.basis,
    )


def _steps(judged: JudgedPlan, table: JudgedTable) -> list[TableStep]:
    if not table.place.is_there or table.state == "kept":
        return []
    if judged.reads[table.place.iri]:
        return ["clear", "keep"]
    return ["accept", "keep"] if judged.open_doubts(table.place) else ["keep"]
