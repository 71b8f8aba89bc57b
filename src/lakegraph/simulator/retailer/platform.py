"""What all of the retailer's teams share: people, compute, prices, the calendar, and the daily routine."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from lakegraph.simulator.estate import Entity, Estate
from lakegraph.simulator.metastore import DEFAULT_OWNER
from lakegraph.simulator.retailer.domains import DOMAINS, MASK_FUNCTION, declared_columns
from lakegraph.simulator.retailer.history import DAYS_IN_FULL, Days, History
from lakegraph.simulator.wire import Json, stable_uuid

BI_WAREHOUSE = "b1a0c2d3e4f50617"
ETL_WAREHOUSE = "e7102a3b4c5d6e7f"
SHARED_CLUSTER = "0115-090000-shared01"
CALENDAR = "silver.reference.calendar"
REGION_FILTER = "governance.policies.in_my_region"
PLATFORM_TEAM = "data-platform"
OFFICE_HOURS = range(9, 17)

SQL_SKU = "PREMIUM_SERVERLESS_SQL_COMPUTE_US_EAST_N_VIRGINIA"
JOBS_SKU = "PREMIUM_JOBS_COMPUTE"
SERVERLESS_SKU = "PREMIUM_JOBS_SERVERLESS_COMPUTE_US_EAST_N_VIRGINIA"
ALL_PURPOSE_SKU = "PREMIUM_ALL_PURPOSE_COMPUTE"
SERVING_SKU = "PREMIUM_SERVERLESS_REAL_TIME_INFERENCE_US_EAST_N_VIRGINIA"
APPS_SKU = "PREMIUM_ALL_PURPOSE_SERVERLESS_COMPUTE_US_EAST_N_VIRGINIA"
DATABASE_SKU = "PREMIUM_DATABASE_SERVERLESS_COMPUTE_US_EAST_N_VIRGINIA"
PRO_SQL_SKU = "PREMIUM_SQL_PRO_COMPUTE_US_EAST_N_VIRGINIA"
_PRICES = {
    JOBS_SKU: "0.15",
    SERVERLESS_SKU: "0.35",
    ALL_PURPOSE_SKU: "0.55",
    SERVING_SKU: "0.07",
    APPS_SKU: "0.75",
    DATABASE_SKU: "0.40",
    PRO_SQL_SKU: "0.55",
}

_FIRST_NAMES = ("amara", "bruno", "chen", "dara", "elif", "farid", "greta", "hugo")
_LAST_NAMES = ("okafor", "silva", "novak", "haddad", "lindqvist", "moreau")
_LAYERS = {
    "bronze": "Data as it arrived from the source systems.",
    "silver": "Cleaned and conformed business entities.",
    "gold": "Facts and dimensions for reporting.",
}


@dataclass(frozen=True)
class Density:
    """How much history is kept, for estates of up to `tables` relations."""

    tables: int
    nightly: Days
    column_events: int
    columns_per_flow: int


_DENSITIES = (
    Density(1_000, (*range(35), *range(35, 364, 7)), 4, 12),
    Density(5_000, (*range(8), 14, 21, 28, *range(60, 364, 60)), 2, 12),
    Density(100_000, (0, 1, 2, 14, 28, 120, 240, 360), 1, 8),
)


@dataclass(frozen=True)
class Team:
    engineers: str
    analysts: str
    people: list[str]
    robot: str
    """The application id of the service principal that runs the team's jobs."""


@dataclass(frozen=True)
class Run:
    """One run of a job or pipeline, to which lineage is added."""

    platform: "Platform"
    entity: Entity
    days_ago: float
    fields: Json

    def flow(self, source: str | None, target: str | None, columns: Sequence[str] = ()) -> None:
        pairs = [(name, name if target else None) for name in columns]
        self.platform.estate.lineage(source, target, self.days_ago, self.entity, pairs, **self.fields)


class Platform:
    def __init__(self, estate: Estate, tables: int, seed: int, *, has_every_day: bool) -> None:
        self.estate = estate
        self.size = tables
        self.random = random.Random(seed)
        self.density = next(density for density in _DENSITIES if tables <= density.tables)
        if has_every_day:
            self.density = replace(self.density, nightly=tuple(range(364)), column_events=364)
        self.nightly = self.density.nightly
        self.history = History(estate, self.density.column_events, self.nightly)
        # No company is silent for a week, so the days between the sampled ones have a read too.
        if between := [day for day in range(DAYS_IN_FULL) if day not in self.nightly]:
            estate.steady_lineage(between)
        self.robot: str = estate.service_principal("platform-automation")["applicationId"]
        self.teams = {domain.name: self._team(domain.name, number) for number, domain in enumerate(DOMAINS)}
        estate.group(PLATFORM_TEAM, [DEFAULT_OWNER, self.robot])
        estate.group("analysts", [team.analysts for team in self.teams.values()])
        self._compute()
        self._catalogs()

    def at(self, hour: int) -> float:
        """Days ago of five past the latest such hour (UTC) that is old enough to have been billed."""
        latest = self.estate.now - timedelta(hours=4)
        moment = latest.replace(hour=hour, minute=5, second=0, microsecond=0)
        return (self.estate.now - moment) / timedelta(days=1) + (moment > latest)

    def between(self, newest: int, oldest: int) -> Days:
        """The days of the routine in a range of ages. Only these have warehouse bills."""
        return tuple(day for day in self.nightly if newest <= day <= oldest)

    def job(self, job_id: int, name: str, hour: int, tasks: Sequence[Json], **settings: Any) -> None:
        cron = {
            "quartz_cron_expression": f"0 5 {hour} * * ?",
            "timezone_id": "UTC",
            "pause_status": "UNPAUSED",
        }
        self.estate.job(
            job_id, name, tasks, **({"schedule": cron, "run_as_user_name": self.robot} | settings)
        )

    @contextmanager
    def runs(
        self, job_id: int, hour: int, days: Days, dbus: float, minutes: int = 20, state: str = "SUCCEEDED"
    ) -> Iterator[Run]:
        """A job's runs with their bills, and the lineage that the block adds, on each of `days`."""
        estate, start = self.estate, self.at(hour)
        job = estate.assets["job"][str(job_id)]
        settings, runner = job["settings"], job["run_as_user_name"]
        billed: Json = {"job_id": job_id, "job_name": settings["name"], "sku": SERVERLESS_SKU}
        if "job_clusters" in settings:
            billed |= {"cluster_id": f"0101-{job_id:06d}-jobrun", "sku": JOBS_SKU}
        billed |= {"identity_metadata": {"run_as": runner}, "custom_tags": settings.get("tags", {})}
        with self.history.on(days):
            run_id = estate.job_run(job_id, start, state, minutes)["run_id"]
            hours = (minutes + 4) // 60 + 1
            for elapsed in range(hours if dbus else 0):
                estate.usage(dbus / hours, start - elapsed / 24, job_run_id=run_id, **billed)
            yield Run(self, ("JOB", job_id), start, {"entity_run_id": run_id, "created_by": runner})

    @contextmanager
    def updates(self, pipeline_id: str, hour: int, dbus: float) -> Iterator[Run]:
        """A pipeline's nightly updates with their bills."""
        update_id, start = self.estate.new_id(), self.at(hour)
        with self.history.on(self.nightly):
            self.estate.usage(
                dbus, start, SERVERLESS_SKU, dlt_pipeline_id=pipeline_id, dlt_update_id=update_id
            )
            fields = {"entity_run_id": update_id, "created_by": self.robot}
            yield Run(self, ("PIPELINE", pipeline_id), start, fields)

    def read(self, table: str, days: Days, reader: str, entity: Entity | None = None, **row: Any) -> None:
        """A query on the BI warehouse, in office hours, on each of `days`."""
        columns = self.estate.tables.get(table.lower(), {}).get("columns", [])
        named = columns[: self.density.columns_per_flow // 3]
        with self.history.on(days):
            self.estate.statement(
                [table],
                days_ago=self.at(self.random.choice(OFFICE_HOURS)) - self.random.randrange(45) / 1440,
                warehouse_id=BI_WAREHOUSE,
                duration_ms=int(self.random.lognormvariate(7.5, 1)) + 50,
                entity=entity,
                columns={table: [(column["name"], None) for column in named]},
                executed_by=reader,
                **row,
            )

    def dashboard(self, name: str, datasets: Sequence[str | Json], author: str, **fields: Any) -> Entity:
        dashboard_id = stable_uuid(name).replace("-", "")
        fields |= {"warehouse_id": BI_WAREHOUSE, "parent_path": f"/Users/{author}"}
        self.estate.dashboard(dashboard_id, name, datasets, **fields)
        return "DASHBOARD_V3", dashboard_id

    def table(self, fqn: str, declaration: str, comment: str, **fields: Any) -> Json:
        defaults: Json = {"owner": PLATFORM_TEAM, "size_bytes": 250_000_000, "files": 12}
        return self.estate.table(fqn, declared_columns(declaration), comment=comment, **(defaults | fields))

    def written(self, fqn: str, hour: int, days: Days) -> None:
        """Delta history for a table that a run overwrites."""
        for day in days[:10]:
            metrics = {"numFiles": 12, "numOutputRows": 1_200_000, "numOutputBytes": 250_000_000}
            mode = {"mode": "Overwrite"}
            self.estate.commit(fqn, "WRITE", self.at(hour) + day, metrics, operationParameters=mode)

    def _team(self, domain: str, number: int) -> Team:
        people = [
            f"{first}.{_LAST_NAMES[(number + index) % len(_LAST_NAMES)]}@example.com"
            for index, first in enumerate(_FIRST_NAMES)
        ]
        name = domain.replace("_", "-")
        robot = self.estate.service_principal(f"{name}-etl")["applicationId"]
        self.estate.group(f"{name}-engineers", [*people[:3], robot])
        self.estate.group(f"{name}-analysts", people[3:])
        return Team(f"{name}-engineers", f"{name}-analysts", people, robot)

    def _compute(self) -> None:
        estate = self.estate
        estate.warehouse(BI_WAREHOUSE, "BI", enable_serverless_compute=True, cluster_size="Medium")
        estate.warehouse(ETL_WAREHOUSE, "ETL", tags={"team": PLATFORM_TEAM})
        estate.cluster(SHARED_CLUSTER, "Shared analytics", state="RUNNING")
        for sku, amount in _PRICES.items():
            estate.price(sku, amount)
        estate.price(SQL_SKU, "0.65", until_days_ago=12)
        estate.price(SQL_SKU, "0.70", from_days_ago=12)
        with self.history.on(self.nightly):
            # Nobody queries at eight in the evening, but the warehouse is left running.
            for hour in (*OFFICE_HOURS, 20):
                dbus = self.random.uniform(4, 9) * self.size / 200
                estate.usage(dbus, self.at(hour), SQL_SKU, warehouse_id=BI_WAREHOUSE)
            estate.usage(6, self.at(11), ALL_PURPOSE_SKU, cluster_id=SHARED_CLUSTER)

    def _catalogs(self) -> None:
        estate = self.estate
        for name, comment in (_LAYERS | {"governance": "Masks and row filters."}).items():
            estate.catalog(
                name, {"layer": name} if name in _LAYERS else None, owner=PLATFORM_TEAM, comment=comment
            )
            estate.grant("account users", "BROWSE", name)
            estate.grant("account users", "USE_CATALOG", name)
            estate.grant(PLATFORM_TEAM, "ALL_PRIVILEGES", name)
        for privilege in ("USE_SCHEMA", "SELECT"):
            estate.grant("analysts", privilege, "gold")
        estate.function(
            MASK_FUNCTION, owner=PLATFORM_TEAM, comment="Hides an address from all but its stewards."
        )
        regions = "governance.policies.user_regions"
        comment = "The countries that each person may see."
        self.table(regions, "user_name country_code granted_at", comment, properties=_analyzed(420))
        estate.function(
            REGION_FILTER, [regions], owner=PLATFORM_TEAM, data_type="BOOLEAN", full_data_type="BOOLEAN"
        )
        days = (
            "calendar_date fiscal_year:int fiscal_quarter:int fiscal_week:int day_name is_weekend is_holiday"
        )
        comment = "One row per day of the trading calendar."
        self.table(CALENDAR, days, comment, primary_key=["calendar_date"], properties=_analyzed(3_653))


def _analyzed(rows: int) -> Json:
    """The properties that ANALYZE TABLE leaves."""
    return {"spark.sql.statistics.numRows": str(rows)}
