"""`lakegraph doctor`."""

from pathlib import Path
from typing import Annotated

import typer

from lakegraph.cli.common import DataDirOption, Format, FormatOption, ProfileOption, settings_from
from lakegraph.cli.output import note, say
from lakegraph.cli.scan import ExcludeOption, ScopeArgument, scope_from
from lakegraph.model.errors import BadInput

ReportOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Write how the workspace differs from what lakegraph assumes, with none of its names or values.",
    ),
]


def doctor(
    scopes: ScopeArgument = None,
    exclude: ExcludeOption = None,
    report: ReportOption = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Try each source, compare it with what is assumed, and print the GRANT that would open it."""
    from lakegraph.cli.coverage import note_gaps, print_coverage
    from lakegraph.cli.progress import progress_display
    from lakegraph.scan.run import probe
    from lakegraph.server.state.workspaces import credentials_of
    from lakegraph.sources.databricks.comparison import Comparison

    settings = settings_from(data_dir, profile)
    scope = scope_from(scopes, exclude, settings)
    comparison = Comparison()
    with progress_display() as progress:
        identity, coverage = probe(credentials_of(settings), settings, scope, progress, comparison)
    note(f"Signed in to {identity.host} as {identity.user}. Tried a sample of each source.\n")
    print_coverage(coverage, format, with_counts=False)
    tell = say if format is Format.TABLE else note
    note_gaps(coverage, identity, tell)
    tell(f"\n{comparison.summary}", "bold" if comparison.differences else "")
    for difference in comparison.differences:
        tell(f"  {difference}", "yellow")
    if report:
        try:
            report.write_text(comparison.report(coverage), encoding="utf-8")
        except OSError as error:
            raise BadInput(f"Could not write {report}: {error.strerror}.") from None
        note(f"Wrote {report}. It has none of the workspace's names or values.")
    elif comparison.differences:
        tell("`lakegraph doctor --report FILE` writes these for a bug report.", "dim")
