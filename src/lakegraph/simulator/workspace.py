"""The workspace part of an estate: compute, jobs, dashboards, apps, endpoints and principals."""

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from lakegraph.simulator.metastore import DEFAULT_AGE_DAYS, DEFAULT_OWNER, Metastore
from lakegraph.simulator.system_tables import EVENT_TABLES, EventTable
from lakegraph.simulator.wire import SECRET_MARKER, Json, iso, only, overlay, stable_uuid, without

ACCOUNT_ID = "0d26daa6-5e44-4c97-a497-ef015f91254a"
DEFAULT_WAREHOUSE_ID = "5f1e2d3c4b5a6978"

_JOB_FIELDS = ("creator_user_name", "run_as_user_name", "created_time")
_PIPELINE_FIELDS = (
    "creator_user_name",
    "run_as_user_name",
    "state",
    "health",
    "latest_updates",
    "cluster_id",
)
_CHANGE_TABLES = {"job": "lakeflow.jobs", "cluster": "compute.clusters", "warehouse": "compute.warehouses"}
_KINDS = (
    *_CHANGE_TABLES,
    *("pipeline", "dashboard", "app", "database_instance", "database_catalog", "postgres_project"),
    *("serving_endpoint", "vector_endpoint", "vector_index", "genie_space"),
    *("alert", "legacy_alert", "query", "outside_asset", "monitor"),
    *("synced_table", "postgres_synced_table", "online_table"),
    *("user", "group", "service_principal"),
)


class Workspace(Metastore):
    """`assets[kind][id or name]` holds wire dicts; the kinds are named after the builder methods."""

    def __init__(self, now: datetime | None, workspace_id: int | str, metastore_id: str) -> None:
        super().__init__(now, metastore_id)
        self.workspace_id = str(workspace_id)
        self.assets: dict[str, dict[str, Json]] = {kind: {} for kind in _KINDS}
        self.system = {name: EventTable(declaration) for name, declaration in EVENT_TABLES.items()}
        self.read_only_spaces: set[str] = set()
        self.outside_sources: dict[str, list[str]] = {}
        # The SDK says that the service has yet to implement this listing.
        self.lists_monitors = False
        self._born_text = iso(self.ago(DEFAULT_AGE_DAYS))
        self.user(self.me)
        self.user(DEFAULT_OWNER)

    @property
    def warehouse_id(self) -> str:
        """The first warehouse built, which runs statements unless another is named."""
        return next(iter(self.assets["warehouse"]), DEFAULT_WAREHOUSE_ID)

    def row(self, table: str, /, **columns: Any) -> Json:
        """Append a row of this workspace to a system table, such as `access.audit`."""
        return self.system[table].add(
            {"account_id": ACCOUNT_ID, "workspace_id": self.workspace_id, **columns}
        )

    def drop(self, fqn: str) -> None:
        """Drop a securable by its full name, or a workspace asset given as `kind:id`."""
        kind, _, key = fqn.partition(":")
        sharing = {"connection": self.connections, "share": self.shares, "recipient": self.recipients}
        if key and (register := (self.assets | sharing).get(kind)) is not None:
            del register[key]
            if kind in _CHANGE_TABLES:
                table = self.system[_CHANGE_TABLES[kind]]
                last = [row for row in table.rows if row[f"{kind}_id"] == key][-1]
                table.add(last | {"change_time": self.clock(), "delete_time": self.clock()})
        else:
            super().drop(fqn)

    def warehouse(self, id: str, name: str, **fields: Any) -> Json:
        """`tags` may be a plain mapping, which the reply has as a list of pairs."""
        if "tags" in fields and "custom_tags" not in fields["tags"]:
            fields["tags"] = {"custom_tags": [{"key": k, "value": v} for k, v in fields["tags"].items()]}
        defaults = {
            "id": id,
            "name": name,
            "cluster_size": "Small",
            "min_num_clusters": 1,
            "max_num_clusters": 1,
            "auto_stop_mins": 10,
            "creator_name": DEFAULT_OWNER,
            "enable_serverless_compute": False,
            "warehouse_type": "PRO",
            "state": "RUNNING",
        }
        made = overlay(defaults, fields)
        size = made.get("cluster_size", "").upper().replace("-", "_")
        changes = {
            "warehouse_name": name,
            "warehouse_type": made.get("warehouse_type"),
            "warehouse_size": size,
        }
        self._log_change("warehouse", id, auto_stop_minutes=made.get("auto_stop_mins"), **changes)
        return self._keep("warehouse", id, made)

    def cluster(self, id: str, name: str, **fields: Any) -> Json:
        defaults = {
            "cluster_id": id,
            "cluster_name": name,
            "cluster_source": "UI",
            "creator_user_name": DEFAULT_OWNER,
            "state": "TERMINATED",
            "start_time": self._born,
            "autotermination_minutes": 60,
            "data_security_mode": "USER_ISOLATION",
            **_cluster_spec(),
        }
        made = overlay(defaults, fields)
        self._log_change(
            "cluster",
            id,
            cluster_name=name,
            owned_by=made.get("creator_user_name"),
            cluster_source=made.get("cluster_source"),
            worker_count=made.get("num_workers"),
            dbr_version=made.get("spark_version"),
            auto_termination_minutes=made.get("autotermination_minutes"),
        )
        return self._keep("cluster", id, made)

    def job(self, id: int | str, name: str, tasks: Sequence[Json] = (), **settings: Any) -> Json:
        """`settings` also takes the job's own `creator_user_name`, `run_as_user_name` and `created_time`."""
        cluster_keys = dict.fromkeys(task["job_cluster_key"] for task in tasks if "job_cluster_key" in task)
        clusters = [{"job_cluster_key": key, "new_cluster": _cluster_spec()} for key in cluster_keys]
        defaults = {
            "name": name,
            "format": "MULTI_TASK",
            "max_concurrent_runs": 1,
            "tasks": [_task(task, number) for number, task in enumerate(tasks, 1)],
            "job_clusters": clusters or None,
            "parameters": [{"name": "api_key", "default": SECRET_MARKER}],
        }
        creator = settings.get("creator_user_name", DEFAULT_OWNER)
        job = {"job_id": int(id), "creator_user_name": creator, "run_as_user_name": creator}
        made = overlay(job | {"created_time": self._born}, only(settings, *_JOB_FIELDS))
        made["settings"] = overlay(defaults, without(settings, *_JOB_FIELDS))
        people = only(made, "creator_user_name", "run_as_user_name")
        self._log_change("job", str(id), name=name, **only(settings, "description", "tags"), **people)
        return self._keep("job", str(id), made)

    def pipeline(self, id: str, name: str, **spec: Any) -> Json:
        """`spec` also takes the pipeline's own `creator_user_name`, `state` and the like."""
        creator = spec.get("creator_user_name", DEFAULT_OWNER)
        people = {"creator_user_name": creator, "run_as_user_name": creator}
        pipeline = {"pipeline_id": id, "name": name, "state": "IDLE", "last_modified": self._born, **people}
        made = overlay(pipeline, only(spec, *_PIPELINE_FIELDS))
        defaults = {"id": id, "name": name, "configuration": {"source.password": SECRET_MARKER}}
        made["spec"] = overlay(defaults, without(spec, *_PIPELINE_FIELDS))
        return self._keep("pipeline", id, made)

    def dashboard(self, id: str, name: str, datasets: Iterable[str | Json] = (), **fields: Any) -> Json:
        described = [
            {"name": f"dataset_{number}", "displayName": f"Dataset {number}"}
            | ({"queryLines": dataset.splitlines(keepends=True)} if isinstance(dataset, str) else dataset)
            for number, dataset in enumerate(datasets, 1)
        ]
        folder = fields.get("parent_path", f"/Users/{DEFAULT_OWNER}")
        defaults = {
            "dashboard_id": id,
            "display_name": name,
            "lifecycle_state": "ACTIVE",
            "create_time": self._born_text,
            "update_time": self._born_text,
            "etag": self.new_id()[:8],
            "parent_path": folder,
            "path": f"{folder}/{name}.lvdash.json",
            "serialized_dashboard": json.dumps({"datasets": described, "pages": []}),
        }
        return self._keep("dashboard", id, overlay(defaults, fields))

    def app(self, name: str, resources: Iterable[Json] = (), **fields: Any) -> Json:
        defaults = {
            "name": name,
            "id": self.new_id(),
            "creator": DEFAULT_OWNER,
            "create_time": self._born_text,
            "update_time": self._born_text,
            "url": f"https://{name}.apps.example.com",
            "app_status": {"state": "RUNNING"},
            "compute_status": {"state": "ACTIVE"},
            "service_principal_client_id": self.new_id(),
            "active_deployment": {"env_vars": [{"name": "API_KEY", "value": SECRET_MARKER}]},
            "resources": [{"name": f"resource-{number}"} | item for number, item in enumerate(resources, 1)],
        }
        return self._keep("app", name, overlay(defaults, fields))

    def database_instance(self, name: str, catalogs: Iterable[str] = (), **fields: Any) -> Json:
        """A Lakebase instance, and the catalogs that it is registered as."""
        for catalog in catalogs:
            if catalog not in self.catalogs:
                self.catalog(catalog)
            self.catalogs[catalog]["catalog_type"] = "MANAGED_ONLINE_CATALOG"
            link = {"name": catalog, "database_instance_name": name, "database_name": "databricks_postgres"}
            self._keep("database_catalog", catalog, link)
        defaults = {
            "name": name,
            "uid": self.new_id(),
            "creator": DEFAULT_OWNER,
            "creation_time": self._born_text,
            "state": "AVAILABLE",
            "capacity": "CU_1",
            "pg_version": "PG_VERSION_16",
        }
        return self._keep("database_instance", name, overlay(defaults, fields))

    def postgres_project(self, name: str, **fields: Any) -> Json:
        defaults = {
            "name": f"projects/{name}",
            "project_id": name,
            "uid": self.new_id(),
            "create_time": self._born_text,
            "update_time": self._born_text,
            "status": {"display_name": name, "owner": DEFAULT_OWNER, "pg_version": 17},
        }
        return self._keep("postgres_project", name, overlay(defaults, fields))

    def serving_endpoint(self, name: str, models: Iterable[str | Json] = (), **fields: Any) -> Json:
        """A model is a full name, `provider/name` for an external model, or a wire dict."""
        defaults = {
            "name": name,
            "id": self.new_id().replace("-", ""),
            "creator": DEFAULT_OWNER,
            "creation_timestamp": self._born,
            "last_updated_timestamp": self._born,
            "state": {"ready": "READY", "config_update": "NOT_UPDATING"},
            "config": {"served_entities": [_served_entity(model) for model in models]},
        }
        return self._keep("serving_endpoint", name, overlay(defaults, fields))

    def vector_index(
        self, name: str, source_table: str | None = None, embedding_endpoint: str | None = None, **fields: Any
    ) -> Json:
        endpoint = fields.get("endpoint_name", "vector-search")
        if endpoint not in self.assets["vector_endpoint"]:
            described = {"name": endpoint, "id": self.new_id(), "creator": DEFAULT_OWNER}
            state = {"endpoint_type": "STANDARD", "endpoint_status": {"state": "ONLINE"}}
            self._keep("vector_endpoint", endpoint, described | state)
        spec: Json = {
            "source_table": source_table,
            "pipeline_type": "TRIGGERED",
            "pipeline_id": self.new_id(),
        }
        if embedding_endpoint:
            embedded = {"name": "text", "embedding_model_endpoint_name": embedding_endpoint}
            spec["embedding_source_columns"] = [embedded]
        defaults = {
            "name": name,
            "endpoint_name": endpoint,
            "creator": DEFAULT_OWNER,
            "primary_key": "id",
            "index_type": "DELTA_SYNC" if source_table else "DIRECT_ACCESS",
            "delta_sync_index_spec": spec if source_table else None,
            "status": {"ready": True, "indexed_row_count": 1000},
        }
        return self._keep("vector_index", name, overlay(defaults, fields))

    def genie_space(
        self, id: str, title: str, tables: Iterable[str] = (), can_edit: bool = True, **fields: Any
    ) -> Json:
        (self.read_only_spaces.discard if can_edit else self.read_only_spaces.add)(id)
        space = {"version": 1, "data_sources": {"tables": [{"identifier": table} for table in tables]}}
        defaults = {"space_id": id, "title": title, "serialized_space": json.dumps(space)}
        return self._keep("genie_space", id, overlay(defaults, fields))

    def saved_query(self, id: str, name: str, sql: str = "", **fields: Any) -> Json:
        parameters = [{"name": "api_key", "text_value": {"value": SECRET_MARKER}}]
        defaults = {"query_text": sql or None, "run_as_mode": "OWNER", "parameters": parameters}
        return self._sql_object("query", id, name, defaults | fields)

    def alert(self, id: str, name: str, sql: str = "", **fields: Any) -> Json:
        """With a `query_id` in place of SQL, it is a legacy alert."""
        if "query_id" in fields:
            return self._sql_object(
                "legacy_alert", id, name, {"state": "OK", "custom_body": SECRET_MARKER} | fields
            )
        defaults = {
            "query_text": sql,
            "custom_description": SECRET_MARKER,
            "evaluation": {"state": "OK", "threshold": {"value": {"string_value": SECRET_MARKER}}},
            "schedule": {
                "quartz_cron_schedule": "0 0 6 * * ?",
                "timezone_id": "UTC",
                "pause_status": "UNPAUSED",
            },
        }
        return self._sql_object("alert", id, name, defaults | fields)

    def outside_asset(self, name: str, reads: Iterable[str] = (), **fields: Any) -> Json:
        """External metadata. It reads tables or models by full name, paths, or other outside assets."""
        self.outside_sources[name] = list(reads)
        defaults = {
            "name": name,
            "id": self.new_id(),
            "system_type": "POWER_BI",
            "entity_type": "report",
            "owner": DEFAULT_OWNER,
            "create_time": self._born_text,
            "url": f"https://reports.example.com/view?key={SECRET_MARKER}",
            "properties": {"token": SECRET_MARKER},
        }
        return self._keep("outside_asset", name, overlay(defaults, fields))

    def monitor(self, table: str, output_schema: str | None = None, **fields: Any) -> Json:
        """A monitor of a table, and its two metric tables."""
        schema, _, name = table.lower().rpartition(".")
        prefix = f"{output_schema or schema}.{name}"
        defaults = {
            "table_name": table,
            "output_schema_name": output_schema or schema,
            "status": "MONITOR_STATUS_ACTIVE",
            "profile_metrics_table_name": self.table(f"{prefix}_profile_metrics")["full_name"],
            "drift_metrics_table_name": self.table(f"{prefix}_drift_metrics")["full_name"],
            "slicing_exprs": [f"token = '{SECRET_MARKER}'"],
            "snapshot": {},
        }
        return self._keep("monitor", table.lower(), overlay(defaults, fields))

    def synced_table(self, fqn: str, source: str, api: str = "database", **fields: Any) -> Json:
        """`api` is `database`, `postgres` or `online`; `fields` are those of its table."""
        kind = {"database": "synced_table", "postgres": "postgres_synced_table", "online": "online_table"}[
            api
        ]
        storage = "DATABRICKS_ROW_STORE_FORMAT" if api == "online" else "POSTGRESQL_FORMAT"
        defaults: Json = {"table_type": "FOREIGN", "data_source_format": storage}
        self.table(fqn, **(defaults | fields))
        name = f"synced_tables/{fqn}" if api == "postgres" else fqn
        spec = {"source_table_full_name": source, "primary_key_columns": ["id"]}
        return self._keep(kind, fqn.lower(), {"name": name, "spec": spec})

    def backing_table(self, fqn: str, pipeline_id: str | None = None, **fields: Any) -> Json:
        """The hidden twin of a materialized view or streaming table."""
        schema, _, name = fqn.lower().rpartition(".")
        spelt = (pipeline_id or self.tables[fqn.lower()]["pipeline_id"]).replace("-", "_")
        return self.table(f"{schema}.__materialization_mat_{spelt}_{name}_1", **fields)

    def shallow_clone(self, fqn: str, base: str, days_ago: float = DEFAULT_AGE_DAYS, **fields: Any) -> Json:
        """Only its first commit names the base, and later commits push that out of the history."""
        original = self.tables[base.lower()]
        defaults = {
            "table_type": f"{original['table_type']}_SHALLOW_CLONE",
            "columns": original["columns"],
            "created_at": self.millis_ago(days_ago),
        }
        made = self.table(fqn, **(defaults | fields))
        parameters = {"source": base, "sourceVersion": "0", "isShallow": "true"}
        created = datetime.fromtimestamp(made["created_at"] / 1000, UTC)
        commit = {"timestamp": created, "operation": "CLONE", "operationMetrics": {}}
        self.detail(fqn).commits = (commit | {"operationParameters": parameters},)
        return made

    def _sql_object(self, kind: str, id: str, name: str, fields: Json) -> Json:
        defaults = {
            "id": id,
            "display_name": name,
            "lifecycle_state": "ACTIVE",
            "owner_user_name": DEFAULT_OWNER,
            "parent_path": f"/Workspace/Users/{DEFAULT_OWNER}",
            "create_time": self._born_text,
            "update_time": self._born_text,
        }
        return self._keep(kind, id, overlay(defaults, fields))

    def user(self, name: str, **fields: Any) -> Json:
        shown = name.partition("@")[0].replace(".", " ").title()
        defaults = {"userName": name, "displayName": shown, "emails": [{"value": name, "primary": True}]}
        return self._principal("user", name, defaults | {"active": True}, fields)

    def service_principal(self, name: str, application_id: str | None = None, **fields: Any) -> Json:
        """Owners and grants name a service principal by the `applicationId` of the result."""
        application_id = application_id or fields.get("applicationId") or stable_uuid(name)
        defaults = {"displayName": name, "applicationId": application_id, "active": True}
        return self._principal("service_principal", application_id, defaults, fields)

    def group(self, name: str, members: Iterable[str] = (), **fields: Any) -> Json:
        """A member is a group, a service principal's application id, or a user (created on demand)."""
        listed = []
        for member in members:
            kinds = {"Groups": "group", "ServicePrincipals": "service_principal", "Users": "user"}
            resource = next((key for key, kind in kinds.items() if member in self.assets[kind]), "Users")
            found = self.assets[kinds[resource]].get(member) or self.user(member)
            reference = f"{resource}/{found['id']}"
            listed.append({"value": found["id"], "display": found.get("displayName"), "$ref": reference})
        return self._principal("group", name, {"displayName": name, "members": listed or None}, fields)

    def _principal(self, kind: str, key: str, defaults: Json, fields: Json) -> Json:
        scim_id = str(int(stable_uuid(f"{kind}/{key}")[-12:], 16))
        return self._keep(kind, key, overlay({"id": scim_id} | defaults, fields))

    def _keep(self, kind: str, key: str, made: Json) -> Json:
        self.assets[kind][key] = made
        return made

    def _log_change(self, kind: str, key: str, **columns: Any) -> None:
        changed = self.clock() if key in self.assets[kind] else self.ago(DEFAULT_AGE_DAYS)
        self.row(_CHANGE_TABLES[kind], **{f"{kind}_id": key}, change_time=changed, **columns)


def _cluster_spec() -> Json:
    return {
        "spark_version": "16.4.x-scala2.12",
        "node_type_id": "m6gd.xlarge",
        "num_workers": 2,
        "spark_env_vars": {"API_KEY": SECRET_MARKER},
    }


def _task(task: Json, number: int) -> Json:
    made = {"task_key": f"task_{number}"} | task
    if "notebook_task" in task:
        made["notebook_task"] = {"base_parameters": {"token": SECRET_MARKER}} | task["notebook_task"]
    return made


def _served_entity(model: str | Json) -> Json:
    if isinstance(model, dict):
        return model
    provider, _, name = model.rpartition("/")
    if not provider:
        return {"name": f"{model.rpartition('.')[2]}-1", "entity_name": model, "entity_version": "1"}
    key = {f"{provider}_config": {f"{provider}_api_key_plaintext": SECRET_MARKER}}
    return {
        "name": name,
        "external_model": {"provider": provider, "name": name, "task": "llm/v1/chat", **key},
    }
