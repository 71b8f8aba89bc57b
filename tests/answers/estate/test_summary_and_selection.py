"""Worked by hand on four tables, a view and a job."""

import pytest

from lakegraph.answers.canvas.asset_table import AssetTable
from lakegraph.answers.estate.summary import size_text, summary
from lakegraph.answers.selection import select_assets
from lakegraph.model.errors import BadInput
from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Workspace

COLUMNS = ["id bigint", "customer_id bigint", "amount double", "discount double", "shipped_on date"]


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    estate = Estate()
    estate.table("shop.sales.customers", ["id bigint", "email string"], size_bytes=1024, comment="Buyers.")
    estate.table("shop.sales.orders", COLUMNS, size_bytes=2048)
    estate.table("shop.sales.orders_bak", COLUMNS, size_bytes=512)
    estate.table("misc.x.qq", ["zz int"], size_bytes=512)
    estate.view("shop.reports.recent", sources=["shop.sales.orders"], columns=["n bigint"])
    estate.steady_lineage()
    estate.job(7, "Nightly")
    estate.lineage("misc.x.qq", "shop.sales.orders", entity=("JOB", 7))
    estate.lineage("shop.reports.recent")
    with Simulator(estate) as simulator:
        return Workspace(simulator, tmp_path_factory.mktemp("data")).scan()


def test_the_summary_says_what_the_figures_say(graph):
    answer = summary(graph.store)
    said = {finding.id: (finding.severity, finding.text) for finding in answer.business + answer.technical}

    assert {"figure": "tables", "part": "Table", "value": 4} in graph.query("estate-figures")
    assert said["landscape"][1] == (
        "The scan saw 5 tables, views included, in 3 schemas of 2 catalogs. "
        "Size is known for 4 of them, and comes to 4.1 kB."
    )
    assert said["self_service"][0] == "high" and "4 (80%) of 5" in said["self_service"][1]
    assert said["privacy"][0] == "critical" and "1 column of 1 table" in said["privacy"][1]
    assert "1 (1 archive)" in said["redundancy"][1] and "512 B" in said["redundancy"][1]
    assert "say so: 2. Declared foreign keys: 0" in said["relationships"][1]
    assert said["views"] == ("info", "A source is known for 1 (100%) of 1 views.")
    scores = [row["governance"] for row in graph.query("table-scores")]
    assert f"The mean is {sum(scores) / 5:.0f} of 100 over 5 tables" in said["governance"][1]


def test_the_summary_gives_no_zero_for_what_was_denied(estate, workspace):
    estate.table("shop.sales.customers", ["id bigint", "email string"], ["id"], tags={"pii": "true"})
    estate.table("shop.sales.orders", COLUMNS)
    for source in ("_tags", "table_constraints", "tables/shop."):
        workspace.faults.deny(source)

    answer = summary(workspace.scan(shallow=True).store)
    said = {finding.id: finding.text for finding in answer.business + answer.technical}

    assert said["relationships"].endswith("Declared foreign keys: unknown. Not read completely: keys.")
    assert "pii_untagged could not be evaluated for 2." in said["privacy"]
    assert "table_tags, column_tags" in said["privacy"]
    assert answer.figures.keys().isdisjoint({"declared_keys", "untagged_sensitive_tables"})


def test_sizes():
    assert [size_text(n) for n in (0, 999, 1536, 999_990, 2**40)] == [
        "0 B",
        "999 B",
        "1.5 kB",
        "1 MB",
        "1.1 TB",
    ]


@pytest.mark.parametrize(
    ("choice", "names"),
    [
        ({"scopes": ["SHOP.sales"]}, "sales customers orders orders_bak"),
        ({"scopes": ["misc", "shop.reports.recent"]}, "misc x qq recent"),
        ({"asset": "shop.reports.recent"}, "recent orders"),
        ({"asset": "shop.reports.recent.n", "depth": 2}, "recent orders qq Nightly"),
        ({"asset": "job:7", "depth": 0}, "Nightly"),
    ],
)
def test_a_selection_holds_a_scope_or_a_neighbourhood(graph, choice, names):
    table = AssetTable(graph.store, select_assets(graph.store, **choice))

    assert sorted(table.value("name").values()) == sorted(names.split())


def test_edges_have_both_ends_selected_and_a_job_is_no_scope(graph):
    table = AssetTable(graph.store, select_assets(graph.store, asset="job:7"))
    name = table.value("name")

    assert {(name[e.source], e.edge, name[e.target], e.current) for e in table.edges()} == {
        ("Nightly", "readsFrom", "qq", True),
        ("Nightly", "writesTo", "orders", True),
        ("qq", "feedsInto", "orders", True),
    }
    with pytest.raises(BadInput, match="no catalog, schema or table"):
        select_assets(graph.store, ["job:7"])
