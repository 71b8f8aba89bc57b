"""A name is not an identity, and nor is a spelling of a path."""

import pytest

from lakegraph.answers.impact.impact import impact
from lakegraph.model.storage_paths import normal_path
from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Workspace

COLUMNS = ["id bigint", "email string"]
EMAIL = [("email", "email")]
LAKE = "abfss://box@acct.dfs.core.windows.net"


def files(estate):
    places = {"azure": "t", "twin_a": "twins", "twin_b": "twins", "outer": "o", "inner": "o/i", "apart": "o2"}
    places |= {"named": "n", "named_twin": "n", "named_inner": "n/i", "spaced": "a b", "defined": "d"}
    for name, place in places.items():
        estate.table(f"p.s.{name}", COLUMNS, table_type="EXTERNAL", storage_location=f"{LAKE}/{place}")
    estate.table("p.s.copy", COLUMNS)
    estate.lineage("wasbs://box@acct.blob.core.windows.net/t", "p.s.copy", columns=EMAIL)
    for place in ("twins", "o/i/day=1", "a%20b"):
        estate.lineage(f"{LAKE}/{place}")
    estate.lineage("p.s.named")
    estate.lineage("p.s.copy")
    estate.dashboard("p", "P", ["SELECT * FROM p.s.v"])
    estate.view(
        "p.s.v", view_definition="SELECT * FROM delta.`wasb://box@acct.blob.core.windows.net/d/day=1`"
    )


def renames(estate):
    for name in ("a", "quarterly", "bare", "taken"):
        estate.table(f"r.s.{name}")
    estate.lineage("r.s.a", days_ago=[12, 13])
    estate.rename_by_sql("r.s.a", "r.s.b", 10)
    estate.rename_by_sql("r.s.b", "r.t.c", 8)
    estate.lineage("r.s.quarterly", days_ago=[131, 222])
    estate.rename_by_sql("r.s.quarterly", "r.s.quarterly_2", 100)
    estate.lineage("r.s.quarterly_2", days_ago=40)
    estate.lineage("r.s.bare", days_ago=7)
    estate.rename_by_sql(
        "r.s.bare", "r.s.bare_2", 6, statement_text="/* x */ alter table BARE\nrename to `bare_2`"
    )
    estate.table("r.t.bare_2")
    estate.lineage("r.s.taken", days_ago=[1, 20])
    estate.rename_by_sql("r.s.taken", "r.s.retired", 15)
    estate.table("r.s.taken", created_at=estate.millis_ago(15))
    estate.statement(statement_text="SELECT 'ALTER TABLE r.s.x RENAME TO r.t.bare_2'")

    # No rename is on record for u.s.gone.
    estate.lineage("u.s.gone", days_ago=[10, 12])
    for name, changed in (("u.s.fits", 9), ("u.t.fits", 2), ("u.s.changed_before", 11), ("u.s.known", 9)):
        estate.table(name, updated_at=estate.millis_ago(changed))
    estate.lineage(None, "u.s.known", 50, ("NOTEBOOK", 1))
    estate.table("u.s.born_later", created_at=estate.millis_ago(5), updated_at=estate.millis_ago(4))
    estate.table("v.s.other_catalog", updated_at=estate.millis_ago(9))


def swaps(estate):
    nights = range(1, 60)
    estate.table("m.s.src", COLUMNS, column_tags={"email": {"pii": "email"}})
    estate.price("JOBS", 2)
    for job, (name, built_as) in enumerate({"mart": "mart__dbt_tmp", "facts": "build"}.items(), 1):
        estate.job(job, name)
        estate.table(f"m.s.{name}", COLUMNS, created_at=estate.millis_ago(1))
        estate.lineage("m.s.src", f"m.s.{built_as}", nights, ("JOB", job), EMAIL)
        estate.usage(10 * job, sku="JOBS", job_id=job)
    for night in (1, 2):
        estate.statement(days_ago=night, statement_text="ALTER TABLE m.s.build RENAME TO facts")
    estate.lineage("m.s.src", "m.s.mart", 70, ("JOB", 1), EMAIL)
    estate.dashboard("d", "D", ["SELECT email FROM m.s.mart"])
    estate.table("m.s.merged")
    estate.lineage("m.s.merged__dbt_tmp", "m.s.merged", entity=("JOB", 9), columns=[("id", "id")])
    estate.table("m.s.live")
    estate.table("m.s.live_tmp")
    estate.lineage("m.s.live_tmp")


def rebuilds(estate):
    for name in ("src", "old_src"):
        estate.table(f"b.s.{name}")
    for name in ("nightly", "by_hand", "submitted", "after_a_break", "anew", "taken_over"):
        estate.table(f"b.s.{name}", created_at=estate.millis_ago(1))
    estate.lineage("b.s.src", "b.s.nightly", range(1, 200), ("JOB", 11))
    estate.lineage(None, "b.s.by_hand", range(1, 50))
    for day in range(1, 41):
        estate.lineage("b.s.src", "b.s.submitted", day, ("JOB", 100 + day))
    estate.lineage("b.s.src", "b.s.after_a_break", [1, 100, 101], ("JOB", 12))
    estate.lineage("b.s.old_src", "b.s.anew", range(5, 50), ("JOB", 13), [("id", "id")])
    estate.lineage("b.s.src", "b.s.anew", 1, ("JOB", 14))
    estate.lineage("b.s.src", "b.s.taken_over", range(5, 50), ("JOB", 15))
    estate.lineage("b.s.src", "b.s.taken_over", 1, ("JOB", 16))


def readers(estate):
    estate.external_access = True
    estate.audit()
    for name in ("t", "alerted", "queried"):
        estate.table(f"q.s.{name}")
    estate.alert("a1", "Empty", "SELECT 1")
    estate.saved_query("q1", "Count", "SELECT 1")
    estate.lineage("q.s.alerted", entity=("ALERT", "a1"))
    estate.lineage("q.s.queried", entity=("DBSQL_QUERY", "q1"))
    for entity in (("ALERT", "a1"), ("DBSQL_QUERY", "q1"), ("DBSQL_DASHBOARD", "d1"), ("NEW_KIND", "n1")):
        estate.lineage("q.s.t", entity=entity)
    for login in ("ann@example.com", "System-User", None):
        estate.lineage("q.s.t", created_by=login)
    estate.credential("q.s.t", 5, by="bo@example.com")
    estate.credential("q.s.t", 5, by=None, user_agent="DuckDB/1.4")


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    estate = Estate()
    for plant in (files, renames, swaps, rebuilds, readers):
        plant(estate)
    estate.steady_lineage()
    data = tmp_path_factory.mktemp("data")
    (data / "lakegraph.toml").write_text(f'format = 1\n[use]\nonly_through_databricks = ["{LAKE}/"]\n')
    with Simulator(estate) as simulator:
        return estate, Workspace(simulator, data).scan(shallow=True)


@pytest.fixture
def graph(scanned):
    return scanned[1]


def having(graph, link, *catalogs):
    found = graph.select(
        f"SELECT ?t {{ [ lg:fqn ?t ; lg:{link} ?read ] MINUS {{ [ lg:fqn ?t ; lg:stub ?w ] }} }}"
    )
    return {name for name in found if name.startswith(catalogs)}


def statuses(graph, schema):
    found = {}
    for name, status in graph.values("lg:useStatus").items():
        if name.startswith(f"{schema}."):
            found.setdefault(status, set()).add(name.removeprefix(f"{schema}."))
    return found


@pytest.mark.parametrize(
    ("spelling", "usual"),
    [
        ("wasbs://box@acct.blob.core.windows.net/T/", f"{LAKE}/T"),
        ("ABFS://box@ACCT.dfs.core.windows.net//t", f"{LAKE}/t"),
        ("https://acct.blob.core.windows.net/box/t?sig=hush", f"{LAKE}/t"),
        ("wasb://b@a.blob.core.chinacloudapi.cn", "abfss://b@a.dfs.core.chinacloudapi.cn"),
        ("https://my.lake.s3.eu-west-1.amazonaws.com/t", "s3://my.lake/t"),
        ("https://s3-eu-west-1.amazonaws.com/lake/t", "s3://lake/t"),
        ("https://storage.googleapis.com/lake/t", "gs://lake/t"),
        ("/dbfs/mnt/t", "dbfs:/mnt/t"),
        ("/dbfs_copy/t", "/dbfs_copy/t"),
        ("https://example.com/s3.amazonaws.com/t", "https://example.com/s3.amazonaws.com/t"),
    ],
)
def test_a_place_has_one_spelling(spelling, usual):
    assert normal_path(spelling) == normal_path(usual) == usual


def test_a_read_counts_for_every_table_whose_files_it_reads(graph):
    read = {f"p.s.{name}" for name in "azure twin_a twin_b outer inner named spaced copy".split()}

    assert having(graph, "hasReader", "p.") == read
    assert having(graph, "hasDoubtfulReader", "p.") == {"p.s.named_twin", "p.s.named_inner"}
    assert ("p.s.v", "p.s.defined") in graph.edges("dependsOn")
    assert statuses(graph, "p.s") == {
        "in-use": set("azure twin_a twin_b outer inner named spaced copy v defined".split()),
        "unknown": {"named_twin", "named_inner"},
        "orphan": {"apart"},
    }


def test_column_lineage_follows_a_path_to_its_table(graph):
    assert ("p.s.azure.email", "p.s.copy.email") in graph.edges("feedsInto")
    assert graph.values("lg:readCount30d")["p.s.azure.email"] == 1
    answer = impact(graph.store, "p.s.azure.email")
    assert answer.verdict == "breaks"
    assert ("p.s.copy.email", "certain") in {(each.fqn, each.certainty) for each in answer.affected}


def test_reads_by_a_former_name_are_the_tables_own(graph):
    former = graph.select("SELECT ?t ?name { [ lg:fqn ?t ; lg:formerName ?name ] }")
    status = graph.values("lg:useStatus")

    assert former == {
        ("r.t.c", "r.s.a"),
        ("r.t.c", "r.s.b"),
        ("r.s.quarterly_2", "r.s.quarterly"),
        ("r.s.bare_2", "r.s.bare"),
        ("r.s.retired", "r.s.taken"),
    }
    assert graph.values("lg:readCount30d")["r.t.c"] == 2
    assert {
        name: status[f"r.{name}"] for name in ("t.c", "s.quarterly_2", "s.bare_2", "t.bare_2", "s.retired")
    } == {
        "t.c": "in-use",
        "s.quarterly_2": "in-use",
        "s.bare_2": "in-use",
        "t.bare_2": "orphan",
        "s.retired": "unknown",
    }


def test_a_vanished_name_clouds_only_the_tables_that_could_be_it(graph):
    assert having(graph, "hasDoubtfulReader", "u.", "v.") == {"u.s.fits", "u.t.fits"}
    assert statuses(graph, "u") == {
        "unknown": {"s.fits", "t.fits"},
        "orphan": {"s.changed_before", "s.known"},
        "too-new": {"s.born_later"},
    }
    assert statuses(graph, "v") == {"orphan": {"s.other_catalog"}}


def test_impact_personal_data_and_cost_reach_a_table_that_is_swapped_in(graph):
    affected = {each.fqn or each.name: each.certainty for each in impact(graph.store, "m.s.src").affected}
    reached = graph.select('SELECT ?c { [ lg:fqn "m.s.src.email" ; lg:reaches/lg:fqn ?c ] }')
    costs = graph.values("lg:allocatedCost")

    assert [affected[name] for name in ("m.s.mart", "m.s.facts", "D")] == ["certain"] * 3
    assert reached == {"m.s.src.email", "m.s.mart.email", "m.s.facts.email"}
    assert (costs["m.s.mart"], costs["m.s.facts"]) == (20, 40)
    assert not [name for name in graph.values("lg:stub") if name.startswith("m.")]
    assert statuses(graph, "m.s") == {
        "in-use": {"src", "mart", "live_tmp"},
        "orphan": {"facts", "merged", "live"},
    }


def test_a_swapped_table_has_one_lineage_and_does_not_read_itself(graph):
    counts = graph.select("SELECT ?t ?n { [ lg:edge lg:feedsInto ; lg:to/lg:fqn ?t ; lg:eventCount ?n ] }")

    assert {pair for pair in counts if "mart" in pair[0]} == {("m.s.mart", 60), ("m.s.mart.email", 60)}
    assert having(graph, "lastReadAt", "m.") == {"m.s.src", "m.s.src.email", "m.s.live_tmp"}


def test_a_rebuilt_table_is_as_old_as_its_first_build(scanned):
    estate, graph = scanned
    days = {"b.s.nightly": 199, "b.s.by_hand": 49, "b.s.submitted": 40, "m.s.mart": 70, "m.s.facts": 59}

    assert graph.values("lg:existsSince") == {
        name: estate.ago(day).isoformat().replace("+00:00", "Z") for name, day in days.items()
    }
    assert statuses(graph, "b.s")["orphan"] == {"nightly", "by_hand", "submitted"}
    assert statuses(graph, "b.s")["too-new"] == {"after_a_break", "anew", "taken_over"}


def test_an_edge_into_an_earlier_table_of_the_name_is_only_possible(graph):
    edges = {("b.s.anew", "b.s.old_src"), ("b.s.anew.id", "b.s.old_src.id")}

    assert edges <= graph.edges("mayDependOn") - graph.edges("dependsOn")
    assert {("b.s.anew", "b.s.src"), ("b.s.nightly", "b.s.src")} <= graph.edges("dependsOn")
    assert having(graph, "hasDoubtfulReader", "b.") == {"b.s.old_src"}
    for source, certainty in (("b.s.old_src", "possible"), ("b.s.src", "certain")):
        assert {e.certainty for e in impact(graph.store, source).affected if e.fqn == "b.s.anew"} == {
            certainty
        }
    assert graph.values("lg:useStatus")["b.s.old_src"] == "in-use"  # It was read five days ago.


def test_alerts_and_saved_queries_in_lineage_are_assets(graph):
    readers = graph.select('SELECT ?r { [ lg:readOf/lg:fqn "q.s.t" ; lg:readerName ?r ] }')

    assert {asker for asker, table in graph.edges("queries") if table == "q.s.t"} == {
        "Alert:a1",
        "SavedQuery:q1",
    }
    assert "legacy dashboard d1" in readers
    assert statuses(graph, "q.s") == {"in-use": {"t", "alerted", "queried"}}
    for table, asker in (("q.s.alerted", "Empty"), ("q.s.queried", "Count")):
        answer = impact(graph.store, table)
        assert (answer.verdict, [each.name for each in answer.affected]) == ("breaks", [asker])


def test_only_a_login_is_taken_for_a_person(graph):
    logins = graph.select('SELECT ?login { [ lg:fqn "q.s.t" ; lg:readerLogin ?login ] }')

    # The analyst ran the saved queries.
    assert logins == {"ann@example.com", "bo@example.com", "analyst@example.com"}
