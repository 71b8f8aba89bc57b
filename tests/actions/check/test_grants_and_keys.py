"""What a change takes away beside names and columns, and use that leaves no read.

base → shown, which cy reads by a grant on it        parent ← child, by a foreign key; child → dashboard Kids
events → stream, a streaming table that cy reads
"""

import pytest

import lakegraph
from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Workspace

QUERY = "AS SELECT id FROM base"


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    estate = Estate()
    estate.steady_lineage()
    estate.user("cy@example.com")
    estate.table("c.s.base")
    estate.view("c.s.shown", ["c.s.base"], ["id bigint"], view_definition="SELECT id FROM c.s.base")
    estate.grant("cy@example.com", "SELECT", "c.s.shown")
    estate.statement(reads=["c.s.shown"], executed_by="cy@example.com")
    estate.table("c.s.parent", ["id bigint", "note string"], primary_key=["id"])
    estate.table("c.s.child", foreign_keys=[(["id"], "c.s.parent", ["id"])])
    estate.dashboard("kids", "Kids", ["SELECT id FROM c.s.child"])
    estate.table("c.s.events")
    estate.table("c.s.stream", table_type="STREAMING_TABLE")
    estate.lineage("c.s.events", "c.s.stream", entity=("PIPELINE", "p1"))
    estate.statement(reads=["c.s.stream"], executed_by="cy@example.com")
    with Simulator(estate) as simulator:
        (workspace := Workspace(simulator, tmp_path_factory.mktemp("data"))).scan()
    return lakegraph.open(workspace.data_dir)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (f"CREATE OR REPLACE VIEW shown {QUERY}", ["replace shown safe", "lose-grants shown breaks"]),
        (
            f"CREATE OR REPLACE VIEW shown {QUERY}; GRANT SELECT ON shown TO `cy@example.com`",
            ["replace shown safe"],
        ),
        (f"ALTER VIEW shown {QUERY}", ["replace shown safe"]),
        ("DROP TABLE events; CREATE TABLE events (id BIGINT)", ["replace events unknown"]),
        ("DROP TABLE base; CREATE TABLE base (id BIGINT)", ["replace base safe"]),
        ("DROP TABLE parent", ["drop parent breaks"]),
        ("DROP TABLE child; DROP TABLE parent", ["drop child breaks", "drop parent unknown"]),
        ("ALTER TABLE parent DROP COLUMN id", ["drop-column parent.id breaks"]),
        (
            "DROP TABLE child; ALTER TABLE parent DROP COLUMN id",
            ["drop child breaks", "drop-column parent.id no-use-observed"],
        ),
    ],
)
def test_the_verdicts(graph, sql, expected):
    changes = graph.check(sql=sql, schema="c.s").changes
    assert [f"{each.kind} {each.target.removeprefix('c.s.')} {each.verdict}" for each in changes] == expected
