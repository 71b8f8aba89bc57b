"""Reading events. Only the fields that are named here are kept, so no SQL, plan or setting ever is."""

import io
import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import blake2b
from typing import Any

from lakegraph.model.errors import BadInput
from lakegraph.sources.imports.addresses import scrubbed, without_secrets
from lakegraph.sources.imports.importer import ImportFile, parsed_json
from lakegraph.store.records import Record

LONGEST_NAME = 2_000
_STATES = ("START", "RUNNING", "COMPLETE", "ABORT", "FAIL", "OTHER")
_YEARS = range(1970, 9000)
_CONTROL = re.compile(r"[\x00-\x1f]")


class _Fault(Exception):
    """What is wrong with an event, worded to follow its place."""


def events_in(file: ImportFile) -> Iterator[Record]:
    """One event, a list of them, or either on each line."""
    encoding = json.detect_encoding(file.stream.read(4))
    file.stream.seek(0)
    lines = io.TextIOWrapper(file.stream, encoding)
    try:
        filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
        for count, (number, line) in enumerate(filled):
            try:
                value = parsed_json(line.rstrip(), file.name, number)
            except BadInput:
                if count:
                    raise
                break
            yield from events_of(value, f"{file.name}, line {number}")
        else:
            return
    except UnicodeDecodeError:
        pass  # Reading it whole names the line.
    finally:
        lines.detach()
    file.stream.seek(0)
    yield from events_of(file.json(), file.name)


def events_of(value: Any, place: str) -> Iterator[Record]:
    for number, event in enumerate(value if isinstance(value, list) else [value], 1):
        try:
            yield _kept(event)
        except _Fault as fault:
            where = f"{place}, event {number}" if isinstance(value, list) else place
            raise BadInput(f"{where} is no OpenLineage event: {fault}.") from None


def _kept(event: Any) -> Record:
    if not isinstance(event, dict) or not (event.get("job") or event.get("dataset")):
        raise _Fault("it has neither a job nor a dataset")
    at = _time(event.get("eventTime"))
    if not event.get("job"):
        return {"at": at, "inputs": [], "outputs": [], "dataset": _dataset(event["dataset"], "dataset")}
    job, run = event["job"], event.get("run")
    kept = {"at": at, "job": _id(job, "job"), "inputs": _datasets(event, "inputs")}
    kept |= {"outputs": _datasets(event, "outputs"), "owner": _owner(job)}
    kind = (_text(_at(job, "facets", "jobType", part)) for part in ("integration", "jobType"))
    kept["subtype"] = " ".join(filter(None, kind))
    if run is not None:
        if not (run_id := _text(_at(run, "runId"))):
            raise _Fault("run.runId is missing")
        if (state := str(event.get("eventType") or "OTHER").upper()) not in _STATES:
            raise _Fault(f"eventType is none of {', '.join(_STATES)}")
        kept |= {"run": blake2b(run_id.lower().encode(), digest_size=8).hexdigest(), "state": state}
        kept["parent"] = _id_or_none(
            _at(run, "facets", "parent", "job") or _at(run, "facets", "parentRun", "job")
        )
        kept["databricks"] = _databricks_job(run)
    return kept


def _time(given: Any) -> int:
    """In milliseconds. One without a zone is in UTC."""
    try:
        when = datetime.fromisoformat(given)
    except (TypeError, ValueError):
        when = None
    if not when or when.year not in _YEARS:
        raise _Fault("eventTime is missing, or no time such as 2026-01-31T09:30:00Z")
    return round(when.replace(tzinfo=when.tzinfo or UTC).timestamp() * 1000)


def _datasets(event: Record, side: str) -> list[Record]:
    if not isinstance(given := event.get(side) or [], list):
        raise _Fault(f"{side} is no list")
    return [_dataset(each, f"{side}[{number}]") for number, each in enumerate(given)]


def _dataset(given: Any, place: str) -> Record:
    """A facet that is malformed is passed over: refusing the event would hide the use that it shows."""
    id_, facets = _id(given, place), given.get("facets")
    columns = [
        [name, _text(field.get("type")), scrubbed(_text(field.get("description")))]
        for field in _list(facets, "schema", "fields")
        if (name := _text(_at(field, "name")))
    ]
    made = _at(facets, "columnLineage", "fields")
    sources = (
        [(_text(name), _list(each, "inputFields")) for name, each in made.items()]
        if isinstance(made, dict)
        else []
    )
    # These are filtered, joined or sorted on, and so bear on the whole of it.
    sources.append(("", _list(facets, "columnLineage", "dataset")))
    flows = [
        [source, column, into]
        for into, fields in sources
        for field in fields
        if (source := _id_or_none(field)) and (column := _text(field.get("field")))
    ]
    links = [link for each in _list(facets, "symlinks", "identifiers") if (link := _id_or_none(each))]
    return {"id": id_, "columns": columns, "owner": _owner(given), "links": links, "flows": flows}


def _owner(thing: Record) -> str:
    """The first. Airflow sends asterisks for one that it masks."""
    names = (_text(_at(each, "name")) for each in _list(thing, "facets", "ownership", "owners"))
    return next((re.sub("^(user|team|group):", "", name) for name in names if name.strip("*")), "")


def _databricks_job(run: Record) -> str | None:
    """The workspace and the id of the job, which Spark's listener reports there."""
    given = _at(run, "facets", "environment-properties", "environment-properties")
    job, workspace = (str(_at(given, name) or "") for name in ("spark.databricks.job.id", "orgId"))
    return f"{workspace if workspace.isdecimal() else ''}\t{job}" if job.isdecimal() else None


def _id(thing: Any, place: str) -> str:
    if id_ := _id_or_none(thing):
        return id_
    raise _Fault(f"{place} needs a namespace and a name, each of at most {LONGEST_NAME:,} characters")


def _id_or_none(thing: Any) -> str | None:
    """The namespace and the name, with a tab between them."""
    namespace, name = _at(thing, "namespace"), _at(thing, "name")
    if not (isinstance(namespace, str) and isinstance(name, str) and name.strip()):
        return None
    return _joined(namespace, name) if max(len(namespace), len(name)) <= LONGEST_NAME else None


@lru_cache(maxsize=1 << 14)
def _joined(namespace: str, name: str) -> str:
    return f"{without_secrets(_text(namespace))}\t{without_secrets(_text(name))}"


def _text(value: Any) -> str:
    return _CONTROL.sub(" ", value[:LONGEST_NAME]).strip() if isinstance(value, str) else ""


def _at(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _list(value: Any, *path: str) -> list[Any]:
    return found if isinstance(found := _at(value, *path), list) else []
