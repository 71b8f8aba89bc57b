"""A mass of assets that vanishes at once is unseen, and not deleted, until a person says so."""

import pytest

from lakegraph.answers.history.diff import diff
from lakegraph.scan.scoping import ScopeOptions
from tests.support.served_shop import answer, ended, rename, served

pytestmark = pytest.mark.faults

TABLES = {f"big.s.t{n}" for n in range(6)}
ACCEPTING = ScopeOptions(accepts_loss=True)


@pytest.fixture
def estate(estate):
    for name in sorted({*TABLES, "small.s.idle"}):
        estate.table(name, primary_key=["id"], tags={"tier": "gold"}, size_bytes=7)
    for number in range(6):
        estate.job(number + 1, f"job {number}")
        estate.dashboard(f"d{number}", f"board {number}")
    return estate


def scan(workspace, *scopes, **more):
    return workspace.scan(*scopes, warehouse=False, **more)


def test_lost_catalogs_stay_whole_and_prove_nothing_until_sight_is_back(estate, workspace):
    estate.steady_lineage()
    estate.audit()
    estate.price("STANDARD", 1)
    estate.usage(1, warehouse_id=estate.warehouse_id)
    before = workspace.scan()
    assert before.values("lg:useStatus")["small.s.idle"] == "orphan"
    estate.hide("big")

    for graph in (workspace.scan(), workspace.scan()):
        assert graph.manifest.unseen == {"catalogs": 1, "schemas": 1, "tables": 6}
        assert graph.named("Table") & set(graph.values("lg:isStale")) == TABLES
        for fact in ("lg:hasTag/lg:tagKey", "lg:hasKey/lg:columnList", "lg:sizeBytes"):
            assert graph.values(fact) == before.values(fact)
        assert set(graph.values("lg:useStatus").values()) == {"unknown"}
        assert graph.incomplete().items() >= {
            (("catalogs", "*"), "partial"),
            (("tables", "big.s"), "partial"),
        }
        changes = diff(before.store, graph.store)
        assert (changes.removed, changes.breaking, changes.changed, changes.findings) == ([], [], [], [])

    estate.hidden.clear()
    estate.drop("big.s.t0")
    after = workspace.scan()

    assert (after.manifest.unseen, after.incomplete()) == ({}, {})
    assert [asset.fqn for asset in diff(graph.store, after.store).removed] == ["big.s.t0"]


@pytest.mark.parametrize(
    ("hidden", "unseen"),
    [
        (["big", "small"], {"catalogs": 2, "schemas": 2, "tables": 7}),
        (["big.s"], {"schemas": 1, "tables": 6}),
        (sorted(TABLES)[:5], {"tables": 5}),
        (sorted(TABLES)[:3], {}),
        (["small"], {}),
        ([f"job:{n + 1}" for n in range(5)], {"jobs": 5}),
        ([f"dashboard:d{n}" for n in range(6)], {"dashboards": 6}),
        (["job:1", "job:2"], {}),
    ],
)
def test_most_of_any_kind_is_a_loss_and_less_is_a_deletion(estate, workspace, hidden, unseen):
    before = scan(workspace)
    estate.hidden.update(hidden)

    graph = scan(workspace)

    assert graph.manifest.unseen == unseen
    assert bool(diff(before.store, graph.store).removed) == (not unseen)


def test_renaming_and_excluding_are_no_loss(estate, workspace):
    scan(workspace)
    for name in TABLES:
        rename(estate, name, name.replace("big", "moved"))
    estate.hide("big")

    assert scan(workspace).manifest.unseen == {}
    assert scan(workspace, exclude=["moved"]).manifest.unseen == {}


def test_a_loss_outlasts_a_scan_of_another_scope_and_only_the_known_one_is_accepted(estate, workspace):
    scan(workspace)
    estate.hide("big")
    scan(workspace)
    assert scan(workspace, "small").manifest.unseen["tables"] == 6
    estate.hidden.update(f"job:{n + 1}" for n in range(6))

    graph = scan(workspace, scope_options=ACCEPTING)

    assert (graph.manifest.unseen, graph.named("Table")) == ({"jobs": 6}, {"small.s.idle"})


def test_the_server_tells_of_a_lost_scope_until_the_loss_is_accepted(estate, workspace):
    scan(workspace, "big.s")
    estate.hide("big")

    with served(workspace, {"shallow": True}) as http:

        def scanned(**body):
            return ended(http, answer(http.post("/api/v1/scan-jobs", json=body)))

        for job in (scanned(), scanned()):
            assert job["state"] == "complete" and "tables 6" in job["warning"]
        assert scanned(accept_loss=True)["warning"] is None
        assert [each["unseen"] for each in answer(http.get("/api/v1/scans"))] == [0, 8, 8, 0]
        assert {each["fqn"] for each in answer(http.get("/api/v1/diff"))["removed"]} >= TABLES


def test_the_command_says_so_and_no_gate_passes_until_the_loss_is_accepted(run, estate, workspace):
    scan(workspace)
    estate.hidden.update(f"job:{n + 1}" for n in range(5))

    def lakegraph(*arguments):
        result = run(*arguments, env=workspace.environment())
        return result.returncode, " ".join(result.stderr.split())

    status, said = lakegraph("scan", "--shallow")
    assert status == 0 and "carried forward as unseen: jobs 5" in said and "--accept-loss" in said
    status, said = lakegraph("validate", "--fail-on", "violation", "--baseline", "1")
    assert status == 4 and "--accept-loss" in said
    status, said = lakegraph("scan", "--shallow", "--accept-loss")
    assert status == 0 and "unseen" not in said
    assert "--accept-loss" not in lakegraph("validate", "--fail-on", "violation")[1]
