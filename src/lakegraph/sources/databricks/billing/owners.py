"""From the ids in billing to the assets of the graph, including those that no listing has any more."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from lakegraph.model.kinds import kinds_by_word
from lakegraph.model.vocab import LG, TRUE, TYPE, Term, Triple, text
from lakegraph.sources.databricks.lineage.lineage import known_only_from_lineage, named_node
from lakegraph.sources.databricks.listing import dig, fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.workspace.vector_search import endpoints
from lakegraph.sources.failure import Failure
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record

# What is billed and is no asset.
_SERVICES = {"vector-endpoint": "VectorSearchEndpoint", "product": "Product"}
# Billing may give their id, and the graph knows them by name.
_LISTED_BY_NAME = {"app": ("apps",), "database": ("lakebase_instances", "lakebase_projects")}
# The listing, and the system table and column that remember the names of deleted ones.
_REMEMBERED = {
    "warehouse": ("warehouses", "system.compute.warehouses", "warehouse_name"),
    "cluster": ("clusters", "system.compute.clusters", "cluster_name"),
    "job": ("jobs", "system.lakeflow.jobs", "name"),
}


class Owners:
    def __init__(self, reading: WorkspaceReading) -> None:
        self._reading = reading
        self._keys_by_id: dict[str, dict[str, str]] = {}
        self._names: dict[str, dict[str, str]] = {}

    def node(self, kind: str, key: str) -> Key:
        if kind == "relation":
            return named_node(self._reading, key)
        if kind in _LISTED_BY_NAME and kind not in self._keys_by_id:
            self._keys_by_id[kind] = {
                record["id"]: record["key"][0]
                for source in _LISTED_BY_NAME[kind]
                for record in self._reading.after(source).records()
                if "id" in record
            }
        return (kind, self._keys_by_id.get(kind, {}).get(key, key))

    def details(self, node: Key, billed_name: str | None) -> Record:
        """`look_up` says whether backfill should ask for it, should no listing have it."""
        kind, key = node[0], node[1:]
        if kind == "relation":
            return {"look_up": self._reading.plan.all_scopes.covers(key)}
        if kind == "vector-endpoint" and key[0] not in self._vector_endpoints:
            return {"look_up": True, "is_unlisted": True}
        if kind == "notebook":
            return fields(name=billed_name or None, look_up=True)
        if kind not in _REMEMBERED or key in self._reading.after(_REMEMBERED[kind][0]).fresh_keys:
            return {"look_up": True}
        name = self.last_name(node)
        # Each one-time run has a job id of its own, and asking for them all would take a call for each.
        return fields(name=name or billed_name, look_up=kind != "job" or name is not None)

    def last_name(self, node: Key) -> str | None:
        return self._remembered_names(node[0]).get(node[1]) if node[0] in _REMEMBERED else None

    @cached_property
    def _vector_endpoints(self) -> set[str]:
        with suppress(Failure):  # The vector_indexes source reports why.
            return {dig(endpoint, "name") for endpoint in endpoints(self._reading)}
        return set()

    def _remembered_names(self, kind: str) -> dict[str, str]:
        if kind not in self._names:
            _, table, column = _REMEMBERED[kind]
            statement = (
                f"SELECT {kind}_id AS id, max_by({column}, change_time) AS last_name FROM {table}"
                f" WHERE workspace_id = :workspace GROUP BY {kind}_id"
            )
            self._names[kind] = {}
            # No amount rests on a name: without one, the stub goes by its id.
            with suppress(Failure):
                rows = self._reading.rows(statement, {"workspace": self._reading.plan.identity.workspace_id})
                self._names[kind] = {row["id"]: row["last_name"] for row in rows}
        return self._names[kind]


def kind_of(word: str) -> str:
    return _SERVICES.get(word) or kinds_by_word()[word]


def owner_triples(owner: Term, record: Record, context: Context) -> Iterator[Triple]:
    kind, *key = record["key"]
    if kind in _SERVICES:
        yield owner, TYPE, LG.BilledService
        yield owner, LG.name, text(key[0])
        yield owner, LG.subtype, text(_SERVICES[kind])
        if record.get("is_unlisted"):
            yield owner, LG.isUnlisted, TRUE
    elif kind == "notebook":
        yield from known_only_from_lineage(owner, [kind, context.identity.workspace_id, *key], context)
    if "name" in record:
        yield owner, LG.lastKnownName, text(record["name"])
