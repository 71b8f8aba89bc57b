"""The triples of several workspaces' scans as one graph."""

from collections.abc import Iterator, Sequence

from lakegraph.building.combined_manifest import Member, combined_manifest
from lakegraph.building.mapping import about_the_scan, stubs
from lakegraph.building.suggesting import Suggester, model_records
from lakegraph.model.vocab import LG, Triple
from lakegraph.sources.mentions import Mentions
from lakegraph.sources.registry import families
from lakegraph.sources.scanned import ScanRecords

_OF_ONE_WORKSPACE = (LG.host, LG.workspaceId, LG.metastoreId)


class Combination:
    def __init__(self, members: Sequence[Member]) -> None:
        mentions, newest_first = Mentions(), sorted(members, key=lambda m: m.manifest.clock, reverse=True)
        self._scans = [ScanRecords(m.manifest, m.store.scans_dir, mentions) for m in newest_first]
        self._families = families(*(member.manifest for member in members))
        self.manifest = combined_manifest(members)
        for family in self._families:
            self.manifest = family.combined_manifest(self._scans, self.manifest)
        answers = [record for member in members for record in model_records(member.manifest, member.store)]
        self.suggester = Suggester(members[0].store, self.manifest, answers)

    def triples(self) -> Iterator[Triple]:
        for family in self._families:
            yield from family.combined_triples(self._scans, self.manifest)
        yield from stubs(self._scans)
        about = about_the_scan(ScanRecords(self.manifest, self._scans[0].scans_dir), self._scans)
        yield from (triple for triple in about if triple[1] not in _OF_ONE_WORKSPACE)
