"""A system table that refuses a statement for its amount of data is asked for fewer dates at a time."""

from datetime import UTC, datetime, time, timedelta

import pytest

from lakegraph.answers.cost.breakdown import cost
from lakegraph.scan import run
from lakegraph.simulator import Simulator
from tests.support.billed_estate import BRONZE, GOLD, SILVER
from tests.support.full_estate import full_estate
from tests.support.scanning import Workspace, plain_triples

pytestmark = pytest.mark.faults

SPARK = "Apache-HttpClient/4.5"


def long_estate():
    """Its events cross every midnight of the window, and so every edge of a part."""
    estate = full_estate()
    for name in "quarterly resumed mine cached explained ahead vacuumed noted renamed".split():
        estate.table(f"c.t.{name}")
    estate.lineage("c.t.quarterly", None, [60, 151, 152, 242, 335], ("JOB", 7))
    estate.lineage(BRONZE, "c.t.resumed", [3, 11, 100, 101, 200, 290], ("JOB", 7), [("id", "id")])
    estate.lineage(SILVER, GOLD, range(1, 120), ("JOB", 7), [("id", "id")])
    estate.lineage("c.t.renamed", days_ago=[20, 90])
    estate.rename_by_sql("c.t.renamed", "c.t.renamed_2", 15)
    estate.audit([100, 300])
    estate.credential("c.t.quarterly", [50, 141, 232])
    estate.lineage(None, "c.t.ahead", 200)
    estate.credential("c.t.ahead", [200, 0.01], user_agent=SPARK)
    serverless = {"entity": ("NOTEBOOK", 6), "compute": {"type": "SERVERLESS_COMPUTE"}}
    estate.statement(days_ago=2, statement_text="SELECT * FROM c.t.noted, c.t.cached", **serverless)
    estate.lineage("c.t.noted", None, 28, ("NOTEBOOK", 6))
    estate.job_run(7, 28, "FAILED", run_id="repaired")
    estate.job_run(7, 3, run_id="repaired")
    estate.job_run(7, 200, "CANCELLED")
    estate.job_run(7, 60, "CANCELLED", minutes=40 * 1440, trigger_type="ONETIME")
    estate.job_run(7, 45, "FAILED", run_id="retried")
    estate.job_run(7, 1.5, run_id="retried", trigger_type="ONETIME_RETRY")
    for day in range(2, 29):
        midnight = datetime.combine(estate.ago(day).date(), time(), UTC)
        before, after = (midnight + timedelta(minutes=minutes) for minutes in (-10, 10))
        ours = estate.statement(start_time=before, query_tags={"application": "lakegraph"})
        estate.lineage("c.t.mine", event_time=after, statement_id=ours["statement_id"])
        text = {"statement_text": "SELECT * FROM c.t.cached"}
        origin = estate.statement(["c.t.cached"], start_time=before, duration_ms=1_800_000, **text)
        estate.statement(start_time=after, cache_origin_statement_id=origin["statement_id"], **text)
        estate.usage(day, (estate.now - before) / timedelta(days=1), "SQL", 2, warehouse_id="w1")
        estate.lineage(None, "c.t.explained", event_time=before)
        upkeep = {"statement_type": "VACUUM", "statement_text": "VACUUM t.vacuumed"}
        estate.statement(start_time=before, executed_by="dba@example.com", **upkeep)
        vended = {"user_agent": SPARK, "event_time": after, "event_date": after.date()}
        estate.credential("c.t.explained", **vended)
        estate.credential("c.t.vacuumed", by="dba@example.com", **vended)
        estate.job_run(7, (estate.now - before) / timedelta(days=1), minutes=90)
    return estate


@pytest.fixture
def one_clock(monkeypatch):
    now = datetime.now(UTC) + timedelta(minutes=1)
    monkeypatch.setattr(run, "datetime", type("Stopped", (), {"now": lambda zone: now}))


def test_a_scan_in_parts_gives_the_same_graph(tmp_path, one_clock):
    estate = long_estate()
    estate.statement = lambda *reads, **row: None  # Or the second scan would see the statements of the first.
    with Simulator(estate) as simulator:
        whole = Workspace(simulator, tmp_path / "whole").scan()
        simulator.faults.limit_days(25)
        split = Workspace(simulator, tmp_path / "split").scan()

    assert split.incomplete() == {}
    assert split.manifest.statements > whole.manifest.statements + 100
    assert plain_triples(split) ^ plain_triples(whole) == set()
    status = split.values("lg:useStatus")
    assert {name for name in status if name.startswith("c.t.") and status[name] != "orphan"} == {
        f"c.t.{name}" for name in ("quarterly", "cached", "noted", "renamed_2")
    }
    assert cost(split.store).billed == cost(whole.store).billed > 72


def test_a_day_that_is_too_much_fails_its_sources_and_proves_nothing(estate, workspace):
    estate.steady_lineage()
    estate.table("c.s.t")
    workspace.faults.limit_days(0, "table_lineage")

    graph = workspace.scan(shallow=True)

    assert {graph.coverage(source)["state"] for source in ("table_lineage", "table_use")} == {"failed"}
    assert f"even for {estate.ago(40.2).date()} alone" in graph.coverage("table_use")["reason"]
    assert graph.values("lg:useStatus")["c.s.t"] == "unknown"
