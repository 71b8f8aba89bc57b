"""DataHub's ingestion of the simulated workspace into a file. It is run with DataHub's Python."""

import importlib
import os
import sys


def stay_on_loopback(event: str, arguments: tuple[object, ...]) -> None:
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", "localhost"):
        raise OSError(f"The benchmark does not reach {arguments[0]}.")


def main(output: str) -> None:
    os.environ["DATAHUB_TELEMETRY_ENABLED"] = "false"
    sys.addaudithook(stay_on_loopback)
    host, connector = os.environ["DATABRICKS_HOST"], importlib.import_module("databricks.sql")
    connect = connector.connect

    def connect_without_tls(**given: object) -> object:
        """The connector has only a private argument for that, which DataHub does not pass on."""
        local = {"server_hostname": host.partition("//")[2], "_connection_uri": f"{host}{given['http_path']}"}
        quiet = {"enable_telemetry": False, "use_cloud_fetch": False, "_tls_no_verify": True}
        return connect(**given | local | quiet)

    vars(connector)["connect"] = connect_without_tls
    # What a shallow scan reads too. Usage, which it reads as well, is left out in DataHub's favour.
    config = {
        "workspace_url": host,
        "token": os.environ["DATABRICKS_TOKEN"],
        "warehouse_id": os.environ["DATABRICKS_WAREHOUSE_ID"],
        "catalog_pattern": {"deny": ["^system$"]},
        "schema_pattern": {"deny": [r".*\.information_schema$"]},
        "include_hive_metastore": False,
        "include_usage_statistics": False,
        "lineage_data_source": "SYSTEM_TABLES",
        "start_time": "-365 days",
    }
    recipe = {
        "source": {"type": "unity-catalog", "config": config},
        "sink": {"type": "file", "config": {"filename": output}},
    }
    pipeline = importlib.import_module("datahub.ingestion.run.pipeline").Pipeline.create(recipe)
    pipeline.run()
    pipeline.raise_from_status()


if __name__ == "__main__":
    main(sys.argv[1])
