"""When scans run by themselves: at an interval, or each day at a time."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

_INTERVAL = re.compile(r"([0-9]{1,4}) ?([smhd])")
_DAILY = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


@dataclass(frozen=True)
class Schedule:
    text: str
    every: timedelta | None = None
    at: time | None = None

    def next_after(self, last: datetime) -> datetime:
        if self.every:
            return last + self.every
        today = datetime.combine(last.astimezone(UTC), self.at or time(), UTC)
        return today if today > last else today + timedelta(days=1)


def parse_schedule(typed: str) -> Schedule:
    text = typed.strip().lower()
    if (interval := _INTERVAL.fullmatch(text)) and int(interval[1]):
        return Schedule(text, every=timedelta(**{_UNITS[interval[2]]: int(interval[1])}))
    if daily := _DAILY.fullmatch(text):
        return Schedule(text, at=time(int(daily[1]), int(daily[2])))
    raise ValueError("Write an interval such as 30m, 6h or 1d, or a time of day in UTC such as 02:00")
