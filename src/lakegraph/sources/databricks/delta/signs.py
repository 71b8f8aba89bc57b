"""What shows, without describing a table, that it has changed: its listing, and its writes in lineage."""

from dataclasses import dataclass
from hashlib import blake2b

from lakegraph.sources.databricks.lineage.holes import LONG_WEEKEND, has_stopped
from lakegraph.sources.databricks.lineage.lineage import TABLE_LINEAGE_TABLE, data_node
from lakegraph.sources.databricks.lineage.lineage_sql import RECENT, TARGET, LineageTable, end
from lakegraph.sources.databricks.listing import fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.system.incremental import incremental_rows, piece
from lakegraph.sources.databricks.system.tallies import span_of
from lakegraph.sources.failure import Failure
from lakegraph.store.records import Key, Record, encode, key_of

_LISTED = ("id", "created", "updated", "table_type", "format", "location", "properties")
_WEEK_IN_MILLIS = 7 * 86_400_000

# The count tells of a row that arrives after a later one. It is of the week of the table's last write and the
# week before, and does not go back from today, so that it stays the same for as long as no row arrives.
_WRITES = """
WITH events AS (
  SELECT {target_table} AS target_table, {target_location} AS target_location,
         unix_millis(event_time) AS written, {event} AS event, {piece} AS piece,
         CAST(floor(unix_millis(event_time) / {week}) AS BIGINT) AS week_number
  FROM {table}
  WHERE {recent} AND {target} IS NOT NULL
), dated AS (
  SELECT *, max(week_number) OVER (PARTITION BY target_table, target_location, piece) AS last_week FROM events
)
SELECT target_table, target_location, week_number, piece, max(written) AS last_seen,
       count(DISTINCT event) AS event_count
FROM dated
WHERE week_number >= last_week - 1
GROUP BY target_table, target_location, week_number, piece"""


@dataclass(frozen=True)
class ChangeSigns:
    """They are read before any table is described, so a change in between shows in the next scan."""

    user: str
    # For each table, the time of its last write and a count. None if lineage could not be read.
    writes: dict[Key, list[int]] | None = None
    # Why the lack of a new write proves nothing.
    doubt: str | None = None

    def of(self, table: Record) -> Record:
        listed = encode([self.user, *(table.get(name) for name in _LISTED)])
        return fields(
            listed=blake2b(listed.encode(), digest_size=8).hexdigest(),
            writes=None if self.writes is None else self.writes.get(key_of(table), [0, 0]),
        )


def read_signs(reading: WorkspaceReading) -> ChangeSigns:
    plan = reading.plan
    user, unread = plan.identity.user, f"{TABLE_LINEAGE_TABLE} could not be read"
    # A table that stalled for that source would use up this one's deadline too.
    states = {row.state for row in reading.after("table_lineage").coverage if row.read_at == plan.clock}
    if plan.is_probe or states.isdisjoint({"complete", "partial"}):
        return ChangeSigns(user, doubt=unread)
    try:
        lineage = LineageTable.probed(reading, TABLE_LINEAGE_TABLE)
        statement = _WRITES.format(
            **end("target"),
            **piece(),
            event=lineage.event,
            table=lineage.name,
            recent=RECENT,
            target=TARGET,
            week=_WEEK_IN_MILLIS,
        )
        rows = list(incremental_rows(reading, "last_writes", statement, lineage.parameters, lineage.name))
        newest = span_of(reading, lineage.name).get("last", 0)
    except Failure:
        return ChangeSigns(user, doubt=unread)
    writes: dict[Key, list[int]] = {}
    # The statement gives the last weeks of each range of days.
    last_weeks: dict[tuple[str, str], int] = {}
    for row in sorted(rows, key=lambda row: -row["week_number"]):
        target = row["target_table"], row["target_location"]
        if row["week_number"] < last_weeks.setdefault(target, row["week_number"]) - 1:
            continue
        # A table is written by its name, or by any path within it.
        kind, *name = data_node(reading, row, "target")
        if kind == "relation":
            last, count = writes.get(tuple(name), (0, 0))
            writes[tuple(name)] = [max(last, row["last_seen"]), count + row["event_count"]]
    if has_stopped(newest, plan.clock):
        return ChangeSigns(user, writes, f"lineage has no event in the last {LONG_WEEKEND} days")
    return ChangeSigns(user, writes)
