"""Snapshots made from a few lines of Turtle."""

from pyoxigraph import RdfFormat, Store

from lakegraph.model.vocab import PREFIXES
from lakegraph.store.snapshot import Snapshot

TURTLE_PREFIXES = "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in PREFIXES.items())


def snapshot_of(turtle, directory):
    """A snapshot that holds exactly these triples."""
    snapshot = Snapshot(directory)
    directory.mkdir(parents=True, exist_ok=True)
    store = Store(str(snapshot.graph_dir))
    store.load(TURTLE_PREFIXES + turtle, RdfFormat.TURTLE)
    store.flush()
    return snapshot
