"""When scans run by themselves: at an interval, each day at a time, or by a cron expression."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from cronsim import CronSim, CronSimError

_INTERVAL = re.compile(r"([0-9]{1,4}) ?([smhd])")
_DAILY = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


@dataclass(frozen=True)
class Schedule:
    text: str
    every: timedelta | None = None
    cron: str = ""

    def next_after(self, last: datetime) -> datetime:
        return last + self.every if self.every else next(CronSim(self.cron, last.astimezone(UTC)))


def parse_schedule(typed: str) -> Schedule:
    text = " ".join(typed.lower().split())
    if (interval := _INTERVAL.fullmatch(text)) and int(interval[1]):
        return Schedule(text, every=timedelta(**{_UNITS[interval[2]]: int(interval[1])}))
    if daily := _DAILY.fullmatch(text):
        return Schedule(text, cron=f"{daily[2]} {daily[1]} * * *")
    # Six fields are refused, as Quartz, which Databricks uses, numbers the weekdays differently.
    if len(text.split()) == 5:
        with suppress(CronSimError, StopIteration, ValueError):
            (schedule := Schedule(text, cron=text)).next_after(datetime.now(UTC))
            return schedule
    raise ValueError(
        "Write an interval such as 30m, 6h or 1d, a time of day in UTC such as 02:00, "
        "or a cron expression of five fields such as 0 2 * * mon-fri"
    )
