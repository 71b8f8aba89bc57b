"""A map of assets as uncompressed mxGraph XML, the format of draw.io."""

import html
import re
from collections.abc import Iterator
from xml.sax.saxutils import quoteattr

from lakegraph.answers.canvas.asset_map import AssetMap, Edge
from lakegraph.answers.canvas.nodes import Node
from lakegraph.exports.layout import BOX_HEIGHT, Layout, Link, layered

# The others point from what needs to what is needed, which is against the flow of data.
_WITH_THE_FLOW = ("contains", "feedsInto", "writesTo", "exposes", "sharedWith", "triggers")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_NARROWEST, _WIDEST, _LETTER = 160, 320, 7
_CAPTION_HEIGHT = 60
_BOX = "rounded=1;html=1;whiteSpace=wrap;overflow=hidden;fillColor=#ffffff;fontColor=#111827;strokeWidth=2;"
_LINE = "html=1;rounded=1;endArrow=block;fontSize=9;fontColor=#4b5563;labelBackgroundColor=#ffffff;"


def drawio(assets: AssetMap) -> Iterator[str]:
    """Each box names its schema, so containment is on a hidden layer unless it is all there is."""
    ids = {node["id"]: f"n{number}" for number, node in enumerate(assets.nodes, 1)}
    longest = max((len(line) for node in assets.nodes for line in _lines(node)), default=0)
    width = min(max(longest * _LETTER + 20, _NARROWEST), _WIDEST)
    flows = [edge for edge in assets.edges if edge.relationship != "contains"]
    links = _links(flows or assets.edges)
    layout = layered(list(ids), list(links.values()), width, _CAPTION_HEIGHT)
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<mxfile host="lakegraph" compressed="false">\n'
    yield '<diagram id="assets" name="Assets"><mxGraphModel grid="0" page="0"><root>\n<mxCell id="0"/>\n'
    yield '<mxCell id="1" value="Assets" parent="0"/>\n'
    yield f'<mxCell id="2" value="Containment" parent="0" visible="{int(not flows)}"/>\n'
    if assets.incomplete_sources:
        caption = _html(f"Not read completely: {', '.join(assets.incomplete_sources)}")
        yield _vertex("caption", caption, "text;html=1;whiteSpace=wrap;", (0, 0), 3 * width)
    for node in assets.nodes:
        name, about = map(_html, _lines(node))
        style = f"{_BOX}strokeColor={node['color']};dashed={int('stub' in node)};"
        yield _vertex(ids[node["id"]], f"<b>{name}</b><br>{about}", style, layout.corners[node["id"]], width)
    for number, edge in enumerate(assets.edges, 1):
        ends = f'source="{ids[edge.source]}" target="{ids[edge.target]}"'
        bends = layout.bends.get(links[edge], []) if edge in links else []
        yield _edge(f"e{number}", ends, edge, layout, bends)
    yield "</root></mxGraphModel></diagram>\n</mxfile>\n"


def _lines(node: Node) -> tuple[str, str]:
    place = ".".join(node[part] for part in ("catalog_name", "schema_name") if node.get(part))
    return node["name"], node["type"] + " (stub)" * ("stub" in node) + (f" · {place}" if place else "")


def _links(edges: list[Edge]) -> dict[Edge, Link]:
    """A job stands before a table that it both reads and writes, or its whole chain would be one cycle."""
    written = {(edge.source, edge.target) for edge in edges if edge.relationship == "writesTo"}
    return {
        edge: (edge.source, edge.target)
        if edge.relationship in _WITH_THE_FLOW or (edge.source, edge.target) in written
        else (edge.target, edge.source)
        for edge in edges
    }


def _html(text: str) -> str:
    """XML cannot hold most control characters, so each becomes its picture, such as ␛."""
    shown = _NOT_IN_XML.sub(lambda c: chr(0x2400 + ord(c[0])) if c[0] < " " else "\ufffd", text)
    return html.escape(shown).replace("\n", "<br>")


def _vertex(id_: str, label: str, style: str, corner: tuple[int, int], width: int) -> str:
    return (
        f'<mxCell id="{id_}" value={quoteattr(label)} style="{style}" vertex="1" parent="1">'
        f'<mxGeometry x="{corner[0]}" y="{corner[1]}" width="{width}" height="{BOX_HEIGHT}" as="geometry"/>'
        "</mxCell>\n"
    )


def _edge(id_: str, ends: str, edge: Edge, layout: Layout, bends: list[tuple[int, int]]) -> str:
    (x, y), (to_x, to_y) = layout.corners[edge.source], layout.corners[edge.target]
    bends = bends[:: 1 if x < to_x else -1]
    sides = int(x < to_x), int(x > to_x)
    if x == to_x:
        # A cycle's edges would run through the boxes between their ends: one way goes left, the other right.
        sides = (0, 0)
        reach = x - (40 if y < to_y else 80)
        bends = [(reach, y + BOX_HEIGHT // 4), (reach, to_y + 3 * BOX_HEIGHT // 4)]
    is_containment = edge.relationship == "contains"
    label = "" if is_containment else edge.label + ", not current" * (not edge.current)
    style = f"{_LINE}strokeColor={'#2563eb' if edge.lineage else '#9ca3af'};dashed={int(not edge.current)};"
    # An edge against the flow often has a twin with it, which must not hide its line or its label.
    height, along = (0.5, 0) if edge.relationship in _WITH_THE_FLOW else (0.75, 0.4)
    style += f"exitX={sides[0]};exitY={height};entryX={sides[1]};entryY={height};"
    points = "".join(f'<mxPoint x="{left}" y="{top}"/>' for left, top in bends)
    route = f'<Array as="points">{points}</Array>' if points else ""
    return (
        f'<mxCell id="{id_}" value="{label}" style="{style}" edge="1" parent="{1 + is_containment}" {ends}>'
        f'<mxGeometry x="{along}" relative="1" as="geometry">{route}</mxGeometry></mxCell>\n'
    )
