"""What a connector is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from urllib.parse import quote

from lakegraph.model.iris import Iris
from lakegraph.model.vocab import Triple
from lakegraph.sources.reading import Reading
from lakegraph.store.manifest import Identity
from lakegraph.store.records import Key, Record


@dataclass(frozen=True)
class Context:
    """All that a mapping knows beside its record."""

    identity: Identity
    clock: datetime

    @cached_property
    def iris(self) -> Iris:
        workspace_id = self.identity.workspace_id
        return Iris(self.identity.metastore_id or f"workspace-{workspace_id}", workspace_id)

    def console(self, page: str, *name: str) -> str:
        path = "".join(f"/{quote(part, safe='', errors='replace')}" for part in name)
        return f"{self.identity.host}/{page}{path}?o={self.identity.workspace_id}"


Mapping = Callable[[Record, Context], Iterable[Triple]]


@dataclass(frozen=True)
class Source:
    source: str
    fetch: Callable[[Reading], None]
    to_triples: Mapping
    # The kind of IRI that a record's key names. A record's gaps are attached to that asset.
    kind: str | None = None
    # Reads one asset that no listing returned.
    by_name: Callable[[Reading, Key], Record] | None = None
    # The part of `to_triples` that can mention other assets, where the whole is costly.
    links: Mapping | None = None
    # Its records are about assets that another source describes.
    annotates: bool = False
