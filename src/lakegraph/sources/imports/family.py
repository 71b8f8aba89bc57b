"""The importers that come with lakegraph. Each import is one record file, whose scope is its name."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from lakegraph.model.names import parse_name
from lakegraph.model.vocab import Triple
from lakegraph.sources.family import Family
from lakegraph.sources.imports.context import ImportContext, SharedFacts
from lakegraph.sources.imports.dbt.mapping import DBT
from lakegraph.sources.imports.edges import EDGES
from lakegraph.sources.imports.matching import ScannedTables
from lakegraph.sources.imports.openlineage.importer import OPENLINEAGE
from lakegraph.sources.imports.rdf import RDF
from lakegraph.sources.scanned import ScanRecords
from lakegraph.store.files import Damaged
from lakegraph.store.ledger import Ledger
from lakegraph.store.manifest import Manifest, RecordFile
from lakegraph.store.records import Record, read_records
from lakegraph.store.revision import Revision
from lakegraph.store.scope import matches

# They are mapped in this order, so that people's own facts can name what the tools told of.
IMPORTERS = {importer.name: importer for importer in (DBT, OPENLINEAGE, EDGES, RDF)}


def imports_of(manifest: Manifest) -> list[RecordFile]:
    order = list(IMPORTERS)
    files = (file for file in manifest.files if file.source in IMPORTERS)
    return sorted(files, key=lambda file: (order.index(file.source), file.scope))


class FileImports(Family[Any]):
    """No scan reads them, and they show use and never its absence. So it has no source that must be read."""

    def triples(self, scan: ScanRecords) -> Iterator[Triple]:
        return self.combined_triples([scan], scan.manifest)

    def combined_triples(self, scans: Sequence[ScanRecords], whole: Manifest) -> Iterator[Triple]:
        shared, mentions = SharedFacts(), scans[0].mentions
        # Before any import has added to what is known.
        importing = [(scan, ScannedTables(scan)) for scan in scans if imports_of(scan.manifest)]

        def watched(triples: Iterable[Triple]) -> list[Triple]:
            mentions.watch(triples := list(triples))
            return triples

        for scan, tables in importing:
            for file in imports_of(scan.manifest):
                context, importer = ImportContext(file, scan, tables, shared), IMPORTERS[file.source]
                for record in _records(scan, file):
                    yield from watched([*(importer.to_triples(record, context) or ()), *context.stated()])
                yield from watched(context.evidence())
                yield from context.report()
        yield from watched(shared.triples(mentions.described))

    def carry_unseen(
        self,
        revision: Revision,
        previous: Manifest,
        ledgers: Mapping[str, Ledger],
        excluded: Collection[str],
        *,
        accepts_loss: bool,
    ) -> None:
        """Nothing vanishes from an import unless a person replaces it."""

    def redact(self, revision: Revision, patterns: Sequence[str]) -> None:
        for name in IMPORTERS:
            revision.change(name, partial(redacted, patterns))


def _records(scan: ScanRecords, file: RecordFile) -> Iterator[Record]:
    try:
        yield from read_records(scan.scans_dir / file.path)
    except Damaged:
        name = file.scope[0]
        raise Damaged(
            f"The records of the import {name} are missing or damaged. "
            f"Import it again, or run `lakegraph import remove {name}`."
        ) from None


def redacted(patterns: Sequence[str], record: Record) -> Record:
    """Its edges stay, since with them would go the proof that something else is needed."""
    if "about" in record and any(matches(pattern, parse_name(record["about"])) for pattern in patterns):
        return {name: value for name, value in record.items() if name != "details"}
    return record


FILE_IMPORTS = FileImports(())
