"""Genie spaces. Their tables are in the serialized space, which only an editor may read."""

import json
from collections.abc import Iterator

from lakegraph.model.names import parse_name
from lakegraph.model.vocab import LG, Triple
from lakegraph.sources.databricks.client.rest import Json, segment
from lakegraph.sources.databricks.definitions import may_name_triples, parsed_sources
from lakegraph.sources.databricks.describe import console, describe, edges_to
from lakegraph.sources.databricks.listing import Listing, fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.sql.references import References, named_table, references, union, unreadable
from lakegraph.sources.failure import ODD_REPLY, Failure
from lakegraph.sources.source import Context
from lakegraph.store.records import Record

_PATH = "/api/2.0/genie/spaces"


def _record(item: Json) -> Record:
    return fields(
        key=[str(item["space_id"])],
        id=item["space_id"],
        name=item.get("title"),
        comment=item.get("description"),
        created=item.get("create_time"),
        updated=item.get("update_time"),
        workspace_path=item.get("parent_path"),
        compute=[["warehouse", item["warehouse_id"]]] if item.get("warehouse_id") else None,
    )


def _details(reading: WorkspaceReading, record: Record) -> Record:
    item = reading.rest.get(f"{_PATH}/{segment(record['id'])}", include_serialized_space=True)
    if not item.get("serialized_space"):
        raise Failure("denied", "the reply left them out")
    return {**_record(item), **parsed_sources(reading, _read_space(item["serialized_space"]))}


def _read_space(serialized: str) -> References:
    try:
        space = json.loads(serialized)
        sources, instructions = (space.get(name) or {} for name in ("data_sources", "instructions"))
        tables = [entry["identifier"] for group in sources.values() for entry in group or ()]
        functions = [parse_name(entry["identifier"]) for entry in instructions.get("sql_functions") or ()]
        examples = [
            references("".join(entry.get("sql") or ()))
            for entry in instructions.get("example_question_sqls") or ()
        ]
        # Genie reads only the space's own tables, which is what an example's short names mean.
        in_full = References(
            tables=union(examples).tables,
            functions=frozenset((n[0], n[1], n[2]) for n in functions if len(n) == 3),
        )
        return union([in_full, *map(named_table, tables)])
    except (*ODD_REPLY, RecursionError):
        return unreadable("its definition was not understood", serialized)


LISTING = Listing(
    _PATH,
    "spaces",
    _record,
    "Give {who} CAN EDIT on the Genie spaces; with less, Databricks does not name their tables.",
    details=_details,
    details_name="its tables",
)


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    space = context.iris.of("genie", *record["key"])
    yield from describe(space, "GenieSpace", record, context, console(context, "genie/rooms", *record["key"]))
    yield from edges_to(space, LG.runsOn, record.get("compute", ()), context)
    yield from edges_to(space, LG.queries, record.get("sources", ()), context)
    yield from may_name_triples(space, record)


GENIE_SPACES = WorkspaceSource("genie_spaces", LISTING.fetch, to_triples, kind="GenieSpace")
