"""How assets are named in answers."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from pyoxigraph import Store

from lakegraph.model.kinds import kinds_with
from lakegraph.sparql.catalogue import ask
from lakegraph.sparql.lookup import named_exactly
from lakegraph.sparql.walk import Ask, WalkStep


@dataclass(frozen=True)
class Label:
    """`ref` is what to type to ask about the asset: its fqn, or its type and id."""

    ref: str
    fqn: str | None
    name: str
    type: str
    owner: str | None
    stub: str | None
    iri: str


def labels_of(store: Store, iris: Iterable[str]) -> dict[str, Label]:
    return labels_by(partial(ask, store), iris)


def labels_named(store: Store, references: Iterable[str]) -> dict[str, Label]:
    """By reference. One that names nothing is left out."""
    iris = {each: found[0].value for each in references if (found := named_exactly(store, each))}
    labels = labels_of(store, iris.values()) if iris else {}
    return {reference: labels[iri] for reference, iri in iris.items() if iri in labels}


def labels_by(ask: Ask, iris: Iterable[str]) -> dict[str, Label]:
    return {row["asset"]: _label(*row.values()) for row in ask("internal/labels", asset=list(iris))}


def indexed_label(step: WalkStep) -> Label:
    return _label(step.there, *step.label.split("\t", 5))


def _label(iri: str, kind: str, fqn: str, id_: str, owner: str, stub: str, name: str) -> Label:
    kind = kind or "Column"
    key = name if kind in kinds_with("isKnownByName") else id_
    # Another workspace's job may have the id of one of ours.
    ref = fqn or (iri if stub == "other-workspace" else f"{kind.lower()}:{key}")
    return Label(ref, fqn or None, name, kind, owner or None, stub or None, iri)
