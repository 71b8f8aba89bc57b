"""Finding the scanned table that an import means. Only its exact name, a former name or its place counts."""

from collections import defaultdict
from difflib import get_close_matches
from functools import cached_property
from urllib.parse import unquote

from lakegraph.model.iris import parse
from lakegraph.model.names import Name, split_name
from lakegraph.model.storage_paths import normal_path
from lakegraph.model.vocab import Term, text_in
from lakegraph.sources.scanned import ScanRecords
from lakegraph.store.scope import Scope

_RELATION = "<urn:lakegraph:relation:"
# Comparing a name with every table's is slow, so later names are compared only with their namesakes.
_MOST_COMPARED = 50


class ScannedTables:
    def __init__(self, scan: ScanRecords) -> None:
        self._mentions, self._iris = scan.mentions, scan.context.iris
        self._scope = Scope(scan.manifest.requests)
        self._compared = 0
        # One that only lineage tells of is a table too.
        known = (
            iri for iri in scan.mentions.described | scan.mentions.undescribed() if iri.startswith(_RELATION)
        )
        refs = ((parse(iri), iri) for iri in known)
        self._by_name = {ref.key: iri for ref, iri in refs if ref.owner == self._iris.metastore_id}
        self.all = set(self._by_name.values())

    def named(self, name: Name) -> Term | None:
        table = self._by_name.get(name)
        return table if table in self._mentions.described else self._by_former_name.get(name, table)

    def ending_in(self, name: Name) -> list[Name]:
        """The tables that a partial name could mean."""
        return [full for full in self._by_last_part.get(name[-1], ()) if full[-len(name) :] == name]

    def at_path(self, path: str) -> Term | None:
        place = _place(path)
        if (parts := place.removeprefix("dbfs:").lower().split("/"))[:2] == ["", "volumes"]:
            volume = self._iris.of("volume", *parts[2:5])
            return volume if len(parts) >= 5 and volume in self._mentions.described else None
        while place and place not in self._by_place:
            place = place.rpartition("/")[0]
        return self._by_place.get(place)

    def is_excluded(self, name: Name) -> bool:
        return bool(self._scope.excluded_by(name))

    def why_not(self, name: Name) -> str:
        if self.is_excluded(name):
            return "It is excluded from scans."
        reason = "The scan has no table of this name."
        if len(name) != 3:
            reason = "A table is named by its catalog, schema and name."
        elif not self._scope.covers(name):
            reason = "It is outside the scanned scope."
        nearest = " or ".join(self._nearest(name))
        return f"{reason} Did you mean {nearest}?" if nearest else reason

    def _nearest(self, name: Name) -> list[str]:
        if namesakes := self._by_last_part.get(name[-1]):
            return get_close_matches(".".join(name), [".".join(each) for each in namesakes[:100]], cutoff=0)
        self._compared += 1
        if self._compared > _MOST_COMPARED:
            return []
        close = get_close_matches(name[-1], self._by_last_part, cutoff=0.7)
        names = [".".join(full) for last in close for full in self._by_last_part[last]]
        return get_close_matches(".".join(name), names, cutoff=0)

    @cached_property
    def _by_last_part(self) -> dict[str, list[Name]]:
        found = defaultdict(list)
        for name in sorted(self._by_name):
            found[name[-1]].append(name)
        return dict(found)

    @cached_property
    def _by_former_name(self) -> dict[Name, Term]:
        pairs = sorted(self._mentions.former_names)
        return {split_name(text_in(name)): table for table, name in pairs if table in self.all}

    @cached_property
    def _by_place(self) -> dict[str, Term]:
        pairs = sorted(self._mentions.locations, reverse=True)
        return {_place(text_in(at)): iri for iri, at in pairs if parse(iri).kind in ("relation", "volume")}


def _place(path: str) -> str:
    return unquote(normal_path(path))
