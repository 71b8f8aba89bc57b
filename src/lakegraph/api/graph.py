"""The questions that a graph answers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, overload

from pyoxigraph import Store

from lakegraph.actions.check.verdicts import MAX_AGE_DAYS, ChangeCheck
from lakegraph.actions.retire.status import PlanStatus, status, statuses
from lakegraph.answers.basis import Basis, basis_of
from lakegraph.answers.blind_spots import blind_spots_of
from lakegraph.answers.cost.breakdown import Cost
from lakegraph.answers.cost.groups import By, grouping
from lakegraph.answers.cost.months import CostMonths, TeamLine, charge_lines
from lakegraph.answers.cost.of_asset import CostOfAsset, cost_of
from lakegraph.answers.history.diff import Diff, diff
from lakegraph.answers.impact.impact import Impact, impact
from lakegraph.answers.imports import ImportReport, imports
from lakegraph.answers.search.search import Hits, search
from lakegraph.answers.use.orphans import Orphans
from lakegraph.api.overviews import Overviews
from lakegraph.chargeback.periods import Period
from lakegraph.chargeback.policy import CostPolicy
from lakegraph.curation.view import View
from lakegraph.model.errors import BadInput
from lakegraph.model.results import Table
from lakegraph.model.text import text_of
from lakegraph.rules.policy_file import load_policy
from lakegraph.settings import Settings
from lakegraph.sparql.answers import TSV, Answer, Question
from lakegraph.sparql.catalogue import NamedQuery
from lakegraph.sparql.opening import answer_named
from lakegraph.sparql.own_queries import all_queries, find_query
from lakegraph.sparql.pool import WorkerPool
from lakegraph.sparql.values import answer_as_rows
from lakegraph.store.snapshot import Snapshot
from lakegraph.store.user_state import UserState

if TYPE_CHECKING:
    from lakegraph.actions.check.check import Proposal
    from lakegraph.rules.gate import Validation

_T = TypeVar("_T")


class Scans(Protocol):
    """Where a graph finds its snapshots: a data directory, or a running server. No `scan` is its own."""

    workers: WorkerPool

    def settings(self) -> Settings: ...

    def view(self, scan: str | None = None) -> View: ...

    def snapshot(self, scan: str | None = None) -> Snapshot:
        """With the findings of today's policy, and with what people said."""

    def premises(self) -> Snapshot:
        """For an answer that needs no findings."""

    def store(self) -> Store:
        """That of `premises`."""

    def open(self, snapshot: Snapshot) -> Store: ...


class Graph:
    """Each answer follows the policy file and people's edits as they are when it is asked for."""

    def __init__(self, scans: Scans) -> None:
        self.scans = scans
        self._blind_spots = lru_cache(maxsize=1)(blind_spots_of)
        self._diff = lru_cache(maxsize=1)(lambda old, new: diff(old.open(), new.open()))

    def __repr__(self) -> str:
        basis = self.basis
        return f"<lakegraph.Graph of scan {basis.scan}, by {basis.identity}, of the scope {basis.scope}>"

    @property
    def basis(self) -> Basis:
        """The scan that answers, with its time, scope and window."""
        return basis_of(self.scans.store())

    def impact(self, asset: str, *, certain: bool = False) -> Impact:
        """What breaks if this asset or column goes. `certain` leaves out what is only possibly affected."""
        store = self.scans.store()
        return impact(store, asset, self._blind_spots(store), certain=certain)

    def check(
        self,
        files: str | Path | Sequence[str | Path] = (),
        *,
        sql: str | Mapping[str, str] | None = None,
        drop: str | Sequence[str] = (),
        rename: Mapping[str, str] | None = None,
        dbt: str | Path | None = None,
        dbt_catalog: str | Path | None = None,
        dbt_base: str | Path | None = None,
        catalog: str | None = None,
        schema: str | None = None,
        variables: Mapping[str, str] | None = None,
        max_age: float = MAX_AGE_DAYS,
    ) -> ChangeCheck:
        """Judge changes as one set. `files` and the dbt ones are paths, and `sql` is text."""
        from lakegraph.actions.check.check import Proposal, scripts_in

        paths = map(Path, [files] if isinstance(files, str | Path) else files)
        scripts = [*((path.as_posix(), text_of(path)) for path in paths), *scripts_in(sql)]
        if dbt and not dbt_catalog and (beside := Path(dbt).with_name("catalog.json")).exists():
            dbt_catalog = beside
        manifest, built, base = (
            text_of(Path(each)) if each else None for each in (dbt, dbt_catalog, dbt_base)
        )
        proposal = Proposal(
            scripts, _several(drop), rename or {}, manifest, built, base, catalog, schema, variables or {}
        )
        return self.check_content(proposal, max_age)

    def check_content(self, proposal: "Proposal", max_age: float = MAX_AGE_DAYS) -> ChangeCheck:
        """`check`, for a front that must read no file."""
        # Importing sqlglot takes a moment, which the other questions need not spend.
        from lakegraph.actions.check.check import check

        store = self.scans.store()
        return check(store, self._blind_spots(store), proposal, max_age)

    def orphans(self, scope: str | None = None, owner: str | None = None) -> Orphans:
        """The tables that nothing uses, and those that cannot be judged, the costliest first."""
        return self.overviews().orphans(scope, owner).value()

    @overload
    def cost(
        self,
        asset: None = None,
        by: str | None = None,
        *,
        month: str | None = None,
        compare: str | None = None,
        invoice: float | str | None = None,
        team: str | None = None,
        resource: str | None = None,
    ) -> Cost: ...

    @overload
    def cost(self, asset: str, by: str | None = None, **period: str | float | None) -> CostOfAsset: ...

    def cost(
        self,
        asset: str | None = None,
        by: str | None = None,
        *,
        month: Any = None,
        **of_the_bill: Any,
    ) -> Cost | CostOfAsset:
        """Where the money of the window or a `month` went, `by` something, or what one asset costs.

        `compare="previous"` says why a month changed, and `invoice` sets it against that amount. `team` and
        `resource` narrow the bill.
        """
        if asset is None:
            return self.overviews().cost(by, month=month, **of_the_bill).value()
        given = [name for name, value in of_the_bill.items() if value is not None]
        for name in ["by"] if by and grouping(by) != By.ASSET else given:
            raise BadInput(f"A roll-up covers the whole workspace. Give either an asset or `{name}`.")
        return cost_of(self.scans.store(), asset, month, self._cost_policy().storage_per_tb_month)

    def cost_months(self, by: str | None = None) -> CostMonths:
        """Each month's state and total, and with `by`, its amount for each group."""
        return self.overviews().cost_months(by).value()

    def charge_lines(
        self, month: str | None = None, *, by_asset: bool = False
    ) -> tuple[Period, list[TeamLine]]:
        """A month's bill line by line, with each team's part. By default, the last month that has ended."""
        return charge_lines(self.scans.store(), self._cost_policy(), month, by_asset=by_asset)

    def overviews(self, snapshot: Snapshot | None = None) -> Overviews:
        """`orphans`, `cost` and the like, for a front that hands on their JSON."""
        snapshot = snapshot or self.scans.premises()
        return Overviews(snapshot, self.scans.open(snapshot), self._cost_policy())

    def _cost_policy(self) -> CostPolicy:
        return load_policy(self.scans.settings()).cost

    def retirement(self, name: str) -> PlanStatus:
        """A plan to retire tables, as the scan judges it."""
        snapshot = self.scans.view().premises()
        return status(snapshot, UserState.beside(snapshot), name)

    def retirements(self) -> list[PlanStatus]:
        snapshot = self.scans.view().premises()
        return statuses(snapshot, UserState.beside(snapshot))

    def imports(self) -> list[ImportReport]:
        """What has been imported, and how its names match this scan."""
        return imports(self.scans.store())

    def search(self, text: str, types: str | Sequence[str] = (), limit: int = 20) -> Hits:
        """Assets by name, column, comment, owner, tag or annotation, the best first."""
        snapshot = self.scans.snapshot()
        return search(snapshot, self.scans.open(snapshot), text, _several(types), limit)

    def diff(self, old: str = "previous", new: str = "latest") -> Diff:
        """What changed between two scans. Each is an id, a number, `latest`, `previous` or a date."""
        return self._diff(self.scans.snapshot(str(old)), self.scans.snapshot(str(new)))

    def validate(
        self,
        rule: str | Sequence[str] = (),
        *,
        shapes: str | Path | Sequence[str | Path] = (),
        fail_on: str | None = None,
        strict: bool = False,
        baseline: str | None = None,
    ) -> "Validation":
        """Run all rules, or those with these ids, aliases or groups. `fail_on` adds a gate."""
        # Importing pySHACL takes a second, which the other questions need not spend.
        from lakegraph.rules import validation
        from lakegraph.rules.baseline import against_baseline
        from lakegraph.rules.facts import StoredFacts
        from lakegraph.rules.gate import Validation
        from lakegraph.rules.report import SEVERITIES

        severity = None if fail_on is None else _one_of("fail_on", SEVERITIES, fail_on)
        view, warnings = self.scans.view(), list[str]()
        snapshot = view.premises()
        earlier = None if baseline is None else self.scans.view(str(baseline)).premises()
        if earlier == snapshot:
            warnings.append("The baseline is the very scan that is checked, so no finding can be new.")
        files = [Path(each) for each in ([shapes] if isinstance(shapes, str | Path) else shapes)]
        report = validation.validate_snapshot(snapshot, files, warnings.append, view.policy, _several(rule))
        if earlier:
            rulebook = validation.shipped_rules_and(files, view.policy)
            report = against_baseline(
                report, StoredFacts(snapshot.open()), StoredFacts(earlier.open()), rulebook
            )
        return Validation.of(report, warnings, severity, strict=strict)

    def queries(self) -> dict[str, NamedQuery]:
        """The named queries, shipped and your own, by name."""
        settings = self.scans.settings()
        return all_queries(load_policy(settings).queries, settings)

    def query(self, name: str, /, **parameters: object) -> Table:
        """Run a named query. A list, or a column of a data frame, gives a parameter several values."""
        values = {
            key: list(value) if isinstance(value, Iterable) and not isinstance(value, str) else value
            for key, value in parameters.items()
        }
        return self.query_as(copy, self.named(name), values)

    def sparql(self, query: str) -> Table:
        """Run a read-only SPARQL query. A graph comes as a row for each triple, and an ASK as one cell."""
        answer = self.ask(Question(query, TSV))
        return Table.of(*answer_as_rows(answer), answer.warnings)

    def named(self, name: str) -> NamedQuery:
        settings = self.scans.settings()
        return find_query(name, load_policy(settings).queries, settings)

    def query_as(self, form: Callable[[Table], _T], query: NamedQuery, values: Mapping[str, object]) -> _T:
        """`form` runs in the query's worker, so that the worker's limits cover it and the rows."""
        return self.scans.workers.run(partial(answer_named, self.scans.snapshot(), query, values, form))

    def ask(self, question: Question) -> Answer:
        """`sparql`, for a front that hands on the standard result formats."""
        return self.scans.workers.ask(self.scans.snapshot(), question)


def _several(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _one_of(name: str, choices: Sequence[str], given: str) -> str:
    if (chosen := str(given).lower()) not in choices:
        raise BadInput(f"{name} cannot be {given!r}. It is one of {', '.join(choices)}.")
    return chosen
