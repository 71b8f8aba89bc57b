"""How a client reaches a running simulator."""


class Address:
    host: str
    warehouse_id: str
    token = "simulator-token"

    def environment(self) -> dict[str, str]:
        """The variables that point Databricks clients at this simulator."""
        return {
            "DATABRICKS_HOST": self.host,
            "DATABRICKS_TOKEN": self.token,
            "DATABRICKS_WAREHOUSE_ID": self.warehouse_id,
            "DATABRICKS_AUTH_TYPE": "pat",
        }
