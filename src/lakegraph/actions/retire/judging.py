"""The state of each table of a plan, by one scan. The verdict on use is the graph's (`lg:useStatus`)."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, Literal

import pyoxigraph
from pyoxigraph import NamedNode, Quad, Store

from lakegraph.actions.retire.plans import PlannedTable, StoredPlan, minute
from lakegraph.actions.retire.whereabouts import TableFinder, Whereabouts
from lakegraph.actions.writeback.restoring import DROPPED_AS
from lakegraph.answers.basis import basis_of
from lakegraph.answers.blind_spots import BlindSpots, blind_spots_of
from lakegraph.answers.impact.impact import impact
from lakegraph.answers.labels import labels_of
from lakegraph.curation.holds import holds_of
from lakegraph.curation.overlay import changed
from lakegraph.curation.subjects import having, value_of
from lakegraph.model.phrases import listed
from lakegraph.model.vocab import LG
from lakegraph.sparql.catalogue import ask
from lakegraph.sparql.derivation import changing
from lakegraph.store.snapshot import Snapshot

TableState = Literal["waiting", "clear", "blocked", "kept", "dropped"]
Row = dict[str, Any]
Judged = tuple[TableState, str]

MOST_HOURS_SINCE_SCAN = 24
_at = datetime.fromisoformat


@dataclass
class JudgedTable:
    key: str
    planned: PlannedTable
    place: Whereabouts
    state: TableState
    reason: str

    @property
    def is_going(self) -> bool:
        return self.state in ("waiting", "clear")


class JudgedPlan:
    """`snapshot` must follow today's policy, and have what people said laid over it."""

    def __init__(self, snapshot: Snapshot, plan: StoredPlan) -> None:
        self.plan, self.store = plan, snapshot.open()
        self.basis, self._holds = basis_of(self.store), holds_of(self.store)
        finder = TableFinder(self.store)
        places = {key: finder.find(table) for key, table in plan.tables.items()}
        # An entry whose name has passed to another planned table must not speak for that one.
        self._present = {
            place.iri: plan.tables[key]
            for key, place in places.items()
            if place.is_there and not place.problem
        }
        # By table: the reads since its notice that nobody has cleared.
        self.reads, cleared = self._reads_since_notice()
        self._use = _without_reads(snapshot, cleared).open() if cleared else self.store
        self.links = self._by_table(self.store, "retire/links")
        self._doubts = self._by_table(self._use, "retire/doubts")
        self.tables = [
            JudgedTable(key, plan.tables[key], place, *self._judged(plan.tables[key], place))
            for key, place in sorted(places.items(), key=lambda pair: pair[1].fqn)
        ]
        self._follow_dependants()

    def open_doubts(self, place: Whereabouts) -> list[str]:
        accepted = self._present[place.iri].get("accepted", {}) if place.iri in self._present else {}
        return [row["doubt"] for row in self._doubts[place.iri] if row["doubt"] not in accepted]

    def linked(self, place: Whereabouts, link: str) -> dict[str, str]:
        """Names by IRI."""
        return {row["other"]: row["fqn"] for row in self.links[place.iri] if row["link"] == link}

    def dbt_warnings(self, tables: Iterable[JudgedTable]) -> list[str]:
        """A drop does not last while dbt builds the table."""
        advice = ((each.place.fqn, value_of(self.store, each.place.node, "howToStopDbt")) for each in tables)
        return [f"{fqn}: {text}" for fqn, text in advice if text]

    def readers(self, reads: list[Row]) -> str:
        labels = labels_of(self.store, {read["by"] for read in reads if read["by"]})
        names = {iri: f"{label.name} ({label.ref})" for iri, label in labels.items()}
        return listed(
            [f"{names.get(read['by'], read['reader'])} on {minute(read['last'])}" for read in reads]
        )

    def _by_table(self, store: Store, query: str) -> dict[str, list[Row]]:
        found: dict[str, list[Row]] = defaultdict(list)
        for row in ask(store, query, table=list(self._present)) if self._present else ():
            found[row["table"]].append(row)
        return found

    def _reads_since_notice(self) -> tuple[dict[str, list[Row]], set[str]]:
        since = [
            (read, table.get("cleared", {}).get(read["reader"]))
            for iri, reads in self._by_table(self.store, "retire/reads").items()
            if "announced_at" in (table := self._present[iri])
            for read in reads
            if _at(read["last"]) >= _at(table["announced_at"])
        ]
        cleared = {read["read"] for read, until in since if until and _at(read["last"]) <= _at(until)}
        left: dict[str, list[Row]] = defaultdict(list)
        for read, _ in since:
            if read["read"] not in cleared:
                left[read["table"]].append(read)
        return left, cleared

    def _judged(self, table: PlannedTable, place: Whereabouts) -> Judged:
        if not (place.is_there or place.problem):
            return "dropped", f"It was gone by {minute(table.get('gone_at', self.basis.clock))}."
        # What belongs to a table goes with it.
        parts = (node[1:-1] for node in having(self.store, "belongsTo", NamedNode(place.iri)))
        if hold := next(filter(None, map(self._holds.get, (place.iri, *parts))), None):
            return "kept", str(hold)
        if self.plan.is_cancelled:
            return "blocked", "The plan was cancelled."
        if not place.problem and value_of(self.store, place.node, "isStale"):
            return "blocked", (
                "The last scan did not see it. Scan its schema, with --accept-loss after a large drop."
            )
        if obstacle := place.problem or self._sign_of_use(place) or self._why_not_droppable(place):
            return "blocked", obstacle
        if doubts := self.open_doubts(place):
            return "blocked", (
                f"Its use is unknown: {'; '.join(doubts)}. "
                "Settle that, or have someone accept the doubt with `lakegraph retire accept`."
            )
        if pending := self._what_it_waits_for(table):
            return "waiting", pending
        return "clear", self._proof(table, place)

    def _sign_of_use(self, place: Whereabouts) -> str | None:
        if reads := self.reads[place.iri]:
            return (
                f"Read since the notice by {self.readers(reads)}. "
                "If that was only a look, `lakegraph retire clear` clears it."
            )
        status = value_of(self._use, place.node, "useStatus")
        if status == "orphan" or (status in ("unknown", "too-new") and self._doubts[place.iri]):
            return None
        answer = impact(self._use, place.iri, self._blind_spots, certain=True)
        users = [each.fqn or each.name for each in answer.affected] + [each.name for each in answer.readers]
        return f"In use{f' by {listed(list(dict.fromkeys(users)))}' if users else ''}. {answer.reason}"

    def _why_not_droppable(self, place: Whereabouts) -> str | None:
        if keeper := value_of(self.store, place.node, "belongsTo"):
            return f"It belongs to {labels_of(self.store, [keeper])[keeper].ref}, and goes only with that."
        if value_of(self.store, place.node, "tableType") not in DROPPED_AS or "${" in place.fqn:
            return "lakegraph cannot write a safe drop for a table of this type or name. Retire it by hand."
        return None

    def _what_it_waits_for(self, table: PlannedTable) -> str | None:
        if "announced_at" not in table:
            return "It has not been announced. `lakegraph retire announce` starts the wait."
        now, clock, ends = datetime.now(UTC), _at(self.basis.clock), _at(table["wait_ends"])
        when = minute(table["wait_ends"])
        if ends > _at(table["announced_at"]):
            if now < ends:
                return f"The wait ends on {when}."
            if clock < ends:
                return f"The wait ended on {when}, after the last scan. Scan again."
            if not self._lineage_until:
                return "The last scan did not read lineage, so reads during the wait are not known."
            if _at(self._lineage_until) < ends:
                return f"Lineage ends on {minute(self._lineage_until)}, before {when}. Scan again later."
            if clock - _at(table["announced_at"]) > timedelta(days=self.basis.lookback_days):
                return "The scan does not look back as far as the notice. Raise LAKEGRAPH_LOOKBACK_DAYS."
        if now - clock > timedelta(hours=MOST_HOURS_SINCE_SCAN):
            return f"The last scan is over {MOST_HOURS_SINCE_SCAN} hours old. Scan again."
        return None

    def _proof(self, table: PlannedTable, place: Whereabouts) -> str:
        people = sorted({table["accepted"][row["doubt"]] for row in self._doubts[place.iri]})
        parts = [
            f"No use was seen, and {listed(people)} accepted the doubt." if people else "Nothing uses it.",
            "There was no wait."
            if table["wait_ends"] == table["announced_at"]
            else f"No {'uncleared ' * ('cleared' in table)}read followed the notice.",
        ]
        if "scripted_at" in table:
            parts.append(f"It is in the script of {minute(table['scripted_at'])}.")
        return " ".join(parts)

    def _follow_dependants(self) -> None:
        """An unused view breaks too if its table goes first, so a table is no further on than any of them."""
        by_iri = {table.place.iri: table for table in self.tables}
        has_changed = True
        while has_changed:
            has_changed = False
            for table in self.tables:
                for iri, name in self.linked(table.place, "dependant").items():
                    state = by_iri[iri].state if iri in by_iri else "not in the plan"
                    if table.is_going and state not in ("clear", "dropped", table.state):
                        table.state = "waiting" if state == "waiting" else "blocked"
                        table.reason, has_changed = f"{name} is built from it, and is {state}.", True

    @cached_property
    def _blind_spots(self) -> BlindSpots:
        return blind_spots_of(self._use)

    @cached_property
    def _lineage_until(self) -> str | None:
        return next((row["until"] for row in ask(self.store, "retire/lineage")), None)


def _without_reads(snapshot: Snapshot, reads: Collection[str]) -> Snapshot:
    """Use is derived again as if these reads were over, since a table in use is given no doubts."""

    def forget(store: Store) -> None:
        with ThreadPoolExecutor(2) as threads, changing(store, "lg:isCurrent", threads):
            for read in reads:
                store.remove(Quad(NamedNode(read), NamedNode(LG.isCurrent[1:-1]), pyoxigraph.Literal(True)))

    return changed(snapshot, "\0".join(("cleared", *sorted(reads))).encode(), forget)
