"""What each owner is told. It is plain text, which whoever sends it must keep as text."""

from collections import defaultdict
from dataclasses import dataclass
from hashlib import blake2b

from lakegraph.actions.retire.plans import PlannedTable, StoredPlan, all_plans, minute
from lakegraph.model.phrases import counted
from lakegraph.store.user_state import UserState


@dataclass(frozen=True)
class Notice:
    """`id` never changes, so a sender can deliver each once. `owner` is None for tables without one."""

    id: str
    plan: str
    owner: str | None
    announced: str
    wait_ends: str
    tables: list[str]
    subject: str
    body: str


def notices_to_send(state: UserState) -> list[Notice]:
    """Those of all open plans, for tables that no script has taken yet."""
    plans = (plan for plan in all_plans(state).values() if not plan.is_cancelled)
    return [notice for plan in plans for notice in notices_of(plan, pending_only=True)]


def notices_of(plan: StoredPlan, *, pending_only: bool = False) -> list[Notice]:
    """One for each owner and each time that the plan was announced."""
    groups = defaultdict(list)
    for table in plan.tables.values():
        if "announced_at" in table and not (pending_only and ("scripted_at" in table or "gone_at" in table)):
            groups[table["announced_at"], table["announced_to"] or ""].append(table)
    return [_notice(plan.name, groups[key]) for key in sorted(groups)]


def _notice(plan: str, tables: list[PlannedTable]) -> Notice:
    first, names = tables[0], sorted(table["subject"]["name"] for table in tables)
    owner, author, ends = first["announced_to"], first["announced_by"], first["wait_ends"]
    id_ = blake2b(f"{plan}\0{first['announced_at']}\0{owner}".encode(), digest_size=8).hexdigest()
    whose = f"owned by {owner}" if owner else "without an owner"
    lines = [
        f"{author} plans to drop these tables, {whose}, after {minute(ends)}. No use of them was seen.",
        "",
        *(f"  {name}" for name in names),
        "",
        f"If one is needed, tell {author}, or record a hold: lakegraph retire keep TABLE --reason TEXT",
    ]
    subject = f"{counted(len(names), 'table')} to be retired after {ends[:10]} ({plan})"
    return Notice(id_, plan, owner, first["announced_at"], ends, names, subject, "\n".join(lines))
