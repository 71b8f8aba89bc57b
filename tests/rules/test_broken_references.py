"""Owners, columns and compute that are gone, told apart from those that are only out of sight."""

import pytest

from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Workspace

ROBOT, GONE_ROBOT = (f"6a1b2c3d-0000-4000-8000-00000000000{n}" for n in (1, 2))
OWNERS = {
    "person": "ada@example.com",
    "robot": ROBOT,
    "account_group": "finance-emea",
    "everyone": "account users",
    "deactivated": "cy@example.com",
    "left": "gone@example.com",
    "robot_left": GONE_ROBOT,
}
VIEWS = {
    "renamed": "SELECT id, email FROM c.s.people",
    "filters": "WITH p AS (SELECT * FROM c.s.people) SELECT id FROM p WHERE email IS NOT NULL",
    "joined": "SELECT fax, total FROM c.s.people p JOIN c.s.orders o ON p.id = o.buyer",
    "star": "SELECT * FROM c.s.people",
    "cased": "SELECT ID, P.`MAIL` FROM C.S.People p",
    "nested": "SELECT address.city, orders.number FROM c.s.people, c.s.orders",
    "aliased": "SELECT mail AS email FROM c.s.people ORDER BY email",
    "on_browsed": "SELECT id FROM c.s.browsed",
    "on_dropped": "SELECT id FROM c.s.dropped",
    "unparsed": "SELEC id FORM (((",
}
COMPUTE = {"live": "k1", "deleted": "k2", "hidden": "k3"}


def scanned(directory, *, admin=True, denied=None):
    estate = Estate()
    estate.admin = admin
    estate.user(OWNERS["person"])
    estate.user(OWNERS["deactivated"], active=False)
    estate.service_principal("robot", ROBOT)
    for name, owner in OWNERS.items():
        estate.table(f"prod.s.{name}", owner=owner)
        estate.lineage(f"prod.s.{name}")
    estate.table("c.s.people", ["Id bigint", "mail string", "address struct<city:string>"])
    estate.table("c.s.orders", ["buyer bigint", "total double", "orders struct<number:int>"])
    estate.table("c.s.browsed")
    estate.browse_only("c.s.browsed")
    # Lineage still has the column under its old name.
    estate.lineage("c.s.people", "c.s.orders", columns=[("email", "buyer")])
    for name, sql in VIEWS.items():
        estate.view(f"c.s.{name}", view_definition=sql, view_dependencies=None)
    for job, (name, cluster) in enumerate(COMPUTE.items(), 1):
        estate.cluster(cluster, name)
        estate.job(job, name, [{"existing_cluster_id": cluster, "notebook_task": {}}])
    estate.drop("cluster:k2")
    estate.hide("cluster:k3")
    estate.job(4, "no_warehouse", [{"sql_task": {"warehouse_id": "w9"}}])
    with Simulator(estate) as simulator:
        if denied:
            simulator.faults.deny(denied)
        return Workspace(simulator, directory).scan(shallow=True)


@pytest.fixture(scope="module")
def admin(tmp_path_factory):
    return scanned(tmp_path_factory.mktemp("admin"))


@pytest.fixture(scope="module")
def lesser(tmp_path_factory):
    return scanned(tmp_path_factory.mktemp("lesser"), admin=False)


def findings(graph, rule):
    finding = f'[ lg:rule/lg:ruleId "{rule}" ; lg:findingOf/lg:name ?name ; lg:message ?text ]'
    return dict(graph.select(f"SELECT ?name ?text {{ {finding} }}"))


def unjudged(graph, rule):
    return graph.select(f'SELECT ?name {{ [ lg:isNotJudgedBy/lg:ruleId "{rule}" ; lg:name ?name ] }}')


def unowned(graph):
    return {row["name"]: row["problem"] for row in graph.query("unowned-assets")}


def test_a_departed_owner_is_a_finding_and_a_group_of_the_account_is_an_owner(admin):
    unlisted = "not in the workspace's directory"

    assert findings(admin, "owner_departed") == {
        "deactivated": "Table prod.s.deactivated is owned by cy@example.com, who is deactivated.",
        "left": f"Table prod.s.left is owned by gone@example.com, who is {unlisted}.",
        "robot_left": f"Table prod.s.robot_left is owned by {GONE_ROBOT}, who is {unlisted}.",
    }
    assert unowned(admin) == {
        "deactivated": "the owner is deactivated",
        **dict.fromkeys(("left", "robot_left"), f"the owner is {unlisted}"),
    }
    assert (unjudged(admin, "owner_departed"), findings(admin, "no_owner")) == (set(), {})
    assert unjudged(admin, "production_owned_by_individual") & OWNERS.keys() == {"left", "robot_left"}
    kinds = {row["owner"]: row["kind"] for row in admin.query("owners")}
    assert (kinds["finance-emea"], kinds["account users"]) == ("group", "group")


def test_a_failed_look_up_is_no_departure(tmp_path):
    graph = scanned(tmp_path, denied="/Users")

    assert (findings(graph, "owner_departed"), unowned(graph)) == ({}, {})
    assert unjudged(graph, "owner_departed") & OWNERS.keys() == OWNERS.keys() - {"everyone"}


def test_a_directory_without_logins_is_not_whole(estate, workspace):
    estate.table("c.s.t", owner="ada@example.com")
    del estate.user("ada@example.com")["userName"]

    graph = workspace.scan(warehouse=False)

    assert graph.coverage("principals")["state"] == "partial"
    assert (findings(graph, "owner_departed"), "t" in unjudged(graph, "owner_departed")) == ({}, True)


def test_whom_a_lesser_identity_cannot_list_may_only_be_hidden(lesser):
    assert findings(lesser, "owner_departed").keys() == {"deactivated"}
    assert unjudged(lesser, "owner_departed") == {"left", "robot_left"}


def test_a_view_that_names_a_lost_column_is_a_finding(admin):
    lost = "View c.s.{} needs the column {}, which was renamed or dropped.".format

    assert findings(admin, "view_column_gone") == {
        "renamed": lost("renamed", "c.s.people.email"),
        "filters": lost("filters", "c.s.people.email"),
        "joined": lost("joined", "c.s.orders.fax or c.s.people.fax"),
    }
    assert unjudged(admin, "view_column_gone") == {"on_browsed", "unparsed"}
    assert findings(admin, "view_source_gone").keys() == {"on_dropped"}


def test_a_column_is_not_lost_because_its_table_was_not_read_again(estate, workspace):
    estate.table("a.s.t", ["id bigint"])
    workspace.scan(warehouse=False)
    estate.table("a.s.t", ["id bigint", "added string"])
    estate.view("b.s.v", ["a.s.t"], view_definition="SELECT added FROM a.s.t")

    graph = workspace.scan("b", warehouse=False)

    assert (findings(graph, "view_column_gone"), unjudged(graph, "view_column_gone")) == ({}, {"v"})


def test_a_job_whose_compute_is_gone_is_a_finding_and_hidden_compute_is_none(admin, lesser):
    deleted = {"deleted": "Job deleted runs on Cluster k2, which no longer exists."}

    assert findings(admin, "job_compute_gone") == deleted | {
        "no_warehouse": "Job no_warehouse runs on Warehouse w9, which no longer exists."
    }
    assert findings(lesser, "job_compute_gone") == deleted
    assert unjudged(admin, "job_compute_gone") == {"hidden"}
    assert unjudged(lesser, "job_compute_gone") == {"hidden", "no_warehouse"}
