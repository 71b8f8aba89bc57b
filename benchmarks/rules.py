"""The shipped rules against plain pySHACL, and their growth with the estate."""

import math
import time
from collections.abc import Iterator
from pathlib import Path

import pyshacl
import rdflib
from pyoxigraph import DefaultGraph, RdfFormat
from rdflib import RDF, SH, Graph
from rdflib.term import Node

from benchmarks.measure import Figure, isolated, peak_gib
from lakegraph.building.current import current_snapshot
from lakegraph.rules.engine import Engine
from lakegraph.rules.facts import StoredFacts
from lakegraph.rules.policy import Policy
from lakegraph.rules.rulebook import rulebook_of
from lakegraph.rules.validation import validate
from lakegraph.settings import Settings
from lakegraph.store.snapshot import Snapshot

# The focus node, the value, the kind of constraint, and the message, which tells the shape in any process.
Results = set[tuple[str, str | None, str, str]]


def against_pyshacl(data_dir: Path) -> Iterator[Figure]:
    """pySHACL knows nothing of coverage, so the findings compared are those on every target."""
    snapshot = current_snapshot(Settings(data_dir=data_dir))
    ours, _ = isolated(_validate, snapshot)
    parsing, theirs, expected = isolated(_by_pyshacl, snapshot)
    if (found := isolated(_on_every_target, snapshot)) != expected:
        raise RuntimeError(f"pySHACL disagrees, as on {next(iter(found ^ expected))}")
    yield Figure("results, the same in both", len(found))
    yield Figure("rdflib: parsing the graph", parsing, "s")
    yield Figure("pySHACL: validating it", theirs, "s")
    yield Figure("lakegraph: reading and validating", ours, "s")
    yield Figure(
        "lakegraph / pySHACL", ours / theirs, "x", 0.1, f"{ours / (parsing + theirs):.2f} with parsing"
    )


def growth(smaller: Path, larger: Path) -> Iterator[Figure]:
    snapshots = [current_snapshot(Settings(data_dir=data_dir)) for data_dir in (smaller, larger)]
    (before, _), (after, memory) = (isolated(_validate, snapshot) for snapshot in snapshots)
    size = len(snapshots[1].open()) / len(snapshots[0].open())
    yield Figure("validating the larger scan", after, "s")
    yield Figure("its peak memory", memory, "GiB")
    yield Figure(
        "growth in time / growth in triples", after / before / size, "x", 1.5, f"{size:.1f} x the triples"
    )


def _validate(snapshot: Snapshot) -> tuple[float, float]:
    start = time.process_time()
    validate(StoredFacts(snapshot.open()), rulebook_of(Policy()), print)
    return time.process_time() - start, peak_gib()


def _on_every_target(snapshot: Snapshot) -> Results:
    engine = Engine(StoredFacts(snapshot.open()))
    rulebook = rulebook_of(Policy())
    nodes = []
    for rule in (each for main in rulebook.rules for each in main.family):
        prefiltered = engine.prefilter(rule.shapes)
        nodes += [
            (s, prefiltered.suspects[s.shape] if prefiltered else engine.targets(s.shape))
            for s in rule.shapes
        ]
    return {
        (
            focus.value,
            None if value is None else value.value,
            str(source.component),
            _message(rulebook.shapes, source.shape),
        )
        for each, targets in nodes
        for focus, value, source in engine.results(each, targets, math.inf)
    }


def _message(shapes: Graph, shape: Node | None) -> str:
    return min(map(str, shapes.objects(shape, SH.message)), default="")


def _by_pyshacl(snapshot: Snapshot) -> tuple[float, float, Results]:
    triples = snapshot.open().dump(format=RdfFormat.N_TRIPLES, from_graph=DefaultGraph())
    shapes = rulebook_of(Policy()).shapes
    rdflib.NORMALIZE_LITERALS = False  # So that the values compare as text.
    start = time.process_time()
    data = Graph().parse(data=triples, format="nt")
    parsed = time.process_time()
    _, report, _ = pyshacl.validate(data, shacl_graph=shapes, inference="none", inplace=True)
    done = time.process_time()
    results = set()
    for result in report.objects(report.value(None, RDF.type, SH.ValidationReport), SH.result):
        focus, value, kind = (
            report.value(result, p) for p in (SH.focusNode, SH.value, SH.sourceConstraintComponent)
        )
        message = _message(shapes, report.value(result, SH.sourceShape))
        results.add((str(focus), None if value is None else str(value), str(kind), message))
    return parsed - start, done - parsed, results
