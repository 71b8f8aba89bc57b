"""Use, heat and orphans on an estate worked by hand. Each table's name says what it is there for."""

import csv
import io
import json
from itertools import pairwise

import httpx
import pytest

from lakegraph.answers.impact.impact import impact
from lakegraph.answers.use.orphans import orphans
from lakegraph.building.current import current_snapshot
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Graph, Workspace
from tests.support.serving import serving

NIGHTLY = {"quartz_cron_expression": "0 0 2 * * ?"}
IN_USE = """read_by_spark read_elsewhere read_by_path behind_read_view read_by_scanner on_dashboard
    in_genie indexed behind_dashboard_view quarterly_job quarterly_person yearly_job
    feeds_used used exported watched behind_unknown_view""".split()
ORPHANS = """refreshed never_touched read_long_ago self_feeding dead_1 dead_2 dead_3 behind_unused_view
    loop_a loop_b paused_job dropped_from_job""".split()


def estate_of_cases():
    estate = Estate()
    estate.steady_lineage()
    for name in (*IN_USE, *ORPHANS, "shared", "behind_shared_view", "behind_function"):
        estate.table(f"c.s.{name}", ["id bigint", "x int"])
    estate.table("c.s.read_by_path", table_type="EXTERNAL", storage_location="s3://lake/p")
    estate.table("c.s.new", created_at=estate.millis_ago(29))
    estate.table("c.s.ageless", created_at=None)
    estate.table("c.s.used", ["id bigint", "x int"], owner="left@example.com")
    estate.table("c.s.refreshed", size_bytes=5_000_000)
    estate.user("left@example.com", active=False)
    for view in ("read_view", "dashboard_view", "unused_view", "shared_view", "unknown_view"):
        estate.view(f"c.s.{view}", sources=[f"c.s.behind_{view}"])
    estate.function("c.s.f", sources=["c.s.behind_function"])
    estate.share("out", objects=["c.s.shared", "c.s.shared_view"])
    estate.dashboard("d", "D", ["SELECT * FROM c.s.on_dashboard, c.s.dashboard_view"])
    estate.genie_space("g", "G", tables=["c.s.in_genie"])
    estate.vector_index("c.s.index", "c.s.indexed")

    estate.lineage("c.s.read_by_spark", days_ago=10, entity=("NOTEBOOK", 5))
    estate.lineage("c.s.read_elsewhere", workspace_id="999")
    estate.lineage("s3://lake/p/part=1")
    estate.lineage("c.s.read_view", days_ago=[2, 3])
    estate.statement(reads=["c.s.read_by_scanner"], executed_by=estate.me)
    estate.lineage("c.s.read_long_ago", days_ago=31)
    estate.lineage("c.s.quarterly_person", days_ago=[60, 151, 242])
    estate.lineage("c.s.exported", "s3://partner/drop")
    estate.lineage("c.s.feeds_used", "c.s.used", columns=[("x", "x")])
    for day in (1, 6, 8, 29, 31):
        estate.lineage(
            "c.s.used", days_ago=day, created_by=f"user{day % 2}@example.com", columns=[("x", None)]
        )
    estate.lineage("c.s.loop_a", "c.s.loop_b")
    estate.lineage("c.s.loop_b", "c.s.loop_a")
    # It also feeds a dead table, and the view through which it feeds a live one hides its definition.
    estate.lineage("c.s.behind_unknown_view", "c.s.dead_3")
    estate.lineage("c.s.unknown_view", "c.s.used", entity=("JOB", 9))
    estate.view("c.s.unknown_view", view_dependencies=None, view_definition=None)

    for job, name in enumerate(("Refresh", "Dead", "Quarterly", "Yearly", "Changed", "Stream"), 1):
        estate.job(job, name, schedule=NIGHTLY)
    estate.job(7, "Paused", schedule=NIGHTLY | {"pause_status": "PAUSED"})
    estate.job(8, "Watcher", trigger={"table_update": {"table_names": ["c.s.watched"]}})
    estate.lineage(None, "c.s.refreshed", [1, 2], entity=("JOB", 1))
    estate.lineage("c.s.dead_1", "c.s.dead_2", entity=("JOB", 2))
    estate.lineage("c.s.dead_2", "c.s.dead_3", entity=("JOB", 2))
    estate.lineage("c.s.quarterly_job", days_ago=[60, 151, 242], entity=("JOB", 3))
    estate.lineage("c.s.yearly_job", days_ago=200, entity=("JOB", 4))
    estate.lineage("c.s.dropped_from_job", days_ago=50, entity=("JOB", 5))
    estate.lineage("c.s.self_feeding", "c.s.self_feeding", entity=("JOB", 6))
    estate.lineage("c.s.paused_job", days_ago=200, entity=("JOB", 7))
    for job, day in {1: 1, 2: 1, 4: 200, 5: 1, 7: 200}.items():
        estate.job_run(job, day)
    estate.price("JOBS", 2)
    estate.usage(50, sku="JOBS", job_id=1)
    estate.usage(30, sku="JOBS", job_id=2)
    return estate


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    with Simulator(estate_of_cases()) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("data"))
        workspace.scan()  # Its DESCRIBE statements leave lineage, which the next scan must not take for use.
        return workspace, workspace.scan(shallow=True)


@pytest.fixture(scope="module")
def answer(scanned):
    return orphans(scanned[1].store)


def short(fqn):
    return fqn.removeprefix("c.s.")


def test_each_table_gets_the_status_that_its_name_says(scanned):
    assert {short(fqn): status for fqn, status in scanned[1].values("lg:useStatus").items()} == (
        dict.fromkeys([*IN_USE, "read_view", "dashboard_view", "unknown_view"], "in-use")
        | dict.fromkeys([*ORPHANS, "unused_view"], "orphan")
        | dict.fromkeys(
            ["shared", "shared_view", "behind_shared_view", "behind_function", "ageless"], "unknown"
        )
        | {"new": "too-new"}
    )


def test_orphans_are_ranked_by_cost_with_their_evidence(scanned, answer):
    # Job 1 cost 100 and wrote one table; job 2 cost 60 and wrote two.
    assert [(short(each.fqn), each.cost) for each in answer.orphans[:3]] == [
        ("refreshed", 100),
        ("dead_2", 30),
        ("dead_3", 30),
    ]
    # The job that writes one has no bill of its own, so that one's cost is not known.
    assert {short(each.fqn): each.cost for each in answer.orphans[3:] if each.cost != 0} == {
        "self_feeding": None
    }
    first = answer.orphans[0]
    assert (first.savings, first.size_bytes, first.last_read, first.owner) == (
        100,
        5_000_000,
        None,
        "owner@example.com",
    )
    assert [writer.name for writer in first.writers] == ["Refresh"]
    begins = scanned[0].simulator.estate.ago(242).date()
    assert first.evidence == [
        "Lineage holds no read of it.",
        "Nothing needs it.",
        "Still written by Refresh.",
        "Definitions that could not be seen: none read it in the last 365 days, but a trigger or task of an "
        "unseen job that never read it would not show.",
        "Definitions that did not parse: none that is live has its name among its identifiers.",
        "Definitions: no live definition names it.",
        "Delta Sharing: every share was seen, and none holds it.",
        "Direct reads of its files: it is managed.",
        "Outside engines: external access to the metastore is off.",
        f"Reads on Databricks: lineage, which begins on {begins}, covers the window and shows no reader "
        "that counts.",
        "Reads without lineage: no query in the window names it and lacks lineage.",
    ]


def test_a_table_that_only_feeds_orphans_comes_with_its_dead_chain(answer):
    by_name = {short(each.fqn): each for each in answer.orphans}

    assert by_name["dead_1"].dead_chain == ["c.s.dead_2", "c.s.dead_3"]
    assert by_name["dead_3"].dead_feeders == ["c.s.dead_2", "c.s.dead_1"]
    assert by_name["behind_unused_view"].dead_chain == ["c.s.unused_view"]
    assert by_name["loop_a"].dead_chain == ["c.s.loop_b"]
    assert [label.name for label in by_name["paused_job"].former_dependants] == ["Paused"]


def test_what_cannot_be_judged_says_why(answer):
    reasons = {short(row["fqn"]): row["reason"] for row in answer.unknown}

    assert reasons["shared"] == "it is in the Delta Share out, whose readers leave no lineage"
    assert reasons["behind_shared_view"].startswith("c.s.shared_view needs it")
    assert "function" in reasons["behind_function"]
    assert reasons["ageless"] == "its age is not known"
    assert answer.counts == {"in-use": 20, "orphan": 13, "unknown": 5, "too-new": 1}


def test_impact_never_calls_unused_what_is_in_use(scanned):
    store = scanned[1].store

    assert {name: impact(store, f"c.s.{name}").verdict for name in IN_USE} == dict.fromkeys(IN_USE, "breaks")


def test_a_reader_behind_a_view_whose_definition_is_hidden_is_still_shown(scanned):
    answer = impact(scanned[1].store, "c.s.behind_unknown_view")

    assert "job:9" in {reader.name for reader in answer.readers}


def test_an_active_asset_whose_owner_has_left(answer):
    assert [(row["fqn"], row["problem"]) for row in answer.unowned] == [
        ("c.s.used", "the owner is deactivated")
    ]


def test_reads_are_counted_for_tables_and_columns(scanned):
    graph = scanned[1]
    use = {short(row["fqn"]): row for row in graph.query("table-use")}

    def figures(name):
        return tuple(
            use[name][column] for column in ("heat", "reads_7d", "reads_30d", "readers_30d", "writes_30d")
        )

    assert figures("used") == ("hot", 2, 4, 2, 2)
    assert figures("behind_read_view") == figures("read_view") == ("hot", 2, 2, 1, 0)
    assert figures("read_by_spark") == ("warm", 0, 1, 1, 0)
    assert figures("read_long_ago") == ("cold", 0, 0, 0, 0)
    assert figures("self_feeding") == ("cold", 0, 0, 0, 1)
    assert graph.query("table-use", table="c.s.used") == [use["used"]]
    columns = graph.query("column-use", table="c.s.used")
    assert [
        (c["column"], c["reads_7d"], c["reads_30d"], c["readers_30d"], c["writes_30d"]) for c in columns
    ] == [
        ("id", None, None, None, None),
        ("x", 2, 4, 2, 1),
    ]
    [reader] = graph.query("readers", table="c.s.quarterly_job")
    assert (reader["reader"], reader["type"], reader["current"], reader["reads_30d"]) == (
        "Quarterly",
        "Job",
        True,
        0,
    )
    assert [row["through_view"] for row in graph.query("readers", table="c.s.behind_read_view")] == [True]


def test_the_command_the_route_and_the_named_query_agree(scanned, run):
    workspace, graph = scanned
    printed = json.loads(run("orphans", "--format", "json", "--data-dir", workspace.data_dir).stdout)
    as_csv = list(
        csv.DictReader(
            io.StringIO(run("orphans", "--format", "csv", "--data-dir", workspace.data_dir).stdout)
        )
    )
    table = run("orphans", "--limit", "2", "--data-dir", workspace.data_dir).stdout
    with serving(lambda: current_snapshot(Settings(data_dir=workspace.data_dir))) as url:
        assert httpx.get(f"{url}/api/v1/orphans", trust_env=False).json() == printed

    assert [row["fqn"] for row in printed["orphans"]] == [row["fqn"] for row in graph.query("orphans")]
    assert [row["status"] for row in as_csv] == ["orphan"] * 13 + ["unknown"] * 5
    assert "13 orphaned" in table
    assert "and 11 more" in table


def test_with_lineage_denied_nothing_is_an_orphan_and_the_grant_is_named(estate, workspace):
    estate.table("c.s.t")
    estate.steady_lineage()
    workspace.faults.deny("system.access.table_lineage")

    answer = orphans(workspace.scan(shallow=True).store)

    assert answer.orphans == []
    [unknown] = answer.unknown
    assert "GRANT SELECT ON TABLE system.access.table_lineage" in unknown["reason"]


def test_with_billing_denied_an_orphans_cost_is_unknown_and_not_zero(estate, workspace):
    estate.table("c.s.t")
    estate.steady_lineage()
    workspace.faults.deny("system.billing")

    answer = orphans(workspace.scan(shallow=True).store)

    assert [(each.cost, each.savings) for each in answer.orphans] == [(None, None)]
    assert any("system.billing.usage" in (gap.grant or "") for gap in answer.gaps)


def test_without_query_history_our_own_statements_are_neither_use_nor_dismissed(estate, workspace):
    estate.steady_lineage()
    estate.table("c.s.described")
    estate.table("c.s.read")
    estate.statement(reads=["c.s.read"])
    workspace.scan()
    workspace.faults.deny("system.query.history")

    graph = workspace.scan(shallow=True)

    assert graph.values("lg:useStatus") == {"c.s.described": "unknown", "c.s.read": "in-use"}
    assert impact(graph.store, "c.s.described").verdict == "unknown"


def test_a_read_of_ours_that_query_history_has_not_yet_heard_of_is_in_doubt(estate, workspace):
    estate.steady_lineage()
    for name, days_ago in (("just_now", 0), ("yesterday", 1)):
        estate.table(f"c.s.{name}")
        estate.lineage(f"c.s.{name}", days_ago=days_ago, created_by=estate.me, statement_id=name)

    assert workspace.scan(shallow=True).values("lg:useStatus") == {
        "c.s.just_now": "unknown",
        "c.s.yesterday": "in-use",
    }


def test_a_view_passes_on_reads_that_lineage_did_not_record_for_its_table(estate, workspace):
    estate.steady_lineage()
    estate.view("c.s.outer")
    estate.lineage("c.s.outer", days_ago=[1, 20])
    estate.table("c.s.t")
    estate.table("c.s.behind_materialized")
    estate.view("c.s.stored", sources=["c.s.behind_materialized"], table_type="MATERIALIZED_VIEW")
    estate.view("c.s.inner", sources=["c.s.t", "c.s.stored"])
    estate.view("c.s.outer", sources=["c.s.inner"])

    counts = workspace.scan(shallow=True).values("lg:readCount30d")

    assert counts == {
        "c.s.outer": 2,
        "c.s.inner": 2,
        "c.s.t": 2,
        "c.s.stored": 2,
        "c.s.behind_materialized": 0,
    }


def test_the_demos_planted_cases(demo_snapshot):
    status = Graph(demo_snapshot.open()).values("lg:useStatus")
    planted = {
        "gold.sales.order_snapshots": "orphan",
        "bronze.legacy.raw_till_sales": "orphan",
        "silver.legacy.till_sales": "orphan",
        "gold.legacy.till_sales_report": "orphan",
        "gold.finance.quarterly_tax_basis": "in-use",
        "bronze.marketing.clickstream_archive": "in-use",
        "gold.finance.group_consolidation": "in-use",
        "gold.products.supplier_sell_through": "unknown",
    }

    assert {name: status[name] for name in planted} == planted


def test_the_named_queries_agree_with_the_answer(scanned):
    graph = scanned[1]
    answer = orphans(graph.store)

    assert {row["status"]: row["count"] for row in graph.query("use-counts")} == answer.counts
    assert [row["fqn"] for row in graph.query("unjudged-tables")] == [row["fqn"] for row in answer.unknown]
    assert graph.query("unowned-assets") == answer.unowned


@pytest.mark.scenario
def test_a_long_dead_chain_is_cut_and_says_so(estate, workspace):
    names = [f"c.s.t{number:03}" for number in range(102)]
    estate.steady_lineage()
    for name in names:
        estate.table(name)
    for source, target in pairwise(names):
        estate.lineage(source, target)

    first, second, *_, last = sorted(orphans(workspace.scan(shallow=True).store).orphans, key=lambda o: o.fqn)

    assert (first.dead_chain, first.is_chain_cut) == (names[1:101], True)
    assert (second.dead_chain, second.is_chain_cut) == (names[2:], False)
    assert (last.dead_feeders, last.is_chain_cut) == (names[100:0:-1], True)
