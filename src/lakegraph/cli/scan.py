"""`lakegraph scan`."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from lakegraph.cli.common import DataDirOption, Format, FormatOption, ProfileOption, settings_from
from lakegraph.cli.output import note, warn
from lakegraph.cli.policy import ConfigOption, policy_from, with_config
from lakegraph.memory import collector_slowed
from lakegraph.model.kinds import sources_of

if TYPE_CHECKING:
    from lakegraph.scan.run import ScanResult
    from lakegraph.scan.scoping import ScopeOptions
    from lakegraph.settings import Settings
    from lakegraph.store.scope import Scope

ScopeArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[SCOPE]...",
        help="A catalog, catalog.schema or catalog.schema.table. By default, all.",
        show_default=False,
    ),
]
ExcludeOption = Annotated[
    list[str] | None,
    typer.Option(
        "--exclude",
        metavar="PATTERN",
        help="Leave out matches, such as 'tmp_*' or 'dev.*'. A scan's exclusions hold until they are lifted.",
        show_default=False,
    ),
]


@collector_slowed()  # Importing the SDK alone makes a few hundred thousand objects.
def scan(
    scopes: ScopeArgument = None,
    exclude: ExcludeOption = None,
    shallow: Annotated[bool, typer.Option("--shallow", help="Run no statement for each table.")] = False,
    full: Annotated[
        bool, typer.Option("--full", help="Read every table, view and day, changed or not.")
    ] = False,
    accept_loss: Annotated[
        bool, typer.Option("--accept-loss", help="Agree that the assets which vanished in a mass are gone.")
    ] = False,
    format: FormatOption = Format.TABLE,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Read the workspace and build a new snapshot of its graph."""
    from lakegraph.scan.scoping import ScopeOptions
    from lakegraph.server.state.notifying import failure_text, tell_of_failure, tell_of_scan
    from lakegraph.server.state.workspaces import credentials_of

    settings = with_config(settings_from(data_dir, profile), config)
    settings = settings.model_copy(
        update={"shallow": shallow or settings.shallow, "full": full or settings.full}
    )
    scope = scope_from(scopes, exclude, settings)
    scope_options = ScopeOptions(accepts_loss=accept_loss)
    if not scopes and settings.catalogs.strip():
        scope_options = replace(scope_options, scope_from="settings")
    elif not scopes and accept_loss:
        # Accepting a loss is no request to read more.
        scope_options = replace(scope_options, scope_from="history")
    try:
        policy_from(settings)
        result, plan_changes = scan_and_report(
            credentials_of(settings), settings, scope, format, scope_options
        )
    except BrokenPipeError:
        raise  # The scan was saved, and the next one tells of it.
    except Exception as error:
        _print_remarks(tell_of_failure(settings, failure_text(error)))
        raise
    _print_remarks(tell_of_scan(settings, result, plan_changes))


def _print_remarks(remarks: list[tuple[str, bool]]) -> None:
    for text, is_warning in remarks:
        (warn if is_warning else note)(text)


def scope_from(scopes: list[str] | None, exclude: list[str] | None, settings: "Settings") -> "Scope":
    from lakegraph.store.scope import Scope

    return Scope.parse(
        scopes or [name for name in settings.catalogs.split(",") if name.strip()], exclude or []
    )


def scan_and_report(
    credentials: Mapping[str, str],
    settings: "Settings",
    scope: "Scope",
    format: Format,
    scope_options: "ScopeOptions",
) -> tuple["ScanResult", list[str]]:
    """The scan, and how it changed the plans to retire tables."""
    from lakegraph.cli.coverage import note_gaps, print_coverage
    from lakegraph.cli.progress import progress_display
    from lakegraph.scan import run
    from lakegraph.scan.keeping import deletion_notice
    from lakegraph.server.state.durable.state import user_state
    from lakegraph.server.state.preparing import prepare_answers
    from lakegraph.server.state.retiring import judge_plans
    from lakegraph.sources.vanishing import loss_notice

    with progress_display() as progress:
        result = run.scan(
            credentials, settings, scope, progress, partial(user_state, settings), scope_options
        )
        progress.phase("answers")
        prepare_answers(settings, result)
    manifest = result.manifest
    this_scan = [row for row in manifest.coverage if row.read_at == manifest.clock]
    print_coverage(this_scan, format, with_counts=True)
    note_gaps(this_scan, manifest.identity)
    for row in this_scan:
        if row.source in sources_of("detailReadAt") and row.state == "complete" and row.reason:
            note(f"\nDelta detail and history: {row.reason}.")
    for pattern in scope.requests[0].exclude:
        if not any(
            row.state == "skipped" and (row.reason or "").endswith(f" {pattern}") for row in this_scan
        ):
            warn(f"The pattern {pattern} excluded nothing.")
    if manifest.excluded:
        note(f"\nExcluded until `lakegraph exclusions lift`: {', '.join(manifest.excluded)}.")
    if result.previous and result.previous.identity.user != manifest.identity.user:
        warn(f"The last scan ran as {result.previous.identity.user}, who may see other assets.")
    if carried := {file.source for file in manifest.files if file.read_at != manifest.clock}:
        note(f"\nCarried forward from earlier scans, in whole or in part: {', '.join(sorted(carried))}.")
    if result.deleted:
        note(f"\n{deletion_notice(result.deleted)}")
    note(
        f"\nSaved scan {manifest.scan_id} of {manifest.identity.host} in "
        f"{sum(result.seconds_by_phase.values()):.1f} s, with {manifest.rest_calls:,} REST calls "
        f"and {manifest.statements:,} SQL statements, which kept the warehouse busy for "
        f"{manifest.warehouse_seconds or 0:,.1f} s.",
        "green",
    )
    for line in (plan_changes := judge_plans(settings, result)):
        note(line)
    if manifest.unseen:
        warn(loss_notice(manifest))
    return result, plan_changes
