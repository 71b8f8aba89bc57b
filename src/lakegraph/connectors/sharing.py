"""Where data crosses the metastore's border: connections in, shares and recipients out.

A connection's options and a recipient's tokens and activation link are never kept.
"""

from collections.abc import Iterator

from lakegraph.connectors.base import Connector, Context
from lakegraph.connectors.describe import describe, edge, edges_to
from lakegraph.connectors.listing import Listing
from lakegraph.connectors.namespace import securable
from lakegraph.connectors.reading import Reading
from lakegraph.databricks.rest import UC, segment
from lakegraph.graph.vocab import LG, Triple
from lakegraph.names import split_name
from lakegraph.store.records import Record

_PAGED = {"max_results": 0}
_SHARED_KINDS = {"VOLUME": "volume", "MODEL": "model", "FUNCTION": "function", "FEATURE_SPEC": "function"}
_NOT_IN_THE_GRAPH = ("NOTEBOOK_FILE", "SKILL")


def _shared_objects(reading: Reading, share: Record) -> Record:
    reply = reading.rest.get(f"{UC}/shares/{segment(share['name'])}", include_shared_data=True)
    names = [
        (split_name(shared["name"]), shared.get("data_object_type"))
        for shared in reply.get("objects") or ()
        if shared.get("data_object_type") not in _NOT_IN_THE_GRAPH
    ]
    return {
        "includes": [
            ["schema" if len(name) == 2 else _SHARED_KINDS.get(variety, "relation"), *name]
            for name, variety in names
        ]
    }


def _received_shares(reading: Reading, recipient: Record) -> Record:
    path = f"{UC}/recipients/{segment(recipient['name'])}/share-permissions"
    return {
        "shares": [entry["share_name"] for entry in reading.rest.items(path, "permissions_out", **_PAGED)]
    }


def _connector(kind: str, console_page: str, listing: Listing) -> Connector:
    def to_triples(record: Record, context: Context) -> Iterator[Triple]:
        asset = context.iris.of(kind, *record["key"])
        link = context.console(console_page, record["name"])
        yield from describe(asset, kind.capitalize(), record, context, link)
        yield from edges_to(asset, LG.includes, record.get("includes", ()), context)
        for share in record.get("shares", ()):
            yield from edge(context.iris.of("share", share), LG.sharedWith, asset)

    return Connector(f"{kind}s", listing.fetch, to_triples, kind)


CONNECTIONS = _connector(
    "connection",
    "explore/connections",
    Listing(
        f"{UC}/connections",
        "connections",
        lambda item: securable(item, id_field="connection_id", subtype=item.get("connection_type")),
        "GRANT USE CONNECTION ON CONNECTION <each connection> TO {who};",
        _PAGED,
    ),
)
SHARES = _connector(
    "share",
    "explore/sharing/shares",
    Listing(
        f"{UC}/shares",
        "shares",
        securable,
        "GRANT USE SHARE ON METASTORE TO {who};",
        _PAGED,
        details=_shared_objects,
        details_name="what it includes",
    ),
)
RECIPIENTS = _connector(
    "recipient",
    "explore/sharing/recipients",
    Listing(
        f"{UC}/recipients",
        "recipients",
        lambda item: securable(item, subtype=item.get("authentication_type")),
        "GRANT USE RECIPIENT ON METASTORE TO {who};",
        _PAGED,
        details=_received_shares,
        details_name="its shares",
    ),
)
