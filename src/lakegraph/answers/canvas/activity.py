"""How lately each asset was active, as two bounds, so that "not seen" never turns into "inactive"."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from math import ceil, floor

from lakegraph.answers.basis import Basis
from lakegraph.answers.canvas.asset_table import AssetEdge, AssetTable

_SIGNS = ("createdAt", "lastReadAt", "lastWriteEventAt", "lastWriteAt", "lastRunAt", "lastRunEndedAt")
_DONE_BY_SOURCE = ("readsFrom", "writesTo", "queries")


@dataclass(frozen=True)
class Activity:
    """It was active in the last `within` days, if that is known, and was not in the last `quiet_for`."""

    within: int | None
    quiet_for: int


def watched_jobs(table: AssetTable, basis: Basis) -> set[str]:
    """Those whose runs this scan read. What an earlier one read cannot show that nothing happened since."""
    clock, read_at = datetime.fromisoformat(basis.clock), table.value("runsReadAt")
    return {iri for iri, time in read_at.items() if datetime.fromisoformat(time) >= clock}


def activity_of(table: AssetTable, edges: Iterable[AssetEdge], basis: Basis) -> dict[str, Activity]:
    """By IRI. To be created, read, written, run or billed is to be active."""
    value, watched = cache(table.value), watched_jobs(table, basis)
    clock = datetime.fromisoformat(basis.clock)

    @cache
    def age(time: str) -> float:
        return max((clock - datetime.fromisoformat(time)) / timedelta(days=1), 0)

    ages, contents = defaultdict(list), defaultdict(list)
    for sign in _SIGNS:
        for iri, time in value(sign).items():
            ages[iri].append(age(time))
    for iri, parent in value("liesIn").items():
        contents[parent].append(iri)
    for edge in edges:
        if edge.last_seen and edge.edge in _DONE_BY_SOURCE:
            ages[edge.source].append(age(edge.last_seen))

    def watched_days(iri: str) -> float:
        """How far back any activity would have been seen."""
        if iri in value("stub") or iri in value("doubt"):
            return 0
        if value("heat").get(iri, "unknown") != "unknown":
            # This is absent wherever a read could go unseen, as behind a shared view.
            return float(value("daysWithoutRead").get(iri, 0))
        if iri in value("runCount"):
            may_be_running = value("lastRunAt").get(iri) != value("lastFinishedRunAt").get(iri)
            return 0 if may_be_running or iri not in watched else basis.lookback_days
        return basis.window_days if iri in value("computeDbus") else 0

    @cache
    def of(iri: str) -> Activity:
        seen = ages[iri]
        if inside := [of(child) for child in contents.get(iri, ())]:
            known = [*map(ceil, seen), *(each.within for each in inside if each.within is not None)]
            quiet = min([*map(floor, seen), *(each.quiet_for for each in inside)])
            return Activity(min(known, default=None), quiet)
        within, quiet = min(map(ceil, seen), default=None), floor(min([watched_days(iri), *seen]))
        was_billed = value("computeDbus").get(iri) or value("billedDbus").get(iri)
        # The bill says that it worked in the window, and not on which day.
        if was_billed and (within is None or within > basis.window_days):
            return Activity(basis.window_days, 0)
        return Activity(within, 0 if was_billed and iri in value("computeDbus") else quiet)

    return {iri: of(iri) for iri in table.iris}
