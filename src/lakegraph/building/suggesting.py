"""The insights of one scan, as triples. Only a scan calls a model; a rebuild reads its answers."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from pyoxigraph import Store

from lakegraph.building.loading import Phases
from lakegraph.building.mapping import coverage_triples
from lakegraph.insights.insight import Insight
from lakegraph.insights.inventory import Inventory
from lakegraph.insights.model.consultation import Consultation
from lakegraph.insights.model.refinement import Refinement, kept_answers
from lakegraph.insights.passes import run_passes
from lakegraph.insights.reading import read_inventory
from lakegraph.insights.words import lexicon, refuse_stray_words
from lakegraph.memory import collector_paused
from lakegraph.model.vocab import Triple
from lakegraph.rules.rdf_files import read_quads
from lakegraph.settings import Settings
from lakegraph.sources.chat import Chat
from lakegraph.sources.scanned import ScanRecords
from lakegraph.store.files import Damaged
from lakegraph.store.manifest import MODEL_SOURCE, Manifest, RecordFile
from lakegraph.store.records import Record, encode, read_records, write_lines
from lakegraph.store.workspaces import WorkspaceStore


def users_words(settings: Settings) -> str:
    """The file as N-Triples, which is Turtle that needs no base. A broken one is refused now."""
    if not settings.words:
        return ""
    words = "".join(f"{quad.triple} .\n" for quad in read_quads(settings.words.expanduser()))
    check_words(words)
    refuse_stray_words(words)
    return words


def check_words(words: str) -> None:
    run_passes(Inventory(), lexicon(words))


def model_records(manifest: Manifest, store: WorkspaceStore) -> list[Record]:
    files = (file for file in manifest.files if file.source == MODEL_SOURCE)
    return [record for file in files for record in read_records(store.scans_dir / file.path)]


class Suggester:
    """The default passes, with the model's answers that the scan kept."""

    def __init__(
        self, store: WorkspaceStore, manifest: Manifest, answers: list[Record] | None = None
    ) -> None:
        self.manifest = manifest
        self._store = store
        self._answers = answers

    def triples(self, graph: Store, phases: Phases) -> Iterator[Triple]:
        with phases("insights"), collector_paused():
            inventory, words = read_inventory(graph), lexicon(self.manifest.words)
            if records := self._answers or model_records(self.manifest, self._store):
                return _triples(
                    run_passes(inventory, words, Refinement(inventory, words, kept_answers(records)))
                )
            return _triples(run_passes(inventory, words))


class ConsultingSuggester(Suggester):
    """Asks the model, and adds its answers and their coverage to the scan's manifest."""

    def __init__(self, store: WorkspaceStore, manifest: Manifest, chat: Chat, settings: Settings) -> None:
        super().__init__(store, manifest)
        self._chat, self._settings = chat, settings

    def triples(self, graph: Store, phases: Phases) -> Iterator[Triple]:
        store, manifest = self._store, self.manifest
        with phases("model"):
            inventory, words = read_inventory(graph), lexicon(manifest.words)
            consultation = Consultation(self._chat, self._settings, self._earlier_records())
            refinement = Refinement(inventory, words, consultation.answers)
            insights = run_passes(inventory, words, refinement)
        coverage = consultation.coverage(manifest.clock, refinement.dropped)
        path = f"{manifest.scan_id}/{MODEL_SOURCE}-0.jsonl.gz"
        write_lines(store.scans_dir / path, map(encode, consultation.records))
        file = RecordFile(source=MODEL_SOURCE, scope=(), path=path, read_at=manifest.clock)
        self.manifest = manifest.model_copy(
            update={"coverage": (*manifest.coverage, coverage), "files": (*manifest.files, file)}
        )
        self.manifest.write(store.manifest_path(manifest.scan_id))
        return chain(coverage_triples(ScanRecords(manifest, store.scans_dir), coverage), _triples(insights))

    def _earlier_records(self) -> list[Record]:
        """Of the last scan that has any, so that one scan without the model does not lose them."""
        for scan_id in reversed(self._store.scan_ids()):
            with suppress(Damaged):
                if records := model_records(self._store.manifest(scan_id), self._store):
                    return records
        return []


def _triples(insights: list[Insight]) -> Iterator[Triple]:
    return (triple for insight in insights for triple in insight.triples())
