"""The real Databricks clients, pointed at a simulator."""

from databricks import sql
from databricks.sdk import WorkspaceClient
from databricks.sdk.config import Config


def sdk(simulator, token=None, **settings):
    settings = {"retry_timeout_seconds": 5} | settings
    config = Config(host=simulator.host, token=token or simulator.token, auth_type="pat", **settings)
    return WorkspaceClient(config=config)


def connect(simulator, token=None, warehouse_id=None, **settings):
    path = f"/sql/1.0/warehouses/{warehouse_id or simulator.warehouse_id}"
    return sql.connect(
        server_hostname=simulator.host.removeprefix("http://"),
        http_path=path,
        access_token=token or simulator.token,
        enable_telemetry=False,
        use_cloud_fetch=False,
        _connection_uri=simulator.host + path,
        _disable_pandas=True,
        _retry_delay_max=5,
        _retry_stop_after_attempts_count=1,
        **settings,
    )


def rows(simulator, statement, parameters=None, **settings):
    with connect(simulator, **settings) as connection, connection.cursor() as cursor:
        return [tuple(row) for row in cursor.execute(statement, parameters).fetchall()]
