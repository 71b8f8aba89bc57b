"""What joins plans to the rest: sending their notices, and judging them again after a scan."""

from dataclasses import replace

from lakegraph.actions.retire.plans import PLAN
from lakegraph.actions.retire.status import PlanStatus
from lakegraph.actions.retire.steps import Planner, announce, note_scan
from lakegraph.curation.view import View
from lakegraph.model.errors import LakegraphError
from lakegraph.rules.policy_file import load_policy
from lakegraph.scan.run import ScanResult
from lakegraph.server.state.durable.state import user_state
from lakegraph.server.state.notifying import tell_of_notices
from lakegraph.settings import Settings
from lakegraph.store.user_state import UserState
from lakegraph.store.workspaces import WorkspaceStore


def announce_and_send(
    settings: Settings, workspace: WorkspaceStore, planner: Planner, name: str
) -> PlanStatus:
    """The notes say what was sent, and what was not."""
    plan = announce(planner, name)
    remarks = tell_of_notices(settings, workspace, plan.notices)
    return replace(plan, notes=[*plan.notes, *(text for text, _ in remarks)])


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
