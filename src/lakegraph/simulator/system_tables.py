"""The columns of the system tables, and the rows that an estate keeps for them."""

import pyarrow as pa

from lakegraph.simulator.datatypes import arrow_schema
from lakegraph.simulator.wire import Json

_TAGS = "map<string,string>"
_MONEY = "decimal(38,18)"

_LINEAGE = """account_id, metastore_id, workspace_id, entity_type, entity_id, entity_run_id,
    source_table_full_name, source_table_catalog, source_table_schema, source_table_name, source_path,
    source_type, {source} target_table_full_name, target_table_catalog, target_table_schema,
    target_table_name, target_path, target_type, {target} created_by, event_time:timestamp, event_date:date,
    record_id, event_id, statement_id,
    entity_metadata:struct<job_info:struct<job_id,job_run_id>, dashboard_id, legacy_dashboard_id, notebook_id,
        sql_query_id, dlt_pipeline_info:struct<dlt_pipeline_id,dlt_update_id>, genie_space_id, alert_id>,
    direct_access:boolean"""

USAGE_METADATA = """cluster_id, warehouse_id, job_id, job_run_id, job_name, instance_pool_id, node_type,
    notebook_id, notebook_path, dlt_pipeline_id, dlt_update_id, dlt_maintenance_id, endpoint_name,
    endpoint_id, run_name, app_id, app_name, database_instance_id, metastore_id, budget_policy_id,
    uc_table_catalog, uc_table_schema, uc_table_name"""

EVENT_TABLES = {
    "access.table_lineage": _LINEAGE.format(source="", target=""),
    "access.column_lineage": _LINEAGE.format(source="source_column_name,", target="target_column_name,"),
    "access.audit": f"""account_id, workspace_id, version, event_time:timestamp, event_date:date,
        source_ip_address, user_agent, session_id, user_identity:struct<email,subject_name>, service_name,
        action_name, request_id, request_params:{_TAGS},
        response:struct<status_code:int,error_message,result>, audit_level, event_id,
        identity_metadata:struct<run_by,run_as>""",
    "query.history": f"""account_id, workspace_id, statement_id, session_id, executed_by, executed_by_user_id,
        executed_as, executed_as_user_id, execution_status, compute:struct<type,cluster_id,warehouse_id>,
        statement_text, statement_type, error_message, client_application, client_driver,
        start_time:timestamp, end_time:timestamp, update_time:timestamp, from_result_cache:boolean,
        cache_origin_statement_id,
        query_source:struct<job_info:struct<job_id,job_run_id,job_task_run_id>, dashboard_id,
            legacy_dashboard_id, alert_id, notebook_id, sql_query_id, genie_space_id,
            pipeline_info:struct<pipeline_id,update_id>>,
        query_parameters:struct<named_parameters:{_TAGS},is_truncated:boolean>, query_tags:{_TAGS},
        read_io_cache_percent:tinyint, total_duration_ms:bigint, waiting_for_compute_duration_ms:bigint,
        waiting_at_capacity_duration_ms:bigint, execution_duration_ms:bigint, compilation_duration_ms:bigint,
        total_task_duration_ms:bigint, result_fetch_duration_ms:bigint, read_partitions:bigint,
        pruned_files:bigint, read_files:bigint, read_rows:bigint, produced_rows:bigint, read_bytes:bigint,
        spilled_local_bytes:bigint, written_bytes:bigint, written_rows:bigint, written_files:bigint,
        shuffle_read_bytes:bigint, pruned_files_bytes:bigint, read_files_bytes:bigint""",
    "billing.usage": f"""account_id, workspace_id, record_id, sku_name, cloud, usage_start_time:timestamp,
        usage_end_time:timestamp, usage_date:date, ingestion_date:date, custom_tags:{_TAGS}, usage_unit,
        usage_quantity:{_MONEY}, usage_metadata:struct<{USAGE_METADATA}>,
        identity_metadata:struct<run_as,created_by,owned_by,run_by>, record_type, billing_origin_product,
        product_features:struct<jobs_tier,sql_tier,dlt_tier,is_serverless:boolean,is_photon:boolean>,
        usage_type""",
    "billing.list_prices": f"""account_id, sku_name, cloud, currency_code, usage_unit,
        price_start_time:timestamp, price_end_time:timestamp,
        pricing:struct<default:{_MONEY}, promotional:struct<default:{_MONEY}>,
            effective_list:struct<default:{_MONEY}>>""",
    "lakeflow.jobs": f"""account_id, workspace_id, job_id, name, description, creator_id, run_as,
        tags:{_TAGS}, change_time:timestamp, delete_time:timestamp,
        trigger:struct<schedule:struct<quartz_cron_expression,timezone_id>>, trigger_type, run_as_user_name,
        creator_user_name, paused:boolean, timeout_seconds:bigint,
        health_rules:array<struct<metric,operator,value:bigint>>, deployment:struct<kind,metadata_file_path>,
        create_time:timestamp""",
    "lakeflow.job_run_timeline": f"""account_id, workspace_id, job_id, run_id, period_start_time:timestamp,
        period_end_time:timestamp, trigger_type, result_state, run_type, run_name, compute_ids:array<string>,
        termination_code, job_parameters:{_TAGS}, compute:array<struct<type,cluster_id,warehouse_id>>,
        termination_type, source_task_run_id, root_task_run_id, setup_duration_seconds:bigint,
        queue_duration_seconds:bigint, run_duration_seconds:bigint, cleanup_duration_seconds:bigint,
        execution_duration_seconds:bigint""",
    "compute.warehouses": f"""account_id, workspace_id, warehouse_id, warehouse_name, warehouse_type,
        warehouse_channel, warehouse_size, min_clusters:int, max_clusters:int, auto_stop_minutes:int,
        tags:{_TAGS}, change_time:timestamp, delete_time:timestamp""",
    "compute.clusters": f"""account_id, workspace_id, cluster_id, cluster_name, owned_by,
        create_time:timestamp, delete_time:timestamp, change_time:timestamp, change_date:date,
        driver_node_type, worker_node_type, worker_count:bigint, min_autoscale_workers:bigint,
        max_autoscale_workers:bigint, auto_termination_minutes:bigint, enable_elastic_disk:boolean,
        tags:{_TAGS}, cluster_source, init_scripts:array<string>, aws_attributes:struct<availability,zone_id>,
        azure_attributes:struct<availability>, gcp_attributes:struct<availability,zone_id>,
        driver_instance_pool_id, worker_instance_pool_id, dbr_version, data_security_mode, policy_id""",
}

# The column by which a statement can avoid reading all of a table.
DATE_COLUMNS = {
    **dict.fromkeys(("access.table_lineage", "access.column_lineage", "access.audit"), "event_date"),
    "query.history": "start_time",
    "billing.usage": "usage_date",
    "lakeflow.job_run_timeline": "period_end_time",
}

_AUDITED = "comment, created:timestamp, created_by, last_altered:timestamp, last_altered_by"
_TABLE = "table_catalog, table_schema, table_name"
_CONSTRAINT = "constraint_catalog, constraint_schema, constraint_name"
_GRANT = "privilege_type, is_grantable, inherited_from"

INFORMATION_SCHEMA = {
    "catalogs": f"catalog_name, catalog_owner, {_AUDITED}",
    "schemata": f"catalog_name, schema_name, schema_owner, {_AUDITED}",
    "tables": f"""{_TABLE}, table_type, table_owner, {_AUDITED}, data_source_format, storage_path,
        storage_sub_directory, is_insertable_into, commit_action""",
    "columns": f"""{_TABLE}, column_name, ordinal_position:int, column_default, is_nullable, full_data_type,
        data_type, numeric_precision:int, numeric_scale:int, partition_index:int, comment""",
    "catalog_tags": "catalog_name, tag_name, tag_value",
    "schema_tags": "catalog_name, schema_name, tag_name, tag_value",
    "table_tags": "catalog_name, schema_name, table_name, tag_name, tag_value",
    "volume_tags": "catalog_name, schema_name, volume_name, tag_name, tag_value",
    "column_tags": "catalog_name, schema_name, table_name, column_name, tag_name, tag_value",
    "catalog_privileges": f"grantor, grantee, catalog_name, {_GRANT}",
    "schema_privileges": f"grantor, grantee, catalog_name, schema_name, {_GRANT}",
    "table_privileges": f"grantor, grantee, {_TABLE}, {_GRANT}",
    "volume_privileges": f"grantor, grantee, volume_catalog, volume_schema, volume_name, {_GRANT}",
    "table_constraints": f"{_CONSTRAINT}, {_TABLE}, constraint_type, is_deferrable, enforced",
    "key_column_usage": f"""{_CONSTRAINT}, {_TABLE}, column_name, ordinal_position:int,
        position_in_unique_constraint:int""",
    "referential_constraints": f"""{_CONSTRAINT}, unique_constraint_catalog, unique_constraint_schema,
        unique_constraint_name, match_option, update_rule, delete_rule""",
    # As live workspaces show them. The documentation has other names, and the function's in three parts.
    "row_filters": f"{_TABLE}, filter_name, target_columns",
    "column_masks": f"{_TABLE}, column_name, mask_name, using_columns",
}

_NEWER_LINEAGE = ("entity_metadata", "direct_access", "statement_id", "event_id")
NEWER_COLUMNS = {
    "access.table_lineage": _NEWER_LINEAGE,
    "access.column_lineage": _NEWER_LINEAGE,
    "query.history": ("query_tags",),
}


class EventTable:
    """One system table: `rows` that a test may edit, and Arrow `batches` for generated history."""

    def __init__(self, declaration: str) -> None:
        self.schema = arrow_schema(declaration)
        self.rows: list[Json] = []
        self.batches: list[pa.Table] = []
        self._names = frozenset(self.schema.names)

    def add(self, row: Json) -> Json:
        if not self._names.issuperset(row):
            raise TypeError(f"No such system table column: {', '.join(sorted(row.keys() - self._names))}")
        self.rows.append(row)
        return row

    def clear(self) -> None:
        self.rows.clear()
        self.batches.clear()

    def to_arrow(self, rows: list[Json]) -> pa.Table:
        return pa.Table.from_struct_array(pa.array(rows, pa.struct(self.schema)))

    def read(self) -> pa.Table:
        return pa.concat_tables([*self.batches, self.to_arrow(self.rows[:])])
