"""The name, owner and tags of all that a month's bill names, so that deleting it moves no closed month."""

from collections.abc import Iterator

from lakegraph.model.vocab import LG, Triple
from lakegraph.sources.databricks.billing import months
from lakegraph.sources.databricks.billing.owners import Owners
from lakegraph.sources.databricks.billing.spans import MONTH
from lakegraph.sources.databricks.catalog.object_facts import known_assets
from lakegraph.sources.databricks.describe import cost_tags, properties
from lakegraph.sources.databricks.listing import fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record, key_of

_IN_CATALOGS = {"catalog": "catalogs", "schema": "schemas", "relation": "tables", "volume": "volumes"}
_OF_COMPUTE = {
    **{kind: f"{kind}s" for kind in ("warehouse", "cluster", "job", "pipeline", "app")},
    "endpoint": "serving_endpoints",
    "database": "lakebase_instances",
}


def _named(reading: WorkspaceReading) -> set[Key]:
    nodes = {key_of(record)[1:] for record in reading.after(months.SOURCE).records()}
    for source in ("query_history", "billed_writes", "cluster_runs"):
        for record in reading.after(source).records():
            if record["key"][0] == MONTH:
                nodes.update(map(tuple, record.get("wrote", ())))
                for each in record.get("portions", ()):
                    nodes.add(("job", each["job"]) if "job" in each else tuple(each.get("node", ())))
    for _, *name in [node for node in nodes if node and node[0] in _IN_CATALOGS]:
        nodes.update([("catalog", name[0]), ("schema", *name[:2])])
    return {node for node in nodes if node and node[0] in _IN_CATALOGS | _OF_COMPUTE}


def fetch(reading: WorkspaceReading) -> None:
    nodes, known = _named(reading), known_assets(reading, **_IN_CATALOGS, **_OF_COMPUTE)
    tagged = (r for source in ("table_tags", "container_tags") for r in reading.after(source).records())
    tags = {key_of(record): record.get("tags") for record in tagged}
    earlier = {key_of(record): record for record, _ in reading.ledger.earlier_records()}
    earlier_names = {
        key_of(record): record.get("name") for record in reading.after("billing_usage").records()
    }
    owners = Owners(reading)
    with reading.part() as part:
        for node in sorted(nodes):
            if asset := known[node[0]].get(node[1:]):
                listed, is_data = asset.record, node[0] in _IN_CATALOGS
                owner = listed.get("owner") or (None if is_data else listed.get("creator"))
                own_tags = tags.get(node[1:]) if is_data else listed.get("tags")
                part.add(fields(key=node, name=listed.get("name"), owner=owner, tags=own_tags))
            elif node in earlier:
                part.add(earlier[node] | {"is_gone": True})
            elif node[0] in _OF_COMPUTE:
                name = earlier_names[node] if node in earlier_names else owners.last_name(node)
                part.add(fields(key=node, name=name, is_gone=True))


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    if record.get("is_gone"):
        asset = context.iris.of(*record["key"])
        yield from properties(asset, record, name=LG.rememberedName, owner=LG.rememberedOwner)
        yield from cost_tags(asset, record, context)


BILLED_ASSETS = WorkspaceSource("billed_assets", fetch, to_triples)
