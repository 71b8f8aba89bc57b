"""The Unity Catalog part of an estate: securables, their tags and grants, and who may see them."""

import itertools
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from lakegraph.simulator.datatypes import ColumnSpec, column, fields_of
from lakegraph.simulator.system_tables import EVENT_TABLES, INFORMATION_SCHEMA
from lakegraph.simulator.wire import SECRET_MARKER, Json, millis, overlay, quoted, stable_uuid

Tags = Mapping[str, str | None]
ForeignKey = tuple[Sequence[str], str, Sequence[str]]

DEFAULT_OWNER = "owner@example.com"
DEFAULT_AGE_DAYS = 400
_SYSTEM_OWNER = "System user"

_EVERYWHERE = {"ALL_PRIVILEGES", "APPLY_TAG", "MANAGE"}
_INHERITABLE = {
    "table": _EVERYWHERE | {"SELECT", "MODIFY"},
    "volume": _EVERYWHERE | {"READ_VOLUME", "WRITE_VOLUME"},
    "function": _EVERYWHERE | {"EXECUTE"},
}


@dataclass(slots=True)
class DeltaLog:
    """What DESCRIBE DETAIL and DESCRIBE HISTORY know of a table."""

    size_bytes: int = 1_048_576
    files: int = 1
    commits: tuple[Json, ...] = ()
    detail: Json = field(default_factory=dict)


def ancestry(fqn: str) -> list[str]:
    """`a.b.c` gives `a`, `a.b` and `a.b.c`."""
    return list(itertools.accumulate(fqn.split("."), "{}.{}".format))


TableParts = list[tuple[dict[str, Any], Any]]


@dataclass(frozen=True)
class DroppedTable:
    """`parts` has each register that held something of it, with what it held."""

    table: Json
    parts: TableParts
    at: datetime


class Metastore:
    """Securables are wire dicts keyed by their lower-case full name. Building one again redefines it."""

    def __init__(self, now: datetime | None, metastore_id: str) -> None:
        # On the hour by default, so that whole days ago line up with billing hours.
        self.now = (now or datetime.now(UTC).replace(minute=0, second=0, microsecond=0)).astimezone(UTC)
        self._clock_offset = self.now.timestamp() - time.time() if now else 0.0
        self.metastore_id = metastore_id
        self.me = "scanner@example.com"
        self.admin = True
        self.external_access = False
        self.catalogs: dict[str, Json] = {}
        self.schemas: dict[str, Json] = {}
        self.tables: dict[str, Json] = {}
        self.functions: dict[str, Json] = {}
        self.volumes: dict[str, Json] = {}
        self.models: dict[str, Json] = {}
        self.connections: dict[str, Json] = {}
        self.shares: dict[str, Json] = {}
        self.recipients: dict[str, Json] = {}
        self.recipient_shares: dict[str, list[str]] = {}
        self.model_versions: dict[str, int] = {}
        self.version_dependencies: dict[tuple[str, int], Json] = {}
        self.tags: dict[str, Tags] = {}
        self.column_tags: dict[str, Mapping[str, Tags]] = {}
        self.grants: dict[str, list[tuple[str, str]]] = {}
        self.delta: dict[str, DeltaLog] = {}
        self.rows: dict[str, list[Json]] = {}
        self.dropped: dict[str, DroppedTable] = {}
        self.files: dict[str, bytes] = {}
        self.hidden: set[str] = set()
        self.browsable: set[str] = set()
        self._names_under: dict[str, dict[str, None]] = defaultdict(dict)
        self._serial = itertools.count(1)
        self._born = self.millis_ago(DEFAULT_AGE_DAYS)
        self.catalog("system", catalog_type="SYSTEM_CATALOG", owner=_SYSTEM_OWNER)
        for name, declaration in EVENT_TABLES.items():
            self._system_table(f"system.{name}", declaration, "MANAGED")

    def ago(self, days: float) -> datetime:
        return self.now - timedelta(days=days)

    def millis_ago(self, days: float) -> int:
        return millis(self.ago(days))

    def clock(self) -> datetime:
        """The running time of the service, which starts from `now`."""
        return datetime.fromtimestamp(time.time() + self._clock_offset, UTC)

    def new_id(self) -> str:
        return stable_uuid(f"{self.metastore_id}/{next(self._serial)}")

    def catalog(self, name: str, tags: Tags | None = None, **fields: Any) -> Json:
        kind = "FOREIGN_CATALOG" if fields.get("connection_name") else "MANAGED_CATALOG"
        defaults = {"catalog_type": kind, "securable_type": "CATALOG", "isolation_mode": "OPEN"}
        made = self._register(self.catalogs, name, defaults, fields, tags)
        for view, declaration in INFORMATION_SCHEMA.items():
            self._system_table(f"{made['name']}.information_schema.{view}", declaration, "VIEW")
        return made

    def schema(self, fqn: str, tags: Tags | None = None, **fields: Any) -> Json:
        made = self._register(self.schemas, fqn, {"schema_id": self.new_id()}, fields, tags)
        made.setdefault("catalog_type", self.catalogs[made["catalog_name"]].get("catalog_type"))
        return made

    def table(
        self,
        fqn: str,
        columns: Iterable[ColumnSpec] = ("id bigint",),
        primary_key: Sequence[str] = (),
        foreign_keys: Iterable[ForeignKey] = (),
        tags: Tags | None = None,
        column_tags: Mapping[str, Tags] | None = None,
        size_bytes: int | None = None,
        files: int | None = None,
        **fields: Any,
    ) -> Json:
        fqn = fqn.lower()
        table_id = self.tables.get(fqn, {}).get("table_id") or self.new_id()
        defaults: Json = {
            "table_id": table_id,
            "table_type": "MANAGED",
            "columns": [column(spec, position) for position, spec in enumerate(columns)],
            "table_constraints": _constraints(fqn, primary_key, foreign_keys) or None,
        }
        if fields.get("table_type") not in ("VIEW", "MATERIALIZED_VIEW", "METRIC_VIEW", "FOREIGN"):
            defaults["data_source_format"] = "DELTA"
            defaults["storage_location"] = f"s3://metastore/tables/{table_id}"
        made = self._register(self.tables, fqn, defaults, fields, tags)
        self.column_tags.pop(fqn, None)
        if column_tags:
            self.column_tags[fqn] = column_tags
        if size_bytes is not None or files is not None:
            self.detail(fqn, size_bytes, files)
        return made

    def view(
        self,
        fqn: str,
        sources: Sequence[str] = (),
        columns: Iterable[ColumnSpec] = ("id bigint",),
        functions: Sequence[str] = (),
        **fields: Any,
    ) -> Json:
        selects = [f"SELECT * FROM {quoted(source)}" for source in sources]
        defaults: Json = {
            "table_type": "VIEW",
            "view_definition": " UNION ALL ".join(selects) or "SELECT 1 AS id",
            "view_dependencies": _dependencies(sources, functions),
        }
        return self.table(fqn, columns, **(defaults | fields))

    def detail(
        self, fqn: str, size_bytes: int | None = None, files: int | None = None, **row: Any
    ) -> DeltaLog:
        """Set what DESCRIBE DETAIL answers; `row` takes its own column names."""
        log = self.delta.setdefault(fqn.lower(), DeltaLog())
        log.size_bytes = log.size_bytes if size_bytes is None else size_bytes
        log.files = log.files if files is None else files
        log.detail.update(row)
        return log

    def function(self, fqn: str, sources: Sequence[str] = (), **fields: Any) -> Json:
        defaults = {
            "function_id": self.new_id(),
            "data_type": "STRING",
            "full_data_type": "STRING",
            "input_params": {"parameters": [column("value string", 0)]},
            "routine_body": "SQL",
            "routine_definition": "value",
            "routine_dependencies": _dependencies(sources, ()),
            "is_deterministic": True,
            "security_type": "DEFINER",
        }
        return self._register(self.functions, fqn, defaults, fields)

    def volume(self, fqn: str, tags: Tags | None = None, **fields: Any) -> Json:
        volume_id = self.new_id()
        location = f"s3://metastore/volumes/{volume_id}"
        defaults = {"volume_id": volume_id, "volume_type": "MANAGED", "storage_location": location}
        return self._register(self.volumes, fqn, defaults, fields, tags)

    def model(self, fqn: str, versions: int = 1, **fields: Any) -> Json:
        self.model_versions[fqn.lower()] = versions
        defaults = {"storage_location": f"s3://metastore/models/{self.new_id()}"}
        return self._register(self.models, fqn, defaults, fields)

    def model_version(
        self, fqn: str, version: int, tables: Sequence[str] = (), functions: Sequence[str] = ()
    ) -> None:
        """Say which feature tables and functions a version needs. The model is made if need be."""
        fqn = fqn.lower()
        if fqn not in self.models:
            self.model(fqn)
        self.model_versions[fqn] = max(version, self.model_versions[fqn])
        self.version_dependencies[fqn, version] = _dependencies(tables, functions)

    def connection(self, name: str, **fields: Any) -> Json:
        defaults = {
            "connection_id": self.new_id(),
            "connection_type": "POSTGRESQL",
            "credential_type": "USERNAME_PASSWORD",
            "read_only": True,
            "url": "jdbc://db.example.com:5432/",
            "options": {"host": "db.example.com", "port": "5432", "password": SECRET_MARKER},
        }
        return self._register(self.connections, name, defaults, fields)

    def share(self, name: str, objects: Iterable[str | Json] = (), **fields: Any) -> Json:
        shared = [self._shared_object(item) if isinstance(item, str) else item for item in objects]
        return self._register(self.shares, name, {"objects": shared, "full_name": None}, fields)

    def recipient(self, name: str, shares: Iterable[str] = (), **fields: Any) -> Json:
        url = f"https://sharing.example.com/activate?{SECRET_MARKER}"
        defaults = {
            "full_name": None,
            "authentication_type": "TOKEN",
            "activated": True,
            "activation_url": url,
            "sharing_code": SECRET_MARKER,
            "tokens": [{"id": self.new_id(), "activation_url": url}],
        }
        self.recipient_shares[name.lower()] = list(shares)
        return self._register(self.recipients, name, defaults, fields)

    def grant(self, principal: str, privilege: str, on: str) -> None:
        self.grants.setdefault(on.lower(), []).append((principal, privilege.upper().replace(" ", "_")))

    def drop(self, fqn: str) -> None:
        """Drop a securable with all that it contains. Lineage and other objects go on naming it."""
        fqn = fqn.lower()
        registers = (self.catalogs, self.schemas, self.tables, self.functions, self.volumes, self.models)
        if not any(fqn in register for register in registers):
            raise KeyError(fqn)
        for child in list(self._names_under.get(fqn, ())):
            self.drop(child)
        self._names_under[fqn.rpartition(".")[0]].pop(fqn, None)
        for register in (*registers, *self.table_parts()):
            register.pop(fqn, None)

    def rename(self, fqn: str, new_fqn: str) -> Json:
        """A table keeps its id, storage and history. Lineage goes on knowing its past by the old name."""
        fqn, new_fqn = fqn.lower(), new_fqn.lower()
        names = ("name", "full_name", "catalog_name", "schema_name")
        table = {field: value for field, value in self.tables[fqn].items() if field not in names}
        kept = [(register, register[fqn]) for register in self.table_parts() if fqn in register]
        self.drop(fqn)
        return self.restore(new_fqn, table, kept)

    def table_parts(self) -> tuple[dict[str, Any], ...]:
        return self.tags, self.column_tags, self.grants, self.delta, self.rows

    def restore(self, new_fqn: str, table: Json, kept: TableParts) -> Json:
        made = self._register(self.tables, new_fqn, table, {"updated_at": millis(self.clock())})
        for register, value in kept:
            register[new_fqn] = value
        return made

    def hide(self, name: str) -> None:
        """Leave a securable and its contents, or an asset such as `job:7`, silently out of listings."""
        self.hidden.add(name.lower())

    def browse_only(self, fqn: str) -> None:
        """Let the caller see a securable and its contents through BROWSE alone."""
        self.browsable.add(fqn.lower())

    def is_hidden(self, fqn: str) -> bool:
        return bool(self.hidden) and not self.hidden.isdisjoint(ancestry(fqn))

    def is_browse_only(self, fqn: str) -> bool:
        return bool(self.browsable) and not self.browsable.isdisjoint(ancestry(fqn))

    def children(self, register: dict[str, Json], parent: str) -> list[Json]:
        return [item for name in list(self._names_under.get(parent, ())) if (item := register.get(name))]

    def grants_on(
        self, kind: str, securable: Json, by_rest: bool = False
    ) -> Iterator[tuple[str, str, str | None]]:
        """Principal, privilege and the ancestor it is inherited from, as far as the caller may see."""
        fqn: str = securable.get("full_name") or securable["name"]
        sees_all = self.admin or securable.get("owner") == self.me
        # Unlike the information schema, REST shows all to a parent's owner and to a holder of MANAGE.
        if by_rest and not sees_all:
            sees_all = any(
                (self.me, "MANAGE") in self.grants.get(name, ())
                or (self.catalogs.get(name) or self.schemas.get(name, {})).get("owner") == self.me
                for name in ancestry(fqn)
            )
        for holder in ancestry(fqn):
            for principal, privilege in self.grants.get(holder, ()):
                if not sees_all and principal != self.me:
                    continue
                if holder == fqn:
                    yield principal, privilege, None
                elif privilege in _INHERITABLE.get(kind, {privilege} - {"USE_CATALOG", "CREATE_SCHEMA"}):
                    yield principal, privilege, holder

    def _register(
        self, register: dict[str, Json], fqn: str, defaults: Json, fields: Json, tags: Tags | None = None
    ) -> Json:
        fqn = fqn.lower()
        parent, _, name = fqn.rpartition(".")
        if "." in parent and parent not in self.schemas:
            self.schema(parent)
        elif parent and "." not in parent and parent not in self.catalogs:
            self.catalog(parent)
        creator = fields.get("owner") or DEFAULT_OWNER
        common = {
            "name": name,
            "full_name": fqn,
            **dict(zip(("catalog_name", "schema_name"), fqn.split(".")[:-1], strict=False)),
            "metastore_id": self.metastore_id,
            "owner": DEFAULT_OWNER,
            "created_at": self._born,
            "created_by": creator,
            "updated_at": fields.get("created_at", self._born),
            "updated_by": creator,
        }
        register[fqn] = overlay(common | defaults, fields)
        if parent:
            self._names_under[parent][fqn] = None
        self.tags.pop(fqn, None)
        if tags:
            self.tags[fqn] = tags
        return register[fqn]

    def _system_table(self, fqn: str, declaration: str, table_type: str) -> None:
        if (schema := fqn.rpartition(".")[0]) not in self.schemas:
            self.schema(schema, owner=_SYSTEM_OWNER)
        columns = [{"name": name, "type_text": text} for name, text in fields_of(declaration)]
        self.table(fqn, columns, table_type=table_type, owner=_SYSTEM_OWNER)

    def _shared_object(self, fqn: str) -> Json:
        kinds = {"SCHEMA": self.schemas, "VOLUME": self.volumes, "MODEL": self.models}
        is_view = self.tables.get(fqn, {}).get("table_type") == "VIEW"
        kind = next((kind for kind, held in kinds.items() if fqn in held), "VIEW" if is_view else "TABLE")
        return {"name": fqn, "data_object_type": kind, "shared_as": fqn.partition(".")[2], "status": "ACTIVE"}


def _dependencies(tables: Sequence[str], functions: Sequence[str]) -> Json:
    return {
        "dependencies": [{"table": {"table_full_name": name}} for name in tables]
        + [{"function": {"function_full_name": name}} for name in functions]
    }


def _constraints(fqn: str, primary_key: Sequence[str], foreign_keys: Iterable[ForeignKey]) -> list[Json]:
    name = fqn.rpartition(".")[2]
    constraints: list[Json] = []
    if primary_key:
        constraints.append(
            {"primary_key_constraint": {"name": f"{name}_pk", "child_columns": [*primary_key]}}
        )
    for number, (columns, parent, parent_columns) in enumerate(foreign_keys, 1):
        key = {
            "name": f"{name}_fk{number}",
            "child_columns": [*columns],
            "parent_table": parent.lower(),
            "parent_columns": [*parent_columns],
        }
        constraints.append({"foreign_key_constraint": key})
    return constraints
