"""Domains, tiers, descriptions, copies and products of an estate small enough to work by hand."""

import json
import shutil

import pytest
from pyoxigraph import Store

from lakegraph.insights.reading import read_inventory
from lakegraph.model.errors import BadInput
from lakegraph.simulator import Estate, Simulator
from tests.support.importing import imported
from tests.support.scanning import Graph, Workspace

ORDERS = ["order_id bigint", "placed_on date", "amount double", "channel string"]
ODD = 'A "tab"\there,\na line \\ and \x01 \u2028 more.'
WORDS = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix w: <urn:lakegraph:words#> .
w:aviation skos:topConceptOf w:domains ; skos:prefLabel "Aviation" .
w:flights skos:inScheme w:domains ; skos:broader w:aviation ;
    skos:prefLabel "Flüge" ; skos:altLabel "sortie" .
"""


def shop():
    estate = Estate()
    owned = {"owner": "sellers", "size_bytes": 100}
    estate.table("main.a.raw_orders", ORDERS, **owned)
    estate.table("main.a.orders", ORDERS, ["order_id"], **owned)
    estate.table("main.a.orders_bak", ORDERS, **owned)
    estate.table("main.a.weekly", ["week int", "n int"], ["week"], comment="By week.", **owned)
    estate.steady_lineage()
    estate.lineage("s3://landing/orders", "main.a.raw_orders")
    estate.lineage("main.a.raw_orders", "main.a.orders")
    estate.lineage("main.a.orders", "main.a.weekly")
    estate.lineage("main.a.orders", "main.a.orders_bak", days_ago=200)
    estate.dashboard("d1", "Takings", ["SELECT * FROM main.a.weekly"])
    estate.table("main.b.zzz", ["Q int", ("s", "struct<b:int,a:struct<c:int>>", ODD)], ["Q"], comment=ODD)
    estate.table("main.b.payroll", ["x int"], comment="x", tags={"Domain": "Treasure", "tier": "Silver"})
    estate.table("main.b.sorties", ["x int"], comment="x", foreign_keys=[(["x"], "main.b.zzz", ["Q"])])
    return estate


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    (folder / "words.ttl").write_text(WORDS.replace("\n", "\r\n"), encoding="utf-16")
    with Simulator(shop()) as simulator:
        graph = Workspace(simulator, folder / "data").scan("main", words=folder / "words.ttl")
    (folder / "words.ttl").unlink()
    return graph, folder / "data"


@pytest.fixture(scope="module")
def graph(scanned):
    return scanned[0]


def cells(graph, query, columns, **values):
    return [tuple(row[column] for column in columns.split()) for row in graph.query(query, **values)]


def test_the_inventory_has_what_was_declared(graph):
    tables = {table.name: table for table in read_inventory(graph.store).tables.values()}
    odd = tables["zzz"]
    assert [column.name for column in odd.columns] == ["Q", "s", "s.b", "s.a", "s.a.c"]
    assert (odd.comment, odd.columns[1].comment, odd.primary_key) == (ODD, ODD, ("q",))
    assert tables["sorties"].foreign_keys == [(("x",), odd.iri, ("q",))]
    assert [(each.type, each.name) for each in tables["weekly"].consumers] == [("Dashboard", "Takings")]


@pytest.mark.parametrize(
    ("first", "second", "is_copy"),
    [
        ("c.raw.people.email", "c.raw.people.email", True),
        ("c.raw.people.email", "c.raw.people.phone", False),
        ("far.north.people", "far.south.people", False),
    ],
)
def test_sources_are_the_same_only_if_they_are_one_thing(estate, workspace, first, second, is_copy):
    estate.table("c.raw.people", ["email string", "phone string"])
    for name in ("alpha", "beta"):
        estate.table(f"c.s.{name}", ["apple int", "pear int", "plum int", "fig int"])
    workspace.scan(shallow=True)
    edges = f"source,target\n{first},c.s.alpha\n{second},c.s.beta\n"
    _, graph = imported(workspace.data_dir, "edges", {"edges.csv": edges})

    assert ("same sources" in str(graph.query("insights", kind="redundancy"))) == is_copy


def test_domains(graph):
    assert cells(graph, "domains", "table domain subdomain method") == [
        ("main.b.sorties", "Aviation", "Flüge", "words"),
        ("main.a.weekly", "Sales", None, "lineage"),
        ("main.a.orders", "Sales", "Orders", "words"),
        ("main.a.orders_bak", "Sales", "Orders", "words"),
        ("main.a.raw_orders", "Sales", "Orders", "words"),
        ("main.b.payroll", "Treasure", None, "tag"),
    ]


def test_domain_summary(graph):
    rows = cells(graph, "domain-summary", "domain subdomain tables bytes method")
    assert rows[1:3] == [("Sales", None, 1, 100, "lineage"), ("Sales", "Orders", 3, 300, "words")]
    assert [row[:3] for row in rows[3:]] == [("Treasure", None, 1), (None, None, 1)]


def test_tiers(graph):
    assert cells(graph, "tiers", "table tier method") == [
        ("main.a.orders", "silver", "lineage"),
        ("main.a.raw_orders", "bronze", "words"),
        ("main.a.weekly", "gold", "consumers"),
        ("main.b.payroll", "silver", "tag"),
    ]


def test_a_description_is_drafted_and_the_gap_stays_open(graph):
    drafts = dict(cells(graph, "descriptions", "table description"))
    assert drafts.keys() == {"main.a.orders", "main.a.orders_bak", "main.a.raw_orders"}
    assert drafts["main.a.orders"] == (
        "One row for each order, identified by order_id. It holds placed_on, amount and channel. "
        "It is built from main.a.raw_orders. It feeds main.a.weekly."
    )
    assert cells(graph, "governance-gaps", "category severity score priority", table="main.a.orders") == [
        ("no_description", "warning", 75, "low"),
        ("no_tags", "info", 75, "low"),
    ]


def test_a_backup_is_redundant_and_the_next_layer_is_not(graph):
    assert cells(graph, "redundant-tables", "table keep recommendation similarity shared_columns") == [
        ("main.a.orders_bak", "main.a.orders", "archive", 1.0, "order_id, placed_on, amount, channel")
    ]


def test_data_products(graph):
    assert cells(graph, "data-products", "domain maturity owner_hint main_table members") == [
        (
            "Sales",
            "productised",
            "sellers",
            "main.a.weekly",
            "main.a.orders, main.a.raw_orders, main.a.weekly",
        )
    ]


def test_what_is_set_aside_is_listed_by_insights_alone(graph):
    store = Store()
    store.extend(graph.store)
    store.update(
        "PREFIX lg: <urn:lakegraph:vocab#> INSERT { ?i lg:isSetAside true } WHERE { ?i a lg:Insight }"
    )
    decided = Graph(store)
    for query in ("domains", "tiers", "descriptions", "redundant-tables", "data-products"):
        assert decided.query(query) == []
    assert cells(decided, "domain-summary", "domain tables") == [(None, 7)]
    assert cells(
        decided, "insights", "value target set_aside", kind="redundancy", table="main.a.orders_bak"
    ) == [("archive", "main.a.orders", True)]


def test_a_rebuild_in_another_process_gives_the_same_without_the_file_of_words(scanned, run, tmp_path):
    graph, data_dir = scanned
    shutil.copytree(data_dir, tmp_path / "lost", ignore=shutil.ignore_patterns("snapshots"))
    result = run("query", "insights", "--format", "json", "--data-dir", tmp_path / "lost")
    assert json.loads(result.stdout) == graph.query("insights")


@pytest.mark.parametrize(
    ("content", "cause"), [(WORDS + "w:a w:b", "not valid Turtle"), (None, "cannot be read")]
)
def test_broken_words_are_refused_before_any_call(workspace, tmp_path, content, cause):
    if content:
        (tmp_path / "words.ttl").write_text(content)
    with pytest.raises(BadInput, match=cause):
        workspace.scan(words=tmp_path / "words.ttl")
    assert not workspace.simulator.requests


def test_the_demo_shows_its_planted_copies_and_tiers_agree_with_the_rules(demo_snapshot):
    demo = Graph(demo_snapshot.open())
    assert cells(demo, "redundant-tables", "table recommendation")[:2] == [
        ("gold.sales.fct_returns_bak", "archive"),
        ("sandbox.scratch.fct_payments", "consolidate"),
    ]
    for tier, flag in (("gold", "isGold"), ("bronze", "isBronze")):
        stated = {r["table"] for r in demo.query("tiers", tier=tier) if r["method"] in ("tag", "layer-name")}
        assert stated == demo.select(f"SELECT ?fqn {{ ?t lg:{flag} true ; lg:useStatus ?s ; lg:fqn ?fqn }}")
