"""Tables that nothing uses. The verdicts are in the graph (`lg:useStatus`); this gathers their evidence."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from pyoxigraph import Store

from lakegraph.analysis.basis import Basis, Gap, coverage_gaps
from lakegraph.analysis.cost_flow import Flow
from lakegraph.analysis.cost_ledger import Ledger
from lakegraph.analysis.cost_savings import Retirements
from lakegraph.analysis.labels import Label, labels_of
from lakegraph.analysis.sight import sight_of
from lakegraph.sparql.catalogue import ask

Row = dict[str, Any]


@dataclass(frozen=True)
class Orphan:
    """`dead_chain` is the orphans that it feeds, nearest first; `dead_feeders` those that feed it."""

    fqn: str
    type: str
    owner: str | None
    cost: float | None
    savings: float | None
    size_bytes: int | None
    created: str
    last_read: str | None
    last_write: str | None
    evidence: list[str]
    writers: list[Label]
    dead_chain: list[str]
    dead_feeders: list[str]
    former_dependants: list[Label]
    iri: str


@dataclass(frozen=True)
class Orphans:
    orphans: list[Orphan]
    unknown: list[Row]
    unowned: list[Row]
    unused_compute: list[Row]
    counts: dict[str, int]
    currency: str | None
    gaps: list[Gap]
    notes: list[str]
    basis: Basis


def orphans(store: Store) -> Orphans:
    sight, rows = sight_of(store), ask(store, "orphans")
    links: dict[tuple[str, str], list[str]] = defaultdict(list)
    for link in ask(store, "orphans/links"):
        links[link["orphan"], link["link"]].append(link["other"])
        if link["link"] == "feeds":
            links[link["other"], "fed by"].append(link["orphan"])
    labels = labels_of(
        store, {other for (_, link), others in links.items() if link != "caveat" for other in others}
    )
    unseen_shares = sight.blindness(["shares"])
    about_shares = [f"It may be in a Delta Share, since {unseen_shares}"] if unseen_shares else []
    ledger = Ledger(store)
    retirements = Retirements(store, ledger, Flow.of(store))

    def linked(orphan: str, link: str) -> list[Label]:
        return sorted((labels[other] for other in links.get((orphan, link), ())), key=lambda label: label.ref)

    def chain(orphan: str, link: str) -> list[str]:
        reached, seen = [orphan], {orphan}
        for each in reached:
            new = sorted(set(links.get((each, link), ())) - seen)
            seen.update(new)
            reached += new
        return [labels[each].ref for each in reached[1:]]

    def described(row: Row) -> Orphan:
        iri = row["iri"]
        writers, fed = linked(iri, "writer"), chain(iri, "feeds")
        evidence = _evidence(row, writers, fed, sight.events_from)
        evidence += sorted(links.get((iri, "caveat"), ())) + about_shares
        if (read_at := row.pop("history_read_at")) and read_at[:10] != sight.basis.clock[:10]:
            evidence.append(
                f"Its history was last read on {read_at[:10]}: a later write shows only by lineage."
            )
        savings = retirements.savings(iri).amount
        if row["cost"] is None:
            savings = savings or None
        else:
            row["cost"] = round(row["cost"], 2)
        return Orphan(
            **row,
            savings=savings,
            evidence=evidence,
            writers=writers,
            dead_chain=fed,
            dead_feeders=chain(iri, "fed by"),
            former_dependants=linked(iri, "former"),
        )

    return Orphans(
        orphans=[described(row) for row in rows],
        unknown=ask(store, "unjudged-tables"),
        unowned=ask(store, "unowned-assets"),
        unused_compute=ask(store, "unused-compute"),
        counts={row["status"]: row["count"] for row in ask(store, "use-counts")},
        currency=ledger.bill.currency,
        gaps=[*sight.gaps(), *coverage_gaps(store, "billing_usage", "billed_writes", "delta")],
        notes=sight.notes,
        basis=sight.basis,
    )


def _evidence(row: Row, writers: list[Label], fed: list[str], events_from: str | None) -> list[str]:
    last_read = row["last_read"]
    never = f"Not read since lineage begins, on {events_from[:10]}." if events_from else "Lineage is empty."
    statements = [
        f"Last read on {last_read[:10]}." if last_read else never,
        f"All that it feeds is unused: {', '.join(fed[:3])}{', …' * (len(fed) > 3)}."
        if fed
        else "Nothing needs it.",
        writers and f"Still written by {', '.join(writer.name for writer in writers)}.",
    ]
    return [statement for statement in statements if isinstance(statement, str)]
