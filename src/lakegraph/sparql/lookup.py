"""Finding what a user named. A name that matches nothing is an error, since no rows reads as good news."""

from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches

from pyoxigraph import Literal, NamedNode, Store

from lakegraph.model.errors import BadInput, UnknownName
from lakegraph.model.names import did_you_mean
from lakegraph.model.vocab import PREFIXES
from lakegraph.sparql.parameters import Parameter, asset_kinds, normalise_fqn
from lakegraph.sparql.values import plain_value

_TYPE = NamedNode(PREFIXES["rdf"] + "type")
_LOGIN = NamedNode(PREFIXES["lg"] + "login")
_FQN, _ID, _NAME, _KIND, _STUB, _CONTAINS, _HAS_COLUMN, _HAS_FIELD = (
    NamedNode(PREFIXES["lg"] + name)
    for name in ("fqn", "id", "name", "kind", "stub", "contains", "hasColumn", "hasField")
)


def find_fqn(store: Store, name: str) -> list[NamedNode]:
    """All that have this name: a table and a function may share one."""
    fqn = normalise_fqn(name)
    if found := _subjects(store, _FQN, fqn):
        return found
    hint = did_you_mean(fqn, _names_like(store, fqn)) or " `lakegraph query assets` lists the names."
    if namesakes := _ending_in(store, fqn):
        hint = f" Did you mean {' or '.join(namesakes)}?"
    raise UnknownName(f"Nothing in the graph is named {name!r}.{hint}")


def find_asset(store: Store, reference: str) -> list[NamedNode]:
    """What an fqn, an IRI, or a type with an id or name (`job:42`) refers to."""
    reference = reference.strip()
    prefix, colon, key = reference.partition(":")
    if not _subjects(store, _FQN, normalise_fqn(reference)) and (found := _imported(store, reference)):
        return found
    if not colon or _subjects(store, _FQN, normalise_fqn(reference)):
        return find_fqn(store, reference)
    if kind := _kind_named(prefix):
        return [_find_by_key(store, kind, key)]
    try:
        node = NamedNode(reference.removeprefix("<").removesuffix(">"))
    except ValueError:
        return find_fqn(store, reference)
    if not any(store.quads_for_pattern(node, None, None)):
        raise UnknownName(
            f"Nothing in the graph is named {reference!r}. "
            "Name an asset by its fqn, by its type and id (job:42), or by its IRI."
        )
    return [node]


def named_exactly(store: Store, reference: str) -> list[NamedNode]:
    """What an fqn, an id, a type with its id or name, or an IRI may mean. For a guess, none is no error."""
    reference, found = reference.strip(), []
    prefix, _, key = reference.partition(":")
    with suppress(BadInput):
        found += _subjects(store, _FQN, normalise_fqn(reference))
    found += _subjects(store, _ID, reference)
    if kind := _kind_named(prefix):
        keyed = (*_subjects(store, _ID, key), *_subjects(store, _NAME, key))
        found += (node for node in keyed if kind in _values(store, node, _KIND))
    with suppress(ValueError):
        found.append(NamedNode(reference))
    assets = (n for n in found if any(_values(store, n, _KIND)) or any(_values(store, n, _FQN)))
    return sorted(dict.fromkeys(assets), key=lambda node: any(_values(store, node, _STUB)))


def _kind_named(prefix: str) -> str | None:
    return asset_kinds().get(prefix.lower().replace("-", "").replace("_", ""))


def find_choice(store: Store, parameter: Parameter, typed: str) -> str:
    """A misspelt filter would match no row, which reads as good news."""
    known = parameter.choices or sorted(
        str(plain_value(quad.object))
        for quad in store.quads_for_pattern(None, NamedNode(f"{PREFIXES['lg']}{parameter.among}"), None)
    )
    if typed in known:
        return typed
    if spelling := next((each for each in known if each.lower() == typed.strip().lower()), None):
        return spelling
    hint = did_you_mean(typed, known) or f" It is one of {', '.join(known)}."
    raise UnknownName(f"There is no {parameter.name} {typed[:80]!r}.{hint}")


def find_principal(store: Store, typed: str) -> str:
    """The login or name of a principal, or the name of a recipient, in lower case."""
    logins = store.quads_for_pattern(None, _LOGIN, None)
    nodes = [quad.subject for quad in logins if isinstance(quad.subject, NamedNode)]
    known = {
        name.lower()
        for node in (*nodes, *_subjects(store, _KIND, "Recipient"))
        for predicate in (_LOGIN, _NAME)
        for name in _values(store, node, predicate)
    }
    if (name := typed.strip().lower()) in known:
        return name
    hint = did_you_mean(name, known) or " Give an e-mail address, a group, an application id or a recipient."
    raise UnknownName(
        f"The scan saw nobody named {typed[:80]!r}, so it cannot tell what they can read.{hint}"
    )


def check_fits(store: Store, parameter: Parameter, name: str, nodes: list[NamedNode]) -> None:
    """Refuse a name that exists, but about which the query can say nothing."""
    if parameter.of:
        wanted = PREFIXES["lg"] + parameter.of
        fitting = [node for node in nodes if wanted in _values(store, node, _TYPE)]
        if not fitting:
            kind = next(_values(store, nodes[0], _KIND), "Column")
            raise BadInput(
                f"{name} is of type {kind}, and the parameter {parameter.name} takes a {parameter.of}."
            )
        nodes = fitting
    reasons = [next(_values(store, node, _STUB), None) for node in nodes]
    if parameter.described and all(reasons):
        raise BadInput(
            f"{name} is only mentioned by other assets ({reasons[0]}), so the graph does not describe it. "
            "Scan it as an identity that can see it."
        )


def _imported(store: Store, name: str) -> list[NamedNode]:
    """What is imported and has no fqn is known by its name."""
    return [
        node
        for node in _subjects(store, _NAME, name)
        if f"{PREFIXES['lg']}Imported" in _values(store, node, _TYPE) and not any(_values(store, node, _FQN))
    ]


def _find_by_key(store: Store, kind: str, key: str) -> NamedNode:
    for predicate, value in ((_ID, key), (_FQN, normalise_fqn(key)), (_NAME, key)):
        found = [node for node in _subjects(store, predicate, value) if kind in _values(store, node, _KIND)]
        # Another workspace's job may have the same id, and is named by its IRI.
        found = [node for node in found if "other-workspace" not in _values(store, node, _STUB)] or found
        if len(found) == 1:
            return found[0]
        if found:
            iris = ", ".join(sorted(node.value for node in found)[:10])
            raise BadInput(f"{len(found)} assets match {kind}:{key}. Name one by its IRI: {iris}")
    names = (name for node in _subjects(store, _KIND, kind) for name in _values(store, node, _NAME))
    raise UnknownName(f"The graph has no {kind} with the id or name {key!r}.{did_you_mean(key, names)}")


def _names_like(store: Store, fqn: str) -> list[str]:
    """Candidates, found level by level so that a large graph's columns are not all compared."""
    parts = fqn.split(".")
    level = _subjects(store, _KIND, "Catalog") + _subjects(store, _KIND, "ForeignCatalog")
    names: list[str] = []
    for depth in range(1, len(parts) + 1):
        typed = ".".join(parts[:depth])
        by_name = {name: node for node in level for name in _values(store, node, _FQN)}
        names = get_close_matches(typed, by_name, n=3, cutoff=0.5)
        level = [
            quad.object
            for name in names
            for predicate in (_CONTAINS, _HAS_COLUMN, _HAS_FIELD)
            for quad in store.quads_for_pattern(by_name[name], predicate, None)
            if isinstance(quad.object, NamedNode)
        ]
    return names


def _ending_in(store: Store, fqn: str) -> list[str]:
    """The assets for which this is a short name, such as `orders` or `sales.orders`."""
    nodes = _subjects(store, _NAME, fqn.rpartition(".")[2])
    assets = (node for node in nodes if any(_values(store, node, _KIND)))
    return sorted(
        {name for node in assets for name in _values(store, node, _FQN) if name.endswith(f".{fqn}")}
    )[:5]


def _subjects(store: Store, predicate: NamedNode, text: str) -> list[NamedNode]:
    quads = store.quads_for_pattern(None, predicate, Literal(text))
    return [quad.subject for quad in quads if isinstance(quad.subject, NamedNode)]


def _values(store: Store, node: NamedNode, predicate: NamedNode) -> Iterator[str]:
    quads = store.quads_for_pattern(node, predicate, None)
    return (quad.object.value for quad in quads if isinstance(quad.object, NamedNode | Literal))
