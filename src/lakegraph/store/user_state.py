"""What people type about a workspace. It is kept in SQLite beside the scans, which never touch it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from lakegraph.errors import BadInput
from lakegraph.store.workspaces import WorkspaceStore

FORMAT = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS notes (subject TEXT PRIMARY KEY, text TEXT NOT NULL, updated_at TEXT NOT NULL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


@dataclass(frozen=True)
class Note:
    text: str
    updated_at: str


class UserState:
    def __init__(self, workspace: WorkspaceStore) -> None:
        self.path = workspace.directory / "user.sqlite"

    def note(self, subject: str) -> Note | None:
        if not self.path.exists():
            return None
        with self._database() as database:
            row = database.execute(
                "SELECT text, updated_at FROM notes WHERE subject = ?", [subject]
            ).fetchone()
        return Note(*row) if row else None

    def set_note(self, subject: str, text: str) -> None:
        """A blank text removes the note."""
        now = datetime.now(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
        # A terminal in another encoding passes bytes that are not Unicode.
        text = text.encode(errors="replace").decode()
        with self._database() as database:
            if text.strip():
                database.execute("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", [subject, text, now])
            else:
                database.execute("DELETE FROM notes WHERE subject = ?", [subject])

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path)) as database, database:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version > FORMAT:
                    raise BadInput(
                        f"{self.path} has format {version}, and this lakegraph reads up to {FORMAT}. "
                        "Upgrade lakegraph."
                    )
                if version < FORMAT:
                    database.executescript(_SCHEMA)
                yield database
        except sqlite3.Error as error:
            raise BadInput(
                f"The notes in {self.path} cannot be used: {error}. "
                "Check that the file is writable, or restore it, or move it away to start afresh."
            ) from None
