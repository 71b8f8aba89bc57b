"""Forge's routes and fields, typed out from its own description of them."""

import json
import re
from io import BytesIO

import openpyxl
import pytest

from tests.predecessors.forge.shop import CUSTOMERS, ORDERS, SCANS, payloads
from tests.support.served_shop import answer


def fields(**by_type):
    return {name: kind for kind, names in by_type.items() for name in names.split()}


IS = {
    "text": lambda value: isinstance(value, str),
    "whole": lambda value: type(value) is int,
    "number": lambda value: type(value) in (int, float),
    "flag": lambda value: isinstance(value, bool),
    "digits": lambda value: isinstance(value, str) and value.isdecimal(),
    "time": lambda value: re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+Z", value),
    "array": lambda value: isinstance(json.loads(value), list),
    "object": lambda value: isinstance(json.loads(value), dict),
    "many": lambda value: isinstance(value, list),
    "one": lambda value: isinstance(value, dict),
}
HEADER = fields(
    text="scanId ucPath scanStatus",
    whole="""tableCount totalSizeBytes totalRows totalFiles tablesWithStreaming tablesWithCDF
        tablesNeedingOptimize tablesNeedingVacuum lineageDiscoveredCount domainCount piiTablesCount
        redundancyPairsCount dataProductCount scanDurationMs genieSpaceCount
        dashboardCount metricViewCount""",
    number="avgGovernanceScore analyticsCoveragePercent",
    object="scanSummaryJson passResultsJson",
    time="createdAt",
    empty="runId excludedScope exclusionPatterns inclusionPatterns",
)
DETAIL = fields(
    text="""tableFqn catalog schema tableName tableType comment generatedDescription format provider location
        owner createdBy dataDomain dataTier tierReasoning sensitivityLevel
        governancePriority discoveredVia""",
    flag="isManaged isManagedLocation cdfEnabled autoOptimize",
    whole="numFiles deltaMinReaderVersion deltaMinWriterVersion",
    number="governanceScore",
    time="tableCreatedAt lastModified lastAccess",
    array="partitionColumns clusteringColumns columnsJson tagsJson columnTagsJson",
    object="propertiesJson",
    any="dataSubdomain",
)
HISTORY = fields(
    text="tableFqn lastWriteOperation",
    whole="totalWriteOps totalStreamingOps totalOptimizeOps totalVacuumOps totalMergeOps historyDays",
    flag="hasStreamingWrites",
    number="healthScore",
    time="lastWriteTimestamp lastVacuumTimestamp",
    array="issuesJson recommendationsJson",
    object="topOperationsJson",
    empty="lastOptimizeTimestamp",
)
LINEAGE = fields(
    text="sourceTableFqn targetTableFqn sourceType targetType entityType",
    time="lastEventTime",
    whole="eventCount",
)
INSIGHT = fields(text="insightType tableFqn severity", object="payloadJson")
PAYLOADS = {
    "pii_detection": fields(text="tableFqn columnName classification confidence reason regulation"),
    "redundancy": fields(
        text="tableA tableB reason recommendation", whole="similarityPercent", many="sharedColumns"
    ),
    "implicit_relationship": fields(
        text="sourceTableFqn sourceColumn targetTableFqn targetColumn confidence reasoning"
    ),
    "data_product": fields(
        text="productName description maturityLevel ownerHint", many="tables", any="primaryDomain"
    ),
    "governance_gap": fields(text="tableFqn", number="overallScore", many="gaps"),
    "foreign_key": fields(text="constraintName tableFqn columnName referencedTableFqn referencedColumnName"),
}
EDGE_COUNTS = fields(whole="fkCount implicitCount lineageCount")


def check(records, expected):
    """Each record has each field, null or of its type, and one at least has a value for it."""
    records = records if isinstance(records, list) else [records]
    for name, kind in expected.items():
        values = [record[name] for record in records if record[name] is not None]
        if kind == "empty":
            assert not any(values), name
        elif kind != "any":
            assert values and all(map(IS[kind], values)), (name, values)


def check_records(reply, count):
    check(reply["details"], DETAIL | {"sizeInBytes": count, "numRows": count})
    check(reply["histories"], HISTORY | {"lastWriteRows": count, "lastWriteBytes": count})
    check(reply["lineage"], LINEAGE)
    check(reply["insights"], INSIGHT)
    for kind, expected in PAYLOADS.items():
        check(payloads(reply, kind), expected)
    check(
        payloads(reply, "governance_gap")[0]["gaps"], fields(text="category severity detail recommendation")
    )


def test_scans(forge):
    http, scan = forge
    check(answer(http.get(SCANS))["scans"], HEADER)
    check(whole := answer(http.get(f"{SCANS}/{scan}")), HEADER)
    check_records(whole, "whole")
    counters = """tablesFound columnsFound lineageTablesFound lineageEdgesFound enrichedCount enrichTotal
        domainsFound piiDetected elapsedMs"""
    progress = answer(http.get(f"{SCANS}/{scan}/progress"))
    check(progress, fields(text="scanId phase message", time="updatedAt", whole=counters, empty="llmPass"))
    assert answer(http.get(f"{SCANS}/active")) == {"scans": []}
    summary = answer(http.get(f"/api/environment/{scan}/summary"))
    check(summary, fields(text="scanId ucPath scanStatus", whole="tableCount", flag="complete hasDetails"))


def test_the_aggregate_and_one_table(forge):
    http, _ = forge
    check_records(whole := answer(http.get("/api/environment/aggregate")), "digits")
    stats = fields(
        whole="totalTables totalScans domainCount piiTablesCount",
        digits="totalSizeBytes totalRows",
        number="avgGovernanceScore",
        time="oldestScanAt newestScanAt",
        one="assetInventory metadataCoverage",
        empty="maturity",
    )
    check(whole["stats"], stats)
    scope = fields(text="ucPath scanId", whole="tableCount", time="scannedAt", empty="runId")
    check(whole["stats"]["coverageByScope"], scope)

    tables = [answer(http.get(f"/api/environment/table/{fqn}")) for fqn in (CUSTOMERS, ORDERS)]
    check(
        tables, fields(one="detail history lineage", many="columns insights", text="scanId", empty="useCases")
    )
    assert tables[0]["detail"] in whole["details"] and tables[0]["history"] in whole["histories"]
    check(tables[0]["columns"], fields(text="name type", flag="nullable", empty="comment"))
    check(tables[1]["lineage"]["upstream"] + tables[1]["lineage"]["downstream"], LINEAGE)


def test_trends(forge):
    reply = answer(forge[0].get("/api/environment/trends"))
    assert reply["hasTrends"] is True
    check(
        reply["trends"], fields(one="previous current", many="newTables removedTables", whole="daysBetween")
    )
    metric = fields(text="label changeLabel direction sentiment", number="previous current change")
    check(reply["trends"]["metrics"], metric)


@pytest.mark.parametrize("path", ["environment-scan/{}", "environment/aggregate"])
def test_diagrams_and_workbooks(forge, path):
    http, scan = forge
    base = f"/api/{path.format(scan)}"
    graph = answer(http.get(f"{base}/erd"))
    node = fields(
        text="tableFqn displayName description domain tier", flag="hasPII", whole="size rowCount x y"
    )
    check(graph["nodes"], node)
    check(graph["nodes"][0]["columns"], fields(text="name type", flag="isPK isFK", empty="description"))
    check(graph["edges"], fields(text="id source target edgeType label"))
    named = {"id", "source", "target", "edgeType", "label", "sourceColumn", "targetColumn", "confidence"}
    assert {name for edge in graph["edges"] for name in edge} == named | {"entityType"}
    check(graph["stats"], EDGE_COUNTS)
    assert "Customer" in graph["domains"]
    check(answer(http.get(f"{base}/erd?format=mermaid")), fields(text="erd lineage"))

    reply = http.get(f"{base}/export?format=excel")
    name = "estate-report-aggregate" if "aggregate" in path else f"environment-report-{scan[:8]}"
    assert reply.headers["content-disposition"] == f'attachment; filename="{name}.xlsx"'
    inventory = openpyxl.load_workbook(BytesIO(reply.content))["Table Inventory"]
    assert inventory.max_row - 1 == len(graph["nodes"]) == (9 if "aggregate" in path else 8)


def test_relationships_and_overrides(forge):
    http, scan = forge
    reply = answer(http.get(f"/api/environment/{scan}/relationships"))
    check(reply, fields(many="edges", flag="truncated"))
    check(reply["summary"], EDGE_COUNTS)

    path = f"/api/environment/{scan}/overrides"
    asked = {
        "scope": "schema",
        "target": "shop.sales",
        "action": "remap",
        "newDomain": "A",
        "newSubdomain": "B",
    }
    made = http.post(path, json=asked)
    override = made.json()["override"]
    assert made.status_code == 201 and asked.items() <= override.items()
    assert answer(http.get(path)) == {"overrides": [override]}
    assert answer(http.delete(path, params={"id": override["id"]})) == {"ok": True}
    assert answer(http.get(path)) == {"overrides": []}


BY_ID = [f"GET environment-scan/{{}}{end}" for end in ("", "/progress", "/erd", "/export")]
BY_ID += [f"GET environment/{{}}/{end}" for end in ("summary", "relationships", "overrides")]
BY_ID += [
    "DELETE environment-scan/{}",
    "DELETE environment/{}/overrides?id=1",
    "GET environment/trends?estateId={}",
]


@pytest.mark.parametrize("route", BY_ID)
def test_an_id_is_a_uuid_of_a_scan(forge, route):
    method, path = route.split()
    for scan, status in (("7", 400), ("00000000-0000-4000-8000-000000000000", 404)):
        reply = forge[0].request(method, f"/api/{path.format(scan)}")
        assert (reply.status_code, list(reply.json())) == (status, ["error"])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "ucMetadata"),
        ({"ucMetadata": " , "}, "empty"),
        ({"ucMetadata": "a.b.c.d"}, "not a scope"),
        ({"ucMetadata": "shop\0"}, "character"),
        ({"ucMetadata": "\ud800"}, "ucMetadata"),
        ({"ucMetadata": "shop", "lineageDepth": 11}, "lineageDepth"),
        ({"ucMetadata": "shop", "lineageDirection": "up"}, "lineageDirection"),
        ({"ucMetadata": "shop", "excludeScope": "shop.sales"}, "excludeScope"),
        ({"ucMetadata": "shop", "inclusionPatterns": "a..b"}, "not a pattern"),
        ({"ucMetadata": "shop.sales", "excludedScope": "shop"}, "excluded"),
    ],
)
def test_a_bad_scan_is_refused_with_its_cause(forge, body, cause):
    reply = forge[0].post(SCANS, content=json.dumps(body), headers={"Content-Type": "application/json"})
    assert reply.status_code == 400 and cause in reply.json()["error"]
