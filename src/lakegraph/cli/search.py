"""`lakegraph search`."""

from dataclasses import asdict
from typing import Annotated

import typer

from lakegraph.cli.common import DataDirOption, Format, FormatOption, ProfileOption
from lakegraph.cli.output import note, print_json, print_rows
from lakegraph.cli.policy import graph_from


def search(
    words: Annotated[list[str], typer.Argument(metavar="WORD...", help="All must match.")],
    type: Annotated[list[str] | None, typer.Option("--type", help="Only assets of this type.")] = None,
    limit: Annotated[int, typer.Option("--limit", help="The most hits.")] = 20,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Find assets by name, column, comment, owner, tag or annotation."""
    found = graph_from(data_dir, profile).search(" ".join(words), type or (), limit)
    if format is Format.JSON:
        print_json(found.as_json())
        return
    rows = [asdict(hit) | {"matched": ", ".join([*hit.matched, *hit.columns])} for hit in found.hits]
    print_rows(("ref", "name", "type", "owner", "reads_30d", "matched"), rows, format)
    note(f"{len(rows):,} of {found.total:,} hits.", "dim")
