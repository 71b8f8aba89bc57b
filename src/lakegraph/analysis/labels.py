"""How assets are named in answers."""

from collections.abc import Iterable
from dataclasses import dataclass

from pyoxigraph import Store

from lakegraph.sparql.catalogue import ask

_KNOWN_BY_NAME = ("App", "Database", "ServingEndpoint", "StoragePath")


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
    found = {}
    for row in ask(store, "internal/labels", asset=list(iris)):
        kind = row["type"] or "Column"
        key = row["name"] if kind in _KNOWN_BY_NAME else row["id"]
        # Another workspace's job may have the id of one of ours.
        ref = row["fqn"] or (row["asset"] if row["stub"] == "other-workspace" else f"{kind.lower()}:{key}")
        found[row["asset"]] = Label(
            ref, row["fqn"], row["name"], kind, row["owner"], row["stub"], row["asset"]
        )
    return found
