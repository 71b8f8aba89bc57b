"""The manifest: all that is needed, beside the record files that it names, to rebuild a scan's graph."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from lakegraph.model.kinds import listed_within
from lakegraph.store.files import Damaged, read_versioned, write_versioned
from lakegraph.store.records import Key

State = Literal["complete", "partial", "denied", "unavailable", "failed", "skipped"]
# The answers of a language model are kept as the records of a source of this name.
MODEL_SOURCE = "language_model"
SETTLE_THE_LOSS = (
    "Restore the scanning identity's access and scan again. If the unseen assets are really gone, "
    "run `lakegraph scan --accept-loss`."
)


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Identity(_Frozen):
    """Which workspace was scanned, and by whom."""

    host: str
    workspace_id: str
    metastore_id: str | None
    user: str
    is_admin: bool = False
    profile: str | None = None


# Stands in for a workspace in a data directory that has only imports.
NO_WORKSPACE = Identity(
    host="https://imports.invalid", workspace_id="imports", metastore_id=None, user="nobody"
)
NOT_SCANNED = "no workspace has been scanned", "Run `lakegraph scan`."


class ScopeRequest(_Frozen):
    """One scope that a scan was asked to cover."""

    scope: Key
    exclude: tuple[str, ...] = ()


class Coverage(_Frozen):
    source: str
    scope: Key
    state: State
    read_at: datetime
    reason: str | None = None
    grant: str | None = None
    records: int = 0
    has_only_gaps: bool = False  # It was read to its end, and each asset that it missed has a gap.


class RecordFile(_Frozen):
    source: str
    scope: Key
    path: str  # From the workspace's scans directory, so it may be an earlier scan's file.
    read_at: datetime
    is_unseen: bool = False  # Its assets vanished in a mass, and nobody has accepted that.


class PinnedPolicy(_Frozen):
    """The policy file as it was when the scan began."""

    text: str
    shapes_digest: str


class Manifest(_Frozen):
    scan_id: str
    clock: datetime
    identity: Identity
    window_days: int
    lookback_days: int
    lineage_depth: int
    requests: tuple[ScopeRequest, ...]  # Those of earlier scans too, unless a later one covers them.
    coverage: tuple[Coverage, ...]
    files: tuple[RecordFile, ...]  # No key occurs twice among the files of one source.
    seconds: float
    rest_calls: int
    statements: int
    warehouse_seconds: float | None = None  # Earlier versions did not measure it.
    policy: PinnedPolicy | None = None
    words: str = ""  # The user's word lists, in Turtle, as they were when the scan began.
    # The scopes and exclusions that outlast this scan. Without them, all of `requests` do.
    asked: tuple[Key, ...] | None = None
    excluded: tuple[str, ...] | None = None
    unseen: dict[str, int] = {}  # By source, the records in files that are `is_unseen`.
    # When an import made this one from the scan before it, and whether that was a batch of streamed events.
    amended_at: datetime | None = None
    is_batch: bool = False

    @property
    def is_scanned(self) -> bool:
        return self.identity.workspace_id != NO_WORKSPACE.workspace_id

    @property
    def made_at(self) -> datetime:
        return self.amended_at or self.clock

    @property
    def predates_retention(self) -> bool:
        """The versions that kept a count of scans did not record what was asked for."""
        return self.asked is None

    @property
    def standing_scopes(self) -> tuple[Key, ...]:
        return tuple(request.scope for request in self.requests) if self.asked is None else self.asked

    @property
    def standing_exclusions(self) -> tuple[str, ...]:
        stated = (pattern for request in self.requests for pattern in request.exclude)
        return tuple(dict.fromkeys(stated)) if self.excluded is None else self.excluded

    def coverage_of(self, sources: Iterable[str]) -> tuple[Coverage, ...]:
        """Its own, and a row for each of the sources that the version which scanned did not have."""
        told = {row.source for row in self.coverage} | listed_within().keys()
        reason, step = "it is not in this scan", "Scan the whole workspace again."
        if not self.is_scanned:
            reason, step = NOT_SCANNED
        return self.coverage + tuple(
            Coverage(source=source, scope=(), state="skipped", read_at=self.clock, reason=reason, grant=step)
            for source in sources
            if source not in told
        )

    def write(self, path: Path) -> None:
        write_versioned(path, self.model_dump(mode="json", exclude_defaults=True))

    @classmethod
    def read(cls, path: Path) -> "Manifest":
        try:
            return cls.model_validate(read_versioned(path))
        except ValidationError:
            raise Damaged(f"{path} is damaged. Run `lakegraph scan` again.") from None


def scope_text(scope: Key) -> str:
    return ".".join(scope) or "*"


def scope_key(text: str) -> Key:
    return () if text == "*" else tuple(text.split("."))
