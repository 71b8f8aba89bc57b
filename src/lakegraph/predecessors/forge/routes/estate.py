"""The aggregate, one table, trends, and the diagram and workbook of a scan or of the aggregate."""

from io import BytesIO
from typing import Any, Literal

from fastapi import APIRouter, Response

from lakegraph.answers.estate.diagram import Diagram, EdgeKind
from lakegraph.answers.selection import Selection
from lakegraph.exports.mermaid import er_diagram, flow_diagram
from lakegraph.exports.workbook import MEDIA_TYPE, write_workbook
from lakegraph.exports.workbook_sheets import estate_sheets
from lakegraph.predecessors.forge.erd import erd_graph, relationships
from lakegraph.predecessors.forge.scans import find
from lakegraph.predecessors.forge.shapes import Aggregate, ErdGraph, ErdText, OneTable, Relationships, Trends
from lakegraph.predecessors.forge.views import ScanView, ScanViews
from lakegraph.server.routes.queueing import queued
from lakegraph.server.state.service import Service

ErdFormat = Literal["json", "mermaid"]
_WORKBOOK: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {MEDIA_TYPE: {}}}}}


def add_routes(routes: APIRouter, service: Service, views: ScanViews) -> None:
    def drawn(view: ScanView, format: ErdFormat, domain: str | None, *switches: str) -> ErdGraph | ErdText:
        kinds = [kind for kind, switch in zip(EdgeKind, switches, strict=True) if switch != "false"]
        diagram = views.diagram(view, domain, kinds)
        if format == "json":
            return erd_graph(diagram, view.estate, view.unread())
        flows = Diagram(diagram.tables, [edge for edge in diagram.edges if edge.kind is EdgeKind.LINEAGE])
        return ErdText(erd=er_diagram(diagram, view.unread()), lineage=flow_diagram(flows, view.unread()))

    @routes.get("/environment/aggregate", summary="All scans together: the current snapshot")
    @queued("answer")
    def aggregate() -> Aggregate:
        return views.aggregate()

    @routes.get("/environment/table/{fqn}", summary="One table of the current snapshot")
    @queued("answer")
    def one_table(fqn: str) -> OneTable:
        return views.table(fqn)

    @routes.get("/environment/trends", summary="A scan against the last one like it")
    @queued("report")
    def trends(estateId: str | None = None) -> Trends:
        return views.trends(find(service, estateId) if estateId else None)

    @routes.get("/environment/aggregate/erd", summary="The diagram of the current snapshot")
    @queued("answer")
    def aggregate_erd(
        format: ErdFormat = "json",
        domain: str | None = None,
        includeImplicit: str = "true",
        includeLineage: str = "true",
    ) -> ErdGraph | ErdText:
        return drawn(views.whole(), format, domain, "true", includeImplicit, includeLineage)

    @routes.get("/environment-scan/{id}/erd", summary="The diagram of a scan")
    @queued("answer")
    def scan_erd(
        id: str,
        format: ErdFormat = "json",
        domain: str | None = None,
        includeFKs: str = "true",
        includeImplicit: str = "true",
        includeLineage: str = "true",
    ) -> ErdGraph | ErdText:
        return drawn(views.of(find(service, id)), format, domain, includeFKs, includeImplicit, includeLineage)

    @routes.get("/environment/{id}/relationships", summary="The keys and lineage among a scan's tables")
    @queued("answer")
    def scan_relationships(id: str) -> Relationships:
        view = views.of(find(service, id))
        return relationships(
            erd_graph(views.diagram(view, None, tuple(EdgeKind)), view.estate, view.unread())
        )

    @routes.get("/environment/aggregate/export", summary="The workbook of the current snapshot", **_WORKBOOK)
    @queued("report")
    def aggregate_export(format: Literal["excel"] = "excel") -> Response:
        return _workbook(views.whole(), Selection(), "estate-report-aggregate")

    @routes.get("/environment-scan/{id}/export", summary="The workbook of a scan", **_WORKBOOK)
    @queued("report")
    def scan_export(id: str, format: Literal["excel"] = "excel") -> Response:
        view = views.of(scan := find(service, id))
        tables = tuple(table.facts["iri"] for table in view.estate.tables.values())
        return _workbook(view, Selection(tables, scan.asked.ucMetadata), f"environment-report-{scan.id[:8]}")


def _workbook(view: ScanView, selection: Selection, name: str) -> Response:
    write_workbook(estate_sheets(view.store, selection, view.estate), stream := BytesIO())
    headers = {"Content-Disposition": f'attachment; filename="{name}.xlsx"'}
    return Response(stream.getvalue(), media_type=MEDIA_TYPE, headers=headers)
