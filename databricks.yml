# Deploys lakegraph as a Databricks App. See docs/guides/deployment.md.
bundle:
  name: lakegraph

variables:
  warehouse_id:
    description: The SQL warehouse that scans and saves.
  state_volume:
    description: An existing volume, as catalog.schema.volume. User state goes to a table in its schema.

sync:
  exclude: [benchmarks, docs, tests]

resources:
  apps:
    lakegraph:
      name: lakegraph
      description: The workspace as a knowledge graph.
      source_code_path: .
      resources:
        - name: sql-warehouse
          sql_warehouse:
            id: ${var.warehouse_id}
            permission: CAN_USE
        - name: state-volume
          uc_securable:
            securable_type: VOLUME
            securable_full_name: ${var.state_volume}
            permission: WRITE_VOLUME

targets:
  default:
    default: true
