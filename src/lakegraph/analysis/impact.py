"""What breaks if an asset or a column goes. docs/answers.md says what each part means."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any, Literal

from pyoxigraph import Store

from lakegraph.analysis.basis import Basis, Gap
from lakegraph.analysis.column_readers import sort_readers
from lakegraph.analysis.labels import Label, indexed_label, labels_of
from lakegraph.analysis.sight import COLUMN_SOURCES, LINEAGE_SOURCES, Sight, sight_of
from lakegraph.errors import BadInput
from lakegraph.sparql.catalogue import ask
from lakegraph.sparql.lookup import find_asset
from lakegraph.sparql.walk import Route, walk

Verdict = Literal["breaks", "no-use-observed", "unknown"]
Row = dict[str, Any]

_CONTAINERS = ("Catalog", "ForeignCatalog", "Schema")
_SEEN_BY_LINEAGE = (*_CONTAINERS, "Table", "View", "MaterializedView", "StreamingTable", "Column")
_LISTINGS = ("catalogs", "schemas", "tables", "volumes", "models", "functions")
_FILTER_NOTE = "Column lineage does not record a column that a job only filters or joins on."


@dataclass(frozen=True)
class Affected(Label):
    """`path` runs from what was asked about to this. `edge`, `origin` and `last_seen` are its last step's."""

    depth: int
    certainty: Literal["certain", "possible"]
    path: list[str]
    edge: str | None
    origin: str | None
    last_seen: str | None


@dataclass(frozen=True)
class Reader:
    """A current reader that the walk does not reach: mostly a person, BI tool, saved query or alert."""

    name: str
    reads: str
    workspace: str | None
    last_read: str
    reads_30d: int | None


@dataclass(frozen=True)
class UnknownColumns:
    """Something that reads a table on the way, and may or may not use the column."""

    name: str
    type: str | None
    ref: str | None
    reads: str


@dataclass(frozen=True)
class Impact:
    asset: str
    type: str
    verdict: Verdict
    reason: str
    affected: list[Affected]
    readers: list[Reader]
    columns_unknown: list[UnknownColumns]
    writers: list[Label]
    contains: list[Label]
    gaps: list[Gap]
    notes: list[str]
    basis: Basis


def impact(store: Store, reference: str, sight: Sight | None = None) -> Impact:
    """`sight` is the same for every question to one snapshot, so a server may keep it."""
    return _Inquiry(store, _subject(store, reference), sight or sight_of(store)).answer()


def _subject(store: Store, reference: str) -> Label:
    found = list(labels_of(store, [node.value for node in find_asset(store, reference)]).values())
    # A stub beside a described namesake is the same thing under lineage's name for it.
    found = [label for label in found if not label.stub] or found
    if not found or (found[0].type == "Column" and not found[0].fqn):
        raise BadInput(f"{reference} is neither an asset nor a column.")
    if len(found) > 1:
        choices = " or ".join(sorted(f"{label.iri} ({label.type})" for label in found))
        raise BadInput(f"Several things are named {reference}. Ask about {choices}.")
    return found[0]


class _Inquiry:
    def __init__(self, store: Store, subject: Label, sight: Sight) -> None:
        self.store, self.subject, self.sight = store, subject, sight
        self.reach = walk(
            partial(ask, store), subject.iri, is_plain=subject.type not in (*_CONTAINERS, "Column")
        )
        self.starts = self.reach.starts
        self.is_column = subject.type == "Column"
        self.contents = [] if self.is_column else self.starts[1:]
        # The assets whose readers matter.
        self.dropped = [self.reach.holders[self.starts[0]]] if self.is_column else self.starts
        self.facts: dict[str, list[Row]] = defaultdict(list)
        for row in ask(store, "impact/facts", asset=self.dropped):
            self.facts[row["fact"]].append(row)
        self.reads = ask(store, "impact/readers", asset=self.dropped)
        self.unsure: list[Row] = []
        if self.is_column:
            self.reads, self.unsure = sort_readers(store, self.dropped[0], self.reach)
        others = [row["other"] for rows in self.facts.values() for row in rows]
        others += [row[name] for row in (*self.reads, *self.unsure) for name in ("asset", "by")]
        self.routes = self.reach.certain | self.reach.possible
        self.labels = {
            iri: indexed_label(route.step) for iri, route in self.routes.items() if route.step.label
        }
        self.labels[subject.iri] = subject
        if (
            unlabelled := {*self.starts, *self.dropped, *self.routes, *filter(None, others)}
            - self.labels.keys()
        ):
            self.labels |= labels_of(store, unlabelled)

    def answer(self) -> Impact:
        labels = self.labels
        verdict, reason = self._verdict()
        on_the_way = {*self.dropped, *self.routes}
        return Impact(
            asset=self.subject.ref,
            type=self.subject.type,
            verdict=verdict,
            reason=reason,
            affected=sorted(
                map(self._affected, self.routes.values()), key=attrgetter("certainty", "depth", "ref", "iri")
            ),
            readers=[
                Reader(
                    labels[row["by"]].ref if row["by"] else row["reader"],
                    labels[row["asset"]].ref,
                    row["workspace"],
                    row["last_read"],
                    row["reads_30d"],
                )
                for row in self.reads
                if row["by"] not in self.reach.certain
            ],
            columns_unknown=[self._unknown_columns(row) for row in self.unsure],
            writers=_by_ref({labels[row["other"]] for row in self.facts["written-by"]}),
            contains=_by_ref([labels[asset] for asset in self.contents if not labels[asset].stub]),
            gaps=self.sight.gaps(on_the_way, of_columns=self.is_column),
            notes=self._notes(),
            basis=self.sight.basis,
        )

    def _affected(self, route: Route) -> Affected:
        step, labels = route.step, self.labels
        label = labels[step.there]
        if table := self.reach.holders.get(step.there):
            label = replace(label, owner=labels[table].owner)
        return Affected(
            **vars(label),
            depth=route.depth,
            certainty="certain" if step.there in self.reach.certain else "possible",
            path=[labels[asset].ref for asset in route.assets()][::-1],
            edge=step.edge or None,
            origin=step.origin or None,
            last_seen=step.last_seen or None,
        )

    def _verdict(self) -> tuple[Verdict, str]:
        if uses := self._signs_of_use():
            return "breaks", _sentence(uses)
        if doubts := self._doubts():
            return "unknown", _sentence(["no use was seen, but " + doubts[0], *doubts[1:]])
        window = self.sight.basis.window_days
        old = f", though {_count(len(self.reach.possible), 'asset')} may" if self.reach.possible else ""
        return (
            "no-use-observed",
            f"Nothing read it in the last {window} days, and nothing depends on it{old}.",
        )

    def _signs_of_use(self) -> list[str]:
        readers = {row["reader"] for row in self.reads}
        outputs = {row["other"] for row in self.facts["writes"]}
        due = set() if self.is_column else {self.labels[row["other"]].name for row in self.facts["last-run"]}
        signs = [
            self.reach.certain and f"it is certainly needed by {_count(len(self.reach.certain), 'asset')}",
            readers and f"it has {_count(len(readers), 'current reader')}",
            self.is_column and not readers and self._was_column_read() and "it was read in the last 30 days",
            outputs and f"it keeps {_count(len(outputs), 'table')} up to date",
            due and f"the scheduled job {min(due)} read it on its last run",
        ]
        return [sign for sign in signs if isinstance(sign, str)]

    def _was_column_read(self) -> bool:
        """Through a view, even one that is not in the graph."""
        return bool(ask(self.store, "impact/column-reads", column=self.starts))

    def _doubts(self) -> list[str]:
        sight, dropped = self.sight, [self.labels[asset] for asset in self.dropped]
        name = self.subject.fqn or ""
        unseen = sorted({label.type for label in dropped} - set(_SEEN_BY_LINEAGE))
        unlisted = [
            gap
            for gap in sight.source_gaps
            if self.subject.type in _CONTAINERS and gap.source in _LISTINGS and _overlap(gap.scope, name)
        ]
        is_outside = self.subject.stub not in (None, "not-visible") or self.facts["backfilled"]
        is_partly_scanned = self.subject.type in _CONTAINERS and not any(
            scope in ("*", name) or name.startswith(f"{scope}.") for scope in sight.basis.scope.split(", ")
        )
        doubts = [
            not sight.sees_all_reads
            and (sight.blindness(LINEAGE_SOURCES) or "this scan did not read lineage"),
            self.is_column and sight.blindness(COLUMN_SOURCES),
            self.unsure
            and f"which columns {_count(len(self.unsure), 'reader')} of its table take is not known",
            self.is_column and self.facts["last-run"] and "a scheduled job read its table on its last run",
            unseen and f"lineage does not show all use of a {unseen[0]}",
            unlisted and f"not all that it holds was listed: {unlisted[0].reason}",
            (is_outside or is_partly_scanned) and "it is not within the scanned scope",
            *sorted({row["text"] for row in self.facts["blind-spot"]})[:3],
        ]
        return [doubt for doubt in doubts if isinstance(doubt, str)]

    def _notes(self) -> list[str]:
        notes = [
            self.subject.stub == "not-visible"
            and "It is gone already, or hidden from the scanning identity.",
            *sorted(
                f"Of its table: {row['text']}" if self.is_column else row["text"]
                for row in self.facts["caveat"]
                if row["asset"] == self.dropped[0]
            ),
            self.is_column and _FILTER_NOTE,
            self.subject.iri not in self.starts
            and "Lineage knows whole columns, so this answers for its column.",
        ]
        return [note for note in notes if isinstance(note, str)] + self.sight.notes

    def _unknown_columns(self, row: Row) -> UnknownColumns:
        table = self.labels[row["asset"]].ref
        if asset := self.labels.get(row["by"]):
            return UnknownColumns(asset.name, asset.type, asset.ref, table)
        return UnknownColumns(row["reader"], None, None, table)


def _overlap(scope: str, name: str) -> bool:
    return scope == "*" or f"{scope}.".startswith(f"{name}.") or name.startswith(f"{scope}.")


def _by_ref(labels: Collection[Label]) -> list[Label]:
    return sorted(labels, key=attrgetter("ref", "iri"))


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _sentence(parts: list[str]) -> str:
    text = "; ".join(parts)
    return text[0].upper() + text[1:] + ("" if text.endswith((".", ";")) else ".")
