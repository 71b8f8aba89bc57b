"""Running a shape that could run away in a worker, which is killed at the limit of time or memory."""

import atexit
import logging
import pickle
import re
import shutil
import tempfile
import time
import weakref
from collections.abc import Callable, Set
from functools import cache, lru_cache, partial
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, NamedTuple

from pyoxigraph import Quad, Store
from pyshacl.shape import Shape
from pyshacl.shapes_graph import ShapesGraph
from rdflib import RDF, SH, Literal
from rdflib.term import Node

from lakegraph.rules.checks import ResultSource, ShaclResult
from lakegraph.rules.facts import Facts, StoredFacts, Term
from lakegraph.rules.graphs import GuardedGraph, OutOfTime
from lakegraph.settings import load_settings
from lakegraph.sparql.answers import QueryTimedOut, QueryTooCostly
from lakegraph.sparql.pool import WorkerPool

# For the worker to notice the deadline by itself, which spares starting another.
_GRACE_SECONDS = 2
_DAY = 86_400
# A repeated group, or two repetitions, can make Python's regular expressions backtrack without end.
_MAY_BACKTRACK = re.compile(r"\)[*+{]|[*+{].*[*+{]", re.DOTALL)

Runner = Callable[[Facts], Callable[[Shape, Set[Term], float], list[ShaclResult]]]


def has_risky_pattern(shape: Shape) -> bool:
    """In the shape, or in any that it refers to."""
    pending: list[Node] = [shape.node]
    seen = set(pending)
    while pending:
        for predicate, value in shape.sg.graph.predicate_objects(pending.pop()):
            if predicate == SH.pattern and _MAY_BACKTRACK.search(str(value)):
                return True
            if value not in seen and (
                predicate in (RDF.first, RDF.rest) or str(predicate).startswith(str(SH))
            ):
                seen.add(value)
                pending.append(value)
    return False


class ShapeWorker:
    def __init__(self, facts: Facts, runner: Runner) -> None:
        """The worker reads a copy of the facts, since a store may not be opened beside its writer."""
        self._runner, self._folder = runner, Path(tempfile.mkdtemp(prefix="lakegraph-"))
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        if isinstance(facts, StoredFacts):
            facts.store.backup(str(self._folder / "graph"))
        else:
            (self._folder / "triples").write_bytes(pickle.dumps(list(facts.triples())))

    def results(self, shape: Shape, nodes: Set[Term], deadline: float) -> list[ShaclResult]:
        if (seconds := min(deadline - time.monotonic(), _DAY)) <= 0:
            raise OutOfTime
        shapes = [tuple(map(_packed, triple)) for triple in shape.sg.graph]
        job = partial(_run, self._runner, self._folder, shapes, shape.node, set(nodes), seconds)
        try:
            found, warnings = _workers().run(job, seconds + _GRACE_SECONDS)
        except QueryTimedOut:
            raise OutOfTime from None
        except QueryTooCostly:
            raise ValueError(
                f"it needed more than {load_settings().query_max_memory_mb:,} MB of memory, or crashed. "
                "Simplify it, or raise LAKEGRAPH_QUERY_MAX_MEMORY_MB."
            ) from None
        for warning in warnings:
            shape.logger.warning(warning)
        if isinstance(found, str):
            raise ValueError(found)
        if found is None:
            raise OutOfTime
        return [each.unpacked() for each in found]


class _PackedResult(NamedTuple):
    focus: Term
    value: Term | None
    # The shape, component, severity, path and constraint.
    source: tuple[Any, ...]
    messages: list[Any]

    @classmethod
    def of(cls, result: ShaclResult) -> "_PackedResult":
        focus, value, source = result
        about = source.shape, source.component, source.severity, source.path, source.constraint
        return cls(
            focus, value, tuple(map(_packed, about)), list(map(_packed, source.messages(focus, value)))
        )

    def unpacked(self) -> ShaclResult:
        shape, component, severity, path, constraint = map(_unpacked, self.source)
        messages = list(map(_unpacked, self.messages))
        source = ResultSource(shape, component, severity, path, lambda focus, value: messages, constraint)
        return ShaclResult(self.focus, self.value, source)


def _packed(term: Node | None) -> Any:
    """Pickling would respell a literal."""
    return (str(term), term.language, term.datatype) if isinstance(term, Literal) else term


def _unpacked(term: Any) -> Any:
    return Literal(term[0], term[1], term[2], normalize=False) if isinstance(term, tuple) else term


@cache
def _workers() -> WorkerPool:
    atexit.register((pool := WorkerPool(load_settings())).close)
    return pool


def _run(
    runner: Runner, folder: Path, triples: list[Any], node: Node, nodes: Set[Term], seconds: float
) -> tuple[list[_PackedResult] | str | None, list[str]]:
    """In the worker. It gives the results, or why there are none, or null if time ran out; and warnings."""
    deadline, graph = time.monotonic() + seconds, GuardedGraph()
    for s, p, o in triples:
        graph.add((s, p, _unpacked(o)))
    logger = logging.Logger("shapes", logging.WARNING)
    logger.addHandler(log := BufferingHandler(1_000))
    found: list[_PackedResult] | str | None = None
    try:
        shape = next(each for each in ShapesGraph(graph, logger=logger).shapes if each.node == node)
        found = list(map(_PackedResult.of, _on_facts(runner, folder)(shape, nodes, deadline)))
    except OutOfTime:
        pass
    except Exception as error:
        found = str(getattr(error, "message", None) or error)
    return found, [record.getMessage() for record in log.buffer if record.levelno == logging.WARNING]


@lru_cache(maxsize=1)
def _on_facts(runner: Runner, folder: Path) -> Callable[[Shape, Set[Term], float], list[ShaclResult]]:
    if (folder / "graph").exists():
        return runner(StoredFacts(Store.read_only(str(folder / "graph"))))
    return runner(Facts(Quad(*triple) for triple in pickle.loads((folder / "triples").read_bytes())))
