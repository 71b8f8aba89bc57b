"""The insights of one scan, as triples."""

from collections.abc import Iterator

from pyoxigraph import Store

from lakegraph.graph.build import Phases
from lakegraph.graph.vocab import Triple
from lakegraph.insights.passes import run_passes
from lakegraph.insights.reading import read_inventory
from lakegraph.insights.words import lexicon
from lakegraph.rules.rdf_files import read_quads
from lakegraph.settings import Settings
from lakegraph.store.manifest import Manifest


def users_words(settings: Settings) -> str:
    """The file as N-Triples, which is Turtle that needs no base."""
    if not settings.words:
        return ""
    return "".join(f"{quad.triple} .\n" for quad in read_quads(settings.words.expanduser()))


def suggestions(graph: Store, manifest: Manifest, phases: Phases) -> Iterator[Triple]:
    with phases("insights"):
        insights = run_passes(read_inventory(graph), lexicon(manifest.words))
    return (triple for insight in insights for triple in insight.triples())
