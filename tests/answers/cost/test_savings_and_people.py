"""What retiring orphans would save from now on, and who must hear of a change. Worked by hand."""

import pytest

from lakegraph.answers.impact.impact import impact
from lakegraph.answers.use.orphans import orphans
from lakegraph.simulator import Estate, Simulator
from tests.support.lives import NIGHTLY
from tests.support.scanning import Workspace

# Each job's cost, what it reads and what it writes.
JOBS = {
    "Deleted": (1000, None, ["c.gone.t"]),
    "Paused": (400, None, ["c.paused.t"]),
    "Twins": (290, None, ["c.left.t", "c.right.t"]),
    "First": (30, None, ["c.chain.first"]),
    "Second": (50, "c.chain.first", ["c.chain.second"]),
    "Mixed": (80, None, ["c.mixed.t", "c.live.a"]),
    "Parent": (200, None, ["c.parent.t"]),
    "Publisher": (100, None, ["c.publisher.t"]),
    "Backfill": (400, None, ["c.backfill.t"]),
}
TASKS = {
    "Parent": [{"run_job_task": {"job_id": 6}}],
    "Publisher": [{"power_bi_task": {"tables": [{"catalog": "c", "schema": "live", "name": "published"}]}}],
}


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    estate = Estate()
    estate.steady_lineage()
    estate.price("JOBS", 1)
    for job, (name, (cost, source, targets)) in enumerate(JOBS.items(), 1):
        schedule = NIGHTLY | {"pause_status": "PAUSED" if name == "Paused" else "UNPAUSED"}
        estate.job(job, name, TASKS.get(name, ()), schedule=None if name == "Backfill" else schedule)
        estate.usage(cost, 21, sku="JOBS", job_id=job)
        for target in targets:
            estate.table(target)
            estate.lineage(source, target, 21, entity=("JOB", job))
    estate.drop("job:1")
    estate.row("lakeflow.jobs", job_id="1", change_time=estate.ago(20), delete_time=estate.ago(20))

    estate.table("c.live.a", ["id bigint", "status string"], owner="ann@example.com")
    estate.table("c.live.published")
    estate.table("c.live.b", owner="bob@example.com")
    estate.table("c.live.old", owner="olga@example.com")
    estate.job(20, "Filters", schedule=NIGHTLY, creator_user_name="ann@example.com")
    estate.lineage("c.live.a", "c.live.b", range(1, 9), entity=("JOB", 20), columns=[("id", "id")])
    estate.lineage("c.live.a", "c.live.old", 200)
    estate.statement(["c.live.b"], executed_by="cy@example.com", client_application="Power BI")
    for runner, day in (("di@example.com", 3), ("long.ago@example.com", 40)):
        estate.lineage("c.live.b", days_ago=day, entity=("NOTEBOOK", 5), created_by=runner)
    with Simulator(estate) as simulator:
        return Workspace(simulator, tmp_path_factory.mktemp("data")).scan(shallow=True)


def test_savings_are_what_would_stop_and_add_up(graph):
    answer = orphans(graph.store)

    assert {each.fqn: (each.cost, each.savings) for each in answer.orphans if each.cost} == {
        "c.gone.t": (1000, 0),
        "c.paused.t": (400, 0),
        "c.left.t": (145, 145),
        "c.right.t": (145, 145),
        "c.chain.first": (30, 30),
        "c.chain.second": (50, 50),
        "c.mixed.t": (40, 0),
        "c.parent.t": (200, 0),
        "c.publisher.t": (100, 0),
        "c.backfill.t": (400, None),
    }
    assert answer.savings == 370


def test_a_job_is_saved_only_when_all_that_it_writes_is_in_the_set(graph):
    [left] = [each for each in orphans(graph.store).orphans if each.fqn == "c.left.t"]

    assert "Its savings come only if these go too: c.right.t." in left.evidence
    assert orphans(graph.store, scope="c.left").savings == 0


def test_a_deleted_job_writes_nothing(graph):
    [orphan] = orphans(graph.store, scope="c.gone").orphans

    assert orphan.writers == impact(graph.store, "c.gone.t").writers == []
    assert not any("written" in statement for statement in orphan.evidence)


def test_the_people_are_the_owners_and_readers_of_all_that_is_certainly_affected(graph):
    answer = impact(graph.store, "c.live.a")

    assert [(each.name, each.why, each.assets) for each in answer.people] == [
        ("ann@example.com", "owns", ["c.live.a", "job:20"]),
        ("bob@example.com", "owns", ["c.live.b"]),
        ("cy@example.com", "reads", ["c.live.b"]),
        ("di@example.com", "reads", ["c.live.b"]),
    ]
    certain = impact(graph.store, "c.live.a", certain=True).affected
    assert {each.ref for each in answer.affected} - {each.ref for each in certain} == {"c.live.old"}


def test_a_table_with_no_dependant_still_has_an_owner_and_a_reader_to_tell(graph):
    rows = graph.query("owners-to-tell", asset="c.live.b")

    assert [(row["owner"], row["why"], row["assets"]) for row in rows if row["owner"]] == [
        ("bob@example.com", "owns", "c.live.b"),
        ("cy@example.com", "reads", "c.live.b"),
        ("di@example.com", "reads", "c.live.b"),
    ]


def test_a_column_that_a_job_may_only_filter_on_is_unknown_and_the_job_is_listed(graph):
    answer = impact(graph.store, "c.live.a.status")

    assert (answer.verdict, [each.ref for each in answer.columns_unknown]) == ("unknown", ["job:20"])
