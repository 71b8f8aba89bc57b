"""Tables that nothing uses. The verdicts are in the graph (`lg:useStatus`); this gathers their evidence."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from heapq import nsmallest
from typing import Any

from pyoxigraph import Store

from lakegraph.answers.basis import Basis, Gap, coverage_gaps
from lakegraph.answers.blind_spots import blind_spots_of
from lakegraph.answers.cost.allocation import Allocation
from lakegraph.answers.cost.cents import add_up
from lakegraph.answers.cost.ledger import CostLedger
from lakegraph.answers.cost.savings import Retirements
from lakegraph.answers.cost.storage import monthly_storage
from lakegraph.answers.labels import Label, labels_of
from lakegraph.curation.holds import Hold, holds_of
from lakegraph.model import results
from lakegraph.model.errors import UnknownName
from lakegraph.model.kinds import sources_of
from lakegraph.model.names import did_you_mean, parse_name
from lakegraph.model.results import Result, as_rows
from lakegraph.sparql.catalogue import ask

Row = dict[str, Any]

_LONGEST_CHAIN = 100
_FEW = 3


@dataclass(frozen=True)
class Orphan:
    """`dead_chain` is the orphans that it feeds, nearest first; `dead_feeders` those that feed it.
    Each holds the nearest hundred, and `is_chain_cut` says that there are more.

    `savings` is its part of what retiring all the listed orphans would save. `storage` is the estimate
    for a month of its files, which is in neither that nor `cost`.
    """

    fqn: str
    type: str
    owner: str | None
    cost: float | None
    savings: float | None
    size_bytes: int | None
    storage: float | None
    created: str
    last_read: str | None
    last_write: str | None
    evidence: list[str]
    # The part of the evidence that says how each way of use was found silent.
    checked: list[str]
    writers: list[Label]
    dead_chain: list[str]
    dead_feeders: list[str]
    is_chain_cut: bool
    former_dependants: list[Label]
    iri: str


@dataclass(frozen=True)
class Settlement:
    """The unknown tables that this step would settle, the costliest first. `cost` adds up what is known."""

    step: str
    tables: list[str]
    cost: float | None


@dataclass(frozen=True, repr=False)
class Orphans(Result):
    main_list = "orphans"

    orphans: list[Orphan]
    savings: float | None
    storage: float | None
    unknown: list[results.Row]
    settle: list[Settlement]
    # Of the orphans and the unknown tables.
    holds: list[Hold]
    unowned: list[results.Row]
    unused_compute: list[results.Row]
    counts: dict[str, int]
    currency: str | None
    gaps: list[Gap]
    notes: list[str]
    basis: Basis

    def caveats(self) -> list[str]:
        unjudged = f"Not all tables could be judged. See `unknown`, which has {len(self.unknown):,}."
        return super().caveats() + [unjudged] * bool(self.unknown)


def orphans(
    store: Store, scope: str | None = None, owner: str | None = None, storage_price: float | None = None
) -> Orphans:
    blind_spots, ledger, tables = blind_spots_of(store), CostLedger(store), ask(store, "orphans/statuses")
    is_asked_for, costs = _filter(tables, scope, owner), Allocation(store, ledger).of_asset

    def rows(query: str) -> list[Row]:
        return [_in_cents(row, costs) for row in ask(store, query) if is_asked_for(row)]

    def stored(query: str) -> list[Row]:
        return [row | {"storage": monthly_storage(row["size_bytes"], storage_price)} for row in rows(query)]

    found = _OrphanEvidence(store, ledger, stored("orphans"), blind_spots.basis).orphans()
    unknown = stored("unjudged-tables")
    unused = {*(orphan.iri for orphan in found), *(row["iri"] for row in unknown)}
    holds = [hold for table, hold in holds_of(store).items() if table in unused]
    unsure = sum(orphan.savings is None for orphan in found) if ledger.saw_jobs else 0
    about_savings = f"What {unsure:,} of the orphans would save is not known, and is not in the total."
    return Orphans(
        orphans=found,
        savings=_total(orphan.savings for orphan in found) if found or not ledger.saw_jobs else 0.0,
        storage=_total(orphan.storage for orphan in found),
        unknown=as_rows(unknown),
        settle=_settlements(unknown),
        holds=holds,
        unowned=as_rows(rows("unowned-assets")),
        unused_compute=[] if scope or owner else as_rows(ask(store, "unused-compute")),
        counts=dict(sorted(Counter(row["status"] for row in tables if is_asked_for(row)).items())),
        currency=ledger.bill.currency,
        gaps=[
            *blind_spots.gaps(),
            *coverage_gaps(store, *sources_of("hasCharge", "wroteInWindow", "sizeBytes")),
        ],
        notes=[*map(str, holds), *blind_spots.notes, *[about_savings] * bool(unsure)],
        basis=blind_spots.basis,
    )


def _filter(tables: list[Row], scope: str | None, owner: str | None) -> Callable[[Row], bool]:
    """A filter that matches no table is refused, since an empty list would read as good news."""
    prefix = "".join(f"{part}." for part in parse_name(scope)).removesuffix("*.") if scope else ""
    login = owner and owner.strip().casefold()
    if prefix and not any(f"{row['fqn']}.".startswith(prefix) for row in tables):
        scopes = {".".join(row["fqn"].split(".")[:length]) for row in tables for length in (1, 2, 3)}
        raise UnknownName(f"The scan has no table in {scope!r}.{did_you_mean(prefix[:-1], scopes)}")
    owners = {row["owner"].casefold() for row in tables if row["owner"]}
    if login and login not in owners:
        raise UnknownName(f"{owner!r} owns no table in the scan.{did_you_mean(login, owners)}")
    return lambda row: (
        f"{row['fqn'] or ''}.".startswith(prefix) and (not login or (row["owner"] or "").casefold() == login)
    )


def _in_cents(row: Row, costs: dict[str, float]) -> Row:
    return row | {"cost": costs[row["iri"]]} if row.get("cost") else row


def _total(amounts: Iterable[float | None]) -> float | None:
    known = [amount for amount in amounts if amount is not None]
    return add_up(*known) if known else None


def _settlements(unknown: list[Row]) -> list[Settlement]:
    by_step = defaultdict(list)
    for row in unknown:
        by_step[row["step"]].append(row)
    found = (
        Settlement(step, [row["fqn"] for row in rows], _total(row["cost"] for row in rows))
        for step, rows in by_step.items()
    )
    return sorted(found, key=lambda each: (-(each.cost or 0), -len(each.tables), each.step))


class _OrphanEvidence:
    def __init__(self, store: Store, ledger: CostLedger, rows: list[Row], basis: Basis) -> None:
        self._rows, self._basis = rows, basis
        self._links: dict[tuple[str, str], list[str]] = defaultdict(list)
        for link in ask(store, "orphans/links"):
            self._links[link["orphan"], link["link"]].append(link["other"])
            if link["link"] == "feeds":
                self._links[link["other"], "fed by"].append(link["orphan"])
        for others in self._links.values():
            others.sort()
        # By orphan, or under None for what holds of them all.
        self._proofs: dict[str | None, list[str]] = defaultdict(list)
        for row in ask(store, "orphans/proofs"):
            self._proofs[None if row["is_scan"] else row["holder"]].append(f"{row['way']}: {row['proof']}.")
        self._retired = {row["iri"] for row in rows}
        linked = (other for (_, link), others in self._links.items() if link != "caveat" for other in others)
        self._labels = labels_of(store, {*linked, *self._retired})
        self._retirements = Retirements(store, ledger)
        self._savings = self._retirements.parts_of(self._retired)
        sole, _ = self._retirements.writers_of(self._retired)
        # Enough of each one's outputs to name a few beside any one of them, and to know that there are more.
        self._first_outputs = {
            writer: nsmallest(
                _FEW + 2, (self._labels[each].ref for each in self._retirements.outputs_of(writer))
            )
            for writer in sole
        }

    def orphans(self) -> list[Orphan]:
        return list(map(self._orphan, self._rows))

    def _orphan(self, row: Row) -> Orphan:
        iri = row["iri"]
        fed, feeders, savings = self._chain(iri, "feeds"), self._chain(iri, "fed by"), self._savings[iri]
        checked = sorted(self._proofs[None] + self._proofs[iri])
        return Orphan(
            **{name: value for name, value in row.items() if name != "history_read_at"},
            # A writer without a bill of its own may save any amount.
            savings=savings or None if row["cost"] is None else savings,
            evidence=self._statements(row, fed) + checked,
            checked=checked,
            writers=self._linked(iri, "writer") + self._linked(iri, "paused writer"),
            dead_chain=fed[:_LONGEST_CHAIN],
            dead_feeders=feeders[:_LONGEST_CHAIN],
            is_chain_cut=max(len(fed), len(feeders)) > _LONGEST_CHAIN,
            former_dependants=self._linked(iri, "former"),
        )

    def _statements(self, row: Row, fed: list[str]) -> list[str]:
        iri, last_read, read_at = row["iri"], row["last_read"], row["history_read_at"]
        writers, paused = ([w.name for w in self._linked(iri, link)] for link in ("writer", "paused writer"))
        stopped = self._retirements.stopped_with(iri, self._first_outputs.keys())
        others = sorted({ref for each in stopped for ref in self._first_outputs.get(each, ())} - {row["fqn"]})
        statements = [
            f"Last read on {last_read[:10]}." if last_read else "Lineage holds no read of it.",
            f"All that it feeds is unused: {_first_few(fed)}." if fed else "Nothing needs it.",
            writers and f"Still written by {', '.join(writers)}.",
            paused and f"It was written by {', '.join(paused)}, now paused.",
            others and f"Its savings come only if these go too: {_first_few(others)}.",
            *sorted(self._links.get((iri, "caveat"), ())),
            read_at
            and read_at[:10] != self._basis.clock[:10]
            and f"Its history was last read on {read_at[:10]}: a later write shows only by lineage.",
        ]
        return [statement for statement in statements if isinstance(statement, str)]

    def _linked(self, orphan: str, link: str) -> list[Label]:
        labels = (self._labels[other] for other in self._links.get((orphan, link), ()))
        return sorted(labels, key=lambda label: label.ref)

    def _chain(self, orphan: str, link: str) -> list[str]:
        """One more than is listed, if there are more."""
        reached, seen = [orphan], {orphan}
        for other in (other for each in reached for other in self._links.get((each, link), ())):
            if len(reached) > _LONGEST_CHAIN + 1:
                break
            if other not in seen:
                seen.add(other)
                reached.append(other)
        return [self._labels[each].ref for each in reached[1:]]


def _first_few(names: list[str]) -> str:
    return ", ".join(names[:_FEW]) + " and others" * (len(names) > _FEW)
