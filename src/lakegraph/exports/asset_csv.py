"""A row for each asset."""

from collections.abc import Iterator
from itertools import chain

from lakegraph.answers.canvas.asset_map import AssetStream
from lakegraph.answers.canvas.nodes import Node
from lakegraph.exports.csv_rows import csv_lines

_HEADER = (
    "Name",
    "Type",
    "Owner",
    "Activity",
    "Queries 30d",
    "DBU 30d",
    "FQN",
    "Comment",
    "Tags",
    "Note",
    "Stub",
)


def asset_csv(assets: AssetStream) -> Iterator[str]:
    return csv_lines(chain([_HEADER], map(_row, assets.nodes)))


def _row(node: Node) -> tuple[object, ...]:
    said = node.get("annotations", {})
    return (
        node["name"],
        node["type"],
        node.get("owner"),
        node.get("heat", "unknown" if "table_type" in node else None),
        node.get("query_count_30d"),
        node.get("dbu_30d"),
        node["fqn"],
        node.get("comment") or node.get("description"),
        " ".join(said.get("tags", ())),
        said.get("note"),
        node.get("stub_reason"),
    )
