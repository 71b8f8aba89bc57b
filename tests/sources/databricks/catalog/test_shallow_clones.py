import pytest

from lakegraph.simulator.wire import SECRET_MARKER

COLUMNS = ["order_id bigint", "amount double", "placed date"]


def may_name(graph):
    return graph.select("SELECT ?clone ?name { [] lg:fqn ?clone ; lg:mayName ?name }")


def build(estate):
    estate.table("c.s.base", COLUMNS, created_at=estate.millis_ago(600))
    estate.shallow_clone("c.s.clone", "c.s.base", days_ago=500)


@pytest.mark.scenario
def test_the_history_names_the_base_and_is_remembered_once_it_has_forgotten(estate, workspace):
    build(estate)
    estate.table("c.s.files", table_type="EXTERNAL", storage_location="s3://lake/files")
    estate.shallow_clone("c.s.by_path", "c.s.files")
    by_path = f"delta.`s3://key:{SECRET_MARKER}@lake/files`"
    estate.commit("c.s.by_path", "CLONE", 399, operationParameters={"source": by_path, "isShallow": "true"})
    estate.table("c.s.deep")
    estate.commit("c.s.deep", "CLONE", operationParameters={"source": "c.s.base", "isShallow": "false"})
    bases = {("c.s.clone", "c.s.base"), ("c.s.by_path", "c.s.files")}
    # One session makes the describing of tables wait for the other sources.
    assert workspace.scan(concurrency=1).edges("derivedFrom") == bases

    estate.commit("c.s.clone", "WRITE", 1)
    graph = workspace.scan(full=True)

    assert (graph.edges("derivedFrom"), may_name(graph)) == (bases, set())


@pytest.mark.scenario
def test_an_unknown_base_clouds_the_tables_that_it_could_be(estate, workspace):
    build(estate)
    old = {"created_at": estate.millis_ago(600)}
    estate.table("d.s.evolved", [*COLUMNS[:2], "region string", "channel string"], **old)
    estate.table("c.s.unlike", ["order_id bigint", "sku string", "quantity int"], **old)
    estate.table("c.s.external", COLUMNS, table_type="EXTERNAL", **old)
    estate.view("c.s.view", columns=COLUMNS, **old)
    estate.table("c.s.younger", COLUMNS)
    estate.lineage("c.s.younger", "c.s.clone", 50)
    estate.commit("c.s.clone", "WRITE", 50)
    estate.table("c.s.stock", ["shelf string"], **old)
    estate.shallow_clone("c.s.recent", "c.s.stock", days_ago=90)
    estate.lineage("c.s.stock", "c.s.recent", 90)

    for graph in (workspace.scan(shallow=True), workspace.scan()):
        assert may_name(graph) == {("c.s.clone", "c.s.base"), ("c.s.clone", "d.s.evolved")}
        assert graph.edges("derivedFrom") == {("c.s.recent", "c.s.stock")}
        assert graph.gaps() == {("c.s.clone", "unread")}


@pytest.mark.scenario
def test_an_insert_just_after_the_cloning_does_not_free_the_real_base(estate, workspace):
    estate.steady_lineage()
    estate.table("c.s.base", COLUMNS, created_at=estate.millis_ago(600))
    estate.table("c.s.changes", COLUMNS, created_at=estate.millis_ago(600))
    estate.shallow_clone("c.s.clone", "c.s.base", days_ago=20)
    estate.lineage("c.s.changes", "c.s.clone", 19.99)
    estate.lineage("c.s.clone", days_ago=1)

    statuses = [workspace.scan(shallow=shallow).values("lg:useStatus") for shallow in (True, False)]

    assert [each["c.s.base"] for each in statuses] == ["unknown", "in-use"]
