"""The formats of `lakegraph export`. `--help` imports this, so it imports nothing heavy."""

from enum import StrEnum


class ExportFormat(StrEnum):
    JSONLD = "jsonld"
    TURTLE = "turtle"
    NTRIPLES = "ntriples"
    JSON = "json"
    CSV = "csv"
    XLSX = "xlsx"
    MERMAID = "mermaid"
    DRAWIO = "drawio"
    FOCUS = "focus"
    STATEMENT_CSV = "statement-csv"
    STATEMENT_XLSX = "statement-xlsx"


OF_THE_BILL = (ExportFormat.FOCUS, ExportFormat.STATEMENT_CSV, ExportFormat.STATEMENT_XLSX)
_CSV = ("csv", "text/csv")
_XLSX = ("xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")
# Each one's file extension and media type.
FILE_TYPES = {
    ExportFormat.JSONLD: ("jsonld", "application/ld+json"),
    ExportFormat.TURTLE: ("ttl", "text/turtle"),
    ExportFormat.NTRIPLES: ("nt", "application/n-triples"),
    ExportFormat.JSON: ("json", "application/json"),
    ExportFormat.CSV: _CSV,
    ExportFormat.XLSX: _XLSX,
    ExportFormat.MERMAID: ("mmd", "text/plain"),
    ExportFormat.DRAWIO: ("drawio", "application/vnd.jgraph.mxfile"),
    ExportFormat.FOCUS: _CSV,
    ExportFormat.STATEMENT_CSV: _CSV,
    ExportFormat.STATEMENT_XLSX: _XLSX,
}
