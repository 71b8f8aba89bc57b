"""Each asset as a flat node of the exports. Missing text is empty; an unknown number is null or left out."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

from pyoxigraph import NamedNode, Store

from lakegraph.answers.basis import basis_of
from lakegraph.answers.canvas.asset_table import AssetEdge, AssetTable
from lakegraph.answers.canvas.node_types import NODE_TYPES, TABLE_TYPES
from lakegraph.curation.subjects import having, value_of
from lakegraph.model.iris import NAMESPACE_KINDS, SECURABLE_KINDS, Ref, parse

Node = dict[str, Any]

_NUMBERS = ("credibleRowCount", "workerCount", "autoStopMinutes")
_TIMES = ("createdAt", "updatedAt")
_JOB_HEAT = ((80, "hot"), (50, "warm"), (0, "cold"))
_TYPE_ORDER = {name: place for place, name in enumerate(NODE_TYPES)}


def epoch_millis(time: str | None) -> str:
    return str(round(datetime.fromisoformat(time).timestamp() * 1000)) if time else ""


def fqn_of(ref: Ref) -> str:
    """Outside Unity Catalog it is what Databricks knows the asset by, such as a job's number."""
    if ref.kind == "serverless":
        return "serverless"
    return ("." if ref.kind in SECURABLE_KINDS else "/").join(ref.key)


class NodeIdentity(NamedTuple):
    id: str
    type: str
    fqn: str


def identities(table: AssetTable) -> dict[str, NodeIdentity]:
    """By IRI, in the order in which nodes are listed."""
    kinds, stubs, serverless = map(table.value, ("kind", "stub", "isServerless"))
    found, taken = {}, set()
    for iri in table.iris:
        ref, kind, stub = parse(f"<{iri}>"), kinds[iri], stubs.get(iri)
        # Another workspace's job may have the number of one of ours.
        elsewhere = f"{ref.owner}/" if stub == "other-workspace" else ""
        fqn = elsewhere + fqn_of(ref)
        prefix = "stub" if stub and kind in TABLE_TYPES else NODE_TYPES[kind].prefix
        id_ = f"{prefix}:{elsewhere + 'pool' if kind == 'Serverless' else fqn}"
        id_ += f"@{iri}" * (id_ in taken)
        taken.add(id_)
        found[iri] = NodeIdentity(id_, "Serverless" if serverless.get(iri) else kind, fqn)
    return dict(sorted(found.items(), key=lambda item: (_TYPE_ORDER[item[1].type], item[1].id)))


class Nodes:
    def __init__(self, store: Store, table: AssetTable, edges: Iterable[AssetEdge]) -> None:
        self._store = store
        self._value, self._values = cache(table.value), cache(table.values)
        self._clock = datetime.fromisoformat(basis_of(store).clock)
        self._login = cache(lambda who: value_of(store, f"<{who}>", "login") or parse(f"<{who}>").key[0])
        self._targets: dict[tuple[str, str], list[str]] = defaultdict(list)
        for edge in edges:
            if edge.current:
                self._targets[edge.source, edge.edge].append(edge.target)
        self._tag = cache(
            lambda tag: {
                "key": value_of(store, f"<{tag}>", "tagKey"),
                "value": value_of(store, f"<{tag}>", "tagValue") or "",
            }
        )

    def node(self, iri: str, identity: NodeIdentity) -> Node:
        ref, kind, stub = parse(f"<{iri}>"), self._value("kind")[iri], self._value("stub").get(iri)
        id_, type_, fqn = identity
        node: Node = {
            "id": id_,
            "type": type_,
            "name": self._value("name")[iri],
            "fqn": fqn,
            "color": NODE_TYPES[type_].color,
            "icon": NODE_TYPES[type_].icon,
        }
        node |= {field: self._plain(iri, name) for field, name in NODE_TYPES[kind].fields.items()}
        if ref.kind in NAMESPACE_KINDS:
            node |= zip(("catalog_name", "schema_name"), ref.key[:-1], strict=False)
        usage = self._table_use(iri) if kind in TABLE_TYPES else self._work(iri, kind)
        optional = usage | {
            "owner": self._value("ownerName").get(iri),
            "uc_tags": sorted(map(self._tag, self._values("hasTag")[iri]), key=itemgetter("key")) or None,
            "backfilled": self._value("isBackfilled").get(iri),
            "stub": True if stub else None,
            "stub_reason": stub,
        }
        return node | self._links(iri, kind, ref) | {k: v for k, v in optional.items() if v is not None}

    def _plain(self, iri: str, name: str) -> Any:
        value = self._value(name).get(iri)
        if name in _TIMES:
            return epoch_millis(value)
        if name == "isCreatedBy" and value:
            return self._login(value)
        return value if name in _NUMBERS else value or ""

    def _names(self, iri: str, edge: str, *kinds: str) -> list[str]:
        refs = (parse(f"<{target}>") for target in self._targets.get((iri, edge), ()))
        return [fqn_of(ref) for ref in refs if ref.kind in kinds]

    def _links(self, iri: str, kind: str, ref: Ref) -> Node:
        def names(edge: str, *kinds: str) -> list[str]:
            return self._names(iri, edge, *kinds)

        def one(edge: str, kind: str) -> str:
            return next(iter(names(edge, kind)), "")

        match kind:
            case "Catalog" | "ForeignCatalog":
                exposers = map(parse, having(self._store, "exposes", NamedNode(iri)))
                connection = next((fqn_of(each) for each in exposers if each.kind == "connection"), "")
                return {"metastore_id": ref.owner, "connection_name": connection}
            case "Job":
                is_stub = iri in self._value("stub")
                return {
                    "task_count": None if is_stub else len(self._values("hasTask")[iri]),
                    "cluster_ids": names("runsOn", "cluster"),
                    "uses_serverless": None if is_stub else bool(names("runsOn", "serverless")),
                }
            case "Dashboard" | "GenieSpace" | "Alert" | "SavedQuery":
                field = "table_identifiers" if kind == "GenieSpace" else "table_fqns"
                return {"warehouse_id": one("runsOn", "warehouse"), field: names("queries", "relation")}
            case "Monitor" | "OutsideAsset":
                return {"table_fqns": names("readsFrom", "relation")}
            case "App":
                return {
                    "warehouse_ids": names("uses", "warehouse"),
                    "job_ids": names("uses", "job"),
                    "database_instance_names": names("uses", "database"),
                    "uc_catalog_names": sorted({n.split(".")[0] for n in names("uses", *NAMESPACE_KINDS)}),
                }
            case "Database":
                return {"catalog_name": one("exposes", "catalog"), "read_only": None}
            case "Share":
                return {"table_names": names("includes", "relation")}
            case "ServingEndpoint":
                return {"model_names": names("serves", "model") + self._values("outsideModel")[iri]}
            case "VectorSearchIndex":
                source, embedder = one("indexesFrom", "relation"), one("embeddedBy", "endpoint")
                return {"source_table": source, "embedding_endpoint": embedder}
        sources = names("derivedFrom", "relation")
        return {"source_tables": sources} if sources else {}

    def _table_use(self, iri: str) -> Node:
        heat, read, size = (self._value(name).get(iri) for name in ("heat", "lastReadAt", "sizeBytes"))
        return {
            "heat": None if heat == "unknown" else heat,
            "last_queried": read,
            # Where later reads could go unseen, the last one seen says nothing of how long it has lain idle.
            "days_since_query": max((self._clock - datetime.fromisoformat(read)).days, 0)
            if read and heat != "unknown"
            else None,
            "query_count_30d": None if heat == "unknown" else self._value("readCount30d").get(iri),
            "num_rows": self._value("credibleRowCount").get(iri),
            "size_mb": None if size is None else round(size / 2**20, 2),
        }

    def _work(self, iri: str, kind: str) -> Node:
        if (dbus := self._value("computeDbus").get(iri)) is not None:
            return {"dbu_30d": round(float(dbus), 4), "heat": "hot" if dbus > 0 else "cold"}
        dbus = self._value("billedDbus").get(iri)
        billed = {"dbu_30d": None if dbus is None else round(float(dbus), 4)}
        if kind != "Job":
            return billed
        runs, percent = self._value("runCount").get(iri), self._value("successPercent").get(iri)
        return billed | {
            "total_runs_30d": runs,
            "success_runs_30d": self._value("succeededRunCount").get(iri),
            "success_rate_pct": percent,
            "last_run": self._value("lastRunAt").get(iri),
            "heat": None if percent is None else next(heat for least, heat in _JOB_HEAT if percent >= least),
        }
