"""What lies upstream and downstream of an asset or column, each with a shortest path."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from pyoxigraph import Store

from lakegraph.answers.basis import Basis, Gap
from lakegraph.answers.blind_spots import blind_spots_of
from lakegraph.answers.labels import Label, labels_of
from lakegraph.curation.subjects import one_asset
from lakegraph.sparql.catalogue import ask
from lakegraph.sparql.walk import walk

Direction = Literal["upstream", "downstream", "both"]


@dataclass(frozen=True)
class Link(Label):
    """`via` is the one before it on a shortest path."""

    depth: int
    certainty: str
    via: str | None


@dataclass(frozen=True)
class Lineage:
    asset: str
    upstream: list[Link] | None
    downstream: list[Link] | None
    gaps: list[Gap]
    basis: Basis


def lineage(store: Store, reference: str, direction: Direction = "both") -> Lineage:
    iri, blind_spots = one_asset(store, reference)[1:-1], blind_spots_of(store)
    label = labels_of(store, [iri])[iri]
    upstream = None if direction == "downstream" else _links(store, iri, "needs")
    downstream = None if direction == "upstream" else _links(store, iri, "dependants")
    reached = {iri, *(link.iri for link in (*(upstream or ()), *(downstream or ())))}
    return Lineage(
        label.ref,
        upstream,
        downstream,
        blind_spots.gaps(reached, of_columns=label.type == "Column"),
        blind_spots.basis,
    )


def _links(store: Store, iri: str, direction: str) -> list[Link]:
    reach = walk(partial(ask, store), iri, direction)
    labels = labels_of(store, [*reach.starts, *reach.certain, *reach.possible])
    links = [
        Link(**vars(labels[each]), depth=route.depth, certainty=certainty, via=before.ref if before else None)
        for certainty, routes in (("certain", reach.certain), ("possible", reach.possible))
        for each, route in routes.items()
        if each in labels
        for before in [labels.get(route.before.step.there) if route.before else None]
    ]
    return sorted(links, key=lambda link: (link.depth, link.certainty, link.ref))
