"""An export as chunks of bytes, for the command line and for HTTP alike."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack
from itertools import islice
from tempfile import TemporaryFile

from pyoxigraph import Store

from lakegraph.answers.canvas.asset_map import asset_map, streamed
from lakegraph.answers.canvas.asset_table import AssetTable
from lakegraph.answers.selection import Selection, select_assets
from lakegraph.api.graph import Graph
from lakegraph.exports.asset_csv import asset_csv
from lakegraph.exports.asset_json import asset_json
from lakegraph.exports.drawio import drawio
from lakegraph.exports.excerpt import part_of_graph
from lakegraph.exports.focus import focus_csv
from lakegraph.exports.formats import OF_THE_BILL, ExportFormat
from lakegraph.exports.mermaid import asset_flowchart
from lakegraph.exports.rdf import WRITERS, rdf_chunks, whole_graph
from lakegraph.exports.sheets import Sheet
from lakegraph.exports.statements import Statements
from lakegraph.exports.workbook import write_workbook
from lakegraph.exports.workbook_sheets import estate_sheets
from lakegraph.model.errors import BadInput
from lakegraph.model.phrases import listed

Chunks = Generator[bytes, None, None]

MOST_DRAWN = {"assets": 3_000, "edges": 15_000}
_DIAGRAMS = {ExportFormat.MERMAID: asset_flowchart, ExportFormat.DRAWIO: drawio}
_LISTS = {ExportFormat.JSON: asset_json, ExportFormat.CSV: asset_csv}
_PIECES_IN_A_CHUNK = 500
_BYTES_IN_A_CHUNK = 2**20


def chosen(store: Store, scopes: list[str] | None, asset: str | None, depth: int | None) -> Selection:
    if depth is not None and asset is None:
        raise BadInput("A depth counts steps from an asset. Name the asset too, or leave the depth out.")
    return select_assets(store, scopes or (), asset, 1 if depth is None else depth)


def exported(store: Store, format_: ExportFormat, selection: Selection) -> Chunks:
    """What can be refused is refused here, before the first chunk is asked for."""
    if format_ in WRITERS:
        part = selection.assets
        return rdf_chunks(whole_graph(store) if part is None else part_of_graph(store, part), format_)
    if format_ is ExportFormat.XLSX:
        return _workbook(estate_sheets(store, selection))
    table = AssetTable(store, selection)
    if format_ in _LISTS:
        return encoded(_LISTS[format_](streamed(store, table)))
    _check_size(selection, "assets", len(table.iris))
    assets = asset_map(store, table).annotated(store)
    _check_size(selection, "edges", len(assets.edges))
    return encoded(_DIAGRAMS[format_](assets))


def refuse_misfits(format_: ExportFormat, *, has_part: bool, month: str | None, team: str | None) -> None:
    if format_ not in OF_THE_BILL and (month or team):
        raise BadInput(f"Only {listed(OF_THE_BILL)} take a month or a team.")
    if format_ in OF_THE_BILL and has_part:
        raise BadInput(f"{format_} holds a month's bill, and takes no scope, asset or depth.")
    if format_ is ExportFormat.FOCUS and team:
        raise BadInput("focus holds the whole bill, with the team in x_Team. A statement takes a team.")


def bill_exported(
    graph: Graph, format_: ExportFormat, month: str | None, team: str | None
) -> tuple[str, Chunks]:
    """The month, which is by default the last that has ended, and its file."""
    period, lines = graph.charge_lines(month, by_asset=True)
    if format_ is ExportFormat.FOCUS:
        return str(period.month), encoded(focus_csv(period, lines))
    statements = Statements(graph.cost(by="team", month=period.month), lines, team)
    is_csv = format_ is ExportFormat.STATEMENT_CSV
    return str(period.month), encoded(statements.csv()) if is_csv else _workbook(statements.sheets())


def encoded(pieces: Iterator[str]) -> Chunks:
    while chunk := "".join(islice(pieces, _PIECES_IN_A_CHUNK)):
        yield chunk.encode(errors="replace")


def _workbook(sheets: Iterable[Sheet]) -> Chunks:
    """It is finished before any of it is sent, so that a failure is an error and not a broken file."""
    with ExitStack() as unless_written:
        file = unless_written.enter_context(TemporaryFile())
        write_workbook(sheets, file)
        unless_written.pop_all()

    def chunks() -> Chunks:
        with file:
            file.seek(0)
            while chunk := file.read(_BYTES_IN_A_CHUNK):
                yield chunk

    return chunks()


def _check_size(selection: Selection, what: str, count: int) -> None:
    if count > MOST_DRAWN[what]:
        raise BadInput(
            f"A diagram holds up to {MOST_DRAWN[what]:,} {what}, and there are {count:,} in "
            f"{selection.title[:200]}. Choose a narrower scope, or one asset with a small depth. "
            "json and csv have no limit."
        )
