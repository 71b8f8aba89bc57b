"""The only code that changes the workspace's assets."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

from filelock import FileLock, Timeout

from lakegraph.actions.writeback import drafts, log
from lakegraph.actions.writeback.live import Recreated, is_same, live_value
from lakegraph.actions.writeback.log import LogEntry, Outcome
from lakegraph.curation import decisions, domains
from lakegraph.curation.editing import Editor
from lakegraph.model.errors import BadInput, CannotSave, Conflict, WorkspaceUnreadable
from lakegraph.settings import Settings
from lakegraph.sources.databricks.client.connection import Client, connect
from lakegraph.sources.databricks.client.failures import Invalid
from lakegraph.sources.failure import Failure, Refused
from lakegraph.store.user_state import Entry
from lakegraph.store.workspaces import WorkspaceStore

_NO_ANSWER = "No answer was recorded, so it may have been applied. Publishing the draft again finds out."


def publish(
    editor: Editor, ids: Sequence[str] | None, credentials: Mapping[str, str], settings: Settings
) -> list[LogEntry]:
    """None is all drafts. One that is not published stays, and does not hold up the others."""
    if not settings.writeback:
        raise Conflict("Publishing is off. Set LAKEGRAPH_WRITEBACK=true to allow it. Your drafts are kept.")
    with _alone(editor):
        waiting, decided = editor.state.entries(drafts.KIND), _decided(editor)
        chosen = {entry.key: entry for entry in (waiting if ids is None else drafts.named(waiting, ids))}
        if not chosen:
            return []
        client = connect(credentials, settings)
        with closing(client.warehouse):
            _check(client, editor, settings)
            ordered = drafts.drafts(editor.store, list(chosen.values()))
            attempts = (_Attempt(editor, client, chosen[draft.id]).run(decided) for draft in ordered)
            return [entry for entry in attempts if entry]


def _decided(editor: Editor) -> list[Entry]:
    return [*editor.state.entries(decisions.KIND), *editor.state.entries(domains.KIND)]


@contextmanager
def _alone(editor: Editor) -> Iterator[None]:
    """The lock goes with its process, so a crash leaves none behind."""
    try:
        lock = FileLock(editor.state.path.with_name("writeback.lock")).acquire(timeout=0)
    except Timeout:
        raise Conflict("Drafts are being published already. Wait for that to end.") from None
    with lock:
        yield


def _check(client: Client, editor: Editor, settings: Settings) -> None:
    if WorkspaceStore.of(settings.data_dir, client.workspace_id).directory != editor.state.path.parent:
        raise BadInput(
            f"The credentials are for {client.host}, and the drafts for another workspace. "
            "Set DATABRICKS_HOST or --profile to the one that was scanned."
        )
    try:
        # A warehouse may take minutes to start, which must not come between a reading and its statement.
        client.warehouse.run("SELECT 1")
    except Failure as failure:
        raise WorkspaceUnreadable(
            f"Nothing was published: {failure.reason.rstrip('.')}. {failure.grant or ''}".strip()
        ) from None


class _Attempt:
    def __init__(self, editor: Editor, client: Client, entry: Entry) -> None:
        self._editor, self._client, self._id = editor, client, secrets.token_hex(6)
        self._draft = drafts.described(editor.store, entry)
        self._subject, self._target = drafts.where(editor.store, entry.body)
        self._body: dict[str, Any] = {name: entry.body[name] for name in ("field", "key", "after")} | {
            "subject": self._subject,
            "target": (self._target.kind, self._target.name, self._target.column),
            "draft": entry.key,
            "drafted_by": entry.author,
            "sql": self._draft.sql,
        }

    def run(self, decided: list[Entry]) -> LogEntry | None:
        """None if the draft was discarded or replaced while it waited its turn."""
        draft = self._draft
        if not self._editor.state.get(drafts.KIND, draft.id):
            return None
        if draft.warning == drafts.REJECTED:
            return self._log("conflict", drafts.REJECTED)
        if draft.insight and _decided(self._editor) != decided:
            return self._log(
                "conflict", "An insight was decided on while this draft waited. Publish it again."
            )
        try:
            found = self._body["found"] = live_value(
                self._client.rest, self._target, self._subject.get("id"), draft.field, draft.key
            )
        except Recreated:
            return self._log("conflict", drafts.RECREATED)
        except Failure as failure:
            return self._log("unreadable", f"Not written, as it could not be read: {failure.reason}")
        if is_same(draft.field, found, draft.after):
            return self._log("unchanged", "The workspace has this value already.")
        if not is_same(draft.field, found, draft.before):
            why = (
                "It changed since the draft" if draft.before_is_known else "It has a value that no scan read"
            )
            return self._log("conflict", f"{why}. To replace that value, draft the change again.")
        # Logged before it is sent, so that no crash leaves a change without a trace.
        self._log("unknown", _NO_ANSWER)
        outcome, detail = self._send()
        try:
            return self._log(outcome, detail)
        except CannotSave as error:
            raise CannotSave(
                f"Draft {draft.id} was sent ({outcome}), but the log still says unknown, and later drafts "
                f"were not sent. {error}"
            ) from None

    def _send(self) -> tuple[Outcome, str]:
        try:
            self._client.warehouse.run(self._draft.sql)
        except Failure as failure:
            if failure.state != "failed" or isinstance(failure, Invalid | Refused):
                return "failed", failure.reason
            return "unknown", f"{failure.reason.rstrip('.')}. {_NO_ANSWER}"
        return "published", ""

    def _log(self, outcome: Outcome, detail: str) -> LogEntry:
        with self._editor.editing() as edit:
            if outcome in log.DONE:
                edit.remove(drafts.KIND, self._draft.id)
            body = self._body | {"outcome": outcome, "detail": detail}
            return log.log_entry(edit.put(log.KIND, self._id, body))
