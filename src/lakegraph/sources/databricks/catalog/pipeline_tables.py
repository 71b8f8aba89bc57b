"""The backing tables and event logs that pipelines keep. They are listed like anyone's, and known by name."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from lakegraph.model.vocab import LG, Triple
from lakegraph.sources.databricks.catalog.tables import kind_of
from lakegraph.sources.databricks.client.rest import segment
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.failure import Failure, Missing
from lakegraph.sources.source import Context
from lakegraph.store.records import Record, key_of

_BACKING, _EVENT_LOG = "__materialization_mat_", "event_log_"
_UUID = re.compile(r"[0-9a-f]{8}(?:_[0-9a-f]{4}){3}_[0-9a-f]{12}")
_NUMBERED = re.compile(r"(.+)_\d+")


def _as_in_names(pipeline_id: str) -> str:
    return pipeline_id.lower().replace("-", "_")


def _owner_of_log(reading: WorkspaceReading, spelt: str, pipelines: Mapping[str, str]) -> list[str] | None:
    if spelt in pipelines:
        return ["pipeline", pipelines[spelt]]
    if not _UUID.fullmatch(spelt):
        return None
    pipeline_id = spelt.replace("_", "-")
    try:
        reading.rest.get(f"/api/2.0/pipelines/{segment(pipeline_id)}")
    except Missing:
        return None
    except Failure:
        pass  # It may be a pipeline that the identity cannot see.
    return ["pipeline", pipeline_id]


def _owner_of_backing(
    table: Record, pipelines: Mapping[str, str], outputs: Mapping[str, Sequence[Record]]
) -> list[str] | None:
    rest = table["key"][-1].removeprefix(_BACKING)
    prefixes = (rest[:index] for index in range(len(rest) - 1, 0, -1) if rest[index] == "_")
    spelt = next((prefix for prefix in prefixes if prefix in pipelines or _UUID.fullmatch(prefix)), None)
    if not spelt or not (numbered := _NUMBERED.fullmatch(rest[len(spelt) + 1 :])):
        return None
    pipeline_id = pipelines.get(spelt) or spelt.replace("_", "-")
    namesakes = outputs.get(numbered[1], ())
    beside = [
        o for o in namesakes if o["key"][:2] == table["key"][:2] and o.get("pipeline") in (None, pipeline_id)
    ]
    backed = beside or [output for output in namesakes if output.get("pipeline") == pipeline_id]
    return ["relation", *backed[0]["key"]] if len(backed) == 1 else ["pipeline", pipeline_id]


def fetch(reading: WorkspaceReading) -> None:
    tables = reading.after("tables").records()
    ids = [key_of(pipeline)[0] for pipeline in reading.after("pipelines").records()]
    ids += [table["pipeline"] for table in tables if "pipeline" in table]
    pipelines = {_as_in_names(id_): id_ for id_ in ids}
    outputs = defaultdict(list)
    for table in tables:
        if kind_of(table) in ("MaterializedView", "StreamingTable"):
            outputs[table["key"][-1]].append(table)
    with reading.part() as part:
        for table in tables:
            name, owner = table["key"][-1], None
            if table.get("table_type") != "MANAGED":
                continue
            if name.startswith(_BACKING):
                owner = _owner_of_backing(table, pipelines, outputs)
            elif name.startswith(_EVENT_LOG):
                owner = _owner_of_log(reading, name.removeprefix(_EVENT_LOG), pipelines)
            if owner:
                part.add({"key": table["key"], "belongs_to": owner})


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    yield context.iris.of("relation", *record["key"]), LG.belongsTo, context.iris.of(*record["belongs_to"])


PIPELINE_TABLES = WorkspaceSource("pipeline_tables", fetch, to_triples, kind="Table", annotates=True)
