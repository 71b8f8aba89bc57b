"""Storage, unusual days and the paths of notebooks, on an estate that is worked by hand."""

from datetime import timedelta

import pytest

import lakegraph
from lakegraph.model.errors import BadInput
from lakegraph.server.state.notifying import notify
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from lakegraph.store.workspaces import choose_workspace
from tests.support.listeners import webhook
from tests.support.scanning import Workspace

# By job, its spend on each of these days before the scan.
SPEND = {
    "Spike": {2: 100, 9: 10, 10: 20, 11: 30},
    "Long ago": {2: 10, 3: 10, 4: 10, 12: 500},
    "Small change": {2: 14, 3: 1, 4: 1, 5: 1},
    "Stopped": {10: 50},
    "New": {2: 900, 3: 1},
}


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    estate, folder = Estate(), tmp_path_factory.mktemp("beside")
    for name, size in (("c.s.big", 4 * 10**12), ("c.s.read", 5 * 10**11)):
        estate.table(name, size_bytes=size)
    estate.table("c.t.files", table_type="EXTERNAL", data_source_format="CSV", storage_location="s3://l/f")
    estate.view("c.s.view", ["c.s.read"])
    estate.steady_lineage()
    estate.price("DBU", 1)
    for job, (name, days) in enumerate(SPEND.items(), 1):
        estate.job(job, name, creator_user_name="ann@example.com")
        for day, quantity in days.items():
            estate.usage(quantity, day, "DBU", job_id=job)
    for notebook in ("7", "8"):
        estate.lineage("c.s.read", None, 1, ("NOTEBOOK", notebook))
    estate.usage(1, 1, "DBU", notebook_id="7", notebook_path="/Users/bo/Look")
    with Simulator(estate) as simulator:
        Workspace(simulator, folder).scan()
    return estate, folder


@pytest.fixture
def graph(scanned):
    def with_policy(lines=""):
        (scanned[1] / "lakegraph.toml").write_text(f"format = 1\n{lines}")
        return lakegraph.open(scanned[1])

    return with_policy


def test_storage_stands_beside_the_bill_and_only_with_a_price(graph):
    billed = (plain := graph().cost()).billed
    assert (plain.storage, graph().orphans().storage) == (None, None)

    priced = graph("[cost]\nstorage_per_tb_month = 20")

    whole, unused = priced.cost(), priced.orphans()
    assert (whole.billed, whole.storage.amount, whole.storage.unsized) == (billed, 90, 1)
    assert [(each.fqn, each.cost, each.storage) for each in unused.orphans[:1]] == [("c.s.big", 0, 80)]
    assert (unused.storage, unused.savings) == (80, 0)
    assert [priced.cost(name).storage.amount for name in ("c.s.read", "c.s", "c.t")] == [10, 90, None]
    assert priced.cost("c.s.view").storage is None


@pytest.mark.parametrize("price", ["-1", '"23"', "true", "nan"])
def test_a_storage_price_is_an_amount(graph, price):
    with pytest.raises(BadInput, match="line 3: storage_per_tb_month must be an amount"):
        graph(f"[cost]\nstorage_per_tb_month = {price}").cost()


def test_a_recent_day_far_above_the_others_is_a_finding(graph, scanned):
    day = (scanned[0].now - timedelta(days=2)).date()

    [finding] = graph().validate("spend_spike").findings

    assert finding.message == f"Spike cost 100 on {day}, and 20 on a usual day."
    ratios = graph().sparql("SELECT ?name ?ratio { ?job lg:name ?name ; lg:peakRatio ?ratio }")
    assert {row["name"]: float(row["ratio"]) for row in ratios} == {
        "Spike": 5,
        "Long ago": 0.06,
        "Small change": 2.8,
        "Stopped": 0,
    }
    assert not graph("[thresholds]\nspend_times_usual = 5").validate("spend_spike").findings


def test_its_owner_is_told_once(graph, scanned, monkeypatch):
    graph('[[notify]]\nurl_env = "HOOK"\nowners = ["ann@example.com"]')
    with webhook() as hook:
        monkeypatch.setenv("HOOK", f"json://{hook.host}/")
        for _ in range(2):
            notify(Settings(data_dir=scanned[1]), choose_workspace(scanned[1], None))

    [message] = hook.received
    assert "Unusual spend\n- Spike cost 100" in message["message"]


def test_a_notebook_has_the_path_that_billing_gives(graph):
    names = {each.ref: each.name for each in graph().impact("c.s.read").affected if each.type == "Notebook"}

    assert names == {"notebook:7": "/Users/bo/Look", "notebook:8": "notebook 8"}
