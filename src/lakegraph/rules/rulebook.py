"""The rules that a graph of shapes holds, as a policy has set them."""

import logging
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from pyoxigraph import NamedNode
from pyshacl.constraints import ALL_CONSTRAINT_PARAMETERS
from pyshacl.errors import ReportableRuntimeError
from pyshacl.shape import Shape
from pyshacl.shapes_graph import ShapesGraph
from rdflib import RDF, SH, BNode, Graph, Literal, URIRef
from rdflib.term import Node

from lakegraph.model.errors import BadInput, Stopped, UnknownName
from lakegraph.model.knowledge import SHAPES_DIR
from lakegraph.model.names import did_you_mean
from lakegraph.rules.compiler import compile_shape
from lakegraph.rules.engine import Engine, TargetedShape
from lakegraph.rules.facts import Facts
from lakegraph.rules.graphs import LG, OutOfTime, to_oxigraph
from lakegraph.rules.policy import Policy
from lakegraph.rules.report import gravity
from lakegraph.rules.shape_files import Warn, read_shapes
from lakegraph.rules.steps import TermStep, steps_of
from lakegraph.rules.switches import apply_switches, families, group_of, is_shipped
from lakegraph.rules.term_sources import listings_of, needs_of
from lakegraph.rules.thresholds import apply_thresholds
from lakegraph.rules.wording import local_name, preferred_text, severity_name, spell_path

_TRIAL_SECONDS = 5
_NESTING = (
    *(LG.hasCheck, SH.property, SH.node, SH.qualifiedValueShape, SH.sparql),
    *(SH["not"], SH["and"], SH["or"], SH.xone, RDF.first, RDF.rest),
)


@dataclass(frozen=True)
class Rule:
    """The terms of ontology/rules.ttl, and the shapes with a target that make up the rule."""

    id: str
    node: Node
    shapes: tuple[TargetedShape, ...]
    group: str
    severity: Node
    deduction: int | None
    description: str | None
    difference: str | None
    remedy: str | None
    needs: tuple[str, ...]
    # Each predicate after its spelling.
    needs_values: tuple[tuple[str, NamedNode], ...]
    listed_by: tuple[str, ...]
    may_target: tuple[NamedNode, ...]
    target_needs: tuple[str, ...]
    target_needs_values: tuple[tuple[str, NamedNode], ...]
    # Its checks and property shapes may each have their own severity.
    severities: frozenset[Node]
    rests_on_presence: bool
    checks_stubs: bool
    is_deactivated: bool
    # Of a user's rule, what it asks and what lists its targets, so that it need not declare its sources.
    steps: tuple[TermStep, ...]
    target_sources: tuple[str, ...]
    has_constraint: bool
    # Of the rules that name one problem, the first that is on reports it. The others are its aliases.
    aliases: tuple["Rule", ...] = ()

    @property
    def family(self) -> tuple["Rule", ...]:
        return self, *self.aliases

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(each.id for each in self.family)

    @property
    def gravest(self) -> int:
        """The gravity of the gravest finding that it could have."""
        return min(gravity(severity_name(each)) for each in self.severities)


@dataclass(frozen=True)
class Rulebook:
    rules: list[Rule]
    shapes: Graph
    policy: Policy
    warnings: list[str]

    def chosen(self, names: Sequence[str]) -> list[Rule]:
        """The rules with these ids or aliases, or in these groups. With no name, all."""
        known: dict[str, list[Rule]] = {}
        for rule in self.rules:
            for each in rule.family:
                for name in (each.id, each.group):
                    known.setdefault(name, []).append(rule)
        ids = set[str]()
        for typed in names:
            if (name := typed if typed in known else typed.strip().lower()) not in known:
                hint = did_you_mean(name, known) or " `lakegraph validate` lists the rules."
                raise UnknownName(f"There is no rule or group `{typed[:80]}`.{hint}")
            if not (running := {rule.id for rule in known[name] if not rule.is_deactivated}):
                raise BadInput(
                    f"{name} is switched off. Put `{name} = true` under [rules] in the policy file."
                )
            ids |= running
        return [rule for rule in self.rules if rule.id in ids or not names]


class CannotRun(BadInput):
    def __init__(self, rule: str, error: Exception) -> None:
        super().__init__(f"The shape of rule {rule} cannot be run: {_first_line(error)}")


@lru_cache(maxsize=4)
def rulebook_of(policy: Policy) -> Rulebook:
    """The shipped rules and the policy's own. Raises `BadInput` for all that can be seen without data."""
    return open_rulebook([SHAPES_DIR], policy)


def open_rulebook(paths: Sequence[Path], policy: Policy) -> Rulebook:
    warnings: list[str] = []
    shapes = read_shapes([*paths, *policy.shapes], warnings.append)
    rules = rules_in(shapes, warnings.append, policy)
    if not rules:
        raise BadInput("The files given with --shapes hold no SHACL shape. Are --data and --shapes swapped?")
    return Rulebook(rules, shapes, policy, warnings)


def rules_in(graph: Graph, warn: Warn, policy: Policy | None = None) -> list[Rule]:
    """Writes the policy's thresholds and switches into the graph."""
    policy = policy or Policy()
    apply_thresholds(graph, policy.thresholds)
    groups = _shapes_by_rule(graph, warn)
    nodes = _nodes_by_id(graph, list(groups))
    apply_switches(graph, nodes, policy, warn)
    if policy.switches:
        groups = _shapes_by_rule(graph, warn)
    rules = {name: _rule(graph, name, node, groups[node]) for name, node in nodes.items()}
    merged = (_merged([rules[name] for name in family]) for family in set(families(graph, nodes).values()))
    return sorted(merged, key=lambda rule: rule.id)


def _merged(family: list[Rule]) -> Rule:
    for alias in family[1:]:
        if alias.gravest < family[0].gravest:
            raise BadInput(f"Rule {alias.id} is graver than {family[0].id}, so it cannot be its alias.")
    first = min(family, key=lambda rule: (rule.is_deactivated, rule.gravest))
    return replace(first, aliases=tuple(rule for rule in family if rule is not first))


class _WarningForwarder(logging.Handler):
    def __init__(self, warn: Warn) -> None:
        super().__init__(logging.WARNING)
        self._warn = warn
        self._seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        # Errors are raised as well as logged.
        if record.levelno == logging.WARNING and (text := record.getMessage()) not in self._seen:
            self._seen.add(text)
            self._warn(" ".join(text.split()))


def _shapes_by_rule(graph: Graph, warn: Warn) -> dict[Node, list[Shape]]:
    """A shape that has no target and that nothing refers to is a rule too, so that it is seen not to run."""
    logger = logging.Logger("shapes", logging.WARNING)
    logger.addHandler(_WarningForwarder(warn))
    try:
        shapes: list[Shape] = list(ShapesGraph(graph, logger=logger).shapes)
    except ReportableRuntimeError as error:
        raise BadInput(f"The shapes are not well formed: {_first_line(error)}") from None
    groups: dict[Node, list[Shape]] = {node: [] for node in graph.subjects(RDF.type, LG.Rule)}
    for shape in shapes:
        if any(list(targets) for targets in shape.target()):
            groups.setdefault(next(graph.subjects(LG.hasCheck, shape.node), shape.node), []).append(shape)
        elif (None, None, shape.node) not in graph:
            groups.setdefault(shape.node, [])
    # pySHACL does not take a node for a shape by its constraints alone.
    for node in graph.subjects(unique=True):
        if (None, None, node) not in graph and _constrains(graph, node):
            groups.setdefault(node, [])
    return groups


def _first_line(error: Exception) -> str:
    """pySHACL follows its message with a link to the specification."""
    return str(getattr(error, "message", None) or error).strip().partition("\n")[0]


def _rule(graph: Graph, name: str, node: Node, shapes: list[Shape]) -> Rule:
    parts = _within(graph, node, _NESTING)
    reporting = {part for shape in shapes for part in _within(graph, shape.node, (SH.property,))} or {node}

    def text(predicate: Node) -> str | None:
        return preferred_text(graph.objects(node, predicate))

    def texts(predicate: Node) -> tuple[str, ...]:
        return tuple(sorted({str(value) for part in parts for value in graph.objects(part, predicate)}))

    def properties(predicate: Node) -> tuple[tuple[str, NamedNode], ...]:
        if not all(isinstance(value, URIRef) for part in parts for value in graph.objects(part, predicate)):
            term = spell_path(graph, predicate)
            raise BadInput(f"The {term} of rule {name} must be a property's IRI, without quotes.")
        return tuple((spell_path(graph, URIRef(iri)), NamedNode(iri)) for iri in texts(predicate))

    def flag(predicate: Node) -> bool:
        return any(isinstance(v, Literal) and v.value is True for v in graph.objects(node, predicate))

    own = [] if is_shipped(node) else [shape for shape in shapes if not shape.deactivated]
    deduction = text(LG.deduction)
    if deduction is not None and not deduction.isdecimal():
        raise BadInput(f"The lg:deduction of rule {name} is {deduction}. Make it a whole number, 0 or more.")
    return Rule(
        id=name,
        node=node,
        shapes=tuple(_prepared(name, shape) for shape in shapes if not shape.deactivated),
        group=group_of(graph, node),
        severity=graph.value(node, SH.severity) or SH.Violation,
        deduction=None if deduction is None else int(deduction),
        description=text(SH.description),
        difference=text(LG.difference),
        remedy=text(LG.remedy),
        needs=texts(LG.needsSource),
        needs_values=properties(LG.needsValue),
        listed_by=texts(LG.listedBy),
        may_target=tuple(predicate for _, predicate in properties(LG.mayTargetSubjectsOf)),
        target_needs=texts(LG.targetNeedsSource),
        target_needs_values=properties(LG.targetNeedsValue),
        severities=frozenset(graph.value(part, SH.severity) or SH.Violation for part in reporting),
        rests_on_presence=flag(LG.restsOnPresence),
        checks_stubs=flag(LG.checksStubs),
        is_deactivated=flag(SH.deactivated),
        steps=tuple(step for shape in own for step in steps_of(graph, shape.node)),
        target_sources=tuple(sorted({source for shape in own for source in _target_sources(shape)})),
        has_constraint=any(_constrains(graph, part, but=SH.property) for part in parts),
    )


def _target_sources(shape: Shape) -> Iterator[str]:
    _, classes, _, objects_of, subjects_of = shape.target()
    for each in classes:
        yield from listings_of(to_oxigraph(each))
    for predicate in (*objects_of, *subjects_of):
        if isinstance(predicate, URIRef):
            yield from needs_of(NamedNode(predicate), None, inverse=True).sources


def _constrains(graph: Graph, node: Node, but: Node | None = None) -> bool:
    parameters = {*ALL_CONSTRAINT_PARAMETERS, *graph.objects(None, SH.parameter / SH.path)} - {but}
    return not parameters.isdisjoint(graph.predicates(node))


def _within(graph: Graph, node: Node, links: Sequence[Node]) -> set[Node]:
    """The node, and all that these links lead to except deactivated shapes."""
    found, pending = {node}, [node]
    while pending:
        outer = pending.pop()
        inner = {each for link in links for each in graph.objects(outer, link)} - found
        pending += (active := {each for each in inner if (each, SH.deactivated, Literal(True)) not in graph})
        found |= active
    return found


def _prepared(rule: str, shape: Shape) -> TargetedShape:
    try:
        targeted = TargetedShape(shape, compile_shape(shape))
        # pySHACL reads a constraint only when it has a node to try it on.
        Engine(Facts()).results(
            targeted, {NamedNode("urn:lakegraph:trial")}, time.monotonic() + _TRIAL_SECONDS
        )
    except Stopped:
        raise
    except OutOfTime:
        pass
    except Exception as error:
        # A faulty shape can make pySHACL, rdflib's SPARQL or `re` raise nearly anything.
        raise CannotRun(rule, error) from None
    return targeted


def _nodes_by_id(graph: Graph, nodes: list[Node]) -> dict[str, Node]:
    declared = {node: name for node in nodes if (name := preferred_text(graph.objects(node, LG.ruleId)))}
    if repeated := sorted(name for name, count in Counter(declared.values()).items() if count > 1):
        raise BadInput(f"Two rules have the id {repeated[0]}. Give each its own lg:ruleId.")
    names = {node: declared.get(node) or _default_id(graph, node) for node in nodes}
    counts, seen = Counter(names.values()), Counter[str]()
    for node, name in names.items():
        if counts[name] > 1 and node not in declared:
            seen[name] += 1
            names[node] = f"{name} {seen[name]}" if isinstance(node, BNode) else str(node)
    return {name: node for node, name in names.items()}


def _default_id(graph: Graph, node: Node) -> str:
    if not isinstance(node, BNode):
        return local_name(node)
    # A blank node's label differs from run to run; what it targets does not.
    about = (SH.targetClass, SH.targetNode, SH.targetSubjectsOf, SH.targetObjectsOf, SH.path)
    words = [word for p in about for word in sorted(spell_path(graph, o) for o in graph.objects(node, p))]
    return preferred_text(graph.objects(node, SH.name)) or f"[{' '.join(words)}]"
