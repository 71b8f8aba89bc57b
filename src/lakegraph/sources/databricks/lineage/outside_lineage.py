"""Things outside Databricks, and what they are declared to read. Their URLs and properties are not kept."""

from collections.abc import Iterator

from lakegraph.model.names import split_name
from lakegraph.model.vocab import LG, Triple
from lakegraph.sources.databricks.catalog.locations import locations
from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.databricks.describe import console, describe, edges_to
from lakegraph.sources.databricks.listing import Listing, dig, fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.source import Context
from lakegraph.store.records import Record

_API = "/api/2.0/lineage-tracking"


def _record(item: Json) -> Record:
    return fields(
        key=[item["name"].lower()],
        id=item.get("id"),
        name=item["name"],
        comment=item.get("description"),
        owner=item.get("owner"),
        creator=item.get("created_by"),
        created=item.get("create_time"),
        updated=item.get("update_time"),
        subtype=item.get("system_type"),
    )


def _source(reading: WorkspaceReading, link: Json) -> list[str]:
    declared = dig(link, "external_lineage_info", "source") or {}
    if name := dig(declared, "table", "name"):
        return ["relation", *split_name(name)]
    if table := link.get("table_info"):
        return ["relation", *(table[part].lower() for part in ("catalog_name", "schema_name", "name"))]
    if path := dig(link, "file_info", "path") or dig(declared, "path", "url"):
        return locations(reading).owner_of(path)
    if name := dig(link, "model_info", "model_name") or dig(declared, "model_version", "name"):
        return ["model", *split_name(name)]
    return ["outside", (link.get("external_metadata_info") or declared["external_metadata"])["name"].lower()]


def _details(reading: WorkspaceReading, record: Record) -> Record:
    links = reading.rest.items(
        f"{_API}/external-lineage",
        "external_lineage_relationships",
        object_info={"external_metadata": {"name": record["name"]}},
        lineage_direction="UPSTREAM",
    )
    return {"reads": sorted({tuple(_source(reading, link)) for link in links})}


LISTING = Listing(
    f"{_API}/external-metadata",
    "external_metadata",
    _record,
    "Give {who} BROWSE on the external metadata objects.",
    details=_details,
    details_name="what it reads",
)


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    asset = context.iris.of("outside", *record["key"])
    link = console(context, "explore/external-metadata", record["name"])
    yield from describe(asset, "OutsideAsset", record, context, link)
    yield from edges_to(asset, LG.readsFrom, record.get("reads", ()), context)


OUTSIDE_LINEAGE = WorkspaceSource(
    "outside_lineage", LISTING.fetch, to_triples, kind="OutsideAsset", sees=(LG.UnseenDefinition,)
)
