"""Folding the events that a server has received into their import."""

from lakegraph.model.errors import Conflict
from lakegraph.scan.importing import Amendment, amend
from lakegraph.settings import Settings
from lakegraph.sources.imports.openlineage.folding import FoldedEvents
from lakegraph.sources.imports.openlineage.importer import OPENLINEAGE
from lakegraph.store.inbox import Inbox, events_at
from lakegraph.store.workspaces import WorkspaceStore

STREAM = "http-events"


def fold_inbox(settings: Settings, store: WorkspaceStore, inbox: Inbox) -> None:
    """If it is interrupted, the same events are folded again, which changes nothing."""
    batch = inbox.close_batch()

    def change(amendment: Amendment) -> None:
        if (old := amendment.imports.get(STREAM)) and old.source != OPENLINEAGE.name:
            raise Conflict(f"An import of {old.source} has taken the name {STREAM}. Remove it.")
        folded = FoldedEvents(amendment.records(STREAM) if old else ())
        for path in batch:
            for event in events_at(path):
                folded.add(event)
        amendment.put(OPENLINEAGE.name, STREAM, list(folded.records()))

    if batch:
        amend(settings, store, change, is_batch=True)
    for path in batch:
        path.unlink(missing_ok=True)
