"""A source that reads the workspace, and how its records become triples."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from datetime import datetime
from functools import cached_property

from lakegraph.model.kinds import iri_word
from lakegraph.model.vocab import Term, Triple
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.describe import gap_triples
from lakegraph.sources.failure import ODD_REPLY
from lakegraph.sources.scanned import SINGLE_VALUED, ScanRecords, gaps_in
from lakegraph.sources.source import Source, ToTriples
from lakegraph.store.records import Key, Record


@dataclass(frozen=True)
class WorkspaceSource(Source[WorkspaceReading]):
    """Its `fetch` files records part by part, each with its own coverage and the grant that it needs."""

    # Reads one asset that no listing returned.
    by_name: Callable[[WorkspaceReading, Key], Record] | None = None
    # The part of `to_triples` that can mention other assets, where the whole is costly.
    links: ToTriples | None = None
    # Its records are about assets that another source describes.
    annotates: bool = False
    _: KW_ONLY
    # Most need not have been read: what they miss leaves a doubt on the tables that it can touch.
    sees: tuple[Term, ...] = ()

    @cached_property
    def iri_word(self) -> str | None:
        return self.kind and iri_word(self.kind)

    def triples(self, record: Record, read_at: datetime, scan: ScanRecords) -> list[Triple]:
        if not self.iri_word:
            return list(self.to_triples(record, scan.context))
        asset = scan.context.iris.of(self.iri_word, *record["key"])
        try:
            triples = list(self.to_triples(record, scan.context))
        except ODD_REPLY as error:
            reason = f"its record was not understood ({type(error).__name__})"
            return list(gap_triples(asset, self.name, "unparsed", reason))
        triples += gaps_in(record, asset, self.name)
        if not self.annotates:
            triples += scan.origin(asset, self.name, record, read_at)
            if asset in scan.mentions.described:
                return [t for t in triples if t[0] != asset or t[1] not in SINGLE_VALUED]
        return triples
