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


# Each one's file extension and media type.
FILE_TYPES = {
    ExportFormat.JSONLD: ("jsonld", "application/ld+json"),
    ExportFormat.TURTLE: ("ttl", "text/turtle"),
    ExportFormat.NTRIPLES: ("nt", "application/n-triples"),
    ExportFormat.JSON: ("json", "application/json"),
    ExportFormat.CSV: ("csv", "text/csv"),
    ExportFormat.XLSX: ("xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    ExportFormat.MERMAID: ("mmd", "text/plain"),
    ExportFormat.DRAWIO: ("drawio", "application/vnd.jgraph.mxfile"),
}
