"""The rules that a graph of shapes holds."""

import logging
from collections import Counter
from dataclasses import dataclass, replace

from pyshacl.errors import ReportableRuntimeError
from pyshacl.shape import Shape
from pyshacl.shapes_graph import ShapesGraph
from rdflib import RDF, SH, BNode, Graph, Literal
from rdflib.term import Node

from lakegraph.errors import BadInput
from lakegraph.rules.graphs import LG
from lakegraph.rules.shape_files import Warn
from lakegraph.rules.wording import local_name, preferred_text, spell_path


@dataclass(frozen=True)
class Rule:
    """The terms of ontology/rules.ttl, and the shapes with a target that make up the rule."""

    id: str
    node: Node
    shapes: tuple[Shape, ...]
    category: str | None
    severity: Node
    description: str | None
    remedy: str | None
    needs: tuple[str, ...]
    listed_by: tuple[str, ...]
    rests_on_presence: bool
    checks_stubs: bool
    is_deactivated: bool


class _Forward(logging.Handler):
    def __init__(self, warn: Warn) -> None:
        super().__init__(logging.WARNING)
        self._warn = warn
        self._seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        # Errors are raised as well as logged.
        if record.levelno == logging.WARNING and (text := record.getMessage()) not in self._seen:
            self._seen.add(text)
            self._warn(" ".join(text.split()))


def rules_in(graph: Graph, warn: Warn) -> list[Rule]:
    """A shape that has no target and that nothing refers to is a rule too, so that it is seen not to run."""
    logger = logging.Logger("shapes", logging.WARNING)
    logger.addHandler(_Forward(warn))
    try:
        shapes: list[Shape] = list(ShapesGraph(graph, logger=logger).shapes)
    except ReportableRuntimeError as error:
        raise BadInput(f"The shapes are not well formed: {first_line(error)}") from None
    groups: dict[Node, list[Shape]] = {node: [] for node in graph.subjects(RDF.type, LG.Rule)}
    for shape in shapes:
        if any(list(targets) for targets in shape.target()):
            groups.setdefault(next(graph.subjects(LG.hasCheck, shape.node), shape.node), []).append(shape)
        elif (None, None, shape.node) not in graph:
            groups.setdefault(shape.node, [])
    return _with_unique_ids([_rule(graph, node, members) for node, members in groups.items()], graph)


def first_line(error: Exception) -> str:
    """pySHACL follows its message with a link to the specification."""
    return str(getattr(error, "message", None) or error).strip().partition("\n")[0]


def _rule(graph: Graph, node: Node, shapes: list[Shape]) -> Rule:
    def text(predicate: Node) -> str | None:
        return preferred_text(graph.objects(node, predicate))

    def texts(predicate: Node) -> tuple[str, ...]:
        return tuple(sorted(map(str, graph.objects(node, predicate))))

    def flag(predicate: Node) -> bool:
        return any(isinstance(v, Literal) and v.value is True for v in graph.objects(node, predicate))

    return Rule(
        id=text(LG.ruleId) or _default_id(graph, node),
        node=node,
        shapes=tuple(shape for shape in shapes if not shape.deactivated),
        category=text(LG.ruleCategory),
        severity=graph.value(node, SH.severity) or SH.Violation,
        description=text(SH.description),
        remedy=text(LG.remedy),
        needs=texts(LG.needsSource),
        listed_by=texts(LG.listedBy),
        rests_on_presence=flag(LG.restsOnPresence),
        checks_stubs=flag(LG.checksStubs),
        is_deactivated=flag(SH.deactivated),
    )


def _default_id(graph: Graph, node: Node) -> str:
    if not isinstance(node, BNode):
        return local_name(node)
    # A blank node's label differs from run to run; what it targets does not.
    about = (SH.targetClass, SH.targetNode, SH.targetSubjectsOf, SH.targetObjectsOf, SH.path)
    words = [word for p in about for word in sorted(spell_path(graph, o) for o in graph.objects(node, p))]
    return preferred_text(graph.objects(node, SH.name)) or f"[{' '.join(words)}]"


def _with_unique_ids(rules: list[Rule], graph: Graph) -> list[Rule]:
    counts = Counter(rule.id for rule in rules)
    declared = Counter(rule.id for rule in rules if (rule.node, LG.ruleId, None) in graph)
    if repeated := sorted(name for name, count in declared.items() if count > 1):
        raise BadInput(f"Two rules have the id {repeated[0]}. Give each its own lg:ruleId.")
    unique, seen = [], Counter[str]()
    for rule in rules:
        if counts[rule.id] > 1 and (rule.node, LG.ruleId, None) not in graph:
            seen[rule.id] += 1
            blank = isinstance(rule.node, BNode)
            rule = replace(rule, id=f"{rule.id} {seen[rule.id]}" if blank else str(rule.node))
        unique.append(rule)
    return sorted(unique, key=lambda rule: rule.id)
