# Databricks Apps. See docs/guides/deployment.md.
command: ["python", "-m", "lakegraph", "serve", "--host", "0.0.0.0", "--port", "$DATABRICKS_APP_PORT"]
env:
  - name: DATABRICKS_WAREHOUSE_ID
    valueFrom: sql-warehouse
  - name: LAKEGRAPH_STATE_VOLUME
    valueFrom: state-volume
  - name: LAKEGRAPH_LOG_FORMAT
    value: json
  # Everyone who may use the app is a viewer, unless named here.
  # - name: LAKEGRAPH_ADMINS
  #   value: you@example.com
  # - name: LAKEGRAPH_EDITORS
  #   value: "*"
  # - name: LAKEGRAPH_SCHEDULE
  #   value: "02:00"
  # - name: LAKEGRAPH_WRITEBACK
  #   value: "true"
