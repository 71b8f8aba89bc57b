"""Working out what people ask first, so that no first question waits."""

from contextlib import suppress

from lakegraph.answers.search.index import index_of
from lakegraph.api.overviews import Overviews
from lakegraph.curation.view import View
from lakegraph.model.errors import LakegraphError
from lakegraph.rules.policy_file import load_policy
from lakegraph.scan.run import ScanResult
from lakegraph.server.state.scan_history import history_of
from lakegraph.settings import Settings
from lakegraph.store.workspaces import WorkspaceStore


def prepare_answers(settings: Settings, scan: ScanResult) -> None:
    """Whatever fails here fails again for the one who asks, and is reported then."""
    workspace = WorkspaceStore.of(settings.data_dir, scan.manifest.identity.workspace_id)
    with suppress(LakegraphError, OSError):
        snapshot = View.of(scan.snapshot, policy := load_policy(settings)).graph()
        overviews, history = (
            Overviews(snapshot, snapshot.open(), policy.cost),
            history_of(settings, workspace),
        )
        overviews.orphans()
        for by in (None, "team"):  # The Cost page opens with both.
            overviews.cost(by)
            overviews.cost_months(by)
        overviews.summary()
        # After an upgrade its trend rebuilds every kept scan, which no scan should wait for.
        if history.needs_no_old_graph():
            overviews.scorecard(history, top_offenders=1)
        index_of(snapshot)
