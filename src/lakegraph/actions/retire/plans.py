"""Plans as they are stored. Each table and each line of the log is an entry, so that an edit stays small."""

import re
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import NotRequired, TypedDict, cast

from lakegraph.curation.subjects import Subject
from lakegraph.model.errors import BadInput, Conflict, UnknownName
from lakegraph.model.names import did_you_mean
from lakegraph.store.user_state import Edit, Entry, UserState

PLAN, TABLE, LOG = "retirement", "retirement-table", "retirement-log"
DEFAULT_WAIT, LONGEST_WAIT = 14, 365
LONGEST_NAME = 100
_NAME = re.compile(r"\w[\w .-]*")


class PlannedTable(TypedDict):
    """Times are ISO 8601. `subject` has the id that the table had when it was planned or scripted."""

    subject: Subject
    # The clock of the scan that it was planned from, and whether it was then one of a series of rebuilds.
    seen_at: str
    is_rebuilt: bool
    # Its writers at that time, and what they and the table itself were billed in 30 days, by IRI.
    writers: list[str]
    bills: dict[str, float] | None
    accepted: NotRequired[dict[str, str]]  # Who accepted each doubt.
    cleared: NotRequired[dict[str, str]]  # The last read of each reader that a person cleared.
    announced_at: NotRequired[str]
    announced_by: NotRequired[str]
    announced_to: NotRequired[str | None]
    wait_ends: NotRequired[str]
    scripted_at: NotRequired[str]
    gone_at: NotRequired[str]
    logged_state: NotRequired[str]


@dataclass(frozen=True)
class PlanEvent:
    time: str
    author: str
    action: str
    detail: str


@dataclass(frozen=True)
class StoredPlan:
    name: str
    author: str
    created: str
    wait_days: int
    is_cancelled: bool
    tables: dict[str, PlannedTable]  # By the key of the entry.


def checked_name(name: str) -> str:
    if len(name) > LONGEST_NAME or not _NAME.fullmatch(name):
        raise BadInput(
            f"A plan's name has up to {LONGEST_NAME} letters, digits, spaces and . _ - and starts with a "
            "letter or digit, such as q1-cleanup."
        )
    return name


def all_plans(source: UserState | Edit) -> dict[str, StoredPlan]:
    plans = {entry.key: StoredPlan(entry.key, **entry.body, tables={}) for entry in source.entries(PLAN)}
    for entry in source.entries(TABLE):
        if plan := plans.get(_plan_of(entry)):
            plan.tables[entry.key] = cast(PlannedTable, entry.body)
    return plans


def plan_named(source: UserState | Edit, name: str) -> StoredPlan:
    if name not in (plans := all_plans(source)):
        hint = did_you_mean(name, plans) or " `lakegraph retire status` lists them."
        raise UnknownName(f"There is no plan {name[:LONGEST_NAME]!r}.{hint}")
    return plans[name]


def open_plan(source: UserState | Edit, name: str) -> StoredPlan:
    if (plan := plan_named(source, name)).is_cancelled:
        raise Conflict(f"The plan {name} was cancelled. `lakegraph retire plan` starts it afresh.")
    return plan


def save_plan(edit: Edit, plan: StoredPlan) -> None:
    edit.put(
        PLAN, plan.name, {key: value for key, value in vars(plan).items() if key not in ("name", "tables")}
    )


def update_table(edit: Edit, key: str, without: Collection[str] = (), **fields: object) -> None:
    if not (entry := edit.get(TABLE, key)):
        raise Conflict("The plan was changed meanwhile. Look at it, and try again.")
    edit.put(TABLE, key, {name: value for name, value in entry.body.items() if name not in without} | fields)


def record(edit: Edit, plan: str, action: str, detail: str) -> None:
    edit.put(LOG, f"{plan}/{secrets.token_hex(6)}", {"action": action, "detail": detail})


def log_of(state: UserState, plan: str) -> list[PlanEvent]:
    """Oldest first."""
    entries = (entry for entry in state.entries(LOG) if _plan_of(entry) == plan)
    return [PlanEvent(entry.updated_at, entry.author, **entry.body) for entry in entries]


def minute(time: str) -> str:
    return f"{datetime.fromisoformat(time):%Y-%m-%d %H:%M} UTC"


def _plan_of(entry: Entry) -> str:
    return entry.key.partition("/")[0]
