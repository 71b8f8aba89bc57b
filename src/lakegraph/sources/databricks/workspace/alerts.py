"""SQL alerts. The newer ones hold their own SQL; the legacy ones, under another API, name a saved query."""

from collections.abc import Iterator
from functools import partial

from lakegraph.model.vocab import Triple
from lakegraph.sources.databricks.alternatives import get_from_any
from lakegraph.sources.databricks.client.rest import Json, segment
from lakegraph.sources.databricks.listing import Listing, dig, fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.workspace.saved_queries import sql_fields, sql_object, sql_object_triples
from lakegraph.sources.databricks.workspace.trash import outside_trash, refuse_trashed
from lakegraph.sources.failure import Failure
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record, key_of

_LIST_KEYS = {"/api/2.0/alerts": "alerts", "/api/2.0/sql/alerts": "results"}
_GRANT = "Give {who} CAN VIEW on the alerts."


def _lacks_query(item: Json) -> bool:
    return not (item.get("query_text") or item.get("query_id"))


def _record(reading: WorkspaceReading, item: Json) -> Record:
    run_as = item.get("effective_run_as") or item.get("run_as") or {}
    return fields(
        **sql_object(item),
        state=item.get("state") or dig(item, "evaluation", "state"),
        run_as=run_as.get("user_name") or run_as.get("service_principal_name"),
        subtype="LEGACY" if item.get("query_id") else None,
        uses=[["query", str(item["query_id"])]] if item.get("query_id") else None,
        **(sql_fields(reading, item) if item.get("query_text") else {}),
    )


def by_name(reading: WorkspaceReading, key: Key) -> Record:
    item = refuse_trashed(get_from_any(reading, (f"{path}/{segment(*key)}" for path in _LIST_KEYS)))
    if _lacks_query(item):
        raise Failure("unavailable", "the reply had no query")
    return _record(reading, item)


def fetch(reading: WorkspaceReading) -> None:
    with reading.part(grant=_GRANT.format(who=reading.grantee)) as part:
        failures = []
        for path, list_key in _LIST_KEYS.items():
            listing = Listing(
                path,
                list_key,
                partial(_record, reading),
                _GRANT,
                details=lambda reading, record: by_name(reading, key_of(record)),
                needs_details=_lacks_query,
                details_name="its query",
            )
            listing.read(reading, part, outside_trash(reading.rest.items(path, list_key, page_size=100)))
            if part.failure:
                failures.append(part.failure)
                part.failure = None
        # A workspace that lacks one of the APIs has no alerts of that kind.
        hindrances = [failure for failure in failures if failure.state != "unavailable"]
        if hindrances or len(failures) == len(_LIST_KEYS):
            raise (hindrances or failures)[0]


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    page = "sql/alerts" if record.get("subtype") == "LEGACY" else "sql/alerts-v2"
    return sql_object_triples("alert", "Alert", page, record, context)


ALERTS = WorkspaceSource("alerts", fetch, to_triples, kind="Alert", by_name=by_name)
