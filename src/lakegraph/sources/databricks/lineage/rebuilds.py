"""Whether what lineage says of a name from before its table was created is that table's past.

It is if whatever made the table had been writing to that name all along. Otherwise it is another table's.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from lakegraph.sources.databricks.lineage.holes import is_steady
from lakegraph.sources.databricks.system.system_tables import DAY_IN_MILLIS
from lakegraph.store.records import Key, Record

# An event bears the time of its statement, which may run for long before the table appears.
_SLACK = DAY_IN_MILLIS
_AT_ONCE = DAY_IN_MILLIS // 24
# The others are made by their definitions, or are registered long after their data began.
_MADE_BY_WRITES = ("MANAGED", "EXTERNAL")


def rebuilt_since(edges: Iterable[Record], tables: Mapping[Key, Record]) -> dict[Key, int]:
    """For each table that is older than its creation time says, the time of its first write."""
    into = defaultdict(list)
    for edge in edges:
        if edge["key"][0] != "read" and edge["end"][0] == "relation":
            into[edge["end"][1:]].append(edge)
    found = {}
    for key, its_edges in into.items():
        if created := tables.get(key, {}).get("created"):
            since = _written_since(its_edges, created)
            if since < created - _SLACK:
                found[key] = since
    return found


def _written_since(edges: list[Record], created: int) -> int:
    makers = [e for e in edges if e["last"] >= created - _AT_ONCE] or [
        e for e in edges if e["last"] >= created - _SLACK
    ]
    by_writer = min((_unbroken_since(e) for e in makers if e["key"][0] == "write"), default=created)
    # A scheduler that submits each run as a new job is known by its flow alone. That says nothing of the
    # time when a regular job, which has since stopped, did the writing.
    by_flow = min((_unbroken_since(e) for e in makers if e["key"][0] == "flow"), default=created)
    writers = [edge for edge in edges if edge["key"][0] == "write"]
    stopped = max(
        (e["last"] for e in writers if e["first"] + _SLACK <= e["last"] < created - _SLACK), default=0
    )
    if by_flow <= stopped:
        by_flow = min((edge["first"] for edge in writers if edge["first"] > stopped), default=created)
    return min(by_writer, by_flow)


def _unbroken_since(edge: Record) -> int:
    """The pauses of a quarterly job are no breaks."""
    return int(edge["first" if is_steady(edge) or "resumed" not in edge else "resumed"])


def is_of_earlier_table(edge: Record, tables: Mapping[Key, Record], since: Mapping[Key, int]) -> bool:
    """Files that were written by path are still there when a table is made over them."""
    kind, key = edge["end"][0], edge["end"][1:]
    table = tables.get(key, {}) if kind == "relation" and edge["key"][0] != "read" else {}
    if table.get("table_type") not in _MADE_BY_WRITES or "created" not in table or edge.get("to_path"):
        return False
    return bool(edge["last"] < since.get(key, table["created"]) - _SLACK)
