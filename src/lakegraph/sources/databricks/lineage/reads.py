"""The record and the triples of one reader's reads of one asset, whichever source saw them."""

from collections.abc import Iterator
from typing import NamedTuple

from lakegraph.model.iris import hashed
from lakegraph.model.storage_paths import normal_path
from lakegraph.model.vocab import LG, TRUE, TYPE, Term, Triple, literal, text
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.describe import age_in_days, instant, properties
from lakegraph.sources.databricks.lineage.holes import is_steady
from lakegraph.sources.databricks.lineage.lineage import (
    ENTITY_KINDS,
    PAUSE_PROPERTIES,
    Node,
    known_only_from_lineage,
    node_iri,
    pauses,
)
from lakegraph.sources.databricks.listing import fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.source import Context
from lakegraph.store.records import Record, key_of

_OTHER_READERS = {"DBSQL_DASHBOARD": "legacy dashboard"}


class Doubt(NamedTuple):
    """Why a read may not be use of the table, and what would settle it."""

    clause: str
    step: str


def reader_of(row: Json) -> Record:
    """`reader` tells readers apart; `asset` is there if the reader is one."""
    kind, id_, workspace = row.get("entity_kind"), row.get("entity_key"), row.get("entity_workspace")
    if id_ and workspace and kind in ENTITY_KINDS:
        asset = [ENTITY_KINDS[kind], workspace, id_]
        return {"reader": "/".join(asset), "asset": asset}
    if id_:
        name = f"{_OTHER_READERS.get(str(kind), str(kind).lower())} {id_}"
    else:
        name = " with ".join(filter(None, [row["reader_login"] or "an unnamed reader", row["reader_client"]]))
    return fields(reader=name, workspace=workspace)


def counts(reading: WorkspaceReading, row: Json) -> Record:
    # Counts hold for the clock that they were made at, and are left out of any later graph.
    as_of = reading.plan.clock.isoformat()
    return {
        "last": row["last_seen"],
        "count_7d": row["count_7d"],
        "count_30d": row["count_30d"],
        "as_of": as_of,
    }


def nodes_in_graph(reading: WorkspaceReading) -> set[Node]:
    nodes = {key_of(record) for record in reading.after("backfill").records()}
    for source, kind in (("tables", "relation"), ("vector_indexes", "relation"), ("volumes", "volume")):
        nodes |= {(kind, *record["key"]) for record in reading.after(source).records()}
    return nodes | {
        tuple(r[end]) for r in reading.after("table_lineage").records() for end in r.keys() & {"start", "end"}
    }


def read_record(
    reading: WorkspaceReading, row: Json, node: Node, reader: Record, doubt: Doubt | None = None
) -> Record:
    path = normal_path(row.get("source_location") or "")
    told_apart = filter(None, [path, row.get("entity_workspace"), row.get("written"), doubt and doubt.clause])
    return fields(
        key=["read", "/".join(node), reader["reader"], *told_apart],
        node=node,
        doubt=doubt and doubt.clause,
        step=doubt and doubt.step,
        by_path=bool(path) or None,
        first=row.get("first_seen"),
        **reader,
        **counts(reading, row),
        **{name: row.get(name) for name in ("last_final", "last_direct", "last_indirect")},
        **pauses(row),
    )


def doubtful(read: Record, node: Node, doubt: Doubt) -> Record:
    """The same reads, as possible use of another asset."""
    key = ["read", "/".join(node), *read["key"][2:], doubt.clause]
    return read | {"key": key, "node": node, "doubt": doubt.clause, "step": doubt.step}


def read_triples(record: Record, context: Context, way: Term | None = None) -> Iterator[Triple]:
    asset = node_iri(record["node"], context)
    is_fresh = record.get("as_of") == context.clock.isoformat()
    read = hashed("read", context.iris.metastore_id, *record["key"])
    yield asset, LG.hasDoubtfulReader if "doubt" in record else LG.hasReader, read
    yield from properties(read, record, doubt=LG.doubt, step=LG.step, by_path=LG.isByPath)
    if way:
        yield read, LG.way, way
    if is_fresh and record.get("is_unlisted"):
        yield asset, LG.stub, text("not-visible")
    yield read, TYPE, LG.Read
    yield read, LG.readOf, asset
    yield from reader_triples(read, record, context)
    yield read, LG.lastSeen, instant(record["last"])
    ages = {
        "last": LG.ageDays,
        "last_final": LG.finalReadAgeDays,
        "last_direct": LG.directReadAgeDays,
        "last_indirect": LG.indirectReadAgeDays,
    }
    for name, predicate in ages.items():
        if name in record:
            yield read, predicate, literal(age_in_days(record[name], context))
    yield from properties(read, record, **PAUSE_PROPERTIES)
    if is_steady(record):
        yield read, LG.isSteady, TRUE
    if is_fresh:
        yield from properties(read, record, count_7d=LG.readCount7d, count_30d=LG.readCount30d)


def reader_triples(subject: Term, reader: Record, context: Context) -> Iterator[Triple]:
    yield subject, LG.readerName, text(reader["reader"])
    yield from properties(subject, reader, workspace=LG.workspaceId)
    if "asset" in reader:
        asset = node_iri(reader["asset"], context)
        yield subject, LG.readBy, asset
        yield from known_only_from_lineage(asset, reader["asset"], context)
