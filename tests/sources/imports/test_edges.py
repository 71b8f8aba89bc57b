"""People's own edges, and what all imports share: matching, keeping, replacing and working with no scan."""

import pytest

import lakegraph
from lakegraph.answers.canvas.graph import canvas_graph
from lakegraph.building.current import current_snapshot
from lakegraph.curation.saved_views import CanvasView, save_view, saved_views
from lakegraph.model.errors import BadInput
from lakegraph.scan.packing import pack, unpack
from lakegraph.settings import Settings
from lakegraph.sources.imports import edges
from lakegraph.store.user_state import UserState
from lakegraph.store.workspaces import WorkspaceStore
from tests.support.importing import as_files, imported
from tests.support.served_shop import answer, rename, served
from tests.support.two_workspaces import UNUSED, scan_both, two_workspaces

SALES, ORDERS, IDLE = "gold.sales.net_sales", "gold.sales.orders", "gold.sales.idle"
BOARD = f"source,target,type,owner\n{SALES},Board pack,Dashboard,cfo@example.com\n{ORDERS},{SALES},,\n"


@pytest.fixture
def estate(estate):
    estate.table(SALES, ["id bigint", "amount double"])
    estate.table(ORDERS, ["id bigint", "email string"])
    estate.table(IDLE)
    estate.steady_lineage()
    estate.audit()
    return estate


def statuses(graph):
    return {name: status for name, status in graph.values("lg:useStatus").items() if name.startswith("gold")}


def affected(graph, asset):
    return [(each.ref, each.certainty, each.imported_from) for each in graph.impact(asset).affected]


def test_with_no_scan_an_import_answers_and_calls_nothing_unused(tmp_path):
    report, stored = imported(tmp_path, "edges", {"Board v2.csv": f"{BOARD}{ORDERS},{IDLE}\n"})
    graph = lakegraph.open(tmp_path)

    assert (report.name, report.matched, report.outside, report.unmatched) == ("board-v2", 0, 4, [])
    assert affected(graph, SALES) == [("dashboard:Board pack", "certain", "board-v2")]
    assert [person.name for person in graph.impact(SALES).people] == ["cfo@example.com"]
    assert statuses(stored) == {SALES: "in-use", ORDERS: "in-use", IDLE: "unknown"}
    assert graph.impact(IDLE).settle[0] == "Run `lakegraph scan`."
    assert graph.impact("Board pack").verdict == "unknown"
    verdicts = {
        f"DROP TABLE {SALES}": "breaks",
        f"DROP TABLE {IDLE}": "unknown",
        "DROP TABLE IF EXISTS gold.sales.other": "unknown",
        "CREATE OR REPLACE TABLE gold.sales.other (id INT)": "unknown",
        f"CREATE OR REPLACE TABLE {IDLE} (id INT)": "unknown",
        f"ALTER TABLE {IDLE} DROP COLUMN id": "unknown",
        f"REVOKE SELECT ON TABLE {IDLE} FROM analysts": "unknown",
        "DROP SCHEMA gold.sales CASCADE": "breaks",
    }
    assert {sql: graph.check(sql=sql).verdict for sql in verdicts} == verdicts
    assert [hit.ref for hit in graph.search("board").hits] == ["dashboard:Board pack"]
    assert stored.query("findings") == []
    assert len(graph.query("assets").warnings) == 1

    canvas = canvas_graph(graph.scans.store())
    refs, lines = canvas.assets.ref, zip(canvas.edges.source, canvas.edges.target, strict=True)
    assert {frozenset((refs[start], refs[end])) for start, end in lines} == {
        frozenset(pair) for pair in ((SALES, "dashboard:Board pack"), (ORDERS, SALES), (ORDERS, IDLE))
    }


def state_in(workspace):
    return UserState.beside(current_snapshot(Settings(data_dir=workspace.data_dir)))


@pytest.mark.scenario
def test_an_import_made_before_the_first_scan_matches_then_and_outlives_scans_renames_and_packs(
    workspace, estate, tmp_path, run
):
    later = "gold.sales.later"
    imported(workspace.data_dir, "edges", {"board.csv": f"{BOARD}{later},Board pack\n"})
    graph = lakegraph.open(workspace.data_dir)
    assert run("annotate", SALES, "--tag", "board", env=workspace.environment()).returncode == 0
    view = save_view(state_in(workspace), "ann", CanvasView(query="q=board"))

    assert statuses(workspace.scan()) == {SALES: "in-use", ORDERS: "in-use", IDLE: "orphan"}
    assert [(each.matched, each.unmatched[0].name) for each in graph.imports()] == [(2, later)]
    assert [(row.asset, row.type) for row in graph.query("annotations")] == [(SALES, "Table")]
    assert saved_views(state_in(workspace)) == [view]

    estate.table(later)
    rename(estate, SALES, renamed := "gold.sales.revenue")
    workspace.keep_newest(1)
    assert statuses(workspace.scan()) == {
        renamed: "in-use",
        ORDERS: "in-use",
        later: "in-use",
        IDLE: "orphan",
    }

    with (path := tmp_path / "scan.zip").open("wb") as stream:
        pack(Settings(data_dir=workspace.data_dir), "latest", stream)
    unpack(Settings(data_dir=tmp_path / "other"), path)
    assert lakegraph.open(tmp_path / "other").imports() == graph.imports()
    assert [(each.matched, each.unmatched) for each in graph.imports()] == [(3, [])]


@pytest.mark.scenario
def test_the_next_import_of_a_name_replaces_it_and_a_removal_leaves_the_scan_as_it_was(workspace, estate):
    before = statuses(workspace.scan())
    graph, clock = lakegraph.open(workspace.data_dir), lakegraph.open(workspace.data_dir).basis.clock
    imported(workspace.data_dir, "edges", {"board.csv": BOARD})

    assert graph.check(drop=SALES).verdict == "breaks"
    assert graph.impact(f"{SALES}.amount").verdict == "unknown"
    assert [each.ref for each in graph.diff().added] == ["dashboard:Board pack"]

    report, replaced = imported(
        workspace.data_dir,
        "edges",
        {
            "other.csv": "source,target\nsales.idle,Mail\ndev.sales.orders,Mail\ngold.sales.net_sale,Mail\n"
            "gold.sales. orders,Mail\n"
        },
        "board",
    )
    assert statuses(replaced) == {SALES: "orphan", ORDERS: "orphan", IDLE: "unknown"}
    assert {each.name: each.reason.partition(" Did you mean ")[2] for each in report.unmatched} == {
        "sales.idle": f"{IDLE}?",
        "dev.sales.orders": f"{ORDERS}?",
        "gold.sales.net_sale": f"{SALES}?",
        "gold.sales. orders": f"{ORDERS}?",
    }
    assert [each.ref for each in graph.diff().removed] == ["dashboard:Board pack"]
    assert graph.diff().breaking == []

    lakegraph.remove_import("board", data_dir=workspace.data_dir)
    assert {orphan.fqn for orphan in graph.orphans().orphans} >= set(before) == {SALES, ORDERS, IDLE}
    assert (graph.imports(), graph.basis.clock) == ([], clock)


@pytest.mark.scenario
def test_sensitive_data_is_followed_to_what_was_imported(workspace, estate):
    estate.column_tags[ORDERS] = {"email": {"pii": "email"}}
    workspace.scan()
    _, graph = imported(workspace.data_dir, "edges", {"a.csv": f"{BOARD}{ORDERS}.email,Mailer\n"})

    assert graph.select("SELECT ?name { [] lg:arrivesIn/lg:name ?name }") == {
        "net_sales",
        "Board pack",
        "Mailer",
    }
    assert affected(lakegraph.open(workspace.data_dir), f"{ORDERS}.email") == [
        ("consumer:Mailer", "certain", "a")
    ]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + BOARD.replace("\n", "\r\n"),
        BOARD.replace(",", ";"),
        BOARD.replace(" ", "\xa0").replace("gold", "\u200bgold"),
        "Who needs what\n\n" + BOARD.replace("source,target", '"Source" , TARGET') + ",,,\n",
        BOARD.encode("utf-16"),
    ],
)
def test_a_file_as_a_spreadsheet_saves_it_reads_like_a_clean_one(saved):
    assert list(edges.read(as_files({"a": saved}))) == list(edges.read(as_files({"a": BOARD})))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("from,to\na,b\n", "a.csv has no line of headings"),
        ("source,target\n", "no row below"),
        (f"{BOARD}{SALES}", "line 4 needs both"),
        (f'{BOARD}{SALES},"Board', "line 4 is not CSV"),
        (f"{BOARD}{IDLE},board pack,Workbook\n", "line 4 gives Board pack the type Workbook"),
        (f"{BOARD}a,{'b' * 1001}\n", "line 4 has a cell of over 1,000"),
        (b"PK\x03\x04", "is a workbook"),
    ],
)
def test_a_wrong_file_is_refused_with_its_place_and_nothing_is_written(tmp_path, content, cause):
    with pytest.raises(BadInput, match=cause):
        imported(tmp_path, "edges", {"a.csv": content})

    assert not any(tmp_path.iterdir())


def test_a_credential_in_an_address_is_not_kept():
    text = "source,target\npostgres://ann:hunter2@db/shop?password=hunter2,Mail\n"

    assert "hunter2" not in str(list(edges.read(as_files({"a": text}))))


def test_a_build_that_fails_leaves_no_import(tmp_path, monkeypatch):
    monkeypatch.setattr("lakegraph.scan.importing.build_and_switch", lambda *_, **__: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        imported(tmp_path, "edges", {"a.csv": BOARD})

    assert WorkspaceStore.of_imports(tmp_path).scan_ids() == []


@pytest.mark.scenario
def test_a_server_with_no_scan_takes_content_lists_it_and_removes_it(workspace):
    with served(workspace) as http:
        assert answer(http.get("/api/v1/imports")) == []
        report = answer(http.post("/api/v1/imports/edges", json={"files": {"board.csv": BOARD}}))

        assert answer(http.get("/api/v1/imports")) == [report]
        assert answer(http.get("/api/v1/impact", params={"asset": SALES}))["verdict"] == "breaks"
        assert "Board pack" in http.get("/api/v1/graph").text
        assert http.post("/api/v1/imports/edges", json={"files": {"/etc/hosts": ""}}).status_code == 400
        assert http.delete("/api/v1/imports/bord").status_code == 404
        assert http.delete("/api/v1/imports/board").status_code == 204
        assert answer(http.get("/api/v1/imports")) == []


def test_an_import_is_refused_while_the_first_scan_runs_since_that_would_not_take_it_over(tmp_path):
    with WorkspaceStore.of(tmp_path, "1").writing(), pytest.raises(BadInput, match="Another scan is writing"):
        imported(tmp_path, "edges", {"a.csv": BOARD})


@pytest.mark.scenario
def test_an_import_hides_nothing_that_the_scan_before_it_found(workspace, estate):
    workspace.scan()
    estate.drop(IDLE)
    workspace.scan()
    imported(workspace.data_dir, "edges", {"a.csv": f"{BOARD}Board pack,Mail,,gone@example.com\n"})
    changes = lakegraph.open(workspace.data_dir).diff()

    assert ([each.ref for each in changes.removed], len(changes.added)) == ([IDLE], 2)
    assert "owner_departed" not in {each.item for each in changes.findings if not each.fqn}


@pytest.mark.scenario
def test_what_one_workspace_imported_counts_when_two_are_combined(tmp_path):
    with two_workspaces(tmp_path) as (eu, us):
        scan_both(eu, us)
    (path := tmp_path / "a.csv").write_text(f"source,target\n{UNUSED},Mail\n")
    lakegraph.add_import("edges", path, data_dir=tmp_path, profile="us")

    assert affected(lakegraph.open(tmp_path, "eu,us"), UNUSED) == [("consumer:Mail", "certain", "a")]
    with pytest.raises(BadInput, match="belongs to one workspace"):
        lakegraph.add_import("edges", path, data_dir=tmp_path, profile="eu,us")


@pytest.mark.scenario
def test_what_a_row_says_that_the_workspace_needs_is_in_use(workspace, estate):
    estate.job(7, "Nightly")
    estate.pipeline("p1", "Load")
    workspace.scan()
    _, stored = imported(
        workspace.data_dir, "edges", {"a.csv": f"source,target\n{SALES},job:7\n{ORDERS},pipeline:p1"}
    )
    assert statuses(stored) == {SALES: "in-use", ORDERS: "in-use", IDLE: "orphan"}
