"""How an entry names its asset or column, so that it finds it again after a rename or a re-creation."""

from contextlib import suppress
from typing import TypedDict

from pyoxigraph import Literal, NamedNode, Store

from lakegraph.model import iris
from lakegraph.model.errors import BadInput, UnknownName
from lakegraph.model.names import without_temporary_suffix
from lakegraph.model.vocab import PREFIXES, Term
from lakegraph.sparql.lookup import find_asset


class Subject(TypedDict, total=False):
    """A column has the ids of its table. One that was imported before its asset was seen has a name alone."""

    name: str
    iri: Term
    id: str
    first_id: str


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
    holder = holder_of(node)[0]
    if iris.is_securable(node) and (id_ := value_of(store, holder, "id")):
        subject["id"] = id_
        successions = _successions(store, holder, "latestName", ".".join(_key(holder)))
        subject["first_id"] = min((_key(each)[1] for each in successions), default=id_)
    return subject


def key_of(subject: Subject) -> str:
    """The same for a table and for what is created in its place."""
    if "id" in subject:
        return "/".join((subject.get("first_id", subject["id"]), *holder_of(subject["iri"])[1]))
    return subject.get("iri") or subject["name"]


def locate(store: Store, subject: Subject) -> Term | None:
    """None while the graph lacks it."""
    if "iri" not in subject:
        return by_any_name(store, subject["name"])
    node = _place_of(store, subject)
    return node if value_of(store, node, "name") is not None else None


def as_it_is_now(store: Store, subject: Subject) -> Subject:
    """What is gone has the name that it had last, as an earlier one may be another's by now."""
    if node := locate(store, subject):
        return subject_of(store, node)
    if "iri" not in subject or (place := _place_of(store, subject)) == subject["iri"]:
        return subject
    return subject | Subject(name=".".join(_key(place)), iri=place)


def _place_of(store: Store, subject: Subject) -> Term:
    holder, path = holder_of(subject["iri"])
    node = _holder_now(store, holder, subject) if iris.is_securable(holder) else holder
    for name in path:
        node = iris.column_of(node, name)
    return node


def _holder_now(store: Store, holder: Term, subject: Subject) -> Term:
    """By its id, then by its succession, then by its name, then by the name that it had before."""
    kind, owner, key = iris.parse(holder)
    name, id_ = ".".join(key), subject.get("id", "")

    def of_its_kind(nodes: list[Term]) -> list[Term]:
        return [node for node in nodes if iris.parse(node)[:2] == (kind, owner)]

    # A scan of only the place that it moved to still carries it forward under its old name.
    same = sorted(of_its_kind(having(store, "id", id_)), key=lambda n: bool(value_of(store, n, "isStale")))
    successions = _successions(store, holder, "firstId", subject.get("first_id", id_))
    if not (same or successions or "first_id" in subject):
        # Its id may have been replaced before any scan recorded successions.
        successions = _successions(store, holder, "firstName", name)
    heirs = [
        iris.Iris(owner, owner).named(kind, value_of(store, each, "latestName") or "") for each in successions
    ]
    # In the middle of a swap, the id is the backup's.
    same = [
        node for node in same if node in heirs or without_temporary_suffix(_key(node)) not in map(_key, heirs)
    ]
    named = [holder] if value_of(store, holder, "name") is not None else []
    return next(iter((*same, *heirs, *named, *of_its_kind(having(store, "formerName", name)))), holder)


def _successions(store: Store, holder: Term, predicate: str, value: str) -> list[Term]:
    """A table and a function may have one name."""
    return [each for each in having(store, predicate, value) if _key(each)[0] == iris.parse(holder).kind]


def _key(node: Term) -> tuple[str, ...]:
    return iris.parse(node).key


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
