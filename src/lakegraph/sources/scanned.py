"""One scan's records while they are mapped to triples. Nothing here touches the network or the clock."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import repeat
from pathlib import Path

from lakegraph.model.vocab import LG, TRUE, TYPE, Term, Triple, literal, text
from lakegraph.sources.describe import gap_triples
from lakegraph.sources.failure import Failure
from lakegraph.sources.mentions import Mentions
from lakegraph.sources.source import Context
from lakegraph.store.manifest import Manifest
from lakegraph.store.records import Record, read_records

# What an asset has at most one of. A second source may add edges, but not a second owner.
SINGLE_VALUED = frozenset(
    {TYPE, LG.kind, LG.name, LG.id, LG.comment, LG.isOwnedBy, LG.ownerBasis, LG.isCreatedBy, LG.readAt}
)


@dataclass
class ScanRecords:
    manifest: Manifest
    scans_dir: Path
    # Scans that go into one graph share these.
    mentions: Mentions = field(default_factory=Mentions)
    stub_reasons: dict[Term, str] = field(default_factory=dict)
    # By source, why the graph lacks some of what its records say.
    faults: dict[str, Failure] = field(default_factory=dict)

    @cached_property
    def context(self) -> Context:
        return Context(self.manifest.identity, self.manifest.clock)

    def of(self, source: str) -> Iterator[tuple[Record, datetime]]:
        """Each with the time at which it was read."""
        for file in self.manifest.files:
            if file.source == source:
                yield from zip(read_records(self.scans_dir / file.path), repeat(file.read_at))

    def age(self, subject: Term, read_at: datetime) -> Iterator[Triple]:
        yield subject, LG.readAt, literal(read_at)
        if read_at != self.manifest.clock:
            yield subject, LG.isStale, TRUE

    def origin(self, asset: Term, source: str, record: Record, read_at: datetime) -> list[Triple]:
        """Which source describes the asset, and as of when."""
        if "carried_from" in record:
            read_at = datetime.fromisoformat(record["carried_from"])
        return [*self.age(asset, read_at), (asset, LG.isDescribedBy, text(source))]


def gaps_in(record: Record, asset: Term, source: str) -> Iterator[Triple]:
    for gap in record.get("gaps", ()):
        yield from gap_triples(asset, source, gap["kind"], gap["reason"])
