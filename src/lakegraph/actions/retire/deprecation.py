"""The tag by which Unity Catalog shows a table as deprecated. It is drafted here, and never published."""

from collections.abc import Iterable, Set

from lakegraph.actions.writeback import drafts, log
from lakegraph.actions.writeback.changes import by_hand
from lakegraph.curation.editing import Editor
from lakegraph.curation.subjects import locate
from lakegraph.model.vocab import Term
from lakegraph.store.user_state import Entry

_KEY, _VALUE = "system.certification_status", "deprecated"


def draft_tags(editor: Editor, tables: Iterable[Term]) -> None:
    changes = (by_hand(editor.store, table[1:-1], tags={_KEY: _VALUE}) for table in tables)
    drafts.draft(editor, [change for each in changes for change in each])


def withdraw_tags(editor: Editor, tables: Set[Term]) -> None:
    """Discards the drafts that wait, and drafts the undoing of those that were published."""

    def of_the_tag(entries: list[Entry]) -> dict[Term, Entry]:
        found = ((locate(editor.store, e.body["subject"]), e) for e in entries if e.body["key"] == _KEY)
        return {table: entry for table, entry in found if table and table in tables}

    waiting = of_the_tag(editor.state.entries(drafts.KIND)).values()
    drafts.discard(editor, [entry.key for entry in waiting if entry.body["after"] == _VALUE])
    published = [entry for entry in editor.state.entries(log.KIND) if entry.body["outcome"] in log.REVERTIBLE]
    for entry in of_the_tag(published).values():
        if entry.body["after"] == _VALUE:
            drafts.revert(editor, entry.key)
