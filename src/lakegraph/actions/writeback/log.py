"""What came of each attempt to publish a draft."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from lakegraph.actions.writeback.statements import Field
from lakegraph.store.user_state import Entry

KIND = "writeback"
Outcome = Literal["published", "unchanged", "conflict", "unreadable", "failed", "unknown"]
DONE: tuple[Outcome, ...] = ("published", "unchanged")
# An unknown one may have been applied. If it was not, its reversal finds nothing to change.
REVERTIBLE: tuple[Outcome, ...] = ("published", "unknown")


@dataclass(frozen=True)
class LogEntry:
    id: str
    draft: str
    asset: str
    field: Field
    key: str | None
    # What the workspace had just before, if `was_read`.
    before: str | None
    was_read: bool
    after: str | None
    sql: str
    outcome: Outcome
    detail: str
    can_revert: bool
    drafted_by: str
    published_by: str
    time: str


def log_entry(entry: Entry) -> LogEntry:
    body = entry.body
    return LogEntry(
        id=entry.key,
        asset=body["subject"]["name"],
        before=body.get("found"),
        was_read="found" in body,
        can_revert=body["outcome"] in REVERTIBLE,
        published_by=entry.author,
        time=entry.updated_at,
        **{n: body[n] for n in ("draft", "field", "key", "after", "sql", "outcome", "detail", "drafted_by")},
    )


def newest_first(entries: Iterable[Entry]) -> list[LogEntry]:
    return [log_entry(entry) for entry in entries][::-1]
