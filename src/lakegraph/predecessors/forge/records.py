"""An estate as Forge's details, histories, lineage and insights."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator

from pyoxigraph import Store

from lakegraph.answers.estate.report import (
    EstateReport,
    ReportedTable,
    Row,
    TableFlow,
    listed,
    percent,
    type_name,
)
from lakegraph.model.errors import UnknownName
from lakegraph.model.iris import parse
from lakegraph.model.names import parse_name
from lakegraph.predecessors.forge.shapes import (
    Count,
    ForgeColumn,
    ForgeDetail,
    ForgeHistory,
    ForgeInsight,
    ForgeLineage,
    OneTable,
    Records,
)
from lakegraph.sparql.catalogue import ask

# Writes a count of bytes or rows: `str` or `int`.
Spelling = Callable[[int], int | str]
_GAP_CATEGORIES = {
    "no_description": ("documentation", "medium"),
    "no_owner": ("ownership", "medium"),
    "no_tags": ("tagging", "low"),
    "pii_untagged": ("sensitivity", "critical"),
    "no_lineage": ("lineage", "low"),
    "stale_optimize": ("maintenance", "low"),
    "stale_vacuum": ("maintenance", "low"),
    "stale_data": ("maintenance", "medium"),
}
_SEVERITIES = {"violation": "high", "warning": "medium", "info": "low"}


def records(store: Store, estate: EstateReport, spell: Spelling) -> Records:
    columns, tables = columns_of(store, estate), estate.tables.values()
    return Records(
        details=[_detail(table, columns[table.facts["iri"]], spell) for table in tables],
        histories=[_history(table, spell) for table in tables],
        lineage=[_lineage(flow) for flow in estate.flows],
        insights=[*_suggestions(estate), *_governance_gaps(estate), *_foreign_keys(store, estate)],
    )


def one_table(
    store: Store, estate: EstateReport, typed: str, scan_id: str | None, unread: list[str]
) -> OneTable:
    if (fqn := ".".join(parse_name(typed))) not in estate.tables:
        raise UnknownName(f"No scan has read a table named {typed[:200]!r}.")
    own = records(store, estate.narrowed({fqn}), str)
    return OneTable(
        detail=own["details"][0],
        columns=json.loads(own["details"][0]["columnsJson"]),
        history=own["histories"][0],
        lineage={
            "upstream": [edge for edge in own["lineage"] if edge["targetTableFqn"] == fqn],
            "downstream": [edge for edge in own["lineage"] if edge["sourceTableFqn"] == fqn],
        },
        insights=own["insights"],
        useCases=[],
        scanId=scan_id,
        metadataCoverage={"incompleteSources": unread},
    )


def columns_of(store: Store, estate: EstateReport) -> defaultdict[str, list[ForgeColumn]]:
    found = defaultdict(list)
    for row in _of_tables(store, "erd/columns", estate):
        column = ForgeColumn(
            name=row["name"], type=row["type"], nullable=row["nullable"], comment=row["description"]
        )
        found[row["relation"]].append(column)
    return found


def confidence_word(confidence: float | None) -> str:
    return "high" if (confidence or 0) >= 0.8 else "medium" if (confidence or 0) >= 0.6 else "low"


def _of_tables(store: Store, query: str, estate: EstateReport) -> list[Row]:
    iris = [table.facts["iri"] for table in estate.tables.values()]
    return ask(store, query, relation=iris) if iris else []


def _count(value: int | None, spell: Spelling) -> Count:
    return None if value is None else spell(value)


def _detail(table: ReportedTable, columns: list[ForgeColumn], spell: Spelling) -> ForgeDetail:
    facts = table.facts
    catalog, schema, name = facts["table"].split(".", 2)
    storage_format = facts["format"] and facts["format"].lower()
    partitions, clusters = (
        json.dumps(listed(facts[key])) if facts[key] or facts["detail_read_at"] else None
        for key in ("partition_columns", "clustering_columns")
    )
    tags = [(column, {"tagName": key, "tagValue": value or ""}) for column, key, value in table.tags]
    return ForgeDetail(
        tableFqn=facts["table"],
        catalog=catalog,
        schema=schema,
        tableName=name,
        tableType=type_name(facts["type"]),
        comment=facts["comment"],
        generatedDescription=table.description.get("description"),
        format=storage_format,
        provider=storage_format,
        location=facts["location"],
        isManaged=table.is_managed,
        isManagedLocation=table.is_managed,
        owner=facts["owner"],
        sizeInBytes=_count(facts["size_bytes"], spell),
        numRows=_count(facts["rows"], spell),
        numFiles=facts["files"],
        partitionColumns=partitions,
        clusteringColumns=clusters,
        deltaMinReaderVersion=facts["reader_version"],
        deltaMinWriterVersion=facts["writer_version"],
        cdfEnabled=facts["change_data_feed"],
        autoOptimize=facts["auto_optimize"],
        tableCreatedAt=facts["created"],
        lastModified=facts["last_modified"],
        createdBy=facts["creator"],
        lastAccess=facts["last_read"],
        dataDomain=table.domain.get("domain"),
        dataSubdomain=table.domain.get("subdomain"),
        dataTier=table.tier.get("tier"),
        tierReasoning=table.tier.get("reason"),
        sensitivityLevel="confidential" if facts["is_sensitive"] else None,
        governancePriority=facts["priority"],
        governanceScore=facts["governance"],
        discoveredVia=table.discovered_via,
        propertiesJson=json.dumps(table.properties, sort_keys=True),
        columnsJson=json.dumps(columns),
        tagsJson=json.dumps([tag for column, tag in tags if not column]),
        columnTagsJson=json.dumps([{"columnName": column, **tag} for column, tag in tags if column]),
    )


def _history(table: ReportedTable, spell: Spelling) -> ForgeHistory:
    facts, findings = table.facts, table.findings["health"]
    counts = {name: int(n) for name, _, n in (each.rpartition(" ") for each in listed(facts["operations"]))}
    return ForgeHistory(
        tableFqn=facts["table"],
        lastWriteTimestamp=facts["last_write"],
        lastWriteOperation=facts["last_write_operation"],
        lastWriteRows=_count(facts["last_write_rows"], spell),
        lastWriteBytes=_count(facts["last_write_bytes"], spell),
        totalWriteOps=facts["writes"],
        totalStreamingOps=facts["streaming_writes"],
        totalOptimizeOps=facts["optimizes"],
        totalVacuumOps=facts["vacuums"],
        totalMergeOps=facts["merges"],
        lastOptimizeTimestamp=facts["last_optimize"],
        lastVacuumTimestamp=facts["last_vacuum"],
        hasStreamingWrites=table.is_streamed,
        historyDays=facts["history_days"],
        topOperationsJson=json.dumps(counts) if facts["history"] else None,
        healthScore=facts["health"],
        issuesJson=json.dumps([finding["message"] for finding in findings]),
        recommendationsJson=json.dumps([finding["remedy"] or "" for finding in findings]),
        notEvaluated=table.unjudged["health"],
    )


def _lineage(flow: TableFlow) -> ForgeLineage:
    return ForgeLineage(
        sourceTableFqn=flow.source,
        targetTableFqn=flow.target,
        sourceType=flow.source_type,
        targetType=flow.target_type,
        entityType=flow.entity_type,
        lastEventTime=flow.last_seen,
        eventCount=flow.events,
    )


def _insight(kind: str, fqn: str | None, severity: str, **payload: object) -> ForgeInsight:
    return ForgeInsight(insightType=kind, tableFqn=fqn, payloadJson=json.dumps(payload), severity=severity)


def _suggestions(estate: EstateReport) -> Iterator[ForgeInsight]:
    for row in estate.sensitive:
        yield _insight(
            "pii_detection",
            row["table"],
            "critical" if row["classification"] in ("PII", "Health") else "high",
            tableFqn=row["table"],
            columnName=row["column"],
            confidence=confidence_word(row["confidence"]),
            **{key: row[key] for key in ("classification", "reason", "regulation", "method")},
        )
    for row in estate.copies:
        similarity = percent(row["similarity"])
        yield _insight(
            "redundancy",
            row["table"],
            "high" if (similarity or 0) > 90 else "medium",
            tableA=row["table"],
            tableB=row["keep"],
            similarityPercent=similarity,
            sharedColumns=listed(row["shared_columns"]),
            **{key: row[key] for key in ("reason", "recommendation", "method")},
        )
    for row in estate.keys:
        yield _insight(
            "implicit_relationship",
            row["table"],
            "info",
            sourceTableFqn=row["table"],
            sourceColumn=row["column"],
            targetTableFqn=row["ref_table"],
            targetColumn=row["ref_column"],
            confidence=confidence_word(row["confidence"]),
            reasoning=row["reason"],
            method=row["method"],
        )
    for row in estate.products:
        yield _insight(
            "data_product",
            None,
            "info",
            productName=row["product"],
            description=row["description"],
            tables=listed(row["members"]),
            primaryDomain=row["domain"],
            maturityLevel=row["maturity"],
            ownerHint=row["owner_hint"],
            method=row["method"],
        )


def _governance_gaps(estate: EstateReport) -> Iterator[ForgeInsight]:
    for fqn, table in estate.tables.items():
        gaps = [
            {
                "category": category,
                "severity": severity,
                "detail": row["message"],
                "recommendation": row["remedy"],
            }
            for row in table.findings["governance"]
            for category, severity in [
                _GAP_CATEGORIES.get(row["rule"]) or (row["rule"], _SEVERITIES[row["severity"]])
            ]
        ]
        if gaps:
            priority = table.facts["priority"]
            yield _insight(
                "governance_gap",
                fqn,
                priority if priority in ("critical", "high") else "medium",
                tableFqn=fqn,
                overallScore=table.facts["governance"],
                gaps=gaps,
                notEvaluated=table.unjudged["governance"],
            )


def _foreign_keys(store: Store, estate: EstateReport) -> Iterator[ForgeInsight]:
    for row in _of_tables(store, "erd/declared-keys", estate):
        if row["parent"] and row["referenced"]:
            child, parent, column = (
                parse(f"<{row[end]}>").key for end in ("relation", "parent", "referenced")
            )
            # A column can be part of several foreign keys.
            if column[:3] == parent:
                yield _insight(
                    "foreign_key",
                    ".".join(child),
                    "info",
                    constraintName=row["name"],
                    tableFqn=".".join(child),
                    columnName=row["column"],
                    referencedTableFqn=".".join(parent),
                    referencedColumnName=column[-1],
                )
