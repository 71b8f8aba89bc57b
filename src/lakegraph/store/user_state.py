"""What people type about a workspace. It is kept in SQLite beside the scans, which never touch it."""

import json
import secrets
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any, NamedTuple

from lakegraph.model.errors import BadInput, CannotSave, Conflict
from lakegraph.store.files import whole_json
from lakegraph.store.snapshot import Snapshot
from lakegraph.store.workspaces import COMBINED, WorkspaceStore

FORMAT = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS entries (
    kind TEXT, key TEXT, body TEXT NOT NULL, author TEXT NOT NULL, updated_at TEXT NOT NULL,
    PRIMARY KEY (kind, key)
);
CREATE TABLE IF NOT EXISTS revision (one INTEGER PRIMARY KEY, token TEXT NOT NULL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_SECONDS_TO_WAIT = 120


class Entry(NamedTuple):
    """In a list of changes, an empty body is a removal."""

    kind: str
    key: str
    body: dict[str, Any]
    author: str
    updated_at: str


# Is given each edit's changes before they are committed. If it raises, the edit is not made.
Mirror = Callable[[Sequence[Entry]], None]


class Edit:
    """One transaction. No other writer runs beside it, so it may read, change and write back."""

    def __init__(self, database: sqlite3.Connection, author: str) -> None:
        self._database = database
        self.author = author
        self.now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        self.changes: dict[tuple[str, str], Entry] = {}

    def entries(self, kind: str) -> list[Entry]:
        return _entries(self._database, kind)

    def get(self, kind: str, key: str) -> Entry | None:
        return next(iter(_entries(self._database, kind, key)), None)

    def put(self, kind: str, key: str, body: dict[str, Any]) -> Entry:
        self.apply([entry := Entry(kind, key, body, self.author, self.now)])
        return entry

    def remove(self, kind: str, key: str) -> None:
        self.put(kind, key, {})

    def apply(self, changes: Iterable[Entry]) -> None:
        """With the authors and times that they have."""
        for entry in changes:
            key, author = _unicode(entry.key), _unicode(entry.author)
            if entry.body:
                body = _unicode(json.dumps(entry.body, ensure_ascii=False))
                row = (entry.kind, key, body, author, entry.updated_at)
                self._database.execute("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", row)
                self.changes[entry.kind, key] = Entry(entry.kind, key, json.loads(body), author, row[-1])
            else:
                self._database.execute("DELETE FROM entries WHERE kind = ? AND key = ?", (entry.kind, key))
                self.changes[entry.kind, key] = entry._replace(key=key, author=author)


class UserState:
    def __init__(self, workspace: WorkspaceStore, mirror: Mirror | None = None) -> None:
        self.path = workspace.directory / "user.sqlite"
        self._mirror = mirror
        self._members = {name: UserState(member) for name, member in workspace.members().items()}

    @classmethod
    def beside(cls, snapshot: Snapshot) -> "UserState":
        """That of the workspace whose folder holds the snapshot."""
        folders = (
            path for path in snapshot.directory.parents if path.parent.name in ("workspaces", COMBINED)
        )
        return cls(WorkspaceStore(next(folders, snapshot.directory)))

    def revision(self) -> str:
        """Changes with each edit. It is random, so that a restored backup never passes for a later state."""
        if not self.path.exists():
            return "".join(member.revision() for member in self._members.values())
        with self._database() as database:
            return str((database.execute("SELECT token FROM revision").fetchone() or [""])[0])

    def entries(self, kind: str, key: str | None = None) -> list[Entry]:
        """Oldest first. Several workspaces together have each one's, and of two for one thing the later."""
        if not self.path.exists():
            found = (entry for member in self._members.values() for entry in member.entries(kind, key))
            return list({entry.key: entry for entry in sorted(found, key=attrgetter("updated_at"))}.values())
        with self._database() as database:
            return _entries(database, kind, key)

    def get(self, kind: str, key: str) -> Entry | None:
        return next(iter(self.entries(kind, key)), None)

    @contextmanager
    def editing(self, author: str) -> Iterator[Edit]:
        """All of the edit is kept, or none of it."""
        if self._members:
            choices = " or ".join(f"--profile {name}" for name in self._members)
            raise Conflict(f"An edit belongs to one workspace. Choose it with {choices}.")
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._database() as database:
            database.execute("BEGIN IMMEDIATE")
            yield (edit := Edit(database, author))
            if edit.changes:
                database.execute("INSERT OR REPLACE INTO revision VALUES (1, ?)", [secrets.token_hex(8)])
                if self._mirror:
                    self._mirror(list(edit.changes.values()))

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=_SECONDS_TO_WAIT)) as database, database:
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
            raise CannotSave(
                f"The notes and decisions in {self.path} cannot be used: {error}. Check that the disk has "
                "room and the file is writable, or restore it, or move it away to start afresh."
            ) from None


def _entries(database: sqlite3.Connection, kind: str, key: str | None = None) -> list[Entry]:
    where, values = ("", [kind]) if key is None else ("AND key = ?", [kind, _unicode(key)])
    rows = database.execute(
        f"SELECT * FROM entries WHERE kind = ? {where} ORDER BY updated_at, rowid", values
    )
    return [Entry(kind, key, whole_json(body), author, at) for kind, key, body, author, at in rows]


def _unicode(text: str) -> str:
    """A terminal in another encoding passes bytes that are not Unicode."""
    return text.encode(errors="replace").decode()
