"""`lakegraph annotate`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from lakegraph.cli.common import (
    DataDirOption,
    Format,
    FormatOption,
    ProfileOption,
    editor_from,
    settings_from,
)
from lakegraph.cli.output import note as tell
from lakegraph.cli.output import print_json, print_rows
from lakegraph.model.csv_files import LARGEST_FILE
from lakegraph.model.errors import BadInput


def annotate(
    assets: Annotated[
        list[str] | None, typer.Argument(metavar="[ASSET]...", help="An fqn, job:ID and the like, or an IRI.")
    ] = None,
    tag: Annotated[list[str] | None, typer.Option("--tag", help="A tag to add.")] = None,
    untag: Annotated[list[str] | None, typer.Option("--untag", help="A tag to remove.")] = None,
    note: Annotated[str | None, typer.Option("--note", help="The note, in place of the old one.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Remove the tags and the note first.")] = False,
    file: Annotated[
        Path | None,
        typer.Option("--import", help="A CSV file to add, with the columns asset, tags and note."),
    ] = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Tag or note assets and columns. With no asset, list all annotations."""
    from lakegraph.curation import annotation_csv, annotations

    is_change = tag or untag or note is not None or clear
    if file and (assets or is_change):
        raise BadInput("--import takes its assets, tags and notes from the file. Give it alone.")
    if is_change and not assets:
        raise BadInput("Name the assets to annotate.")
    editor = editor_from(settings_from(data_dir, profile))
    if file:
        with file.open("rb") as stream:
            found = annotation_csv.import_csv(editor, stream.read(LARGEST_FILE + 1), str(file))
    elif assets:
        change = annotations.AnnotationEdit(
            tag or (), note or "", untag or (), clear, clear or note is not None
        )
        found = annotations.annotate(editor, assets, change)
    else:
        found = annotations.annotations(editor.store, editor.state.entries(annotations.KIND))
    if format is Format.JSON:
        print_json([asdict(each) for each in found])
    else:
        rows = [asdict(each) | {"tags": ", ".join(each.tags)} for each in found]
        print_rows(("asset", "tags", "note", "author", "updated"), rows, format)
    if gone := sum(each.iri is None for each in found):
        tell(f"{gone:,} of these are of assets that the graph now lacks.", "dim")
