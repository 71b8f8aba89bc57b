"""The SQL that gives each usage row its price and its one owner, in the warehouse."""

import re
from dataclasses import dataclass
from datetime import timedelta

from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.system.dated import within
from lakegraph.sources.databricks.system.system_tables import days_back

USAGE_TABLE = "system.billing.usage"
PRICES_TABLE = "system.billing.list_prices"
CURRENCIES = f"SELECT DISTINCT currency_code FROM {PRICES_TABLE}"

_NO_TEXT = "CAST(NULL AS STRING)"
_METADATA_FIELDS = (
    *("warehouse_id", "dlt_pipeline_id", "job_id", "job_name", "run_name", "cluster_id", "notebook_id"),
    *("endpoint_name", "app_id", "app_name", "database_instance_id", "project_id"),
    *("uc_table_catalog", "uc_table_schema", "uc_table_name"),
)
# A row can name several things, such as a job and its cluster. The first of these that it names owns it.
_OWNERS = {
    "relation": (
        "lower(CASE WHEN {uc_table_name} LIKE '%.%.%' THEN {uc_table_name}"
        " ELSE {uc_table_catalog} || '.' || {uc_table_schema} || '.' || {uc_table_name} END)"
    ),
    "warehouse": "{warehouse_id}",
    "pipeline": "{dlt_pipeline_id}",
    "job": "{job_id}",
    "database": "coalesce({database_instance_id}, {project_id})",
    "app": "coalesce({app_name}, {app_id})",
    "vector-endpoint": "CASE WHEN billing_origin_product = 'VECTOR_SEARCH' THEN {endpoint_name} END",
    "endpoint": "{endpoint_name}",
    "cluster": "{cluster_id}",
    "notebook": "{notebook_id}",
    "product": "coalesce(billing_origin_product, 'UNKNOWN')",
}

# Retractions are negative, so summing rows of every record type nets the corrections.
_OWNED = """
owned AS (
  SELECT CASE {kinds} END AS owner_kind, coalesce({keys}) AS owner_key, {job_name} AS job_name,
         coalesce(billing_origin_product, 'UNKNOWN') AS product,
         sku_name, cloud, usage_unit, usage_quantity, usage_start_time, usage_end_time
  FROM {table}
  WHERE workspace_id = :workspace AND {within}
    AND unix_millis(usage_start_time) >= :from_millis AND unix_millis(usage_start_time) < :to_millis
)"""
# A price also ends where the next one starts, so that overlapping prices cannot count a row twice.
_PRICED = f"""
prices AS (
  SELECT sku_name, cloud, usage_unit, pricing.effective_list.default AS price,
         price_start_time, price_end_time,
         lead(price_start_time) OVER (
           PARTITION BY sku_name, cloud, usage_unit
           ORDER BY price_start_time, price_end_time NULLS LAST, pricing.effective_list.default
         ) AS next_start_time
  FROM {PRICES_TABLE}
  WHERE currency_code = :currency
), priced AS (
  SELECT u.*, p.price
  FROM owned u LEFT JOIN prices p
    ON u.sku_name = p.sku_name AND u.cloud = p.cloud AND u.usage_unit = p.usage_unit
   AND u.usage_end_time >= p.price_start_time
   AND (p.price_end_time IS NULL OR u.usage_end_time < p.price_end_time)
   AND (p.next_start_time IS NULL OR u.usage_end_time < p.next_start_time)
)"""
_WITHOUT_PRICES = "\npriced AS (SELECT *, CAST(NULL AS DECIMAL(18, 6)) AS price FROM owned)"

# Spark rounds a product of decimals to six places, so quantities are summed before they are priced.
# The warehouse prices them too, which gives the total that our own arithmetic must come to.
_CHARGES = """
WITH {priced}, by_price AS (
  SELECT owner_kind, owner_key, product, sku_name, usage_unit, price, sum(usage_quantity) AS quantity,
         max(job_name) AS job_name, max(usage_end_time) AS last_time
  FROM priced
  GROUP BY owner_kind, owner_key, product, sku_name, usage_unit, price
)
SELECT owner_kind, owner_key, product, sku_name, usage_unit, job_name,
       CAST(quantity AS STRING) AS quantity_text, CAST(price AS STRING) AS price_text,
       CAST(quantity * price AS STRING) AS cost_text, unix_millis(last_time) AS last_seen
FROM by_price"""


def window(reading: WorkspaceReading) -> dict[str, object]:
    """The parameters that select this workspace's rows of the window."""
    plan = reading.plan
    days = plan.settings.window_days
    return {
        "workspace": plan.identity.workspace_id,
        # Dates only prune partitions. The day to spare covers any time zone.
        "since": days_back(reading, days + 1),
        "from_millis": int((plan.clock - timedelta(days=days)).timestamp() * 1000),
        "to_millis": int(plan.clock.timestamp() * 1000),
    }


@dataclass(frozen=True)
class UsageTable:
    """The usage table, with the fields of `usage_metadata` that this account's copy has."""

    metadata_fields: tuple[str, ...]

    @classmethod
    def probed(cls, reading: WorkspaceReading) -> "UsageTable":
        struct = reading.client.warehouse.columns(
            f"SELECT usage_metadata FROM {USAGE_TABLE} WHERE usage_date >= :since LIMIT 0",
            {"since": days_back(reading, 1)},
        )["usage_metadata"]
        # A warehouse that sends nested values as text does not say which fields they have.
        if not struct.startswith("struct"):
            return cls(tuple(name for name in _METADATA_FIELDS if name != "project_id"))
        return cls(tuple(name for name in _METADATA_FIELDS if re.search(rf"\b{name}:", struct)))

    def priced(self, *, with_prices: bool = True) -> str:
        """Common table expressions that end in `priced`: the usage rows, each with an owner and a price."""
        metadata = {
            name: f"nullif(usage_metadata.{name}, '')" if name in self.metadata_fields else _NO_TEXT
            for name in _METADATA_FIELDS
        }
        keys = {kind: key.format(**metadata) for kind, key in _OWNERS.items()}
        owned = _OWNED.format(
            kinds=" ".join(f"WHEN {key} IS NOT NULL THEN '{kind}'" for kind, key in keys.items()),
            keys=", ".join(keys.values()),
            job_name="coalesce({job_name}, {run_name})".format(**metadata),
            table=USAGE_TABLE,
            within=within("usage_date"),
        )
        return f"{owned},{_PRICED if with_prices else _WITHOUT_PRICES}"

    def charges(self, *, with_prices: bool) -> str:
        return _CHARGES.format(priced=self.priced(with_prices=with_prices))
