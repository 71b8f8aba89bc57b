"""What is excluded stays out until it is lifted, leaves the graph, and can be purged from history."""

import gzip
import json
import shutil

import pytest

from lakegraph.answers.impact.impact import impact
from lakegraph.building.current import current_snapshot
from lakegraph.curation.subjects import as_it_is_now, locate, one_asset, subject_of
from lakegraph.model.errors import BadInput, UnknownName
from lakegraph.scan.exclusions import exclusions
from lakegraph.scan.history import snapshot_of
from lakegraph.scan.packing import pack, unpack
from lakegraph.scan.scoping import ScopeOptions
from lakegraph.server.state.kept_history import lift_exclusion, purge_exclusion
from lakegraph.server.state.preferences import Preferences
from lakegraph.settings import Settings
from lakegraph.store.workspaces import choose_workspace
from tests.support.scanning import Graph
from tests.support.served_shop import answer, ended, served, service_for
from tests.support.serving import eventually

pytestmark = pytest.mark.scenario

SHOP = {"shop.s.orders", "shop.s.viewed", "shop.s.parent", "shop.s.idle"}
HR = {"hr.s.pay", "hr.s.archive", "hr.s.lone_secret"}


@pytest.fixture
def estate(estate):
    """All that is told of hr, but for the names of the shop's dependants, has the word `secret` in it."""
    estate.steady_lineage()
    estate.audit()
    estate.price("STANDARD", 1)
    estate.usage(1, warehouse_id=estate.warehouse_id)
    for name in sorted(SHOP):
        estate.table(name, ["id bigint"], primary_key=["id"] if name == "shop.s.parent" else ())
    estate.table(
        "hr.s.pay",
        ["id bigint", "secret_wage double"],
        comment="A secret comment",
        owner="secret-owner",
        tags={"secret_tag": "1"},
        column_tags={"secret_wage": {"secret_class": "1"}},
        foreign_keys=[(["id"], "shop.s.parent", ["id"])],
    )
    estate.table("hr.s.archive", ["secret_wage double"])
    estate.table("hr.s.lone_secret")
    estate.view("hr.s.report", ["shop.s.viewed"], comment="A secret view")
    estate.volume("hr.s.secret_files")
    estate.lineage("shop.s.orders", "hr.s.pay", columns=[("id", "secret_wage")])
    estate.lineage("hr.s.pay", "hr.s.archive", columns=[("secret_wage", "secret_wage")])
    estate.lineage("hr.s.lone_secret", "hr.s.pay", created_by="secret-reader")
    estate.dashboard("d1", "Wages", ["SELECT secret_wage FROM hr.s.archive"])
    return estate


def told(store):
    return {str(quad) for quad in store if "secret" in str(quad)}


def tables(http):
    described = "SELECT ?n { ?t a lg:Table ; lg:fqn ?n MINUS { ?t lg:stub ?why } }"
    found = answer(http.get("/sparql", params={"query": f"PREFIX lg: <urn:lakegraph:vocab#> {described}"}))
    return {row["n"]["value"] for row in found["results"]["bindings"]}


def scanned(http, **body):
    job = ended(http, answer(http.post("/api/v1/scan-jobs", json={"shallow": True, **body})))
    assert job["state"] == "complete", job["error"]
    return job


def asked_about_hr(workspace):
    return [each for each in workspace.simulator.requests if "/hr" in each or "=hr" in each]


def test_the_servers_own_scans_read_what_people_asked_for_and_no_more(estate, workspace):
    estate.table("other.s.t")
    workspace.scan("shop", exclude=["hr"], warehouse=False)

    with served(workspace, refresh_on_start=True) as http:
        first = ended(http, eventually(lambda: answer(http.get("/api/v1/status"))["job"]))
        assert (first["scopes"], first["exclude"], tables(http)) == (["shop"], ["hr"], SHOP)

        scanned(http, scopes=["*"], exclude=[])
        assert (scanned(http)["scopes"], tables(http)) == ([], SHOP | {"other.s.t"})
        assert answer(http.get("/api/v1/exclusions")) == [{"pattern": "hr", "from_settings": False}]
        assert asked_about_hr(workspace) == []

        answer(http.delete("/api/v1/exclusions", params={"pattern": "HR"}))
        scanned(http)
        assert tables(http) == SHOP | HR | {"other.s.t"}


def test_a_request_on_forges_routes_is_not_remembered(estate, workspace):
    workspace.scan("shop", warehouse=False)

    with served(workspace, {"shallow": True}) as http:
        answer(http.post("/api/environment-scan", json={"ucMetadata": "hr", "exclusionPatterns": "orders"}))
        assert ended(http, answer(http.get("/api/v1/scan-jobs"))[0])["state"] == "complete"
        assert "shop.s.orders" in tables(http)

        job = scanned(http)

    assert (job["scopes"], job["exclude"]) == (["shop"], [])


def test_the_settings_exclusions_hold_for_commands_until_they_leave_the_settings(workspace):
    with served(workspace) as http:
        answer(http.put("/api/v1/settings", json={"exclude": ["hr"]}))
        scanned(http)
        assert workspace.scan(warehouse=False).named("Table") == SHOP
        assert http.delete("/api/v1/exclusions", params={"pattern": "hr"}).status_code == 409

        answer(http.put("/api/v1/settings", json={}))
        scanned(http)
        assert tables(http) == SHOP | HR


def test_the_settings_exclusions_hold_at_once_and_outlast_the_workspaces_name(workspace):
    workspace.scan("shop", warehouse=False)
    workspace.simulator.requests.clear()
    service = service_for(workspace)
    service.prefer(Preferences(exclude=["hr"]))
    assert workspace.scan(warehouse=False).named("Table") == SHOP

    service.forget("primary")
    with served(workspace) as http:
        assert answer(http.put("/api/v1/settings", json={"shallow": True}))["exclude"] == []
        scanned(http)
        assert tables(http) == SHOP
    assert asked_about_hr(workspace) == []


def test_an_exclusion_that_only_an_older_manifest_has_holds_until_it_is_lifted(workspace):
    workspace.scan(exclude=["hr"], warehouse=False)
    store = choose_workspace(workspace.data_dir, None)
    older = store.latest_manifest().model_copy(update={"asked": None, "excluded": None})
    older.write(store.manifest_path(older.scan_id))
    (store.directory / "user.sqlite").unlink()

    assert workspace.scan(warehouse=False).named("Table") == SHOP
    with pytest.raises(BadInput, match="exclusions lift 'hr'"):
        workspace.scan("hr.s")
    lift_exclusion(Settings(data_dir=workspace.data_dir), store, "ada", "hr")
    assert exclusions(store) == []
    assert workspace.scan("hr.s", warehouse=False).named("Table") == SHOP | HR


@pytest.mark.parametrize("scopes", [(), ("shop",)], ids=["whole", "narrow"])
def test_what_was_read_leaves_the_graph_and_its_dependants_still_count_as_use(workspace, scopes):
    assert told(workspace.scan().store)
    workspace.simulator.requests.clear()

    for graph in (workspace.scan(*scopes, exclude=["hr"]), workspace.scan(*scopes)):
        assert told(graph.store) == set()
        assert graph.values("lg:stub") == dict.fromkeys(
            ("hr.s.pay", "hr.s.archive", "hr.s.report"), "excluded"
        )
        assert graph.values("lg:useStatus") == {
            "shop.s.orders": "in-use",
            "shop.s.viewed": "in-use",
            "shop.s.parent": "unknown",
            "shop.s.idle": "orphan",
        }
        assert impact(graph.store, "shop.s.viewed").verdict == "breaks"
        assert impact(graph.store, "shop.s.orders.id").verdict != "no-use-observed"
        assert graph.manifest.unseen == {}
    assert asked_about_hr(workspace) == []


def test_an_excluded_view_stops_counting_once_a_listing_shows_it_gone(estate, workspace):
    workspace.scan(warehouse=False)
    assert ("hr.s.report", "shop.s.viewed") in workspace.scan(exclude=["report"], warehouse=False).edges(
        "derivedFrom"
    )
    estate.drop("hr.s.report")

    assert workspace.scan(warehouse=False).edges("derivedFrom") == set()


def test_a_purge_leaves_nothing_in_any_scan_graph_or_journal(workspace, tmp_path):
    settings = Settings(data_dir=workspace.data_dir)
    workspace.scan()
    store = choose_workspace(workspace.data_dir, None)
    with (tmp_path / "first.pack").open("wb") as stream:
        pack(settings, "1", stream)
    aside = shutil.copytree(store.directory, tmp_path / "aside")
    workspace.scan("shop", shallow=True)
    workspace.scan(exclude=["hr"], shallow=True)
    first, second, third = store.scan_ids()
    store.aside_dir.mkdir()
    aside.rename(store.aside_dir / first)
    store.journal_path.write_text('{"record": {"key": ["hr", "s", "lone_secret"]}}')

    with served(workspace) as http:
        assert "secret" in str(answer(http.get("/api/v1/diff", params={"old": "1"})))
        before = snapshot_of(settings, "1")
        assert http.post("/api/v1/exclusions/purge", json={"pattern": "shop"}).status_code == 404

        purged = answer(http.post("/api/v1/exclusions/purge", json={"pattern": "hr"}))

        assert "secret" not in str(answer(http.get("/api/v1/diff", params={"old": "1"})))
    assert purged == {"pattern": "hr", "scans": [first, second, first]}
    files = [path for path in workspace.data_dir.rglob("*") if path.suffix in (".gz", ".json", ".jsonl")]
    contents = {
        path: (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()) for path in files
    }
    assert [path for path, content in contents.items() if b"secret" in content] == []
    assert not before.directory.exists() and snapshot_of(settings, "1") != before
    assert [path.name.startswith(third) for path in store.directory.glob("snapshots/*")] == [True]
    graph = Graph(snapshot_of(settings, "1").open())
    assert told(graph.store) == set() and graph.named("Table") == SHOP
    # The foreign key that needed it went with hr, so this scan can prove no orphan any more.
    assert graph.values("lg:useStatus")["shop.s.parent"] == "unknown"
    assert Graph(current_snapshot(settings).open()).values("lg:useStatus")["shop.s.idle"] == "orphan"
    assert purge_exclusion(store, "hr").scans == []
    with (tmp_path / "purged.pack").open("wb") as stream:
        pack(settings, "2", stream)
    assert unpack(Settings(data_dir=tmp_path / "elsewhere"), tmp_path / "purged.pack").place == "current"


def test_a_purge_takes_the_names_of_what_was_renamed_or_dropped(estate, workspace):
    estate.table("hr.s.dropped_secret")
    workspace.scan(warehouse=False)
    estate.rename("hr.s.lone_secret", "hr.s.renamed_secret")
    estate.drop("hr.s.dropped_secret")
    workspace.scan(warehouse=False)
    workspace.scan(exclude=["hr"], warehouse=False)

    purge_exclusion(choose_workspace(workspace.data_dir, None), "hr")

    records = workspace.data_dir.rglob("*.gz")
    assert [path.name for path in records if b"secret" in gzip.decompress(path.read_bytes())] == []


@pytest.mark.parametrize(
    ("pattern", "is_one_off"),
    [("hr", False), ("hr", True), ("relation", False)],
    ids=["kept", "once", "other"],
)
def test_an_exclusion_does_not_part_a_note_from_its_renamed_table(estate, workspace, pattern, is_one_off):
    subject = subject_of(first := workspace.scan(warehouse=False).store, one_asset(first, "hr.s.archive"))
    estate.rename("hr.s.archive", "hr.s.attic")
    workspace.scan(warehouse=False)
    estate.drop("hr.s.attic")
    estate.table("hr.s.attic", table_id="rebuilt")
    estate.table("hr.s.archive", table_id="unrelated")
    workspace.scan(warehouse=False)

    for _ in range(2):
        hidden = workspace.scan(
            exclude=[pattern], warehouse=False, scope_options=ScopeOptions(is_one_off=is_one_off)
        )
    assert as_it_is_now(hidden.store, subject)["name"] != "hr.s.archive"
    if not is_one_off:
        store = choose_workspace(workspace.data_dir, None)
        lift_exclusion(Settings(data_dir=workspace.data_dir), store, "ada", pattern)

    now = workspace.scan(warehouse=False).store
    assert locate(now, subject) == one_asset(now, "hr.s.attic")


def test_the_commands_list_purge_and_lift(run, workspace):
    workspace.scan(warehouse=False)
    workspace.scan(exclude=["hr"], warehouse=False)
    store = choose_workspace(workspace.data_dir, None)

    def exclusions_command(*arguments):
        result = run("exclusions", *arguments, "--data-dir", workspace.data_dir)
        assert result.returncode == 0, result.stderr
        return result.stdout

    assert exclusions_command("list", "--format", "csv").split() == ["pattern,from_settings", "hr,false"]
    assert json.loads(exclusions_command("purge", "hr", "--format", "json"))["scans"] == store.scan_ids()[:1]
    exclusions_command("lift", "hr")
    with pytest.raises(UnknownName, match="They are: none"):
        purge_exclusion(store, "hr")
