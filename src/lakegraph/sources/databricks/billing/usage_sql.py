"""The SQL that gives each usage row its price and its one owner, in the warehouse."""

import re
from dataclasses import dataclass
from datetime import timedelta

from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.system.dated import within
from lakegraph.sources.databricks.system.system_tables import DAY_IN_MILLIS, days_back

USAGE_TABLE = "system.billing.usage"
PRICES_TABLE = "system.billing.list_prices"
CURRENCIES = f"SELECT DISTINCT currency_code FROM {PRICES_TABLE}"

_NO_TEXT = "CAST(NULL AS STRING)"
_METADATA_FIELDS = (
    *("warehouse_id", "dlt_pipeline_id", "job_id", "job_name", "run_name", "cluster_id", "notebook_id"),
    *("endpoint_name", "app_id", "app_name", "database_instance_id", "project_id"),
    *("uc_table_catalog", "uc_table_schema", "uc_table_name", "notebook_path"),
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
# Nothing else gives the path of a notebook whose id is known.
_NAME = "CASE WHEN {job_id} IS NULL THEN {notebook_path} ELSE coalesce({job_name}, {run_name}) END"

_HOUR = 3_600_000
HOURS_SPANNED = (
    f"explode(sequence(CAST(floor(first_ms / {_HOUR}) AS BIGINT),"
    f" CAST(floor((last_ms - 1) / {_HOUR}) AS BIGINT))) AS hour_number"
)
MILLIS_IN_HOUR = f"(least(last_ms, (hour_number + 1) * {_HOUR}) - greatest(first_ms, hour_number * {_HOUR}))"
PART_IN_HOUR = f"{MILLIS_IN_HOUR} / (last_ms - first_ms)"


def utc_day(time: str) -> str:
    """Whatever the time zone of the session."""
    return f"date_add(DATE '1970-01-01', CAST(floor(unix_millis({time}) / {DAY_IN_MILLIS}) AS INT))"


def month_text(day: str) -> str:
    return f"substr(CAST({day} AS STRING), 1, 7)"


# Retractions are negative, so summing rows of every record type nets the corrections. Of other workspaces
# only the total is wanted, and what is billed to the account itself has no workspace.
_IS_OURS = "coalesce(workspace_id = :workspace, FALSE)"
_OWNED = f"""
owned AS (
  SELECT CASE WHEN NOT {_IS_OURS} THEN 'workspace' {{kinds}} END AS owner_kind,
         CASE WHEN {_IS_OURS} THEN coalesce({{keys}}) ELSE coalesce(workspace_id, 'account') END AS owner_key,
         CASE WHEN {_IS_OURS} THEN {{billed_name}} END AS billed_name,
         CASE WHEN {_IS_OURS} THEN to_json(custom_tags) END AS tags_text,
         coalesce(billing_origin_product, 'UNKNOWN') AS product, {utc_day("usage_start_time")} AS usage_day,
         account_id, sku_name, cloud, usage_unit, usage_quantity, usage_start_time, usage_end_time,
         record_type, ingestion_date
  FROM {USAGE_TABLE}
  WHERE {{whose}} AND {within("usage_date")}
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
# A row is late if it corrects a month that had ended, or came after the day that billing needs to catch up.
# A month's days come back as one text, so that the result grows with resources and months.
_KIND = "account_id, owner_kind, owner_key, product, sku_name, cloud, usage_unit, tags_text, late_on"
_CHARGES = f"""
WITH {{priced}}, dated AS (
  SELECT *,
         CASE WHEN datediff(ingestion_date, last_day(usage_day))
                   > CASE WHEN record_type = 'ORIGINAL' THEN 1 ELSE 0 END
              THEN CAST(ingestion_date AS STRING) END AS late_on
  FROM priced
), by_day AS (
  SELECT {_KIND}, price, usage_day, {month_text("usage_day")} AS usage_month,
         coalesce(sum(usage_quantity), 0) AS quantity,
         max(billed_name) AS billed_name, max(usage_end_time) AS last_time
  FROM dated
  GROUP BY {_KIND}, price, usage_day
)
SELECT {_KIND}, usage_month, max(billed_name) AS billed_name,
       array_join(
         collect_list(substr(CAST(usage_day AS STRING), 9, 2) || '=' || CAST(quantity AS STRING)), ','
       ) AS days_text,
       CAST(price AS STRING) AS price_text, CAST(sum(quantity) * price AS STRING) AS cost_text,
       unix_millis(max(last_time)) AS last_seen
FROM by_day
GROUP BY {_KIND}, price, usage_month"""
# All of a row counts for the month in which it began, and for the window if it began in that.
_BILLED_HOURS = f"""{{priced}}, billed AS (
  SELECT owner_key AS resource, {month_text("usage_day")} AS usage_month,
         unix_millis(usage_start_time) >= :window_start AS in_window,
         CAST(usage_quantity AS DOUBLE) * CAST(price AS DOUBLE) AS cost,
         unix_millis(usage_start_time) AS first_ms,
         greatest(unix_millis(usage_end_time), unix_millis(usage_start_time) + 1) AS last_ms
  FROM priced
  WHERE owner_kind = '{{kind}}' AND price IS NOT NULL
), billed_hours AS (
  SELECT resource, usage_month, in_window, hour_number, sum(cost * {PART_IN_HOUR}) AS cost
  FROM (
    SELECT resource, usage_month, in_window, cost, first_ms, last_ms, {HOURS_SPANNED} FROM billed
  ) AS spread
  GROUP BY resource, usage_month, in_window, hour_number
)"""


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

    def priced(self, *, with_prices: bool = True, of_all_workspaces: bool = False) -> str:
        """Common table expressions that end in `priced`: the usage rows, each with an owner and a price."""
        metadata = {
            name: f"nullif(usage_metadata.{name}, '')" if name in self.metadata_fields else _NO_TEXT
            for name in _METADATA_FIELDS
        }
        keys = {kind: key.format(**metadata) for kind, key in _OWNERS.items()}
        owned = _OWNED.format(
            kinds=" ".join(f"WHEN {key} IS NOT NULL THEN '{kind}'" for kind, key in keys.items()),
            keys=", ".join(keys.values()),
            billed_name=_NAME.format(**metadata),
            whose="TRUE" if of_all_workspaces else "workspace_id = :workspace",
        )
        return f"{owned},{_PRICED if with_prices else _WITHOUT_PRICES}"

    def charges(self, *, with_prices: bool = True, of_all_workspaces: bool = False) -> str:
        return _CHARGES.format(
            priced=self.priced(with_prices=with_prices, of_all_workspaces=of_all_workspaces)
        )

    def billed_hours(self, kind: str) -> str:
        """Common table expressions that end in `billed_hours`: the list cost of each hour of this compute."""
        return _BILLED_HOURS.format(priced=self.priced(), kind=kind)
