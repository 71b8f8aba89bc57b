import json

import pytest

from tests.support.served_shop import CUSTOMERS, ORDERS, answer, query, rename, served
from tests.support.serving import eventually

EMAIL, NAME = (f"sensitivity:{CUSTOMERS}.{column}" for column in ("email", "first_name"))


def decide(http, decision, *insights):
    return http.post("/api/v1/decisions", json={"insights": insights, "decision": decision})


def sensitive(http):
    return {row["column"]: row["decision"] for row in query(http, "sensitive-columns")}


def findings(http, rule):
    """Once they have caught up with the edits."""
    eventually(lambda: not answer(http.get("/api/v1/status"))["is_judging"])
    return {row["fqn"] or row["name"]: row["waived"] for row in query(http, "findings", rule=rule)}


@pytest.mark.scenario
def test_a_rejection_clears_the_finding_and_outlasts_a_rescan_and_a_rename(http, estate, workspace, run):
    assert sensitive(http) == {"email": None, "first_name": None}
    assert findings(http, "pii_untagged") == {CUSTOMERS: False}

    answer(decide(http, "rejected", EMAIL, NAME))
    assert sensitive(http) == {} and findings(http, "pii_untagged") == {}
    report = json.loads(run("validate", "--format", "json", env=workspace.environment()).stdout)
    assert "pii_untagged" not in {finding["rule"] for finding in report["findings"]}

    rename(estate, CUSTOMERS, "shop.sales.clients")
    workspace.scan(shallow=True)
    assert sensitive(http) == {} and findings(http, "pii_untagged") == {}

    undone = run("decide", "undo", "sensitivity:shop.sales.clients.email", env=workspace.environment())
    assert undone.returncode == 0, undone.stderr
    assert sensitive(http) == {"email": None}
    assert findings(http, "pii_untagged") == {"shop.sales.clients": False}


def test_a_confirmed_key_stands_when_a_later_scan_suggests_another(http, estate, workspace):
    def keys():
        rows = query(http, "implicit-keys", table=ORDERS)
        return [(row["column"], row["ref_table"], row["method"] == "person", row["decision"]) for row in rows]

    [suggested] = query(http, "implicit-keys", table=ORDERS)
    answer(decide(http, "confirmed", suggested["insight"]))
    assert keys() == [("customer_id", CUSTOMERS, False, "confirmed")]

    rename(estate, CUSTOMERS, "shop.sales.zz")
    estate.table("shop.sales.customer", ["id bigint"], primary_key=["id"])
    workspace.scan(shallow=True)
    assert keys() == [("customer_id", "shop.sales.zz", True, "confirmed")]

    decide(http, None, f"key:{ORDERS}.customer_id")
    assert keys() == [("customer_id", "shop.sales.customer", False, None)]


def test_a_wrong_name_decides_nothing(http):
    for reference, cause in (
        ("urn:lakegraph:insight:" + "0" * 24, "There is no insight"),
        (f"sensitivity:{ORDERS}.amount", "There is no sensitivity insight"),
        (f"colour:{ORDERS}", "KIND is one of"),
    ):
        assert cause in decide(http, "rejected", EMAIL, reference).json()["detail"]
    assert sensitive(http) == {"email": None, "first_name": None}


def test_the_narrowest_set_domain_wins(http):
    def domains():
        return {r["table"]: (r["domain"], r["subdomain"], r["method"]) for r in query(http, "domains")}

    before = domains()
    answer(http.post("/api/v1/domains", json={"asset": "shop", "domain": "Sales", "subdomain": "EU"}))
    assert domains() == dict.fromkeys((CUSTOMERS, ORDERS), ("Sales", "EU", "person"))
    assert len(query(http, "domains")) == 2

    answer(http.post("/api/v1/domains", json={"asset": ORDERS, "domain": None}))
    assert domains() == {CUSTOMERS: ("Sales", "EU", "person")}

    for each in answer(http.get("/api/v1/domains")):
        answer(http.delete(f"/api/v1/domains/{each['id']}"))
    assert domains() == before


def test_a_typed_waiver_marks_its_finding_until_it_is_withdrawn(http):
    def waive(**changes):
        body = {"rule": "no_comment", "asset": ORDERS, "reason": "Going away.", "expires": "2999-01-01"}
        return http.post("/api/v1/waivers", json=body | changes)

    assert "Did you mean no_comment" in waive(rule="no_coment").json()["detail"]
    assert "has passed" in waive(expires="2020-01-01").json()["detail"]

    waiver = answer(waive())
    assert findings(http, "no_comment") == {CUSTOMERS: False, ORDERS: True}
    report = answer(http.get("/api/v1/validate", params={"format": "json"}))
    assert [(f["rule"], f["fqn"]) for f in report["findings"] if f["waived"]] == [("no_comment", ORDERS)]

    answer(http.delete(f"/api/v1/waivers/{waiver['id']}"))
    assert findings(http, "no_comment") == {CUSTOMERS: False, ORDERS: False}


def test_a_star_in_the_name_of_a_table_waives_no_other(estate, workspace):
    for name in ("c.s.t*", "c.s.tax"):
        estate.table(name)
    workspace.scan(shallow=True)
    waiver = {"rule": "no_comment", "asset": "c.s.t*", "reason": "Odd.", "expires": "2999-01-01"}

    with served(workspace) as http:
        answer(http.post("/api/v1/waivers", json=waiver))

        assert findings(http, "no_comment") == {"c.s.t*": True, "c.s.tax": False}


def test_a_teams_own_rule_can_read_annotations(http, workspace):
    (workspace.data_dir / "own.ttl").write_text("""
        @prefix sh: <http://www.w3.org/ns/shacl#> . @prefix lg: <urn:lakegraph:vocab#> .
        <urn:own:annotated> a sh:PropertyShape ; sh:targetClass lg:Table ; lg:ruleId "annotated" ;
            sh:path lg:hasAnnotation ; sh:minCount 1 .""")
    (workspace.data_dir / "lakegraph.toml").write_text('format = 1\nshapes = ["own.ttl"]')
    assert findings(http, "annotated").keys() == {CUSTOMERS, ORDERS}

    http.post("/api/v1/annotations", json={"assets": [ORDERS], "tags": ["a"]})

    assert len(query(http, "annotations")) == 1
    assert findings(http, "annotated").keys() == {CUSTOMERS}


def test_a_rejected_description_does_not_come_back_in_new_words(http, estate, workspace):
    answer(decide(http, "rejected", f"description:{ORDERS}"))
    estate.lineage(CUSTOMERS, ORDERS)
    workspace.scan(shallow=True)

    both = query(http, "insights", kind="description", table=ORDERS)
    assert [row["set_aside"] for row in both] == [True, True]
    assert query(http, "descriptions", table=ORDERS) == []


@pytest.mark.scenario
def test_a_confirmed_archive_lapses_when_the_table_is_used_again(estate, workspace):
    def advice(http):
        return [(row["recommendation"], row["decision"]) for row in query(http, "redundant-tables")]

    for name in ("fruit", "fruit_bak"):
        estate.table(f"shop.lab.{name}", ["apple int", "pear int", "plum int"])
    estate.steady_lineage()
    estate.lineage("shop.lab.fruit")
    workspace.scan(shallow=True)
    with served(workspace) as http:
        answer(decide(http, "confirmed", "redundancy:shop.lab.fruit_bak"))
        assert advice(http) == [("archive", "confirmed")]

        estate.lineage("shop.lab.fruit_bak")
        workspace.scan(shallow=True)
        assert advice(http) == [("consolidate", None)]
