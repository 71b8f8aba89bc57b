"""The SQL that turns lineage events into edges, in the warehouse."""

from dataclasses import dataclass

from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.system.dated import within
from lakegraph.sources.databricks.system.folding import LONGEST_BREAK_DAYS, SHORTEST_PAUSE_DAYS
from lakegraph.sources.databricks.system.incremental import piece
from lakegraph.sources.databricks.system.system_tables import columns_of, days_back, metastore_id

_PAUSE = f"CASE WHEN days_since > {SHORTEST_PAUSE_DAYS} THEN days_since END"
PAUSES = f"count({_PAUSE}) AS pause_count, avg({_PAUSE}) AS mean_pause, max({_PAUSE}) AS longest_pause"

_EDGES = """
WITH events AS (
  SELECT {expressions}, event_date, event_time, {event} AS event
  FROM {table}
  WHERE {recent} AND {direct} AND {condition}
), days AS (
  SELECT {ends}, event_date,
         min(event_time) AS first_time, max(event_time) AS last_time, count(DISTINCT event) AS event_count
  FROM events
  GROUP BY {ends}, event_date
), spaced AS (
  SELECT {ends}, first_time, last_time, event_count,
         datediff(event_date, lag(event_date) OVER (PARTITION BY {ends} ORDER BY event_date)) AS days_since
  FROM days
)
SELECT {ends},
       unix_millis(min(first_time)) AS first_seen, unix_millis(max(last_time)) AS last_seen,
       CAST(sum(event_count) AS BIGINT) AS event_count, count(*) AS day_count,
       unix_millis(max(CASE WHEN days_since > {longest_break} THEN first_time END)) AS resumed,
       {pauses}
FROM spaced
GROUP BY {ends}"""

IN_METASTORE = "metastore_id = :metastore"
RECENT = f"{IN_METASTORE} AND {within('event_date')}"
SOURCE = "coalesce(lower(source_table_full_name), source_path)"
TARGET = "coalesce(lower(target_table_full_name), target_path)"


def end(side: str) -> dict[str, str]:
    """An end is a table if it has a name, and a path otherwise."""
    return {
        f"{side}_table": f"lower({side}_table_full_name)",
        f"{side}_location": f"CASE WHEN {side}_table_full_name IS NULL THEN {side}_path END",
    }


@dataclass(frozen=True)
class LineageTable:
    """One of the two lineage tables, with the columns that this workspace's copy has."""

    name: str
    parameters: dict[str, object]
    columns: dict[str, str]

    @classmethod
    def probed(cls, reading: WorkspaceReading, name: str) -> "LineageTable":
        parameters = {
            "metastore": metastore_id(reading),
            "since": days_back(reading, reading.plan.settings.lookback_days),
        }
        probe = f"SELECT * FROM {name} WHERE {IN_METASTORE} AND event_date >= :since"
        return cls(name, parameters, columns_of(reading, probe, parameters))

    @property
    def event(self) -> str:
        """One event yields many rows."""
        when = "CAST(event_time AS STRING)"
        return f"coalesce(event_id, {when})" if "event_id" in self.columns else when

    @property
    def is_direct(self) -> str:
        """A table reached through a view is used, but the edge is the view's."""
        return "coalesce(direct_access, TRUE)" if "direct_access" in self.columns else "TRUE"

    def entity(self) -> dict[str, str]:
        """Who read or wrote. A notebook or query that a job runs counts as the job."""
        genie, job = self._metadata("genie_space_id"), self._metadata("job_info.job_id")
        alert = self._metadata("alert_id")
        own_id = (
            f"coalesce(entity_id, CASE entity_type WHEN 'JOB' THEN {job}"
            f" WHEN 'PIPELINE' THEN {self._metadata('dlt_pipeline_info.dlt_pipeline_id')}"
            f" WHEN 'DASHBOARD_V3' THEN {self._metadata('dashboard_id')}"
            f" WHEN 'DBSQL_DASHBOARD' THEN {self._metadata('legacy_dashboard_id')}"
            f" WHEN 'DBSQL_QUERY' THEN {self._metadata('sql_query_id')}"
            f" WHEN 'NOTEBOOK' THEN {self._metadata('notebook_id')} END)"
        )
        is_itself = "entity_type IN ('JOB', 'PIPELINE', 'DASHBOARD_V3')"
        return {
            "entity_workspace": "CAST(workspace_id AS STRING)",
            "entity_kind": (
                f"CASE WHEN {is_itself} THEN entity_type WHEN {genie} IS NOT NULL THEN 'GENIE_SPACE'"
                f" WHEN {job} IS NOT NULL THEN 'JOB' WHEN {alert} IS NOT NULL THEN 'ALERT'"
                " ELSE entity_type END"
            ),
            "entity_key": (
                f"CASE WHEN {is_itself} THEN {own_id} ELSE coalesce({genie}, {job}, {alert}, {own_id}) END"
            ),
        }

    def edges(self, ends: dict[str, str], condition: str) -> str:
        ends = ends | piece()
        return _EDGES.format(
            expressions=", ".join(f"{expression} AS {name}" for name, expression in ends.items()),
            ends=", ".join(ends),
            event=self.event,
            table=self.name,
            recent=RECENT,
            direct=self.is_direct,
            condition=condition,
            pauses=PAUSES,
            longest_break=LONGEST_BREAK_DAYS,
        )

    def _metadata(self, path: str) -> str:
        struct = self.columns.get("entity_metadata")
        # A warehouse that sends nested values as text does not say which fields they have.
        if struct and (not struct.startswith("struct") or f"{path.rpartition('.')[2]}:" in struct):
            return f"entity_metadata.{path}"
        return "CAST(NULL AS STRING)"
