"""Which scans a workspace keeps. Days and months are those of UTC."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel, ConfigDict, Field


class Retention(BaseModel):
    """A scan stays if any of these keeps it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    all_days: int = Field(default=2, ge=0, le=36_500, description="Days for which every scan is kept.")
    daily_days: int = Field(default=35, ge=0, le=36_500, description="Days back whose last scan is kept.")
    monthly_months: int = Field(default=24, ge=0, le=1_200, description="Months back whose last is kept.")
    newest: int = Field(default=2, ge=1, description="So many of the newest are kept, however old.")

    def keeps(self, clocks: Mapping[str, datetime], now: datetime) -> set[str]:
        """Of scans by id. The last of a day or month is the one that answers for its last date."""
        today, in_order = now.astimezone(UTC).date(), sorted(clocks)
        kept = set(in_order[-self.newest :])
        last_of: dict[tuple[int, ...], str] = {}
        for scan_id in in_order:
            day = clocks[scan_id].astimezone(UTC).date()
            if now - clocks[scan_id] <= timedelta(days=self.all_days):
                kept.add(scan_id)
            if (today - day).days <= self.daily_days:
                last_of[day.year, day.month, day.day] = scan_id
            if 12 * (today.year - day.year) + today.month - day.month <= self.monthly_months:
                last_of[day.year, day.month] = scan_id
        return kept | set(last_of.values())
