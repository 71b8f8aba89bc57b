"""What `ontology/sources.ttl` says that a scan must have read before a term's absence means anything."""

from functools import cache
from typing import NamedTuple

from pyoxigraph import NamedNode, parse

from lakegraph.model.kinds import listed_by
from lakegraph.model.ontology import ontology_files
from lakegraph.model.vocab import PREFIXES
from lakegraph.rules.facts import TYPE, Facts, Term, lg

_SUBPROPERTY_OF = NamedNode(PREFIXES["rdfs"] + "subPropertyOf")
_INVERSE_OF = NamedNode(PREFIXES["owl"] + "inverseOf")
_DATATYPE_PROPERTY = NamedNode(PREFIXES["owl"] + "DatatypeProperty")
_DOMAIN = NamedNode(PREFIXES["schema"] + "domainIncludes")


class Needs(NamedTuple):
    sources: tuple[str, ...]
    # Set if no scan reads the term for nodes of this kind.
    never_read: str | None = None


def is_always_known(term: NamedNode) -> bool:
    return term == TYPE or any(_texts(each, "isAlwaysKnown") for each in _meanings(term))


def leads_to_literals(term: NamedNode) -> bool:
    return any(_DATATYPE_PROPERTY in _ontology().values(each, TYPE) for each in _meanings(term))


def is_of_class(kind: str | None, name: str) -> bool:
    """A node of no kind, such as a tag, may be of any class."""
    return kind is None or lg(kind) in _ontology().subclasses(lg(name))


@cache
def needs_of(term: NamedNode, kind: str | None, *, inverse: bool = False) -> Needs:
    """For a node of this kind, or with None for any node."""
    meanings = _meanings(term)
    sources = {source for each in meanings for source in _texts(each, "comesFrom")}
    if inverse:
        # An edge that leads to a node comes with the listing of what it starts from.
        starts = {start for each in meanings for start in _ontology().values(each, _DOMAIN)} - {lg("Asset")}
        listings = {source for start in starts for source in listings_of(start)}
        sources = listings if term == lg("contains") else sources | listings
    if kind and not any(_texts(each, "comesFromParts") for each in meanings):
        sources -= _sources_for_others(kind)
        if not sources and (reasons := [text for each in meanings for text in _texts(each, "whenNotRead")]):
            return Needs((), None if inverse else reasons[0])
    return Needs(tuple(sorted(sources)))


@cache
def listings_of(of: Term) -> frozenset[str]:
    """The sources that list the instances of a class."""
    classes = _ontology().subclasses(lg("Relation") if of == lg("Column") else of)
    listings = {source for kind, sources in listed_by().items() if lg(kind) in classes for source in sources}
    return frozenset(listings.union(*(_texts(each, "comesFrom") for each in classes)))


def _sources_for_others(kind: str) -> set[str]:
    owners = _ontology().all_links(lg("hasOwnSource"))
    own = {
        source for owner in owners if lg(kind) in _ontology().subclasses(owner) for source in owners[owner]
    }
    return {source.value for sources in owners.values() for source in sources if source not in own}


@cache
def _meanings(term: Term) -> frozenset[Term]:
    """The term, and those of ours that a standard term such as dcterms:subject is inferred from."""
    if term.value.startswith(PREFIXES["lg"]):
        return frozenset([term])
    wider = [term, *_ontology().all_links(_INVERSE_OF, inverse=True).get(term, ())]
    narrower = _ontology().all_links(_SUBPROPERTY_OF, inverse=True)
    return frozenset([term, *(each for wide in wider for each in narrower.get(wide, ()))])


def _texts(term: Term, annotation: str) -> list[str]:
    return [value.value for value in _ontology().values(term, lg(annotation))]


@cache
def _ontology() -> Facts:
    return Facts(quad for path in ontology_files() for quad in parse(path=path, rename_blank_nodes=True))
