"""`lakegraph scans`, `pin`, `unpin` and `retention`."""

from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lakegraph.cli.common import (
    DataDirOption,
    Format,
    FormatOption,
    ProfileOption,
    settings_from,
    workspace_from,
)
from lakegraph.cli.output import note, print_json, print_rows, print_table

if TYPE_CHECKING:
    from lakegraph.settings import Settings

ScanArgument = Annotated[str, typer.Argument(help="Its id or number, latest, previous or a date.")]


def scans(
    format: FormatOption = Format.TABLE, data_dir: DataDirOption = None, profile: ProfileOption = None
) -> None:
    """List the kept scans, the oldest first."""
    from lakegraph.scan.history import KeptScan, kept_scans

    kept = kept_scans(settings_from(data_dir, profile))
    rows = [asdict(scan) | {"incomplete": ", ".join(scan.incomplete)} for scan in kept]
    if format is Format.JSON:
        print_json([asdict(scan) for scan in kept])
    elif format is Format.CSV:
        print_rows([field.name for field in fields(KeptScan)], rows, format)
    else:
        for row in rows:
            row["time (UTC)"] = row["time"][:19].replace("T", " ")
            row["status"] = ", ".join(name for name in ("current", "aside", "pinned") if row[name])
        print_table(("id", "status", "time (UTC)", "scope", "identity", "incomplete"), rows)


def pin(
    scan: ScanArgument,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Keep a scan, whatever the retention policy says."""
    _set_pinned(scan, format, settings_from(data_dir, profile), is_pinned=True)


def unpin(
    scan: ScanArgument,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Leave a pinned scan to the retention policy again."""
    _set_pinned(scan, format, settings_from(data_dir, profile), is_pinned=False)


def _number(help: str) -> Any:
    return typer.Option(metavar="N", help=help, show_default=False)


def retention(
    all_days: Annotated[int | None, _number("Keep every scan for N days.")] = None,
    daily_days: Annotated[int | None, _number("Keep each day's last scan for N days.")] = None,
    monthly_months: Annotated[int | None, _number("Keep each month's last scan for N months.")] = None,
    newest: Annotated[int | None, _number("Keep the newest N scans, however old.")] = None,
    format: FormatOption = Format.TABLE,
    data_dir: DataDirOption = None,
    profile: ProfileOption = None,
) -> None:
    """Show or change which scans the workspace keeps."""
    from lakegraph.curation.editing import local_user
    from lakegraph.server.state.kept_history import change_retention

    settings = settings_from(data_dir, profile)
    given = {
        "all_days": all_days,
        "daily_days": daily_days,
        "monthly_months": monthly_months,
        "newest": newest,
    }
    changes = {name: number for name, number in given.items() if number is not None}
    store = workspace_from(settings)
    report = change_retention(settings, store, local_user(), changes)
    policy = report.policy.model_dump()
    if format is Format.JSON:
        print_json(vars(report) | {"policy": policy})
        return
    print_rows(list(policy), [policy], format)
    note(f"Pinned: {', '.join(report.pinned) or 'none'}.")
    if report.expired:
        note(f"The next scan deletes {', '.join(report.expired)}. `lakegraph pin` keeps one.", "yellow")


def _set_pinned(name: str, format: Format, settings: "Settings", *, is_pinned: bool) -> None:
    from lakegraph.curation.editing import local_user
    from lakegraph.server.state import kept_history

    store = workspace_from(settings)
    scan = kept_history.pin(settings, store, local_user(), name, is_pinned=is_pinned)
    if format is Format.JSON:
        print_json(asdict(scan))
    else:
        print_rows(("id", "time", "pinned"), [asdict(scan)], format)
