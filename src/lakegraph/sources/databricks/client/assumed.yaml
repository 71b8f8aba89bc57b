# What lakegraph takes the service's replies and system tables to look like. `doctor` compares the live ones.
#
# A type is text, number, flag, time, date, id (text or a number), map (whose keys are names, and are never
# looked at), [a list's items] or {an object's fields}. A reply may leave a field out, unless its name ends
# in "!". A system table has all its columns. In a path, * is one segment.

parts:
  - &securable
    {name!: text, full_name: text, comment: text, owner: text, created_by: text, created_at: id,
     updated_at: id, storage_location: text, browse_only: flag}
  - &in_schema {<<: *securable, catalog_name!: text, schema_name!: text}
  - &dependencies
    dependencies:
      - {table: {table_full_name!: text}, function: {function_full_name!: text},
         connection: {connection_name!: text}}
  - &catalog
    {<<: *securable, id: text, catalog_type: text, connection_name: text, isolation_mode: text,
     metastore_id: text}
  - &schema {<<: *securable, catalog_name!: text, schema_id: text}
  - &table
    <<: *in_schema
    table_id: text
    table_type!: text
    data_source_format: text
    pipeline_id: text
    properties: map
    effective_predictive_optimization_flag: {value: text}
    row_filter: {function_name!: text, input_column_names: [text]}
    columns:
      - {name!: text, type_text: text, type_name: text, type_json: text, position: number, nullable: flag,
         comment: text, partition_index: number, mask: {function_name!: text, using_column_names: [text]}}
    view_definition: text
    view_dependencies: *dependencies
    table_constraints:
      - primary_key_constraint: {name: text, child_columns!: [text]}
        foreign_key_constraint:
          {name: text, child_columns!: [text], parent_table!: text, parent_columns!: [text]}
  - &volume {<<: *in_schema, volume_id: text, volume_type: text}
  - &function
    {<<: *in_schema, function_id: text, routine_body: text, routine_definition: text,
     routine_dependencies: *dependencies}
  - &monitor
    {baseline_table_name: text, profile_metrics_table_name: text, drift_metrics_table_name: text,
     status: text, schedule: {quartz_cron_expression: text, pause_status: text}}
  - &synced_table {spec!: {source_table_full_name!: text}}
  - &warehouse
    {id!: text, name!: text, creator_name: text, state!: text, warehouse_type: text, cluster_size: text,
     num_clusters: number, auto_stop_mins: number, enable_serverless_compute: flag,
     tags: {custom_tags: [{key!: text, value: text}]}}
  - &cluster
    {cluster_id!: text, cluster_name: text, creator_user_name: text, start_time: id, state: text,
     cluster_source: text, node_type_id: text, num_workers: number, autoscale: {max_workers: number},
     autotermination_minutes: number, spark_version: text, custom_tags: map}
  - &work
    existing_cluster_id: text
    job_cluster_key: text
    notebook_task: {notebook_path!: text, warehouse_id: text}
    run_job_task: {job_id!: id}
    pipeline_task: {pipeline_id!: text}
    dashboard_task: {dashboard_id: text, warehouse_id: text}
    alert_task: {alert_id: text, warehouse_id: text}
    sql_task:
      {warehouse_id: text, query: {query_id!: text}, alert: {alert_id!: text}, dashboard: {dashboard_id!: text}}
    power_bi_task: {tables: [{catalog: text, schema: text, name!: text}]}
  - &schedule {quartz_cron_expression: text, pause_status: text}
  - &trigger
    {pause_status: text, schedule: *schedule, table_update: {table_names: [text]}, file_arrival: {url!: text},
     model: {securable_name: text}, sql_condition: {sql_query_id: text, warehouse_id: text}}
  - &job
    job_id!: id
    creator_user_name: text
    run_as_user_name: text
    created_time: id
    has_more: flag
    settings!:
      name: text
      tags: map
      description: text
      run_as: &run_as {user_name: text, service_principal_name: text}
      schedule: *schedule
      continuous: {pause_status: text}
      trigger: *trigger
      triggers: [*trigger]
      tasks: [{<<: *work, task_key!: text, depends_on: [{task_key!: text}], for_each_task: {task!: *work}}]
  - &pipeline
    {pipeline_id!: text, name: text, creator_user_name: text, run_as_user_name: text, state: text,
     latest_updates: [{creation_time: id}]}
  - &placed {create_time: id, update_time: id, parent_path: text, warehouse_id: text}
  - &dashboard {<<: *placed, dashboard_id!: text, display_name: text, lifecycle_state: text, path: text}
  - &space {<<: *placed, space_id!: text, title: text, description: text}
  - &sql_object
    {<<: *placed, id!: text, display_name: text, owner_user_name: text, lifecycle_state: text,
     schedule: {quartz_cron_schedule: text, pause_status: text}}
  - &alert {<<: *sql_object, query_text!: text, run_as: *run_as, evaluation: {state: text}}
  - &legacy_alert {<<: *sql_object, query_id!: text, state: text}
  - &saved_query
    <<: *sql_object
    query_text: text
    catalog: text
    schema: text
    parameters: [{name!: text, text_value: {value: text}, query_backed_value: {query_id: text}}]
  - &app
    name!: text
    id: text
    description: text
    creator: text
    service_principal_client_id: text
    url: text
    app_status: {state: text}
    compute_status: {state: text}
    resources:
      - {sql_warehouse: {id!: text}, serving_endpoint: {name!: text}, job: {id!: id},
         genie_space: {space_id!: text}, database: {instance_name!: text}, postgres: {branch: text},
         app: {name: text}, uc_securable: {securable_type!: text, securable_full_name!: text}}
  - &inference_table {enabled: flag, catalog_name: text, schema_name: text, table_name_prefix: text}
  - &endpoint
    name!: text
    id: text
    creator: text
    task: text
    state: {ready: text}
    ai_gateway: {inference_table_config: *inference_table}
    config:
      auto_capture_config: {<<: *inference_table, state: {payload_table: {name: text}}}
      served_entities:
        - {entity_name: text, entity_version: id, foundation_model: {name: text}, external_model: {name: text}}
  - &index {name!: text, creator: text, index_type: text, endpoint_name: text, primary_key: text}
  - &index_spec
    source_table: text
    columns_to_sync: [text]
    embedding_source_columns: [{name: text, embedding_model_endpoint_name: text}]
  - &named_by_parts {catalog_name!: text, schema_name!: text, name!: text}

apis:
  /api/2.0/preview/scim/v2/Me: {userName!: text, id: id, groups: [{display!: text}]}
  /api/2.0/preview/scim/v2/Users:
    {totalResults: id, Resources: [{id!: id, userName!: text, displayName: text, active: flag}]}
  /api/2.0/preview/scim/v2/ServicePrincipals:
    {totalResults: id, Resources: [{id!: id, applicationId!: text, displayName: text, active: flag}]}
  /api/2.0/preview/scim/v2/Groups:
    {totalResults: id, Resources: [{id!: id, displayName!: text, members: [{value!: id}]}]}
  /api/2.0/settings/types/disable_legacy_access/names/default: {disable_legacy_access!: {value: flag}}

  /api/2.1/unity-catalog/current-metastore-assignment:
    {metastore_id!: text, workspace_id: id, default_catalog_name: text}
  /api/2.1/unity-catalog/metastore_summary: {owner!: text, external_access_enabled!: flag}
  /api/2.1/unity-catalog/catalogs: {catalogs: [*catalog]}
  /api/2.1/unity-catalog/catalogs/*: *catalog
  /api/2.1/unity-catalog/schemas: {schemas: [*schema]}
  /api/2.1/unity-catalog/schemas/*: *schema
  /api/2.1/unity-catalog/tables: {tables: [*table]}
  /api/2.1/unity-catalog/tables/*: *table
  /api/2.1/unity-catalog/tables/*/monitor: {<<: *monitor, table_name!: text}
  /api/2.1/unity-catalog/volumes: {volumes: [*volume]}
  /api/2.1/unity-catalog/volumes/*: *volume
  /api/2.1/unity-catalog/functions: {functions: [*function]}
  /api/2.1/unity-catalog/functions/*: *function
  /api/2.1/unity-catalog/models: {registered_models: [*in_schema]}
  /api/2.1/unity-catalog/models/*: *in_schema
  /api/2.1/unity-catalog/models/*/versions: {model_versions: [{version!: id}]}
  /api/2.1/unity-catalog/models/*/versions/*: {model_version_dependencies: *dependencies}
  /api/2.1/unity-catalog/connections:
    {connections: [{<<: *securable, connection_id: text, connection_type: text}]}
  /api/2.1/unity-catalog/shares: {shares: [*securable]}
  /api/2.1/unity-catalog/shares/*: {objects: [{name!: text, data_object_type: text}]}
  /api/2.1/unity-catalog/recipients: {recipients: [{<<: *securable, authentication_type: text}]}
  /api/2.1/unity-catalog/recipients/*/share-permissions: {permissions_out: [{share_name!: text}]}
  /api/2.1/unity-catalog/permissions/*/*: {privilege_assignments: [{principal!: text, privileges: [text]}]}
  /api/2.1/unity-catalog/entity-tag-assignments/tables/*/tags:
    {tag_assignments: [{tag_key!: text, tag_value: text}]}
  /api/2.1/unity-catalog/policies/*/*:
    policies:
      - {name!: text, policy_type!: text, on_securable_fullname!: text, for_securable_type: text,
         match_columns: [{condition!: text}], column_mask: {function_name!: text},
         row_filter: {function_name!: text}}

  /api/2.0/sql/warehouses: {warehouses: [*warehouse]}
  /api/2.0/sql/warehouses/*: *warehouse
  /api/2.1/clusters/list: {clusters: [*cluster]}
  /api/2.1/clusters/get: *cluster
  /api/2.2/jobs/list: {jobs: [*job]}
  /api/2.2/jobs/get: *job
  /api/2.0/pipelines: {statuses: [*pipeline]}
  /api/2.0/pipelines/*:
    <<: *pipeline
    last_modified: id
    spec!:
      {serverless: flag, catalog: text, schema: text, target: text, tags: map, clusters: [{custom_tags: map}],
       event_log: {catalog: text, schema: text, name: text}, ingestion_definition: {connection_name: text},
       gateway_definition: {connection_name: text}}
  /api/2.0/lakeview/dashboards: {dashboards: [*dashboard]}
  /api/2.0/lakeview/dashboards/*: {<<: *dashboard, serialized_dashboard!: text}
  /api/2.0/genie/spaces: {spaces: [*space]}
  /api/2.0/genie/spaces/*: {<<: *space, serialized_space!: text}
  /api/2.0/alerts: {alerts: [*alert]}
  /api/2.0/alerts/*: *alert
  /api/2.0/sql/alerts: {results: [*legacy_alert]}
  /api/2.0/sql/alerts/*: *legacy_alert
  /api/2.0/sql/queries: {results: [*saved_query]}
  /api/2.0/sql/queries/*: *saved_query
  /api/2.0/apps: {apps: [*app]}
  /api/2.0/apps/*: *app
  /api/2.0/serving-endpoints: {endpoints: [*endpoint]}
  /api/2.0/serving-endpoints/*: *endpoint
  /api/2.0/vector-search/endpoints: {endpoints: [{name!: text, num_indexes: number}]}
  /api/2.0/vector-search/indexes: {vector_indexes: [*index]}
  /api/2.0/vector-search/indexes/*:
    {<<: *index, status: {detailed_state: text}, delta_sync_index_spec: *index_spec,
     direct_access_index_spec: *index_spec}
  /api/2.0/database/instances:
    {database_instances: [{name!: text, uid: text, creator: text, state: text, capacity: text}]}
  /api/2.0/database/catalogs/*: {database_instance_name!: text}
  /api/2.0/database/synced_tables/*: *synced_table
  /api/2.0/postgres/projects: {projects: [{name!: text, uid: text, status: {display_name: text, owner: text}}]}
  /api/2.0/postgres/catalogs/*: {status: {project: text}}
  /api/2.0/postgres/synced_tables/*: *synced_table
  /api/2.0/online-tables/*: *synced_table
  /api/data-quality/v1/monitors:
    {monitors: [{data_profiling_config: {<<: *monitor, monitored_table_name!: text}}]}
  /api/2.0/lineage-tracking/external-metadata:
    {external_metadata: [{name!: text, id: text, owner: text, system_type: text}]}
  /api/2.0/lineage-tracking/external-lineage:
    external_lineage_relationships:
      - {table_info: *named_by_parts, file_info: {path: text}, model_info: {model_name: text},
         external_metadata_info: {name!: text}, external_lineage_info: {source: {table: {name: text}}}}

# Calls that a probe may have no cause to make, each with an item of a listing: if it can, one that is `like` so.
samples:
  - {of: /api/2.1/unity-catalog/catalogs, get: "/api/2.1/unity-catalog/catalogs/{name}"}
  - {of: /api/2.1/unity-catalog/schemas, get: "/api/2.1/unity-catalog/schemas/{full_name}"}
  - {of: /api/2.1/unity-catalog/schemas, get: "/api/2.1/unity-catalog/permissions/schema/{full_name}",
     query: {max_results: 0}}
  - {of: /api/2.1/unity-catalog/tables, get: "/api/2.1/unity-catalog/tables/{full_name}",
     like: {table_type: VIEW}}
  - {of: /api/2.1/unity-catalog/tables,
     get: "/api/2.1/unity-catalog/entity-tag-assignments/tables/{full_name}/tags"}
  - {of: /api/2.1/unity-catalog/volumes, get: "/api/2.1/unity-catalog/volumes/{full_name}"}
  - {of: /api/2.1/unity-catalog/functions, get: "/api/2.1/unity-catalog/functions/{full_name}"}
  - {of: /api/2.1/unity-catalog/models, get: "/api/2.1/unity-catalog/models/{full_name}"}
  - {of: /api/2.1/clusters/list, get: /api/2.1/clusters/get, by: cluster_id}
  - {of: /api/2.2/jobs/list, get: /api/2.2/jobs/get, by: job_id}
  - {of: /api/2.0/alerts, get: "/api/2.0/alerts/{id}"}
  - {of: /api/2.0/sql/alerts, get: "/api/2.0/sql/alerts/{id}"}
  - {of: /api/2.0/sql/queries, get: "/api/2.0/sql/queries/{id}"}
  - {of: /api/2.0/apps, get: "/api/2.0/apps/{name}"}
  - {of: /api/2.0/serving-endpoints, get: "/api/2.0/serving-endpoints/{name}"}

tables:
  system.access.audit:
    {event_time: time, event_date: date, user_agent: text, user_identity: {email: text, subject_name: text},
     action_name: text, request_params: map, response: {status_code: number}, event_id: text}
  system.access.column_lineage:
    {metastore_id: text, workspace_id: text, entity_type: text, entity_id: text, source_table_full_name: text,
     source_path: text, source_column_name: text, target_table_full_name: text, target_path: text,
     target_column_name: text, created_by: text, event_time: time, event_date: date, event_id: text,
     statement_id: text, entity_metadata: {job_info: {job_id: text}, dashboard_id: text, notebook_id: text,
     dlt_pipeline_info: {dlt_pipeline_id: text}, genie_space_id: text, alert_id: text}, direct_access: flag}
  system.access.table_lineage:
    {metastore_id: text, workspace_id: text, entity_type: text, entity_id: text, source_table_full_name: text,
     source_path: text, target_table_full_name: text, target_path: text,
     target_type: text, created_by: text, event_time: time, event_date: date, event_id: text,
     statement_id: text, entity_metadata: {job_info: {job_id: text}, dashboard_id: text, notebook_id: text,
     dlt_pipeline_info: {dlt_pipeline_id: text}, genie_space_id: text, alert_id: text}, direct_access: flag}
  system.billing.list_prices:
    {sku_name: text, cloud: text, currency_code: text, usage_unit: text, price_start_time: time,
     price_end_time: time, pricing: {effective_list: {default: number}}}
  system.billing.usage:
    {workspace_id: text, sku_name: text, cloud: text, usage_start_time: time, usage_end_time: time,
     usage_date: date, usage_unit: text, usage_quantity: number, usage_metadata: {cluster_id: text,
     warehouse_id: text, job_id: text, job_name: text, notebook_id: text, notebook_path: text,
     dlt_pipeline_id: text,
     endpoint_name: text, run_name: text, app_id: text, app_name: text, database_instance_id: text,
     metastore_id: text, uc_table_catalog: text, uc_table_schema: text, uc_table_name: text},
     billing_origin_product: text, account_id: text, custom_tags: map, record_type: text, ingestion_date: date}
  system.compute.warehouses:
    {workspace_id: text, warehouse_id: text, warehouse_name: text, change_time: time}
  system.information_schema.catalog_privileges:
    {grantee: text, catalog_name: text, privilege_type: text, inherited_from: text}
  system.information_schema.catalog_tags: {catalog_name: text, tag_name: text, tag_value: text}
  system.information_schema.column_masks: {table_name: text, mask_name: text}
  system.information_schema.column_tags:
    {catalog_name: text, schema_name: text, table_name: text, column_name: text, tag_name: text,
     tag_value: text}
  system.information_schema.columns:
    {table_catalog: text, table_schema: text, table_name: text, column_name: text}
  system.information_schema.key_column_usage:
    {constraint_catalog: text, constraint_schema: text, constraint_name: text, table_catalog: text,
     table_schema: text, table_name: text, column_name: text, ordinal_position: number,
     position_in_unique_constraint: number}
  system.information_schema.referential_constraints:
    {constraint_catalog: text, constraint_schema: text, constraint_name: text,
     unique_constraint_catalog: text, unique_constraint_schema: text, unique_constraint_name: text}
  system.information_schema.row_filters: {table_name: text, filter_name: text}
  system.information_schema.schema_privileges:
    {grantee: text, catalog_name: text, schema_name: text, privilege_type: text, inherited_from: text}
  system.information_schema.schema_tags:
    {catalog_name: text, schema_name: text, tag_name: text, tag_value: text}
  system.information_schema.table_constraints:
    {constraint_catalog: text, constraint_schema: text, constraint_name: text, table_catalog: text,
     table_schema: text, table_name: text, constraint_type: text}
  system.information_schema.table_privileges:
    {grantee: text, table_catalog: text, table_schema: text, table_name: text, privilege_type: text,
     inherited_from: text}
  system.information_schema.table_tags:
    {catalog_name: text, schema_name: text, table_name: text, tag_name: text, tag_value: text}
  system.information_schema.tables:
    {table_catalog: text, table_schema: text, table_name: text, table_type: text, data_source_format: text,
     created: time, last_altered: time}
  system.information_schema.volume_privileges:
    {grantee: text, volume_catalog: text, volume_schema: text, volume_name: text, privilege_type: text,
     inherited_from: text}
  system.lakeflow.job_run_timeline:
    {workspace_id: text, job_id: text, run_id: text, period_start_time: time, period_end_time: time,
     result_state: text, run_type: text, trigger_type: text, compute_ids: [text], run_name: text}
  system.lakeflow.jobs:
    {workspace_id: text, job_id: text, name: text, change_time: time, delete_time: time}
  system.query.history:
    {workspace_id: text, statement_id: text, executed_by: text, executed_as: text, execution_status: text,
     compute: {cluster_id: text, warehouse_id: text}, statement_text: text, statement_type: text,
     client_application: text, start_time: time, end_time: time, cache_origin_statement_id: text,
     query_source: {job_info: {job_id: text}, dashboard_id: text, alert_id: text, notebook_id: text,
     genie_space_id: text, pipeline_info: {pipeline_id: text}}, query_tags: map,
     execution_duration_ms: number, total_task_duration_ms: number}
  system.compute.clusters:
    {workspace_id: text, cluster_id: text, cluster_name: text, change_time: time}
