"""What has been imported, and how its names match the scan."""

from dataclasses import dataclass

from pyoxigraph import Store

from lakegraph.model.results import Result
from lakegraph.sparql.catalogue import ask


@dataclass(frozen=True)
class Unmatched:
    name: str
    reason: str


@dataclass(frozen=True, repr=False)
class ImportReport(Result):
    """`matched` counts the scanned assets that it names, and `outside` those that it adds."""

    main_list = "unmatched"

    name: str
    kind: str
    imported_at: str
    matched: int
    outside: int
    unmatched: list[Unmatched]


def imports(store: Store) -> list[ImportReport]:
    reports = {row.pop("node"): ImportReport(**row, unmatched=[]) for row in ask(store, "imports/listing")}
    for row in ask(store, "imports/unmatched"):
        reports[row.pop("node")].unmatched.append(Unmatched(**row))
    return list(reports.values())


def import_named(store: Store, name: str) -> ImportReport:
    return next(report for report in imports(store) if report.name == name)
