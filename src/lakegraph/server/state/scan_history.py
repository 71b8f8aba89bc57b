"""A workspace's own kept scans, as the scorecard takes them for its trend."""

from functools import partial

from lakegraph.answers.scorecard.history import ScoreHistory
from lakegraph.scan.history import own_manifests, snapshot_of
from lakegraph.settings import Settings
from lakegraph.stopping import to_the_end
from lakegraph.store.workspaces import WorkspaceStore


def history_of(settings: Settings, workspace: WorkspaceStore) -> ScoreHistory:
    # A scan and the imports that followed it are one point.
    own = list({manifest.clock: manifest.scan_id for manifest in own_manifests(workspace)}.values())
    return ScoreHistory(workspace, own, to_the_end()(partial(snapshot_of, settings)))
