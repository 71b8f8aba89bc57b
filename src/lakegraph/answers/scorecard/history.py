"""The counts of each kept scan, saved on first use so that no old graph is opened twice.

They stay as long as their scan does and may fail to be saved, so they do not use `store/cache`.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from hashlib import blake2b
from pathlib import Path

from lakegraph.answers.scorecard.counts import DEFAULT_STALENESS_DAYS, ScoreCounts, Tally, read_counts
from lakegraph.model.errors import BadInput
from lakegraph.model.knowledge import QUERIES_DIR
from lakegraph.store.files import read_versioned, write_versioned
from lakegraph.store.snapshot import Snapshot
from lakegraph.store.workspaces import WorkspaceStore


@dataclass(frozen=True)
class UnreadableScan:
    scan: str
    reason: str


@dataclass(frozen=True)
class ScoreHistory:
    """`scans` are the workspace's own, oldest first, and `graph_of` opens or rebuilds one."""

    workspace: WorkspaceStore
    scans: Sequence[str]
    graph_of: Callable[[str], Snapshot]

    def before(self, scan: str) -> list[ScoreCounts | UnreadableScan]:
        earlier = self.scans[: self.scans.index(scan)] if scan in self.scans else []
        return [self._saved(each) or self._worked_out(each) for each in earlier]

    def needs_no_old_graph(self) -> bool:
        return all(map(self._saved, self.scans[:-1]))

    def keep(self, counts: ScoreCounts) -> None:
        if counts.scan not in self.scans or self._saved(counts.scan):
            return
        # This is only a cache, and the data directory may be read-only.
        with suppress(OSError):
            path = self._path(counts.scan)
            path.parent.mkdir(exist_ok=True)
            write_versioned(path, {"counted_with": _counting_version(), **asdict(counts)})
            kept = self.workspace.scan_ids()
            for other in path.parent.glob("*.json"):
                if other.stem not in kept:
                    other.unlink()

    def _worked_out(self, scan: str) -> ScoreCounts | UnreadableScan:
        try:
            counts, *_ = read_counts(self.graph_of(scan).open(), DEFAULT_STALENESS_DAYS)
        except BadInput as error:
            return UnreadableScan(scan, str(error))
        self.keep(counts)
        return counts

    def _saved(self, scan: str) -> ScoreCounts | None:
        with suppress(BadInput, KeyError, TypeError):
            saved = read_versioned(self._path(scan))
            if saved.pop("counted_with") == _counting_version():
                tallies = [Tally(*tally) for tally in saved.pop("tallies")]
                return ScoreCounts(**saved, tallies=tallies)
        return None

    def _path(self, scan: str) -> Path:
        return self.workspace.directory / "scorecards" / f"{scan}.json"


@cache
def _counting_version() -> str:
    """Scans that were counted in different ways would show a change where there is none."""
    files = [*QUERIES_DIR.glob("scorecard/*.rq"), *QUERIES_DIR.glob("derive/*.rq")]
    return blake2b(b"".join(sorted(path.read_bytes() for path in files)), digest_size=8).hexdigest()
