"""The kinds of asset and the sources that tell of them, from `ontology/kinds.ttl` and `sources.ttl`."""

from functools import cache

from pyoxigraph import parse

from lakegraph.model.ontology import lineage_of, stated
from lakegraph.model.plugins import plugins


@cache
def kinds_of(wider: str = "Asset") -> tuple[str, ...]:
    """The values of `lg:kind` that are of this class."""
    classes = stated("rdfs:subClassOf").keys() - stated("isAbstract").keys()
    return tuple(sorted(name for name in classes if wider in lineage_of(name, "rdfs:subClassOf")))


@cache
def kinds_with(trait: str) -> frozenset[str]:
    """Those for which this property is true, or is true of a class above them."""
    return frozenset(
        kind for name, values in stated(trait).items() if "true" in values for kind in kinds_of(name)
    )


@cache
def container_kinds() -> frozenset[str]:
    return frozenset(holder for holders in stated("isHeldBy").values() for holder in holders)


def noun_of(kind: str) -> str:
    """What a sentence calls it."""
    return (stated("noun").get(kind) or stated("skos:prefLabel").get(kind, [kind]))[0]


def iri_word(kind: str) -> str:
    return stated("iriWord").get(kind, [kind])[0]


@cache
def kinds_by_word() -> dict[str, str]:
    """What an asset is taken for when only its IRI is known: the first kind that has its word."""
    in_order = [*(kind for kind in stated("iriWord") if kind in kinds_of()), *kinds_of()]
    return {iri_word(kind): kind for kind in reversed(in_order)}


@cache
def listed_by() -> dict[str, tuple[str, ...]]:
    """The sources that list each kind. One that a plug-in defines is listed by that plug-in's sources."""
    listed = {kind: tuple(sources) for kind, sources in stated("listedBy").items()}
    for plugin in plugins():
        mentioned = {str(quad.subject) for quad in parse(path=plugin.terms)} if plugin.terms else set()
        for kind in kinds_of():
            if kind not in stated("listedBy") and f"<urn:lakegraph:vocab#{kind}>" in mentioned:
                listed[kind] = (*listed.get(kind, ()), plugin.entry.name)
    return listed


def listings_of(*kinds: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(source for kind in kinds for source in listed_by().get(kind, ())))


@cache
def listed_within() -> dict[str, str]:
    """These have a coverage for each catalog or schema that the other source found, and so may have none."""
    return {listings_of(kind)[0]: listings_of(*holders)[0] for kind, holders in stated("isHeldBy").items()}


@cache
def namespace_listings() -> tuple[str, ...]:
    """The sources whose coverage is by catalog and schema, from the top down."""
    return tuple(dict.fromkeys((*listed_within().values(), *listed_within())))


def sources_of(*terms: str, on: str | None = None) -> tuple[str, ...]:
    """The sources that these terms come from; with `on`, only those that tell of that class in particular."""
    sources = dict.fromkeys(source for term in terms for source in stated("comesFrom")[term])
    return tuple(source for source in sources if not on or source in stated("hasOwnSource")[on])
