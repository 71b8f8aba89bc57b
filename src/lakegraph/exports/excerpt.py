"""A part of the graph that is small enough for a prompt. It says how much it leaves out."""

from collections.abc import Callable, Iterator, Sequence

from pyoxigraph import Literal, NamedNode, Quad, RdfFormat, Store, serialize

from lakegraph.curation.subjects import holder_of
from lakegraph.exports.jsonld import small_document
from lakegraph.model.vocab import PREFIXES
from lakegraph.sparql.catalogue import ask
from lakegraph.sparql.values import plain_value

PROMPT_CHARACTERS = 24_000
_LG = PREFIXES["lg"]
_TYPE, _EXCERPT = NamedNode(PREFIXES["rdf"] + "type"), NamedNode("urn:lakegraph:excerpt")
_BRIEFLY = {_LG + name for name in ("name", "fqn", "id", "comment", "ownerName", "stub", "heat", "dataType")}
_OF_COLUMNS = {_LG + name for name in ("name", "comment", "dataType")}
_LINKS = {_LG + name for name in ("hasColumn", "contains")}
_HANGERS_ON = {
    _LG + "hasTag": {_LG + "tagKey", _LG + "tagValue"},
    _LG + "hasCostTag": {_LG + "tagKey", _LG + "tagValue"},
    _LG + "hasAnnotation": {_LG + "annotationTag", _LG + "note"},
}
# No node takes less room than this, so no more than the budget allows need be read.
_SMALLEST_NODE = 100


def excerpt(store: Store, assets: Sequence[str], syntax: str, budget: int = PROMPT_CHARACTERS) -> bytes:
    """In `jsonld`, `turtle` or `ntriples`. Only the first asset is given in full."""
    columns = [row["iri"] for row in ask(store, "asset/columns", holder=assets[:1])]
    # Neither a hub's neighbours nor a wide table's columns may crowd the other out.
    others = sorted([*enumerate(columns), *enumerate(assets[1:])], key=lambda pair: pair[0])
    order = [*assets[:1], *(iri for _, iri in others)]
    most = min(len(order), budget // _SMALLEST_NODE + 1)
    nodes = {iri: list(_about(store, iri, in_full=iri == order[0])) for iri in order[:most]}

    def written(count: int) -> bytes:
        kept = set(order[:count])
        quads = [
            *_header(store, len(order) - count),
            *(q for i in order[:count] for q in nodes[i] if _stays(q, kept.__contains__)),
        ]
        quads = list(dict.fromkeys(quads))
        if syntax == "jsonld":
            return small_document(quads)
        format_ = RdfFormat.TURTLE if syntax == "turtle" else RdfFormat.N_TRIPLES
        return serialize(quads, format=format_, prefixes={p: PREFIXES[p] for p in ("lg", "xsd")}) or b""

    while len(document := written(most)) > budget and most > 1:
        most = max(1, min(most - 1, most * budget // len(document)))
    return document


def part_of_graph(store: Store, assets: Sequence[str]) -> Iterator[Quad]:
    """All the assets in full, with their columns, one at a time."""
    chosen = set(assets)

    def is_kept(iri: object) -> bool:
        return holder_of(f"<{iri}>")[0][1:-1] in chosen

    yield from _header(store, 0)
    for asset in assets:
        for iri in (asset, *(row["iri"] for row in ask(store, "asset/columns", holder=[asset]))):
            yield from (quad for quad in _about(store, iri, in_full=True) if _stays(quad, is_kept))


def _header(store: Store, omitted: int) -> Iterator[Quad]:
    [scan] = ask(store, "scan")
    yield Quad(_EXCERPT, _TYPE, NamedNode(_LG + "Excerpt"))
    yield Quad(
        _EXCERPT,
        NamedNode(_LG + "clock"),
        Literal(scan["clock"], datatype=NamedNode(PREFIXES["xsd"] + "dateTime")),
    )
    yield Quad(_EXCERPT, NamedNode(_LG + "omittedCount"), Literal(omitted))
    for source in sorted({row["source"] for row in ask(store, "internal/coverage-gaps")}):
        yield Quad(_EXCERPT, NamedNode(_LG + "incompleteSource"), Literal(source))


def _about(store: Store, iri: str, *, in_full: bool) -> Iterator[Quad]:
    node, is_column = NamedNode(iri), iri.startswith("urn:lakegraph:column:")
    facts = _OF_COLUMNS if is_column else _BRIEFLY
    if in_full:
        facts = {row["property"] for row in ask(store, "asset/facts", asset=node)}
    links = _LINKS | {row["edge"] for row in ask(store, "map/edges", source=node)}
    quads = sorted(store.quads_for_pattern(node, None, None), key=str)
    kind = next((str(plain_value(q.object)) for q in quads if q.predicate.value == _LG + "kind"), "Column")
    yield Quad(node, _TYPE, NamedNode(_LG + kind))
    yield from (quad for quad in quads if quad.predicate.value in facts | links | _HANGERS_ON.keys())
    for quad in quads:
        if (wanted := _HANGERS_ON.get(quad.predicate.value)) and isinstance(quad.object, NamedNode):
            yield from (
                q for q in store.quads_for_pattern(quad.object, None, None) if q.predicate.value in wanted
            )


def _stays(quad: Quad, is_kept: Callable[[object], bool]) -> bool:
    is_link = isinstance(quad.object, NamedNode) and quad.predicate != _TYPE
    return not is_link or quad.predicate.value in _HANGERS_ON or is_kept(plain_value(quad.object))
