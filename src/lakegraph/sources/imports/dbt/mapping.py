"""The records of a dbt project as triples."""

from collections.abc import Iterator
from datetime import datetime

from lakegraph.model.vocab import LG, TRUE, Term, Triple, literal, text
from lakegraph.sources.databricks.catalog.joins import join_triples
from lakegraph.sources.imports.context import ImportContext
from lakegraph.sources.imports.dbt.project import other_target, paths, project_name, read
from lakegraph.sources.imports.importer import Importer
from lakegraph.store.records import Record

_ON_DATABRICKS = ("databricks", "spark")
# It can attach a Unity Catalog. On any other system, a table of the same name is another table.
_ATTACHING = "duckdb"
_FAILED = ("fail", "error", "warn")


def to_triples(record: Record, context: ImportContext) -> Iterator[Triple]:
    if "project" in record:
        yield context.node, LG.dbtProject, text(record["project"])
        for key in record["missing"]:
            context.unmatched(
                key, "The manifest names it and does not define it. It may be another project's."
            )
        return
    details, is_exposure = record.get("details", {}), record["resource"] == "exposure"
    if is_exposure:
        kind = "Dashboard" if record["type"] == "dashboard" else "Consumer"
        asset = context.outside(kind, record["key"][0].removeprefix("exposure."), name=record["name"])
    else:
        asset = _table(record, record, context)
    described = {name: details.get(name) for name in ("comment", "owner", "url")}
    context.describe(asset, **described, subtype=record.get("type"))
    for field, origin in (("parents", "declared"), ("parsed", "parsed")):
        for parent in (_table(each, record, context) for each in record.get(field, ())):
            if is_exposure:
                context.edge(asset, LG.readsFrom, parent)
            elif parent != asset:
                context.edge(parent, LG.feedsInto, asset, origin)
    for name in record.get("partial", ()) if record["adapter"] in _ON_DATABRICKS else ():
        context.may_mean(tuple(name))
    yield from _definition(asset, record, context)
    _columns(asset, details, context)
    yield from _column_lineage(asset, record, context)
    yield from _tests(asset, record, context)
    if not context.is_scanned or context.is_matched(asset):
        yield from join_triples(details)


def _table(named: Record, record: Record, context: ImportContext) -> Term:
    name, adapter = tuple(filter(None, named["table"])), record["adapter"]
    is_attached = adapter == _ATTACHING and context.tables.named(name)
    if len(name) == 3 and (not context.is_scanned or adapter in _ON_DATABRICKS or is_attached):
        return context.relation(name, named.get("kind"))
    if context.is_scanned and adapter in _ON_DATABRICKS:
        context.may_mean(name)
    return context.outside("Dataset", ".".join(name), name=named.get("name", name[-1]))


def _definition(asset: Term, record: Record, context: ImportContext) -> Iterator[Triple]:
    details = record.get("details", {})
    if record["resource"] not in ("source", "exposure"):
        yield context.node, LG.dbtBuilds, text(record["about"])
        context.state(asset, LG.dbtNode, text(record["key"][0]))
        where = f" in {details['file']}" if "file" in details else ""
        advice = f"dbt builds it: delete the {record['resource']} {record['name']}{where}"
        context.state(asset, LG.howToStopDbt, text(f"{advice}, or the next run brings it back."))
    if details.get("file"):
        context.state(asset, LG.definedIn, text(details["file"]))
    if "status" in details:
        context.state(asset, LG.dbtRunResult, text(details["status"]))
    if "ran_at" in details:
        context.state(asset, LG.dbtRunAt, literal(ran_at := datetime.fromisoformat(details["ran_at"])))
        # Only then is dbt among the writers that lineage shows.
        if details["status"] == "success" and 0 <= context.age_in_windows(ran_at) <= 1:
            yield asset, LG.wasBuiltByDbt, TRUE


def _columns(asset: Term, details: Record, context: ImportContext) -> None:
    if details.get("is_listed"):
        context.columns(asset, details.get("columns", ()))
        return
    for name, _, comment in details.get("columns", ()):
        if not context.lacks_column(asset, name):
            context.describe(context.column(asset, name), comment=comment)


def _column_lineage(model: Term, record: Record, context: ImportContext) -> Iterator[Triple]:
    details = record.get("details", {})
    # What runs today may no longer be the SQL of an old manifest.
    at = details.get("compiled_at")
    is_old = at and context.age_in_windows(datetime.fromisoformat(at)) > 1
    is_whole = bool(details.get("is_whole")) and not is_old
    named = {tuple(each["table"]): each for each in (*record.get("parsed", ()), *record["parents"])}
    for each in (each for each in details.get("inputs", ()) if tuple(each["table"]) in named):
        table = _table(named[tuple(each["table"])], record, context)
        needed = (name for name in each["needs"] if name == "*" or not context.lacks_column(table, name))
        context.uses_columns(model, table, needed, is_whole=is_whole)
        if is_whole:
            yield model, LG.hasWholeSqlFor, table
        for source, target in each["feeds"]:
            if not (context.lacks_column(table, source) or context.lacks_column(model, target)):
                context.edge(
                    context.column(table, source), LG.feedsInto, context.column(model, target), "parsed"
                )


def _tests(asset: Term, record: Record, context: ImportContext) -> Iterator[Triple]:
    tests = record.get("details", {}).get("tests", ())
    failing = [test for test in tests if test["status"] in _FAILED]
    for predicate, some in ((LG.dbtTests, tests), (LG.failingDbtTests, failing)):
        names = {f"{test['name']}({test['column']})" if test.get("column") else test["name"] for test in some}
        if names:
            context.state(asset, predicate, text(", ".join(sorted(names))))
    for test in (test for test in tests if "to" in test):
        parent = _table(test["to"], record, context)
        if not (context.lacks_column(asset, test["column"]) or context.lacks_column(parent, test["field"])):
            yield (
                context.column(asset, test["column"]),
                LG.isTestedAgainst,
                context.column(parent, test["field"]),
            )


DBT = Importer("dbt", read, to_triples, paths=paths, default_name=project_name, clash=other_target)
