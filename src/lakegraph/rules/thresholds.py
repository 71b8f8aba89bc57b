"""The numeric bounds that a policy may replace, and their place in messages."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal

from rdflib import SH, Graph, Literal
from rdflib.term import Node

from lakegraph.model.errors import BadInput
from lakegraph.model.names import did_you_mean
from lakegraph.rules.graphs import LG
from lakegraph.rules.literals import BOUNDS
from lakegraph.rules.policy import Threshold

_PLACEHOLDER = "{?threshold}"
_COUNTS = (SH.minCount, SH.maxCount, SH.qualifiedMinCount, SH.qualifiedMaxCount, SH.minLength, SH.maxLength)


def apply_thresholds(shapes: Graph, thresholds: Iterable[Threshold]) -> None:
    holders = defaultdict(list)
    for shape, label in shapes.subject_objects(LG.threshold):
        holders[str(label)].append((shape, _bound(shapes, shape)))
    for name, value, where in thresholds:
        if name not in holders:
            hint = did_you_mean(name, holders) or f" There are: {', '.join(sorted(holders)) or 'none'}."
            raise BadInput(f"{where}: There is no threshold `{name}`.{hint}")
        for shape, bound in holders[name]:
            if bound in _COUNTS and (value < 0 or not isinstance(value, int)):
                raise BadInput(f"{where}: {name} is a count, so it must be a whole number, 0 or more.")
            shapes.set((shape, bound, Literal(_like(shapes.value(shape, bound), value))))
    for predicate in (SH.message, SH.description, LG.remedy, LG.difference):
        for shape, text in list(shapes.subject_objects(predicate)):
            if isinstance(text, Literal) and _PLACEHOLDER in text:
                filled = str(text).replace(_PLACEHOLDER, _nearest_value(shapes, shape))
                shapes.remove((shape, predicate, text))
                shapes.add((shape, predicate, Literal(filled, lang=text.language)))


def _like(default: Node | None, value: int | float) -> int | float | Decimal:
    """A decimal 0.1 is not the double 0.1, so the bound keeps the kind of number that its author chose."""
    if isinstance(value, int) or isinstance(getattr(default, "value", None), float):
        return value
    return Decimal(str(value))


def _bound(shapes: Graph, shape: Node) -> Node:
    """A count is the threshold only on a shape that has no bound of a value."""
    for kinds in (BOUNDS, _COUNTS):
        found = [(kind, value) for kind in kinds for value in shapes.objects(shape, kind)]
        if len(found) == 1 and type(getattr(found[0][1], "value", None)) in (int, float, Decimal):
            return found[0][0]
        if found:
            break
    raise BadInput(
        f"The shape with lg:threshold {shapes.value(shape, LG.threshold)} must have exactly one numeric "
        "bound, such as sh:maxInclusive."
    )


def _nearest_value(shapes: Graph, shape: Node) -> str:
    """On the shape or the fewest steps within it; failing that, within the shapes that hold it."""
    for outer in _outwards(shapes, shape):
        for holder in _inwards(shapes, outer):
            if (holder, LG.threshold, None) in shapes:
                return str(shapes.value(holder, _bound(shapes, holder)))
    raise BadInput(f"A text of {shape} uses {_PLACEHOLDER}, but its rule has no lg:threshold. Add one.")


def _inwards(shapes: Graph, node: Node) -> Iterator[Node]:
    reached = [node]
    for each in reached:
        yield each
        reached += [
            o for _, o in sorted(shapes.predicate_objects(each), key=_by_predicate) if o not in reached
        ]


def _outwards(shapes: Graph, node: Node) -> Iterator[Node]:
    reached = [node]
    for each in reached:
        yield each
        reached += [holder for holder in shapes.subjects(None, each) if holder not in reached]


def _by_predicate(pair: tuple[Node, Node]) -> str:
    return str(pair[0])
