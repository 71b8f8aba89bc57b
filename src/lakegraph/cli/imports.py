"""`lakegraph import`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lakegraph.cli.answer_footer import say_how_many_more
from lakegraph.cli.common import (
    DataDirOption,
    Format,
    FormatOption,
    ProfileOption,
    ScanOption,
    current_snapshot,
    settings_from,
)
from lakegraph.cli.output import note, print_json, print_rows, say

if TYPE_CHECKING:
    from lakegraph.answers.imports import ImportReport

app = typer.Typer(help="Add what lies beyond the workspace. It needs no scan.", no_args_is_help=True)

# Each kind of import, with what it does and what it is given.
KINDS = {
    "dbt": (
        "Import a dbt project: its models, exposures and column lineage.",
        "Its target folder or manifest.",
    ),
    "openlineage": ("Import OpenLineage events.", "A file of JSON or JSON Lines, or a folder of them."),
    "edges": ("Import your own edges, each from a source to a target that needs it.", "A CSV file."),
    "rdf": ("Import your own triples, for your queries and shapes.", "A file of RDF."),
}
_MOST_UNMATCHED = 20
NameOption = Annotated[
    str | None,
    typer.Option("--name", help="The import of this name is replaced. By default it comes from the file."),
]


def _command(kind: str, what: str) -> Callable[..., None]:
    def command(
        path: Annotated[Path, typer.Argument(help=what)],
        name: NameOption = None,
        format: FormatOption = Format.TABLE,
        data_dir: DataDirOption = None,
        profile: ProfileOption = None,
    ) -> None:
        from lakegraph.api.imports import add_import

        report = add_import(kind, path, name, data_dir=data_dir, profile=profile)
        if format is Format.JSON:
            print_json(report.as_json())
        elif format is Format.CSV:
            print_rows(("name", "reason"), map(vars, report.unmatched), format)
        else:
            counts = f"{report.matched:,} matched, {report.outside:,} outside"
            say(f"Imported {report.name}: {counts}, {len(report.unmatched):,} unmatched.")
            _print_unmatched(report)

    return command


for _kind, (_summary, _what) in KINDS.items():
    app.command(_kind, help=_summary)(_command(_kind, _what))


@app.command("list")
def list_(
    format: FormatOption = Format.TABLE,
    scan: ScanOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """List the imports, and how their names match the scan."""
    from lakegraph.answers.imports import imports
    from lakegraph.scan.importing import store_for_imports

    settings = settings_from(data_dir, profile)
    store = store_for_imports(settings)
    has_graph = store.pointer.exists() or store.members()
    reports = imports(current_snapshot(settings, scan).open()) if has_graph else []
    if format is Format.JSON:
        print_json([report.as_json() for report in reports])
        return
    rows = (vars(report) | {"unmatched": len(report.unmatched)} for report in reports)
    print_rows(("name", "kind", "imported_at", "matched", "outside", "unmatched"), rows, format)
    for report in reports if format is Format.TABLE else ():
        _print_unmatched(report)


@app.command()
def remove(
    name: Annotated[str, typer.Argument(help="As `lakegraph import list` shows it.")],
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Take an import out of the graph. Earlier scans keep it."""
    from lakegraph.api.imports import remove_import

    remove_import(name, data_dir=data_dir, profile=profile)
    if format is Format.JSON:
        print_json({"removed": name})
    note(f"Removed the import {name}.", "green")


def _print_unmatched(report: "ImportReport") -> None:
    if report.unmatched:
        say(f"\nUnmatched in {report.name}", "bold")
    for each in report.unmatched[:_MOST_UNMATCHED]:
        say(f"  {each.name}: {each.reason}", "yellow")
    say_how_many_more(len(report.unmatched), _MOST_UNMATCHED)
