"""What the rest of lakegraph asks of a group of sources whose records have a shape in common."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar

from lakegraph.model.vocab import Triple
from lakegraph.sources.scanned import ScanRecords
from lakegraph.sources.source import Source
from lakegraph.store.ledger import Ledger
from lakegraph.store.manifest import Manifest
from lakegraph.store.revision import Revision

S = TypeVar("S", bound=Source[Any])


class Family(ABC, Generic[S]):
    def __init__(self, sources: Sequence[S]) -> None:
        """Where two sources describe the same asset, the earlier one's description stands."""
        self.sources = sources

    @abstractmethod
    def triples(self, scan: ScanRecords) -> Iterator[Triple]:
        """Those of its records. `scan.mentions` has watched each by the time that it is yielded."""

    @abstractmethod
    def combined_triples(self, scans: Sequence[ScanRecords], whole: Manifest) -> Iterator[Triple]:
        """Those of several workspaces' scans, which come newest first, as one graph."""

    def combined_manifest(self, scans: Sequence[ScanRecords], whole: Manifest) -> Manifest:
        """Less whatever each scan can vouch for, and all of them together cannot."""
        return whole

    @abstractmethod
    def carry_unseen(
        self,
        revision: Revision,
        previous: Manifest,
        ledgers: Mapping[str, Ledger],
        excluded: Collection[str],
        *,
        accepts_loss: bool,
    ) -> None:
        """Bring back what vanished in a mass, marked as unseen."""

    @abstractmethod
    def redact(self, revision: Revision, patterns: Sequence[str]) -> None:
        """Take what the patterns exclude out of the records."""

    def purge(self, revision: Revision, pattern: str) -> None:
        """The same for a scan that is long over, and read what is excluded in full."""
        self.redact(revision, [pattern])
