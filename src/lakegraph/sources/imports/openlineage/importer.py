"""From files of events to records, and from those to the graph."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from lakegraph.model.errors import BadInput
from lakegraph.model.vocab import LG, Term, Triple, literal, text
from lakegraph.sources.imports.context import ImportContext
from lakegraph.sources.imports.importer import Importer, ImportFile
from lakegraph.sources.imports.openlineage.events import events_in
from lakegraph.sources.imports.openlineage.folding import FoldedEvents, pairs, table_names
from lakegraph.store.records import Record

_ENDINGS = (".json", ".jsonl", ".ndjson")


def paths(path: Path) -> list[Path]:
    """The client's file transport writes a file for each event."""
    if not path.is_dir():
        return [path]
    if found := sorted(each for each in path.iterdir() if each.suffix.lower() in _ENDINGS):
        return found
    raise BadInput(f"{path} holds no file of events. Their names end in {', '.join(_ENDINGS)}.")


def read(files: Sequence[ImportFile]) -> list[Record]:
    folded = FoldedEvents()
    for file in files:
        for event in events_in(file):
            folded.add(event)
    if not (records := list(folded.records())):
        raise BadInput(f"{files[0].name} holds no event.")
    return records


def to_triples(record: Record, context: ImportContext) -> Iterator[Triple]:
    kind, id_ = record["key"]
    if kind == "job":
        yield from _job_triples(record, context)
        return
    dataset = context.known[id_] = _dataset(record, context)
    details = {name: value for name, (_, value) in record.get("details", {}).items()}
    context.describe(dataset, owner=details.get("owner"))
    if "columns" in details:
        context.columns(dataset, details["columns"])


def _dataset(record: Record, context: ImportContext) -> Term:
    if "same_as" in record:
        return context.known[record["same_as"]]
    id_, names = record["key"][1], table_names(record)
    if scanned := [name for name in names if context.tables.named(name)]:
        table = context.relation(scanned[0])
        if others := [name for name in scanned if context.tables.named(name) != table]:
            context.doubt(others, _path(id_), "Import only the events since its symlink last changed.")
        return table
    if placed := next(filter(None, (context.at_path(_path(each)) for each in (id_, *record["links"]))), None):
        return placed
    if "about" in record:
        return context.relation(record["about"])
    for name in names if context.is_scanned else ():
        context.may_mean(name)
    return context.outside("Dataset", *id_.split("\t"))


def _path(id_: str) -> str:
    namespace, name = id_.split("\t")
    root = namespace.rstrip("/") if ":" in namespace else f"{namespace}:"
    return name if "://" in name else f"{root}/{name.lstrip('/')}"


def _job_triples(record: Record, context: ImportContext) -> Iterator[Triple]:
    facts, known, above = record["facts"], context.known, record["of_parent"]
    # A job of the workspace has its own owner, runs and place in the graph, and is not added a second time.
    if not (job := _in_workspace(record["databricks"] or above["databricks"], context)):
        job = context.outside("OutsideJob", *record["key"][1].split("\t"))
        owner, subtype = facts.get("owner") or above["owner"], facts.get("subtype")
        context.describe(job, owner=owner and owner[1], subtype=subtype and subtype[1])
        if "result" in facts and (job, LG.lastReportedAt) not in context.shared.stated:
            context.shared.stated.add((job, LG.lastReportedAt))
            yield job, LG.lastReportedAt, literal(_moment(facts["result"][0]))
            yield job, LG.lastReportedState, text(facts["result"][1])
        if "parent" in facts and (parent := facts["parent"][1]) != record["key"][1]:
            above_job = _in_workspace(above["databricks"], context)
            above_job = above_job or context.outside("OutsideJob", *parent.split("\t"))
            context.edge(above_job, LG.triggers, job, "observed", _moment(facts["parent"][0]))

    def link(start: Term, predicate: Term, end: Term, at: int, origin: str = "observed") -> None:
        if start != end:
            context.edge(start, predicate, end, origin, _moment(at))

    for predicate, times in ((LG.readsFrom, record["reads"]), (LG.writesTo, record["writes"])):
        for dataset, at in times.items():
            link(job, predicate, known[dataset], at)
    for flow, at in record["flows"].items():
        source, target = flow.split("\n")
        link(known[source], LG.feedsInto, known[target], at)
    for flow, at in record["columns"].items():
        source, column, target, into = flow.split("\n")
        if known[source] != known[target]:
            end = context.column(known[target], into) if into else known[target]
            link(context.column(known[source], column), LG.feedsInto, end, at)
    at, (inputs, outputs) = facts.get("declared", (0, ([], [])))
    for predicate, datasets in ((LG.readsFrom, inputs), (LG.writesTo, outputs)):
        for dataset in datasets:
            link(job, predicate, known[dataset], at, "declared")
    for source, target in pairs(inputs, outputs):
        link(known[source], LG.feedsInto, known[target], at, "declared")


def _in_workspace(jobs: list[str], context: ImportContext) -> Term | None:
    if len(jobs) != 1:
        return None
    workspace, job = jobs[0].split("\t")
    return context.scanned(context.iris.of("job", job, workspace_id=workspace or None))


def _moment(milliseconds: int) -> datetime:
    return datetime.fromtimestamp(milliseconds / 1000, UTC)


OPENLINEAGE = Importer("openlineage", read, to_triples, paths=paths)
