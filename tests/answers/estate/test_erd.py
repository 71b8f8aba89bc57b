import json
from dataclasses import replace

import pytest
import typer
from fastapi import FastAPI
from fastapi.testclient import TestClient
from pyoxigraph import Store
from typer.testing import CliRunner

from lakegraph.answers.estate.diagram import EdgeKind, ErdColumn
from lakegraph.answers.estate.erd import erd
from lakegraph.building.current import current_snapshot
from lakegraph.cli import erd as command
from lakegraph.exports.mermaid import er_diagram, flow_diagram
from lakegraph.model.errors import BadInput, UnknownName
from lakegraph.model.vocab import PREFIXES
from lakegraph.server.routes.erd import router
from lakegraph.server.routes.problems import explain_errors
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Graph, Workspace

DECLARED = ("declared", "c.shop.orders", ("buyer",), "c.shop.customers", ("ID",))
IMPLICIT = ("implicit", "c.shop.orders", ("via",), "c.shop.shippers", ("id",))
FLOW = ("lineage", "c.shop.orders", (), "c.mart.totals", ())
VIEWED = [("lineage", f"c.shop.{name}", (), "c.mart.sent", ()) for name in ("orders", "shippers")]


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    estate = Estate()
    estate.table(
        "c.shop.customers",
        ["ID bigint", "x string"],
        ["ID"],
        column_tags={"x": {"pii": "true"}},
        comment="Who buys.",
        size_bytes=2048,
    )
    estate.table("c.shop.shippers", ["id bigint", "zone int"])
    estate.table(
        "c.shop.orders",
        ["id bigint", "buyer bigint", "via bigint", "area int"],
        ["id"],
        [(["buyer"], "c.shop.customers", ["ID"])],
    )
    estate.table("c.mart.totals", ["total double"])
    sql = "SELECT 1 AS n FROM c.shop.orders o JOIN c.shop.shippers s ON via = s.id AND o.gone = s.zone"
    estate.view("c.mart.sent", ["c.shop.orders", "c.shop.shippers"], ["n int"], view_definition=sql)
    estate.dashboard("d1", "Zones", ["SELECT 1 FROM c.shop.orders, c.shop.shippers WHERE area = zone"])
    estate.lineage("c.shop.orders", "c.mart.totals", days_ago=200)
    directory = tmp_path_factory.mktemp("erd")
    with Simulator(estate) as simulator:
        Workspace(simulator, directory).scan()
    return directory


@pytest.fixture(scope="module")
def store(data_dir):
    return current_snapshot(Settings(data_dir=data_dir)).open()


def edges(answer):
    return [(e.kind, e.source, e.source_columns, e.target, e.target_columns) for e in answer.edges]


def changed(store, update):
    copy = Store()
    copy.extend(store)
    copy.update(update, prefixes=PREFIXES)
    return copy


def test_only_real_columns_are_joined(store):
    assert Graph(store).edges("joinsWith") == {
        ("c.shop.orders.via", "c.shop.shippers.id"),
        ("c.shop.orders.area", "c.shop.shippers.zone"),
    }


def test_the_query_lists_a_key_until_it_is_set_aside(store):
    [row] = Graph(store).query("implicit-keys")
    assert [row[name] for name in ("table", "column", "ref_table", "ref_column", "method")] == [
        *("c.shop.orders", "via", "c.shop.shippers", "id", "join")
    ]
    assert Graph(store).query("implicit-keys", table="c.shop.shippers") == []
    rejected = changed(store, f"INSERT DATA {{ <{row['insight']}> lg:isSetAside true }}")
    assert Graph(rejected).query("implicit-keys") == []
    assert edges(erd(rejected, ["c.shop"])) == [DECLARED]


def test_all_three_kinds_of_edge(store):
    answer = erd(store)
    assert edges(answer) == [DECLARED, IMPLICIT, VIEWED[0], FLOW, VIEWED[1]]
    assert [edge.is_current for edge in answer.edges] == [None, None, True, False, True]
    assert answer.counts == {"declared": 1, "implicit": 1, "lineage": 3}


def test_what_is_known_of_a_table(store):
    customers, orders, _ = erd(store, ["c.shop"]).tables
    assert (customers.description, customers.is_description_suggested) == ("Who buys.", False)
    assert (customers.has_pii, customers.size_bytes, customers.rows) == (True, 2048, None)
    assert orders.has_pii is False
    assert orders.columns[:3] == [
        ErdColumn("id", "bigint", None, True, False, False),
        ErdColumn("buyer", "bigint", None, False, True, False),
        ErdColumn("via", "bigint", None, False, False, True),
    ]


def test_both_ends_must_pass_the_filters(store):
    assert edges(erd(store, ["C.`shop`"])) == [DECLARED, IMPLICIT]
    assert edges(erd(store, ["c.shop.orders", "c.mart.totals"])) == [FLOW]
    assert edges(erd(store, ["c"], kinds=[EdgeKind.IMPLICIT])) == [IMPLICIT]
    labelled = changed(
        store,
        """DELETE WHERE { ?insight a lg:DomainInsight } ;
        INSERT { [] a lg:DomainInsight ; lg:isAbout ?table ; lg:suggests "Freight" ; lg:confidence 1e0 }
        WHERE { VALUES ?fqn { "c.shop.orders" "c.shop.shippers" } ?table lg:fqn ?fqn }""",
    )
    answer = erd(labelled, domain="freight")
    assert (edges(answer), answer.domains) == ([IMPLICIT], ["Freight"])


def test_a_filter_that_names_nothing_is_refused(store):
    with pytest.raises(UnknownName, match=r"Did you mean c\.shop"):
        erd(store, ["c.shops"])
    with pytest.raises(UnknownName, match="Its domains are"):
        erd(store, domain="Astrology")
    with pytest.raises(BadInput, match="no catalog, schema, table or view"):
        erd(store, ["c.shop.orders.id"])


def test_the_many_end_is_at_the_child(store):
    lines = er_diagram(erd(store, ["c.shop"])).splitlines()
    assert lines[1:3] == ['  t1["c.shop.customers"] {', "    bigint ID PK"]
    assert lines[-2:] == ['  t2 }o--|| t1 : "buyer"', '  t2 }o..|| t3 : "via, implicit"']


def test_names_stay_text_and_never_share_a_node(store):
    answer = erd(store, ["c.shop.shippers"])
    [table] = answer.tables
    odd = [
        ErdColumn(name, "array<int>", None, False, False, False) for name in ("PK", 'a"]\n', "direction TB")
    ]
    tables = [
        replace(table, fqn="c.a.b_c", name="end", columns=odd),
        replace(table, fqn="c.a_b.c", name="<b>"),
    ]
    answer = replace(answer, tables=tables)
    assert er_diagram(answer).splitlines()[1:7] == [
        '  t1["c.a.b_c"] {',
        '    array _PK "PK"',
        '    array a___ "a#34;#93;#10;"',
        '    array direction_TB "direction#32;TB"',
        "  }",
        '  t2["c.a_b.c"] {',
    ]
    assert flow_diagram(answer).splitlines()[2::3] == ['    t1["end"]', '    t2["#60;b#62;"]']


def test_the_route(data_dir):
    app = FastAPI()
    explain_errors(app)
    app.include_router(router(lambda: current_snapshot(Settings(data_dir=data_dir))))
    get = TestClient(app).get
    assert get("/api/v1/erd?scope=c.shop&edges=declared&edges=lineage").json()["counts"] == {
        "declared": 1,
        "lineage": 0,
    }
    flow = get("/api/v1/erd?scope=c.shop.orders&scope=c.mart.totals&format=mermaid-flow")
    assert flow.text.endswith('  t2 -->|"not current"| t1\n')
    assert "||" in get("/api/v1/erd?scope=c.shop&format=mermaid-er").text
    assert "||" not in get("/api/v1/erd?scope=c.shop&format=mermaid-er&edges=none").text
    assert [get(f"/api/v1/erd?{bad}").status_code for bad in ("edges=x", "format=x", "scope=x")] == [
        400,
        400,
        404,
    ]


def test_the_command(data_dir):
    app = typer.Typer()
    app.command()(command.erd)

    def run(*words):
        return CliRunner().invoke(app, ["c.shop", "--data-dir", str(data_dir), *words]).stdout

    assert json.loads(run("--format", "json", "--edges", "implicit"))["counts"] == {"implicit": 1}
    assert run("--format", "mermaid-er").endswith('"via, implicit"\n')
    assert "Tables: 3. Edges between them: 1 declared, 1 implicit, 0 lineage." in run()
    assert list(command.Edges) == [*EdgeKind, "none"]
