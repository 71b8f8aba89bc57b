"""A workspace's own kept scans, as the scorecard takes them for its trend."""

from functools import partial

from lakegraph.answers.scorecard.history import ScoreHistory
from lakegraph.scan.history import kept_scans, snapshot_of
from lakegraph.settings import Settings
from lakegraph.stopping import to_the_end
from lakegraph.store.workspaces import WorkspaceStore


def history_of(settings: Settings, workspace: WorkspaceStore) -> ScoreHistory:
    own = [each.id for each in kept_scans(settings) if not each.aside]
    return ScoreHistory(workspace, own, to_the_end()(partial(snapshot_of, settings)))
