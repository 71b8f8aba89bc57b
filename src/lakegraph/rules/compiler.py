"""From a shape to set-wise steps. pySHACL's own classes read each constraint, and refuse a malformed one.

pySHACL cannot run the shipped rules in its place: it takes one node at a time, and is several times slower.
"""

from collections.abc import Callable, Collection, Iterator, Set
from typing import Any

from pyoxigraph import BlankNode, NamedNode
from pyshacl.constraints import CONSTRAINT_PARAMETERS_MAP
from pyshacl.errors import ConstraintLoadWarning
from pyshacl.shape import Shape
from rdflib import SH, Graph, Literal, URIRef
from rdflib.term import Node

from lakegraph.rules.checks import (
    Breaches,
    CompiledShape,
    Constraint,
    ResultSource,
    Values,
    blamed,
    value_nodes,
)
from lakegraph.rules.facts import Facts, Term
from lakegraph.rules.graphs import from_oxigraph, to_oxigraph
from lakegraph.rules.literals import BOUNDS, NODE_KINDS, Test, has_datatype, is_at_most, is_within
from lakegraph.rules.paths import NotCompiled, compile_path

Finder = Callable[[Facts, Values], Breaches]

# Deeper than this, and so any recursive shape, goes to pySHACL.
_DEEPEST = 12
# Each is read along with the parameter that it qualifies.
_QUALIFIERS = {SH.flags, SH.qualifiedValueShape}
_NO_DATA = Graph()


def compile_shape(shape: Shape) -> CompiledShape | None:
    """None if the shape, or one that it refers to, uses something that only pySHACL runs."""
    try:
        return _compile(shape, 0)
    except (NotCompiled, ConstraintLoadWarning):
        return None


def constraints_of(shape: Shape) -> list[tuple[Any, Any]]:
    """Each parameter with its argument."""
    said = shape.sg.graph.predicate_objects(shape.node)
    return sorted(pair for pair in said if pair[0] in CONSTRAINT_PARAMETERS_MAP)


def _compile(shape: Shape | None, depth: int) -> CompiledShape:
    if shape is None or depth > _DEEPEST or shape.find_custom_constraints():
        raise NotCompiled
    if shape.deactivated:
        return CompiledShape()
    graph = shape.sg.graph
    path = shape.path() if shape.is_property_shape else None
    constraints, properties = [], []
    asked = constraints_of(shape)
    for parameter, argument in asked:
        component: Any = CONSTRAINT_PARAMETERS_MAP[parameter](shape)
        if parameter == SH.property:
            properties.append(_nested(shape, argument, depth, is_property=True))
        elif parameter not in _QUALIFIERS:
            kind = _component_iri(parameter, component)
            source = ResultSource(shape.node, kind, shape.severity, path, _messages(shape, component))
            finders = _finders(shape, component, parameter, argument, depth)
            constraints += [Constraint(source, finder) for finder in finders]
    any_will_do = asked == [(SH.minCount, Literal(1))]
    steps = None if path is None else compile_path(graph, path, any_will_do=any_will_do)
    return CompiledShape(steps, tuple(constraints), tuple(properties))


def _nested(shape: Shape, node: Any, depth: int, *, is_property: bool | None = None) -> CompiledShape:
    other = shape.get_other_shape(node)
    if other is not None and is_property not in (None, other.is_property_shape):
        raise NotCompiled
    return _compile(other, depth + 1)


def _component_iri(parameter: Node, component: Any) -> Node:
    qualified: dict[Node, Node] = {
        SH.qualifiedMinCount: SH.QualifiedMinCountConstraintComponent,
        SH.qualifiedMaxCount: SH.QualifiedMaxCountConstraintComponent,
    }
    return qualified.get(parameter, component.shacl_constraint_component)


def _messages(shape: Shape, component: Any) -> Callable[[Term, Term | None], Collection[Node]]:
    own = tuple(shape.message)

    def messages(focus: Term, value: Term | None) -> Collection[Node]:
        return own or component.make_generic_messages(
            _NO_DATA, from_oxigraph(focus), None if value is None else from_oxigraph(value)
        )

    return messages


def _finders(shape: Shape, component: Any, parameter: Node, argument: Any, depth: int) -> Iterator[Finder]:
    if test := test_of_one_term(component, parameter, argument):
        yield _each_value(lambda facts, nodes: {node for node in nodes if not test(node)})
    elif parameter == SH["class"]:
        wanted = to_oxigraph(argument)
        yield _each_value(lambda facts, nodes: facts.outside(wanted, nodes))
    elif parameter in (SH.minCount, SH.maxCount):
        is_allowed = _count_test(parameter == SH.minCount, argument.value)
        yield _each_focus(lambda values: is_allowed(len(values)))
    elif parameter == SH.hasValue:
        wanted = to_oxigraph(argument)
        yield _each_focus(lambda values: wanted in values)
    elif parameter == SH.lessThanOrEquals and isinstance(argument, URIRef):
        yield _at_most(NamedNode(argument))
    elif parameter == SH.node:
        yield _each_value(_nested(shape, argument, depth, is_property=False).violators)
    elif parameter == SH["not"]:
        check = _nested(shape, argument, depth)
        yield _each_value(lambda facts, nodes: nodes - check.violators(facts, nodes))
    elif parameter in (SH["and"], SH["or"]) and (members := list(shape.sg.graph.items(argument))):
        checks = [_nested(shape, member, depth) for member in members]
        yield _each_value(_failing_any(checks) if parameter == SH["and"] else _failing_all(checks))
    elif parameter in (SH.qualifiedMinCount, SH.qualifiedMaxCount):
        is_allowed = _count_test(parameter == SH.qualifiedMinCount, argument.value)
        yield from (_qualified(_nested(shape, node, depth), is_allowed) for node in component.value_shapes)
    else:
        raise NotCompiled


def test_of_one_term(component: Any, parameter: Node, argument: Any) -> Test | None:
    if parameter == SH.datatype:
        return has_datatype(argument)
    if parameter == SH.nodeKind and argument in NODE_KINDS:
        return lambda term: isinstance(term, NODE_KINDS[argument])
    if parameter in BOUNDS and isinstance(argument, Literal):
        return is_within(parameter, argument)
    if parameter == SH["in"]:
        return {to_oxigraph(member) for member in component.in_vals}.__contains__
    if parameter == SH.pattern:
        search = component.compiled_cache[argument].search
        return lambda term: not isinstance(term, BlankNode) and search(term.value) is not None
    if parameter == SH.minLength:
        least = argument.value
        return lambda term: not least or (not isinstance(term, BlankNode) and len(term.value) >= least)
    return None


def _count_test(is_minimum: bool, limit: int) -> Callable[[int], bool]:
    return limit.__le__ if is_minimum else limit.__ge__


def _each_value(rejected: Callable[[Facts, Set[Term]], Set[Term]]) -> Finder:
    return lambda facts, values: (
        blamed(values, rejected(facts, nodes)) if (nodes := value_nodes(values)) else ()
    )


def _each_focus(is_fine: Callable[[Collection[Term]], bool]) -> Finder:
    return lambda facts, values: ((focus, None) for focus, each in values.items() if not is_fine(each))


def _failing_any(checks: list[CompiledShape]) -> Callable[[Facts, Set[Term]], Set[Term]]:
    def rejected(facts: Facts, nodes: Set[Term]) -> Set[Term]:
        passing = nodes
        for check in checks:
            passing = passing - check.violators(facts, passing)
        return nodes - passing

    return rejected


def _failing_all(checks: list[CompiledShape]) -> Callable[[Facts, Set[Term]], Set[Term]]:
    def rejected(facts: Facts, nodes: Set[Term]) -> Set[Term]:
        for check in checks:
            nodes = check.violators(facts, nodes)
        return nodes

    return rejected


def _qualified(check: CompiledShape, is_allowed: Callable[[int], bool]) -> Finder:
    def breaches(facts: Facts, values: Values) -> Breaches:
        rejected = check.violators(facts, value_nodes(values))
        return _each_focus(lambda each: is_allowed(sum(v not in rejected for v in each)))(facts, values)

    return breaches


def _at_most(predicate: NamedNode) -> Finder:
    def breaches(facts: Facts, values: Values) -> Breaches:
        limits = facts.links(predicate, values.keys())
        return (
            (focus, value)
            for focus, each in values.items()
            for value in each
            for limit in limits.get(focus, ())
            if not is_at_most(value, limit)
        )

    return breaches
