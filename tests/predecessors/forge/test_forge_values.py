"""Values worked by hand from `shop.py`, and Forge's defects, each of which is absent."""

import json

import pytest

from lakegraph.answers.estate.report import EstateReport, ReportedTable, TableFlow
from lakegraph.predecessors.forge.scope import ScanAsked, view_of
from lakegraph.store.scope import Scope
from tests.predecessors.forge import shop
from tests.predecessors.forge.shop import (
    COPY,
    CUSTOMERS,
    EVENTS,
    LANDING,
    LINES,
    ORDERS,
    RECENT,
    SCANS,
    by_table,
    payloads,
)
from tests.support.served_shop import answer


@pytest.fixture(scope="module")
def scan(forge):
    return answer(forge[0].get(f"{SCANS}/{forge[1]}"))


def test_a_scan_holds_its_scope_with_the_default_schema_and_what_is_upstream(scan):
    via = {fqn: detail["discoveredVia"] for fqn, detail in by_table(scan["details"]).items()}
    assert via == dict.fromkeys(shop.IN_SHOP, "selected") | {EVENTS: "lineage", LANDING: "lineage"}
    assert (scan["tableCount"], scan["lineageDiscoveredCount"], scan["totalRows"]) == (8, 2, 50)
    assert scan["totalSizeBytes"] == shop.HUGE + 1000 + 20 + 300 + 7 + 2 * 100
    assert (scan["totalFiles"], scan["piiTablesCount"], scan["dashboardCount"]) == (16, 1, 1)
    flows = [
        (e["sourceTableFqn"], e["targetTableFqn"], e["entityType"], e["eventCount"]) for e in scan["lineage"]
    ]
    assert flows == [(EVENTS, ORDERS, "JOB", 3), (LANDING, EVENTS, None, 1), (ORDERS, RECENT, None, None)]


def test_a_composite_key_is_not_multiplied(scan):
    ends = ("tableFqn", "columnName", "referencedTableFqn", "referencedColumnName")
    assert sorted(tuple(key[end] for end in ends) for key in payloads(scan, "foreign_key")) == [
        (LINES, "order_id", ORDERS, "id"),
        (LINES, "order_region", ORDERS, "region"),
        (ORDERS, "customer_id", CUSTOMERS, "id"),
    ]


def test_types_owners_writes_and_vacuums(scan):
    details, history = by_table(scan["details"]), by_table(scan["histories"])[CUSTOMERS]
    assert (details[CUSTOMERS]["tableType"], details[CUSTOMERS]["format"]) == ("TABLE", "delta")
    assert (details[RECENT]["tableType"], details[RECENT]["owner"]) == ("VIEW", "bo@example.com")
    assert (history["totalWriteOps"], history["totalVacuumOps"], history["lastWriteRows"]) == (2, 1, 10)
    assert details[CUSTOMERS]["cdfEnabled"] is False
    assert [details[RECENT][name] for name in ("sizeInBytes", "cdfEnabled", "partitionColumns")] == [None] * 3
    assert json.loads(details[CUSTOMERS]["tagsJson"]) == [{"tagName": "domain", "tagValue": "Customer"}]
    tag = {"columnName": "email", "tagName": "pii", "tagValue": "email"}
    assert json.loads(details[CUSTOMERS]["columnTagsJson"]) == [tag]


def test_neither_a_view_nor_one_small_file_needs_upkeep(scan):
    issues = {fqn: history["issuesJson"] for fqn, history in by_table(scan["histories"]).items()}
    assert "OPTIMIZE" not in issues[RECENT] and "VACUUM" not in issues[RECENT]
    assert [fqn for fqn, text in issues.items() if "average" in text] == [COPY]


def test_a_generated_description_closes_no_gap(scan):
    # No description (15) and no tags (10).
    gaps = by_table(payloads(scan, "governance_gap"))[RECENT]
    assert (gaps["overallScore"], [gap["category"] for gap in gaps["gaps"]]) == (
        75,
        ["documentation", "tagging"],
    )
    assert by_table(scan["details"])[RECENT]["generatedDescription"]


def test_sensitive_columns_and_copies(scan):
    assert {found["columnName"] for found in payloads(scan, "pii_detection")} == {"email", "customer_ssn"}
    [copy] = payloads(scan, "redundancy")
    assert (copy["tableA"], copy["tableB"], copy["similarityPercent"]) == (COPY, ORDERS, 100)


def test_the_aggregate_counts_each_thing_once_and_exactly(forge):
    reply = forge[0].get("/api/environment/aggregate")
    whole = reply.json()
    assert by_table(whole["details"])[ORDERS]["sizeInBytes"] == "9007199254740993"
    assert (whole["stats"]["totalScans"], len(payloads(whole, "pii_detection"))) == (3, 2)
    assert [(c["ucPath"], c["tableCount"]) for c in whole["stats"]["coverageByScope"]] == [
        ("shop", 8),
        ("*", 9),
    ]
    assert reply.headers["cache-control"] == "private, no-store"


def test_only_false_turns_edges_off_and_the_one_end_is_the_parents(forge):
    http, scan = forge

    def erd(query):
        return answer(http.get(f"{SCANS}/{scan}/erd?{query}"))

    assert erd("includeFKs=0&includeImplicit=false")["stats"] == {
        "fkCount": 2,
        "implicitCount": 0,
        "lineageCount": 3,
    }
    assert {edge["edgeType"] for edge in erd("includeFKs=false&includeLineage=false")["edges"]} == {
        "implicit"
    }
    assert erd("domain=nowhere")["nodes"] == []
    # In the order of their names, customers is the fourth table and orders the sixth.
    assert "t6 }o--|| t4" in erd("format=mermaid")["erd"]


def test_overrides_move_tables_and_the_narrowest_wins(forge):
    http, scan = forge
    path = f"/api/environment/{scan}/overrides"
    remap = {"scope": "catalog", "target": "SHOP", "action": "remap", "newDomain": "Retail"}
    evict = {"scope": "table", "target": ORDERS, "action": "evict"}
    made = [answer(http.post(path, json=body))["override"] for body in (remap, evict)]
    details = by_table(answer(http.get(f"{SCANS}/{scan}"))["details"])
    for override in made:
        answer(http.delete(path, params={"id": override["id"]}))
    assert (details[LINES]["dataDomain"], details[ORDERS]["dataDomain"]) == ("Retail", None)
    for wrong in (remap | {"scope": "table"}, evict | {"action": "remap"}, remap | {"action": "evict"}):
        assert http.post(path, json=wrong).status_code == 400


@pytest.mark.parametrize(
    ("options", "tables", "flows"),
    [
        ({}, "a b c x", 2),
        ({"lineageDepth": 1}, "b c x", 1),
        ({"lineageDirection": "downstream"}, "c d x", 1),
        ({"lineageDirection": "both", "expandLineageTables": False}, "c x", 3),
        ({"lineageEnabled": False}, "c x", 0),
        ({"inclusionPatterns": "X"}, "x", 0),
        ({"inclusionPatterns": "s", "exclusionPatterns": "?.s.x"}, "a b c", 2),
        ({"excludedScope": "p"}, "c x", 0),
        ({"excludedScope": "s"}, "a b c x", 2),
        ({"ucMetadata": "q.s.x"}, "x", 0),
    ],
)
def test_scope_filters_and_lineage_options(options, tables, flows):
    chain = ["p.s.a", "p.s.b", "q.s.c", "r.s.d"]
    edges = [TableFlow(chain[n], chain[n + 1], None, None, None, None, 1, True) for n in range(3)]
    estate = EstateReport({fqn: ReportedTable({}) for fqn in [*chain, "q.s.x"]}, edges, [], [], [], [])
    asked = ScanAsked(**{"ucMetadata": "q", **options})
    view = view_of(estate, Scope.parse(asked.scopes(), asked.exclusions()), asked)
    assert ([fqn[-1] for fqn in view.tables], len(view.flows)) == (tables.split(), flows)


def test_a_scan_that_stays_in_its_scope_still_shows_the_lineage_there():
    inside, leaving = (TableFlow("q.s.a", end, None, None, None, None, 1, True) for end in ("q.s.b", "r.s.c"))
    estate = EstateReport(
        {fqn: ReportedTable({}) for fqn in ("q.s.a", "q.s.b", "r.s.c")}, [inside, leaving], [], [], [], []
    )
    scope = Scope.parse(["q"])
    view = view_of(estate, scope, ScanAsked.like(scope, 0))
    assert list(view.tables) == ["q.s.a", "q.s.b"] and inside in view.flows


def test_no_failing_table_is_a_count_only_if_all_were_judged():
    table = ReportedTable({"history": "cut", "streaming_writes": None})
    table.unjudged["health"].append("no_vacuum_30d")
    estate = EstateReport({"q.s.a": table}, [], [], [], [], [])
    assert (estate.failing("no_vacuum_30d"), estate.failing("no_optimize_30d")) == (None, 0)
