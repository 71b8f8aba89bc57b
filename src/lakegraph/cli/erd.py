"""`lakegraph erd`."""

from dataclasses import asdict
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from lakegraph.cli.answer_footer import print_footer
from lakegraph.cli.common import (
    DataDirOption,
    Format,
    ProfileOption,
    ScanOption,
    current_snapshot,
    settings_from,
)
from lakegraph.cli.output import note, print_json, print_rows, say, warn

if TYPE_CHECKING:
    from lakegraph.answers.estate.diagram import ErdEdge

# Mermaid's defaults for maxTextSize and maxEdges.
_MOST_CHARACTERS, _MOST_EDGES = 50_000, 500
_COLUMNS = ("kind", "source", "source_columns", "target", "target_columns", "confidence", "is_current")


class ErdFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MERMAID_ER = "mermaid-er"
    MERMAID_FLOW = "mermaid-flow"


class Edges(StrEnum):
    """`EdgeKind` again, so that `--help` loads no graph library."""

    DECLARED = "declared"
    IMPLICIT = "implicit"
    LINEAGE = "lineage"
    NONE = "none"


def erd(
    scopes: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SCOPE]...", help="Catalogs, schemas or tables; by default all."),
    ] = None,
    domain: Annotated[str | None, typer.Option("--domain", help="Only the tables of this domain.")] = None,
    edges: Annotated[
        list[Edges] | None, typer.Option("--edges", case_sensitive=False, help="Only this kind; repeatable.")
    ] = None,
    format: Annotated[
        ErdFormat, typer.Option("--format", case_sensitive=False, help="How to print results.")
    ] = ErdFormat.TABLE,
    scan: ScanOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Show how tables relate: declared keys, implicit keys and lineage."""
    from lakegraph.answers.estate.diagram import EdgeKind
    from lakegraph.answers.estate.erd import erd
    from lakegraph.exports.mermaid import DIAGRAMS

    store = current_snapshot(settings_from(data_dir, profile), scan).open()
    kinds = [EdgeKind(kind) for kind in edges if kind is not Edges.NONE] if edges else None
    answer = erd(store, scopes or (), domain, kinds)
    if format is ErdFormat.JSON:
        print_json(asdict(answer))
        return
    if format in DIAGRAMS:
        diagram = DIAGRAMS[format](answer, (gap.source for gap in answer.gaps))
        say(diagram.rstrip())
        if len(diagram) > _MOST_CHARACTERS or (
            format is ErdFormat.MERMAID_FLOW and len(answer.edges) > _MOST_EDGES
        ):
            warn("Mermaid's default limits refuse a diagram this large. Name a smaller scope, or a domain.")
    else:
        print_rows(_COLUMNS, map(_row, answer.edges), Format(format))
    counts = ", ".join(f"{count:,} {kind}" for kind, count in answer.counts.items())
    summary = f"Tables: {len(answer.tables):,}. Edges between them: {counts or 'none asked for'}."
    print_footer(answer.gaps, [summary], answer.basis, say if format is ErdFormat.TABLE else note)


def _row(edge: "ErdEdge") -> dict[str, object]:
    return vars(edge) | {
        "source_columns": ", ".join(edge.source_columns),
        "target_columns": ", ".join(edge.target_columns),
    }
