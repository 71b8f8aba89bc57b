"""Judging the plans to retire tables again, once a scan has been saved."""

from lakegraph.actions.retire.plans import PLAN
from lakegraph.actions.retire.steps import Planner, note_scan
from lakegraph.curation.view import View
from lakegraph.model.errors import LakegraphError
from lakegraph.rules.policy_file import load_policy
from lakegraph.scan.run import ScanResult
from lakegraph.server.state.durable.state import user_state
from lakegraph.settings import Settings
from lakegraph.store.user_state import UserState
from lakegraph.store.workspaces import WorkspaceStore


def judge_plans(settings: Settings, scan: ScanResult) -> list[str]:
    """A line for each table whose state changed. A failure is one more line, and never fails the scan."""
    workspace = WorkspaceStore.of(settings.data_dir, scan.manifest.identity.workspace_id)
    try:
        if not UserState(workspace).entries(PLAN):
            return []
        snapshot = View.of(scan.snapshot, load_policy(settings)).premises()
        return note_scan(Planner(snapshot, user_state(settings, workspace), "lakegraph"))
    except (LakegraphError, OSError) as error:
        return [f"The plans to retire tables were not judged: {error}"]
