"""`lakegraph doctor`."""

from lakegraph.cli.common import DataDirOption, Format, FormatOption, ProfileOption, settings_from
from lakegraph.cli.output import note, say
from lakegraph.cli.scan import ExcludeOption, ScopeArgument, scope_from


def doctor(
    scopes: ScopeArgument = None,
    exclude: ExcludeOption = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Try each source, and print the GRANT that would open those that are denied."""
    from lakegraph.cli.coverage import note_gaps, print_coverage
    from lakegraph.cli.progress import progress_display
    from lakegraph.scan.run import probe
    from lakegraph.service.workspaces import credentials_of

    settings = settings_from(data_dir, profile)
    scope = scope_from(scopes, exclude, settings)
    with progress_display() as progress:
        identity, coverage = probe(credentials_of(settings), settings, scope, progress)
    note(f"Signed in to {identity.host} as {identity.user}. Tried a sample of each source.\n")
    print_coverage(coverage, format, with_counts=False)
    note_gaps(coverage, identity, say if format is Format.TABLE else note)
