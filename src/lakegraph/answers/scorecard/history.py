"""The standing of each kept scan, saved on first use so that no old graph is opened twice."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from hashlib import blake2b
from pathlib import Path

from lakegraph.answers.scorecard.standing import DEFAULT_STALENESS_DAYS, Standing, Tally, read_standing
from lakegraph.model.errors import BadInput
from lakegraph.model.knowledge import QUERIES_DIR
from lakegraph.store.files import read_versioned, write_versioned
from lakegraph.store.snapshot import Snapshot
from lakegraph.store.workspaces import WorkspaceStore


@dataclass(frozen=True)
class Unreadable:
    scan: str
    reason: str


@dataclass(frozen=True)
class History:
    """`scans` are the workspace's own, oldest first, and `graph_of` opens or rebuilds one."""

    workspace: WorkspaceStore
    scans: Sequence[str]
    graph_of: Callable[[str], Snapshot]

    def before(self, scan: str) -> list[Standing | Unreadable]:
        earlier = self.scans[: self.scans.index(scan)] if scan in self.scans else []
        return [self._saved(each) or self._worked_out(each) for each in earlier]

    def keep(self, standing: Standing) -> None:
        if standing.scan not in self.scans or self._saved(standing.scan):
            return
        # This is only a cache, and the data directory may be read-only.
        with suppress(OSError):
            path = self._path(standing.scan)
            path.parent.mkdir(exist_ok=True)
            write_versioned(path, {"counted_with": _counting_version(), **asdict(standing)})
            kept = self.workspace.scan_ids()
            for other in path.parent.glob("*.json"):
                if other.stem not in kept:
                    other.unlink()

    def _worked_out(self, scan: str) -> Standing | Unreadable:
        try:
            standing, _ = read_standing(self.graph_of(scan).open(), DEFAULT_STALENESS_DAYS)
        except BadInput as error:
            return Unreadable(scan, str(error))
        self.keep(standing)
        return standing

    def _saved(self, scan: str) -> Standing | None:
        with suppress(BadInput, KeyError, TypeError):
            saved = read_versioned(self._path(scan))
            if saved.pop("counted_with") == _counting_version():
                tallies = [Tally(*tally) for tally in saved.pop("tallies")]
                return Standing(**saved, tallies=tallies)
        return None

    def _path(self, scan: str) -> Path:
        return self.workspace.directory / "scorecards" / f"{scan}.json"


@cache
def _counting_version() -> str:
    """Scans that were counted in different ways would show a change where there is none."""
    files = [*QUERIES_DIR.glob("scorecard/*.rq"), *QUERIES_DIR.glob("derive/*.rq")]
    return blake2b(b"".join(sorted(path.read_bytes() for path in files)), digest_size=8).hexdigest()
