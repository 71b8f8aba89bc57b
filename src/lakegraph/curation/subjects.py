"""How an entry names its asset or column, so that it finds it again after a rename or a re-creation."""

from contextlib import suppress
from typing import TypedDict

from pyoxigraph import Literal, NamedNode, Store

from lakegraph.errors import BadInput, UnknownName
from lakegraph.graph import iris
from lakegraph.graph.vocab import PREFIXES, Term
from lakegraph.sparql.lookup import find_asset


class Subject(TypedDict, total=False):
    """A column has the id of its table. One that was imported before its asset was seen has a name alone."""

    name: str
    iri: Term
    id: str


def one_asset(store: Store, reference: str) -> Term:
    """What a person named. A table wins over a function, model or volume of the same name."""
    nodes = sorted(map(str, find_asset(store, reference)), key=lambda node: ":relation:" not in node)
    if not value_of(store, nodes[0], "fqn") and not value_of(store, nodes[0], "kind"):
        raise BadInput(f"{reference} is neither an asset nor a column.")
    if len(nodes) > 1 and ":relation:" not in nodes[0]:
        raise BadInput(f"Several things are named {reference}. Name one by its IRI: {', '.join(nodes)}")
    return nodes[0]


def subject_of(store: Store, node: Term) -> Subject:
    key = value_of(store, node, "id") or value_of(store, node, "name")
    name = value_of(store, node, "fqn") or f"{value_of(store, node, 'kind')}:{key}"
    subject = Subject(name=name, iri=node)
    if iris.is_securable(node) and (id_ := value_of(store, holder_of(node)[0], "id")):
        subject["id"] = id_
    return subject


def key_of(subject: Subject) -> str:
    if "id" in subject:
        return "/".join((subject["id"], *holder_of(subject["iri"])[1]))
    return subject.get("iri") or subject["name"]


def locate(store: Store, subject: Subject) -> Term | None:
    """By id, then by name, then by the name that it had before."""
    if "iri" not in subject:
        return by_any_name(store, subject["name"])
    holder, path = holder_of(subject["iri"])
    wanted = iris.parse(holder)
    candidates = [
        *having(store, "id", subject.get("id", "")),
        *([holder] if value_of(store, holder, "name") is not None else []),
        *having(store, "formerName", ".".join(wanted.key)),
    ]
    node = next((each for each in candidates if iris.parse(each)[:2] == wanted[:2]), None)
    if node is None:
        return None
    for name in path:
        node = iris.column_of(node, name)
    return node if value_of(store, node, "name") is not None else None


def by_any_name(store: Store, name: str) -> Term | None:
    """Lattice names a job or a dashboard by its bare id, and an app or a share by its bare name."""
    with suppress(UnknownName, BadInput):
        if ":" in name or having(store, "fqn", name.lower().replace("`", "")):
            return one_asset(store, name)
    for predicate in ("id", "name"):
        found = [
            node
            for node in having(store, predicate, name)
            if value_of(store, node, "kind")
            and not value_of(store, node, "fqn")
            and value_of(store, node, "stub") != "other-workspace"
        ]
        if found:
            return found[0] if len(found) == 1 else None
    return None


def value_of(store: Store, node: Term, name: str) -> str | None:
    quads = store.quads_for_pattern(NamedNode(node[1:-1]), NamedNode(PREFIXES["lg"] + name), None)
    return next((q.object.value for q in quads if isinstance(q.object, Literal | NamedNode)), None)


def having(store: Store, name: str, value: str | NamedNode) -> list[Term]:
    term = Literal(value.encode(errors="replace").decode()) if isinstance(value, str) else value
    quads = store.quads_for_pattern(None, NamedNode(PREFIXES["lg"] + name), term)
    return sorted(str(quad.subject) for quad in quads)


def holder_of(node: Term) -> tuple[Term, tuple[str, ...]]:
    """For a column, its table and its path in that; anything else holds itself."""
    kind, owner, key = iris.parse(node)
    if kind != "column":
        return node, ()
    return iris.Iris(owner, owner).of("relation", *key[:3]), key[3:]
