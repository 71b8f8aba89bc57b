"""What the rules read: the values of one predicate for a whole set of nodes at a time."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

from pyoxigraph import BlankNode, DefaultGraph, Literal, NamedNode, Quad, QuerySolutions, Store

from lakegraph.model.vocab import PREFIXES

Term = NamedNode | BlankNode | Literal
Links = Mapping[Term, Sequence[Term]]

TYPE = NamedNode(PREFIXES["rdf"] + "type")
_SUBCLASS_OF = NamedNode(PREFIXES["rdfs"] + "subClassOf")
# Looking one node up costs about as much as reading this many triples in order.
_TRIPLES_PER_LOOK_UP = 5
_NODES_PER_QUERY = 5_000
_FEW_NODES = 2
_MOST_NODES_ASKED_THEIR_CLASS = 200
# Rules share what was read, up to about 500 MB.
_MOST_NODES_KEPT = 1_000_000


def lg(name: str) -> NamedNode:
    return NamedNode(PREFIXES["lg"] + name)


class Facts:
    """The triples of a file, with each literal spelt as it was there. A store would normalise them."""

    def __init__(self, quads: Iterable[Quad] = ()) -> None:
        self._pairs: dict[NamedNode, dict[tuple[Any, Any], None]] = {}
        for quad in quads:
            self._pairs.setdefault(quad.predicate, {})[quad.subject, quad.object] = None
        self._whole: dict[tuple[NamedNode, bool], Links] = {}
        self._instances: dict[Term, frozenset[Term]] = {}

    def triples(self) -> Iterator[tuple[Term, Term, Term]]:
        return ((s, predicate, o) for predicate, pairs in self._pairs.items() for s, o in pairs)

    def links(self, predicate: NamedNode, nodes: Collection[Term], *, inverse: bool = False) -> Links:
        """The values of at least these nodes. A node that has none may be left out."""
        return self.all_links(predicate, inverse=inverse)

    def all_links(self, predicate: NamedNode, *, inverse: bool = False) -> Links:
        """Its keys are exactly the predicate's subjects or, if `inverse`, its objects."""
        if (found := self._whole.get((predicate, inverse))) is None:
            if (opposite := self._whole.get((predicate, not inverse))) is not None:
                found = _grouped((end, start) for start, ends in opposite.items() for end in ends)
            else:
                pairs = self._pairs_of(predicate)
                found = _grouped(((o, s) for s, o in pairs) if inverse else pairs)
            while self._whole and sum(map(len, self._whole.values())) + len(found) > _MOST_NODES_KEPT:
                del self._whole[max(self._whole, key=lambda key: len(self._whole[key]))]
            self._whole[predicate, inverse] = found
        return found

    def instances(self, of: Term) -> frozenset[Term]:
        """Those of its subclasses too."""
        if of not in self._instances:
            self._instances[of] = frozenset(self._typed(self.subclasses(of)))
        return self._instances[of]

    def outside(self, of: Term, nodes: Set[Term]) -> Set[Term]:
        """Those that are no instances of the class."""
        if of in self._instances or len(nodes) > _MOST_NODES_ASKED_THEIR_CLASS:
            return nodes - self.instances(of)
        # A few suspects are no reason to read every column.
        classes, types = self.subclasses(of), self.links(TYPE, nodes)
        return {node for node in nodes if classes.isdisjoint(types.get(node, ()))}

    def subclasses(self, of: Term) -> set[Term]:
        """At any depth, and the class itself."""
        direct = self.all_links(_SUBCLASS_OF, inverse=True)
        classes, pending = {of}, [of]
        while pending:
            pending += (unseen := set(direct.get(pending.pop(), ())) - classes)
            classes |= unseen
        return classes

    def values(self, node: Term, predicate: NamedNode) -> Sequence[Term]:
        return self.links(predicate, (node,)).get(node, ())

    def text(self, node: Term, predicate: NamedNode) -> str | None:
        values = self.values(node, predicate)
        return values[0].value if len(values) == 1 else min((v.value for v in values), default=None)

    def _pairs_of(self, predicate: NamedNode) -> Iterable[tuple[Term, Term]]:
        return self._pairs.get(predicate, ())

    def _typed(self, classes: set[Term]) -> Iterable[Term]:
        members = self.all_links(TYPE, inverse=True)
        return (node for each in classes for node in members.get(each, ()))


class Count(NamedTuple):
    rows: int
    # The different values of ?this.
    nodes: int


@dataclass
class _LookedUp:
    links: dict[Term, Sequence[Term]] = field(default_factory=dict)
    # The predicate is known to have at least this many triples.
    least_size: int = 0


class StoredFacts(Facts):
    """Asks a store in SPARQL: for the whole predicate, or for the nodes in question if they are few."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store = store
        self._looked_up: dict[tuple[NamedNode, bool], _LookedUp] = {}
        self._counts: dict[str, Count] = {}

    def links(self, predicate: NamedNode, nodes: Collection[Term], *, inverse: bool = False) -> Links:
        if (whole := self._whole.get((predicate, inverse))) is not None:
            return whole
        if (known := self._looked_up.get((predicate, inverse))) is None:
            known = self._looked_up[predicate, inverse] = _LookedUp()
        if not (unknown := {node for node in nodes if node not in known.links}):
            return known.links
        break_even = _TRIPLES_PER_LOOK_UP * (len(unknown) + len(known.links))
        if known.least_size < break_even:
            known.least_size = self._count_up_to(2 * break_even, predicate)
        if known.least_size < break_even:
            del self._looked_up[predicate, inverse]
            return self.all_links(predicate, inverse=inverse)
        known.links |= dict.fromkeys(unknown, ()) | _grouped(self._look_up(predicate, unknown, inverse))
        return known.links

    def select(self, query: str) -> Iterable[Any]:
        return cast(QuerySolutions, self.store.query(query))

    def count(self, pattern: str) -> Count:
        if pattern not in self._counts:
            [row] = self.select(
                f"SELECT (COUNT(*) AS ?rows) (COUNT(DISTINCT ?this) AS ?nodes) {{ {pattern} }}"
            )
            self._counts[pattern] = Count(int(row[0].value), int(row[1].value))
        return self._counts[pattern]

    def _look_up(self, predicate: NamedNode, nodes: set[Any], inverse: bool) -> Iterator[tuple[Any, Any]]:
        pattern = f"?value {predicate} ?node" if inverse else f"?node {predicate} ?value"
        # A query cannot name a blank node, and for a few nodes planning it costs more than it saves.
        named = {node for node in nodes if isinstance(node, NamedNode)} if len(nodes) > _FEW_NODES else set()
        iris = list(map(str, named))
        for start in range(0, len(iris), _NODES_PER_QUERY):
            batch = " ".join(iris[start : start + _NODES_PER_QUERY])
            yield from self.select(f"SELECT ?node ?value {{ VALUES ?node {{ {batch} }} {pattern} }}")
        matching, graph = self.store.quads_for_pattern, DefaultGraph()
        for node in nodes - named:
            if inverse:
                yield from ((node, quad.subject) for quad in matching(None, predicate, node, graph))
            elif not isinstance(node, Literal):
                yield from ((node, quad.object) for quad in matching(node, predicate, None, graph))

    def _count_up_to(self, most: int, predicate: NamedNode) -> int:
        [row] = self.select(f"SELECT (COUNT(*) AS ?n) {{ SELECT ?s {{ ?s {predicate} ?o }} LIMIT {most} }}")
        return int(row[0].value)

    def _pairs_of(self, predicate: NamedNode) -> Iterable[tuple[Term, Term]]:
        return self.select(f"SELECT ?s ?o {{ ?s {predicate} ?o }}")

    def _typed(self, classes: set[Term]) -> Iterable[Term]:
        for each in classes:
            if isinstance(each, NamedNode):
                yield from (row[0] for row in self.select(f"SELECT ?s {{ ?s a {each} }}"))
            else:
                yield from (node for _, node in self._look_up(TYPE, {each}, inverse=True))


def _grouped(pairs: Iterable[tuple[Term, Term]]) -> dict[Term, Sequence[Term]]:
    """Most nodes have one value, and a tuple for it spares the garbage collector a list."""
    links: dict[Term, Any] = {}
    for node, value in pairs:
        if (values := links.setdefault(node, first := (value,))) is first:
            continue
        if isinstance(values, list):
            values.append(value)
        else:
            links[node] = [*values, value]
    return links
