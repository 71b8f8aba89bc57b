"""Statements over the look-back that read only the days whose result is not kept from an earlier scan.

A statement gives its rows apart for a few ranges of days. A range is used again only while its fingerprint
stays the same, which takes in the statement, who asks, and the tally of each day in each table that it reads.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from hashlib import blake2b
from itertools import pairwise
from typing import cast

from lakegraph.model.storage_paths import without_credentials
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.system.dated import NEAR_DAYS, NEVER, dated_rows
from lakegraph.sources.databricks.system.folding import folded
from lakegraph.sources.databricks.system.system_tables import days_back, moments_of, named_in
from lakegraph.sources.databricks.system.tallies import DayTally, first_tallied_day, tallies
from lakegraph.store.kept_days import DayRange, PackedRows

# A statement that is still running changes its row in query history, which no tally shows.
_OPEN_DAYS = NEAR_DAYS + 1
# A range is read again once the start of the look-back or of a count has moved into it. Those that lie just
# ahead are therefore short. A range for each day would multiply the rows of a first scan by 365.
_CUTS_AFTER_START = (8, 32, 128)
_CUTS_AFTER_MOMENT = (0, 4)
_WEEK_DAYS = 7


def piece(day: str = "event_date") -> dict[str, str]:
    """The column to group by, and to select, that says which range a row is of."""
    return {"piece": f"substr(:pieces, datediff({day}, :first_day) + 1, 1)"}


@dataclass
class _Piece:
    since: date
    until: date
    rows: PackedRows
    is_kept: bool = False

    @property
    def has_secrets(self) -> bool:
        """A path in lineage may be signed. Without its signature, it would fall together with other rows."""
        texts = {value for row in self.rows.values for value in row if isinstance(value, str)}
        return any(without_credentials(text) != text for text in texts if ":" in text or "/" in text)


class _Statement:
    def __init__(
        self, reading: WorkspaceReading, sql: str, parameters: Mapping[str, object], tables: Iterable[str]
    ) -> None:
        self._reading, self._sql, self._parameters = reading, sql, parameters
        # They come before any row does, so a row that arrives in between shows as a change the next time.
        self._own, *self._joined = (tallies(reading, table) for table in tables)
        values = named_in(sql, parameters)
        self.since = cast(date, values.pop("since"))
        of_the_clock = sorted(name for name in moments_of(reading) if isinstance(values.get(name), int))
        self._moments = [cast(int, values.pop(name)) for name in of_the_clock]
        self._asked = repr(
            [sql, sorted(values.items()), reading.plan.identity.model_dump(exclude={"profile"})]
        )
        is_wide = self._joined or self._moments
        self.horizon = max(self.since, days_back(reading, _WEEK_DAYS if is_wide else _OPEN_DAYS))
        moments = [datetime.fromtimestamp(moment / 1000, UTC).date() for moment in self._moments]
        cuts = {
            *(self.since + timedelta(days=days) for days in _CUTS_AFTER_START),
            *(day + timedelta(days=days) for day in moments for days in _CUTS_AFTER_MOMENT),
        }
        self._cuts = sorted({self.horizon, *(cut for cut in cuts if cut < self.horizon)})

    def cuts_within(self, since: date, until: date) -> list[date]:
        return [cut for cut in self._cuts if since < cut < until]

    def has_rows(self, since: date, until: date) -> bool:
        return bool(_between(self._own, since, until))

    def range_of(self, since: date, until: date) -> DayRange:
        own, near = _between(self._own, since, until), timedelta(days=NEAR_DAYS)
        joined = [_between(each, since - near, until + near) for each in self._joined]
        # It is all the same where a moment lies, as long as every row stays on its side of it.
        first, last = min((t.first for _, t in own), default=0), max((t.last for _, t in own), default=0)
        sides = ["after" if m <= first else "before" if m > last else m for m in self._moments]
        described = repr([self._asked, own, joined, sides]).encode()
        return DayRange(since, until, blake2b(described, digest_size=16).hexdigest())

    def read(self, since: date, until: date) -> list[_Piece]:
        bounds = [since, *self.cuts_within(since, until), until]
        by_letter: dict[str, PackedRows] = defaultdict(PackedRows)
        # A letter for each day up to the horizon. The days after it have none.
        days = (since + timedelta(days=n) for n in range((min(until, self.horizon) - since).days))
        letters = "".join(chr(ord("a") + bisect_right(bounds, day)) for day in days)
        if until == NEVER or self.has_rows(since, until):
            asked = {**self._parameters, "since": since, "first_day": since, "pieces": letters}
            for row in dated_rows(self._reading, self._sql, asked, until):
                by_letter[row.pop("piece")].add(row)
        return [
            _Piece(start, end, by_letter[letters[(start - since).days :][:1]])
            for start, end in pairwise(bounds)
        ]


def _between(tallied: Mapping[date, DayTally], since: date, until: date) -> list[tuple[date, DayTally]]:
    return sorted(each for each in tallied.items() if since <= each[0] < until)


def incremental_rows(
    reading: WorkspaceReading, name: str, sql: str, parameters: Mapping[str, object], *tables: str
) -> Iterator[Json]:
    """What `dated_rows` would give. The first of `tables` has the rows that count, and the rest are joined.

    The statement groups by `piece`, and uses the clock only to compare its own rows' times with `moments_of`.
    """
    if not (kept := reading.plan.kept_days) or cast(date, parameters["since"]) < first_tallied_day(reading):
        for row in dated_rows(reading, sql, {**parameters, "first_day": parameters["since"], "pieces": ""}):
            del row["piece"]
            yield row
        return
    statement = _Statement(reading, sql, parameters, tables)
    pieces: list[_Piece] = []
    reached = statement.since
    for days in kept.ranges(name):
        is_wanted = reached <= days.since < days.until <= statement.horizon
        if (
            is_wanted
            and days == statement.range_of(days.since, days.until)
            and (rows := kept.read(name, days))
        ):
            pieces += statement.read(reached, days.since) if reached < days.since else []
            pieces.append(_Piece(days.since, days.until, rows, is_kept=True))
            reached = days.until
    pieces = _joined(statement, pieces + statement.read(reached, NEVER))
    closed = {
        statement.range_of(each.since, each.until): each
        for each in pieces
        if each.until != NEVER and statement.has_rows(each.since, each.until) and not each.has_secrets
    }
    kept.replace(name, closed, {days: each.rows for days, each in closed.items() if not each.is_kept})
    del closed
    yield from folded((row for _ in range(len(pieces)) for row in pieces.pop(0).rows.rows()), are_shared=True)


def _joined(statement: _Statement, pieces: list[_Piece]) -> list[_Piece]:
    """Or each scan would add one."""
    joined = pieces[:1]
    for later in pieces[1:]:
        if statement.cuts_within((earlier := joined[-1]).since, later.until):
            joined.append(later)
        else:
            rows = PackedRows(folded([*earlier.rows.rows(), *later.rows.rows()], are_shared=True))
            joined[-1] = _Piece(earlier.since, later.until, rows)
    return joined
