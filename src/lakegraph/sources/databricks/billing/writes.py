"""What each billed job and pipeline wrote in the window, and in each recent month.

Table lineage keeps only the edges near the scope. Splitting by those would put the whole cost of a job on
the one of its tables that was scanned, so its outputs are read here, for the whole workspace.
"""

from collections import defaultdict
from collections.abc import Iterator

from lakegraph.model.vocab import LG, Triple
from lakegraph.sources.databricks.billing.spans import MONTH, Spans, month_division, still_holds
from lakegraph.sources.databricks.billing.usage import stamped
from lakegraph.sources.databricks.billing.usage_sql import month_text, utc_day
from lakegraph.sources.databricks.lineage.lineage import (
    TABLE_LINEAGE_TABLE,
    Node,
    data_node,
    known_only_from_lineage,
)
from lakegraph.sources.databricks.lineage.lineage_sql import RECENT, TARGET, LineageTable, end
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.system.incremental import incremental_rows, piece
from lakegraph.sources.databricks.system.system_tables import select_grant
from lakegraph.sources.source import Context
from lakegraph.store.records import Record

_SOURCE = "billed_writes"
# Lineage shows a view as the target of what it selects from, though nothing is written.
TARGET_IS_VIEW = "coalesce(target_type, '') IN ('VIEW', 'METRIC_VIEW')"


def data_asset(reading: WorkspaceReading, node: Node) -> Record:
    """Backfill looks up only those in the scope, or a narrow scan would fetch the whole workspace."""
    return {"node": node, "look_up": node[0] != "path" and reading.plan.all_scopes.covers(node[1:])}


def _statement(table: LineageTable) -> str:
    entity = table.entity()
    columns = {"writer_kind": f"lower({entity['entity_kind']})", "writer_key": entity["entity_key"]}
    columns["usage_month"] = month_text(utc_day("event_time"))
    columns["in_window"] = "unix_millis(event_time) >= :window_start"
    selected = ", ".join(f"{value} AS {name}" for name, value in (columns | end("target") | piece()).items())
    return f"""
SELECT DISTINCT {selected}
FROM {table.name}
WHERE {RECENT} AND workspace_id = :workspace
  AND unix_millis(event_time) >= :from_millis AND unix_millis(event_time) < :to_millis
  AND {entity["entity_kind"]} IN ('JOB', 'PIPELINE') AND {TARGET} IS NOT NULL AND NOT {TARGET_IS_VIEW}"""


def fetch(reading: WorkspaceReading) -> None:
    with reading.part(grant=select_grant(reading, TABLE_LINEAGE_TABLE)) as part:
        spans = Spans(reading, with_older=False)
        writers = {key for key in spans.billed if key[0] in ("job", "pipeline")}
        outputs = defaultdict(set)
        if writers or reading.plan.is_probe:
            table = LineageTable.probed(reading, TABLE_LINEAGE_TABLE)
            parameters = table.parameters | spans.parameters()
            for row in list(incremental_rows(reading, _SOURCE, _statement(table), parameters, table.name)):
                if (writer := (row["writer_kind"], row["writer_key"])) in writers:
                    for span in spans.of(row):
                        outputs[*span, *writer].add(data_node(reading, row, "target"))
        for key, nodes in outputs.items():
            if key[0] == MONTH:
                part.add(stamped(reading, key=key, wrote=sorted(nodes)))
            elif key in spans.billed_in_window:
                part.add(stamped(reading, key=key, outputs=[data_asset(reading, n) for n in sorted(nodes)]))
        spans.finish(part)


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    if not still_holds(record, context):
        return
    if record["key"][0] == MONTH:
        yield from month_division(record, _SOURCE, context)
    else:
        for output in record["outputs"]:
            asset = context.iris.of(*output["node"])
            yield context.iris.of(*record["key"]), LG.wroteInWindow, asset
            yield from known_only_from_lineage(asset, output["node"], context)


def _links(record: Record, context: Context) -> Iterator[Triple]:
    if "outputs" in record:
        yield from to_triples({**record, "outputs": [o for o in record["outputs"] if o["look_up"]]}, context)


BILLED_WRITES = WorkspaceSource(_SOURCE, fetch, to_triples, links=_links)
