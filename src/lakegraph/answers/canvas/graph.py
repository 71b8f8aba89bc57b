"""Every asset and edge, in columns, for drawing. Nothing that people type is in it."""

import gzip
import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter
from pyoxigraph import Store

from lakegraph.answers.basis import Basis, Gap, coverage_gaps
from lakegraph.answers.blind_spots import blind_spots_of
from lakegraph.answers.canvas.activity import activity_of, watched_jobs
from lakegraph.answers.canvas.asset_table import AssetTable
from lakegraph.answers.cost.allocation import Allocation
from lakegraph.answers.cost.ledger import CostLedger
from lakegraph.answers.labels import labels_of
from lakegraph.rules.stated_use import stated_places
from lakegraph.sparql.catalogue import ask
from lakegraph.store.cache import cached_file
from lakegraph.store.snapshot import Snapshot

# The number is the format's version.
_FILE = "canvas-2-{}.json.gz"


@dataclass(frozen=True)
class AssetColumns:
    """Lists of one length. `parent` is a place in them. docs/reference/canvas.md explains the others."""

    iri: list[str]
    ref: list[str]
    name: list[str]
    type: list[str]
    parent: list[int | None]
    owner: list[str | None]
    comment: list[str | None]
    tags: list[list[str]]
    stub: list[str | None]
    layer: list[str | None]
    use: list[str | None]
    failing: list[bool | None]
    heat: list[str | None]
    active_within: list[int | None]
    quiet_for: list[int]
    dbus: list[float | None]
    cost: list[float | None]


@dataclass(frozen=True)
class EdgeColumns:
    """All but containment. `source` and `target` are places among the assets."""

    source: list[int]
    target: list[int]
    edge: list[str]
    current: list[bool]


@dataclass(frozen=True)
class CanvasGraph:
    assets: AssetColumns
    edges: EdgeColumns
    currency: str | None
    gaps: list[Gap]
    notes: list[str]
    basis: Basis


def gzipped_graph_of(snapshot: Snapshot) -> Path:
    """It lasts for a scan, or until the policy says something else of use."""
    store = snapshot.open()

    def write(draft: Path) -> None:
        document = TypeAdapter(CanvasGraph).dump_json(canvas_graph(store))
        draft.write_bytes(gzip.compress(document, 6))

    premises = hashlib.sha256(ascii(sorted(stated_places(store))).encode()).hexdigest()[:16]
    return cached_file(snapshot.origin.directory / _FILE.format(premises), write)


def canvas_graph(store: Store) -> CanvasGraph:
    table, blind_spots = AssetTable(store), blind_spots_of(store)
    edges, by_iri = table.edges(), labels_of(store, table.iris)
    labels = sorted(by_iri.values(), key=lambda label: (label.ref, label.iri))
    iris = [label.iri for label in labels]
    place = {iri: number for number, iri in enumerate(iris)}
    namesakes = Counter(label.ref for label in labels)
    parents = table.value("liesIn")
    tags = defaultdict(list)
    for row in ask(store, "map/tags"):
        tags[row["subject"]].append(f"{row['key']}={row['value']}" if row["value"] else row["key"])
    comments, heat, activity = (
        table.value("comment"),
        table.value("heat"),
        activity_of(table, edges, blind_spots.basis),
    )
    layer, use, keepers = map(table.value, ("layer", "useStatus", "belongsTo"))
    failing = dict.fromkeys(watched_jobs(table, blind_spots.basis), False) | table.value("isFailing")
    # What a table bears includes what is billed to it.
    dbus = table.value("billedDbus")
    for name in ("computeDbus", "allocatedDbus", "containedDbus"):
        dbus |= table.value(name)
    ledger = CostLedger(store)
    allocation = Allocation(store, ledger)
    cost = {row["iri"]: row["billed"] for row in allocation.resources()}
    cost |= allocation.of_asset | allocation.of_container()
    links = [edge for edge in edges if edge.edge != "contains"]
    return CanvasGraph(
        AssetColumns(
            iri=iris,
            ref=[label.ref if namesakes[label.ref] == 1 else label.iri for label in labels],
            name=[label.name for label in labels],
            type=[label.type for label in labels],
            parent=[place.get(parents.get(iri, "")) for iri in iris],
            owner=[label.owner for label in labels],
            comment=[comments.get(iri) for iri in iris],
            tags=[tags.get(iri, []) for iri in iris],
            stub=[label.stub for label in labels],
            layer=[layer.get(iri) for iri in iris],
            # What belongs to another asset shares its fate, and is never listed by itself.
            use=[None if iri in keepers else use.get(iri) for iri in iris],
            failing=[failing.get(iri) for iri in iris],
            heat=[heat.get(iri) for iri in iris],
            active_within=[activity[iri].within for iri in iris],
            quiet_for=[activity[iri].quiet_for for iri in iris],
            dbus=[round(float(dbus[iri]), 4) if iri in dbus else None for iri in iris],
            cost=[cost.get(iri) for iri in iris],
        ),
        EdgeColumns(
            source=[place[edge.source] for edge in links],
            target=[place[edge.target] for edge in links],
            edge=[edge.edge for edge in links],
            current=[edge.current for edge in links],
        ),
        currency=ledger.bill.currency,
        gaps=coverage_gaps(store),
        notes=blind_spots.notes,
        basis=blind_spots.basis,
    )
