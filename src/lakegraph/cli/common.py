"""The options that all commands share, and how they find their graph."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from lakegraph.curation.editing import Editor
    from lakegraph.settings import Settings
    from lakegraph.store.snapshot import Snapshot
    from lakegraph.store.workspaces import WorkspaceStore


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


DataDirOption = Annotated[
    Path | None,
    typer.Option(
        "--data-dir", help="Where scans are kept; LAKEGRAPH_DATA_DIR by default.", show_default=False
    ),
]
ProfileOption = Annotated[
    str | None,
    typer.Option(
        "--profile", help="The Databricks profile to use; a,b answers from several.", show_default=False
    ),
]
FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print results.")]
ScanOption = Annotated[
    str | None,
    typer.Option(
        "--scan",
        metavar="SCAN",
        help="Answer from a kept scan: its id or number, latest, previous or a date.",
        show_default=False,
    ),
]
LimitOption = Annotated[
    int, typer.Option("--limit", min=1, help="Rows shown of each list; JSON and CSV have all.")
]


def settings_from(data_dir: Path | None, profile: str | None) -> "Settings":
    from lakegraph.settings import load_settings

    return load_settings(data_dir, profile)


def workspace_from(settings: "Settings") -> "WorkspaceStore":
    from lakegraph.store.workspaces import choose_workspace

    return choose_workspace(settings.data_dir, settings.profile)


def current_snapshot(settings: "Settings", scan: str | None = None) -> "Snapshot":
    """Or that of the scan that `--scan` names."""
    from lakegraph.building.current import current_snapshot
    from lakegraph.scan.history import snapshot_of

    return current_snapshot(settings) if scan is None else snapshot_of(settings, scan)


def editor_from(settings: "Settings") -> "Editor":
    """For a command that edits user state. Its graph has the edits so far, and may have outdated findings."""
    from lakegraph.curation.editing import Editor, local_user
    from lakegraph.curation.view import unjudged
    from lakegraph.server.state.durable.state import user_state

    state = user_state(settings, workspace_from(settings))
    return Editor(state, unjudged(current_snapshot(settings), state).open(), local_user())
