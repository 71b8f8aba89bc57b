"""What breaks if an asset or a column goes. docs/concepts/answers.md says what each part means."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any, Literal

from pyoxigraph import Store

from lakegraph.answers.basis import Basis, Gap
from lakegraph.answers.blind_spots import COLUMN_SOURCES, BlindSpots, UseDoubt, blind_spots_of
from lakegraph.answers.impact.column_readers import sort_readers
from lakegraph.answers.impact.people import Person, people_of
from lakegraph.answers.impact.together import ALONE, Together
from lakegraph.answers.labels import Label, indexed_label, labels_by, labels_of
from lakegraph.curation.holds import Hold, holds_of
from lakegraph.model.errors import BadInput
from lakegraph.model.kinds import container_kinds, kinds_of, namespace_listings
from lakegraph.model.phrases import counted
from lakegraph.model.results import Result
from lakegraph.sparql.batches import Batches
from lakegraph.sparql.catalogue import ask
from lakegraph.sparql.lookup import find_asset
from lakegraph.sparql.walk import Ask, Route, dependants, walk

Verdict = Literal["breaks", "no-use-observed", "unknown"]
Row = dict[str, Any]

_CONTAINERS = container_kinds()
_SEEN_BY_LINEAGE = (*_CONTAINERS, *kinds_of("Relation"), "Column")
_MOST_DOUBTS = 3
_BY_ASSET = ("impact/facts", "impact/readers", "impact/people", "internal/labels")
_BATCHED = (*_BY_ASSET, "impact/known-columns", "walk/dependants", "walk/column-dependants")


@dataclass(frozen=True)
class Affected(Label):
    """`path` runs from what was asked about to this, and `path_names` has a job's name for its id.

    The fields after those are the last step's.
    """

    depth: int
    certainty: Literal["certain", "possible"]
    path: list[str]
    path_names: list[str]
    edge: str | None
    origin: str | None
    last_seen: str | None
    imported_from: str | None = None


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


@dataclass(frozen=True, repr=False)
class Impact(Result):
    main_list = "affected"

    asset: str
    type: str
    verdict: Verdict
    reason: str
    # For `unknown`, what would settle it.
    settle: list[str]
    affected: list[Affected]
    readers: list[Reader]
    people: list[Person]
    columns_unknown: list[UnknownColumns]
    writers: list[Label]
    contains: list[Label]
    # On the asset, on its table or what it contains, and on what is certainly affected.
    holds: list[Hold]
    gaps: list[Gap]
    notes: list[str]
    basis: Basis

    def caveats(self) -> list[str]:
        """That nothing is affected is no verdict: it may have readers, or use that cannot be seen."""
        is_belied = not self.affected and self.verdict != "no-use-observed"
        return super().caveats() + [f"The verdict is {self.verdict}. {self.reason}"] * is_belied


def impact(
    store: Store, reference: str, blind_spots: BlindSpots | None = None, *, certain: bool = False
) -> Impact:
    """`blind_spots` is the same for every question to one snapshot, so a server may keep it."""
    subject, blind_spots = subject_named(store, reference), blind_spots or blind_spots_of(store)
    answer = _ImpactAnalysis(partial(ask, store), subject, blind_spots, holds_of(store)).answer()
    if certain:
        return replace(answer, affected=[each for each in answer.affected if each.certainty == "certain"])
    return answer


class Impacts:
    """The impact of each of a set of changes, given the others. The graph is asked about an asset once."""

    def __init__(self, store: Store, blind_spots: BlindSpots, together: Together) -> None:
        self.ask, self.blind_spots, self.together = Batches(store, _BATCHED), blind_spots, together
        self.holds = holds_of(store)
        self._answers: dict[str, Impact] = {}

    def expect(self, assets: Collection[str], columns: Mapping[str, str]) -> None:
        """Asks about all at once, which is quicker than one by one. Each column comes with its table."""
        tables, seen = {*assets, *columns.values()}, {*assets, *columns}
        frontier, of_columns = list(seen), list(columns)
        while frontier:
            rows = self.ask("walk/column-dependants", here=of_columns)
            of_columns = list({row["there"] for row in rows if row["edge"] != "hasColumn"} - seen)
            frontier = list({*of_columns, *(step.there for _, step in dependants(self.ask, frontier))} - seen)
            seen.update(frontier)
        self.ask("walk/dependants", here=tables)
        self.ask("impact/known-columns", table=columns.values())
        self.ask("impact/people", asset=seen)
        for name in _BY_ASSET:
            self.ask(name, asset=tables)

    def of(self, subject: Label) -> Impact:
        if subject.iri not in self._answers:
            analysis = _ImpactAnalysis(self.ask, subject, self.blind_spots, self.holds, self.together)
            self._answers[subject.iri] = analysis.answer()
        return self._answers[subject.iri]


def subject_named(store: Store, reference: str) -> Label:
    found = list(labels_of(store, [node.value for node in find_asset(store, reference)]).values())
    # A stub beside a described namesake is the same thing under lineage's name for it.
    found = [label for label in found if not label.stub] or found
    if not found or (found[0].type == "Column" and not found[0].fqn):
        raise BadInput(f"{reference} is neither an asset nor a column.")
    if len(found) > 1:
        choices = " or ".join(sorted(f"{label.iri} ({label.type})" for label in found))
        raise BadInput(f"Several things are named {reference}. Ask about {choices}.")
    return found[0]


class _ImpactAnalysis:
    def __init__(
        self,
        ask: Ask,
        subject: Label,
        blind_spots: BlindSpots,
        holds: Mapping[str, Hold],
        together: Together = ALONE,
    ) -> None:
        self.ask, self.subject, self.blind_spots, self.holds = ask, subject, blind_spots, holds
        self.going = together.going
        is_plain = subject.type not in (*_CONTAINERS, "Column")
        self.reach = walk(ask, subject.iri, is_plain=is_plain, follows=together.still_needs)
        self.starts = self.reach.starts
        self.is_column = subject.type == "Column"
        self.contents = [] if self.is_column else self.starts[1:]
        # The assets whose readers matter.
        self.dropped = [self.reach.holders[self.starts[0]]] if self.is_column else self.starts
        self.facts: dict[str, list[Row]] = defaultdict(list)
        for row in ask("impact/facts", asset=self.dropped):
            self.facts[row["fact"]].append(row)
        self.reads = ask("impact/readers", asset=self.dropped)
        self.unsure: list[Row] = []
        if self.is_column:
            self.reads, self.unsure = sort_readers(ask, self.dropped[0], self.reach)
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
            self.labels |= labels_by(ask, unlabelled)
        self.was_used_by_others = together is not ALONE and self._leave_out(together)

    def _leave_out(self, together: Together) -> bool:
        """What goes too or no longer needs it, and the reads through that. True if there is any such."""
        reach, reads = self.reach, self.reads
        gone = {each for each in self.routes if each in self.going or reach.holders.get(each) in self.going}
        for routes in (reach.certain, reach.possible, self.routes):
            for each in gone:
                routes.pop(each, None)
        through = {row["reader"] for row in self.ask("impact/readers", asset=reach.spared)}
        self.reads = [
            row
            for row in reads
            if row["by"] not in self.going
            and (row["is_direct"] or row["by_path"] or row["reader"] not in through)
        ]
        self.unsure = [
            row
            for row in self.unsure
            if not (row["asset"] in gone or row["by"] in self.going or row["by"] in together.redefined)
        ]
        # These keep a table in use without a read.
        users = {row["other"] for fact in ("referred-to", "last-run") for row in self.facts[fact]}
        is_freed = any(each in self.going for each in users.difference(self.dropped)) and not self.is_column
        return bool(gone or reach.spared or is_freed) or len(self.reads) < len(reads)

    def answer(self) -> Impact:
        labels = self.labels
        verdict, reason, settle = self._verdict()
        on_the_way = {*self.dropped, *self.routes}
        lost = {*self.dropped, *self.reach.certain}
        holds = [hold for table, hold in self.holds.items() if table in lost]
        return Impact(
            asset=self.subject.ref,
            type=self.subject.type,
            verdict=verdict,
            reason=reason,
            settle=settle,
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
            people=self._people(),
            columns_unknown=[self._unknown_columns(row) for row in self.unsure],
            writers=_by_ref({labels[row["other"]] for row in self.facts["written-by"]}),
            contains=_by_ref([labels[asset] for asset in self.contents if not labels[asset].stub]),
            holds=holds,
            gaps=self.blind_spots.gaps(on_the_way, of_columns=self.is_column),
            notes=[*map(str, holds), *self._notes()],
            basis=self.blind_spots.basis,
        )

    def _affected(self, route: Route) -> Affected:
        step, labels = route.step, self.labels
        label = labels[step.there]
        if table := self.reach.holders.get(step.there):
            label = replace(label, owner=labels[table].owner)
        path = [labels[asset] for asset in route.assets()][::-1]
        return Affected(
            **vars(label),
            depth=route.depth,
            certainty="certain" if step.there in self.reach.certain else "possible",
            path=[each.ref for each in path],
            path_names=[each.fqn or each.name for each in path],
            edge=step.edge or None,
            origin=step.origin or None,
            last_seen=step.last_seen or None,
            imported_from=step.imported_from or None,
        )

    def _people(self) -> list[Person]:
        """Of a column's own table, only those who are known to take the column count as readers."""
        certain = [each for each in self.reach.certain if each not in self.reach.holders]
        whole = certain if self.is_column else [*self.dropped, *certain]
        reads = [row for row in self.reads if row["login"]]
        reads += self.ask("impact/people", asset=whole) if whole else []
        return people_of(
            [self.labels[each] for each in (*self.dropped, *certain)],
            [(row["login"], self.labels[row["asset"]]) for row in reads],
        )

    def _verdict(self) -> tuple[Verdict, str, list[str]]:
        if uses := self._signs_of_use():
            return "breaks", _sentence(uses), []
        if doubts := self._doubts():
            first, *others = list(dict.fromkeys(each.doubt for each in doubts))[:_MOST_DOUBTS]
            steps = list(dict.fromkeys(each.step for each in doubts))
            return "unknown", _sentence([f"no use was seen, but {first}", *others]), steps
        window = self.blind_spots.basis.window_days
        old = f", though {counted(len(self.reach.possible), 'asset')} may" if self.reach.possible else ""
        reason = f"Nothing read it in the last {window} days, and nothing depends on it{old}."
        return "no-use-observed", reason, []

    def _others(self, fact: str) -> list[str]:
        """The names of the assets, other than those that go too, that have this to do with what goes."""
        staying = {row["other"] for row in self.facts[fact] if row["other"] not in self.going}.difference(
            self.dropped
        )
        return sorted(self.labels[each].fqn or self.labels[each].name for each in staying)

    def _signs_of_use(self) -> list[str]:
        readers = {row["reader"] for row in self.reads}
        outputs = {row["other"] for row in self.facts["writes"] if row["other"] not in self.going}
        owners, due = self._others("belongs-to"), [] if self.is_column else self._others("last-run")
        if self.is_column:
            keys = (row for row in self.facts["column-referred-to"] if row["text"] in self.starts)
            children = sorted(self.labels[row["other"]].ref for row in keys if row["other"] not in self.going)
        else:
            children = self._others("referred-to")
        signs = [
            self.reach.certain and f"it is certainly needed by {counted(len(self.reach.certain), 'asset')}",
            readers and f"it has {counted(len(readers), 'current reader')}",
            not (readers or self.was_used_by_others)
            and self._was_column_read()
            and "it was read in the last 30 days",
            outputs and f"it keeps {counted(len(outputs), 'table')} up to date",
            due and f"{due[0]}, which is scheduled or running, read it on its last run",
            owners and f"it belongs to {owners[0]}, and goes only with that",
            children and f"a foreign key of {children[0]}, which is in use, refers to it",
        ]
        found = [sign for sign in signs if isinstance(sign, str)]
        return found if found or self.was_used_by_others else self._status_in_use()

    def _status_in_use(self) -> list[str]:
        """`lg:useStatus` is the verdict on a table, whatever it rests on."""
        if self.is_column or all(row["text"] != "in-use" for row in self.facts["status"]):
            return []
        if synced := sorted(self.labels[row["asset"]].ref for row in self.facts["synced"]):
            return [f"the synced table {synced[0]} counts as in use, since its reads leave no lineage"]
        return ["a table that goes with it is in use"]

    def _was_column_read(self) -> bool:
        """Through a view, even one that is not in the graph."""
        return self.is_column and bool(self.ask("impact/column-reads", column=self.starts))

    def _doubts(self) -> list[UseDoubt]:
        own = [UseDoubt(row["text"], row["step"]) for row in self.facts["doubt"]]
        passed = [
            UseDoubt(f"something that needs it cannot be judged: {row['text']}", row["step"])
            for row in self.facts["passed-doubt"]
            if not self.is_column
        ]
        unparsed = [
            UseDoubt(row["text"], row["step"])
            for row in self.facts["may-be-named"]
            if row["other"] not in self.dropped and row["other"] not in self.going
        ]
        of_tables = sorted({*own, *passed, *unparsed}, key=attrgetter("doubt", "step"))
        doubts = [*self.blind_spots.doubts, *self._doubts_about_subject(), *of_tables]
        if self.is_column and self.facts["synced"]:
            doubts.append(UseDoubt("reads of a synced table leave no lineage", "Ask the table's owner."))
        if self.was_used_by_others and (self._status_in_use() or self._was_column_read()):
            doubt = "it was in use through what changes with it, which may hide other use"
            doubts.append(
                UseDoubt(doubt, "Make the other changes first, and this one when it has gone unread.")
            )
        # Whatever else keeps a table from being an orphan.
        if not (doubts or self.is_column) and any(row["text"] != "orphan" for row in self.facts["status"]):
            step = "Ask about the tables that belong to it."
            return [UseDoubt("a table that goes with it cannot be judged", step)]
        return doubts

    def _doubts_about_subject(self) -> Iterator[UseDoubt]:
        blind_spots, subject, name = self.blind_spots, self.subject, self.subject.fqn or ""
        is_container = subject.type in _CONTAINERS
        for gap, step in blind_spots.source_gaps.items():
            if self.is_column and gap.source in COLUMN_SOURCES:
                yield UseDoubt(f"{gap.source} is {gap.state}", step)
            if is_container and gap.source in namespace_listings() and overlap(gap.scope, name):
                yield UseDoubt(f"not all that it holds was listed: {gap.reason}", step)
        if self.unsure:
            readers = counted(len(self.unsure), "reader")
            step = "Check by hand the SQL of those that use the table, columns unknown."
            yield UseDoubt(f"the SQL of {readers} of its table is not known", step)
        for job in self._others("last-run") if self.is_column else ():
            yield UseDoubt(f"{job} read its table on its last run", f"Check {job} by hand.")
        for kind in sorted({self.labels[asset].type for asset in self.dropped} - set(_SEEN_BY_LINEAGE)):
            yield UseDoubt(f"lineage does not show all use of a {kind}", f"Ask the owner of the {kind}.")
        is_partly_scanned = is_container and not any(
            scope in ("*", name) or name.startswith(f"{scope}.")
            for scope in blind_spots.basis.scope.split(", ")
        )
        if subject.stub not in (None, "not-visible") or self.facts["backfilled"] or is_partly_scanned:
            yield UseDoubt("it is not within the scanned scope", "Scan all that holds it.")
        elif subject.stub and not self.is_column:
            yield UseDoubt(
                "it is gone already, or hidden", "If it is there, let the scanning identity see it."
            )

    def _notes(self) -> list[str]:
        notes = [
            self.subject.stub == "not-visible"
            and "It is gone already, or hidden from the scanning identity.",
            *sorted(
                f"Of its table: {row['text']}" if self.is_column else row["text"]
                for row in self.facts["caveat"]
                if row["asset"] == self.dropped[0]
            ),
            self.subject.iri not in self.starts
            and "Lineage knows whole columns, so this answers for its column.",
        ]
        return [note for note in notes if isinstance(note, str)] + self.blind_spots.notes

    def _unknown_columns(self, row: Row) -> UnknownColumns:
        table = self.labels[row["asset"]].ref
        if asset := self.labels.get(row["by"]):
            return UnknownColumns(asset.name, asset.type, asset.ref, table)
        return UnknownColumns(row["reader"], None, None, table)


def overlap(scope: str, name: str) -> bool:
    return scope == "*" or f"{scope}.".startswith(f"{name}.") or name.startswith(f"{scope}.")


def _by_ref(labels: Collection[Label]) -> list[Label]:
    return sorted(labels, key=attrgetter("ref", "iri"))


def _sentence(parts: list[str]) -> str:
    text = "; ".join(parts)
    return text[0].upper() + text[1:] + ("" if text.endswith((".", ";")) else ".")
