"""Where data crosses the metastore's border: connections in, shares and recipients out.

A connection's options and a recipient's tokens and activation link are never kept.
"""

from collections.abc import Iterator
from functools import partial

from lakegraph.model.names import split_name
from lakegraph.model.vocab import LG, TRUE, Term, Triple
from lakegraph.sources.databricks.access.own_privileges import OwnPrivileges
from lakegraph.sources.databricks.catalog.namespace import securable
from lakegraph.sources.databricks.client.rest import UC, segment
from lakegraph.sources.databricks.describe import console, describe, edges_to
from lakegraph.sources.databricks.listing import Listing
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.describe import edge
from lakegraph.sources.source import Context
from lakegraph.store.records import Record

_PAGED = {"max_results": 0}
_SHARED_KINDS = {"VOLUME": "volume", "MODEL": "model", "FUNCTION": "function", "FEATURE_SPEC": "function"}
_NOT_IN_THE_GRAPH = ("NOTEBOOK_FILE", "SKILL")


def _shared_objects(reading: WorkspaceReading, share: Record) -> Record:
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
        ],
        "tables": [name for name, variety in names if variety == "TABLE"],
    }


def _received_shares(reading: WorkspaceReading, recipient: Record) -> Record:
    path = f"{UC}/recipients/{segment(recipient['name'])}/share-permissions"
    return {
        "shares": [entry["share_name"] for entry in reading.rest.items(path, "permissions_out", **_PAGED)]
    }


def _fetch_all_or_own(reading: WorkspaceReading, listing: Listing, privilege: str) -> None:
    """Without the privilege, the listing has only what the identity owns, and does not say so."""
    with reading.part(grant=listing.grant.format(who=reading.grantee)) as part:
        listing.read(reading, part, reading.rest.items(listing.path, listing.list_key, **listing.query))
        if not part.failure and not OwnPrivileges(reading).holds_on_metastore(privilege):
            part.limited(
                f"only its own {listing.list_key} are listed to an identity that is not known to be "
                f"a metastore admin or to hold {privilege}"
            )


def _source(
    kind: str, console_page: str, listing: Listing, to_see_all: str | None = None, sees: tuple[Term, ...] = ()
) -> WorkspaceSource:
    fetch = partial(_fetch_all_or_own, listing=listing, privilege=to_see_all) if to_see_all else listing.fetch

    def to_triples(record: Record, context: Context) -> Iterator[Triple]:
        asset = context.iris.of(kind, *record["key"])
        link = console(context, console_page, record["name"])
        yield from describe(asset, kind.capitalize(), record, context, link)
        yield from edges_to(asset, LG.includes, record.get("includes", ()), context)
        for table in record.get("tables", ()):
            yield context.iris.of("relation", *table), LG.isSharedAsTable, TRUE
        for share in record.get("shares", ()):
            yield from edge(context.iris.of("share", share), LG.sharedWith, asset)

    return WorkspaceSource(f"{kind}s", fetch, to_triples, kind.capitalize(), sees=sees)


CONNECTIONS = _source(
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
SHARES = _source(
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
    to_see_all="USE SHARE",
    sees=(LG.ReadByShare,),
)
RECIPIENTS = _source(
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
    to_see_all="USE RECIPIENT",
)
