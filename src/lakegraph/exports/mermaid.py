"""An ERD, or a map of assets, as Mermaid text. Nodes are numbered, so that a name is only ever a label."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from lakegraph.answers.canvas.asset_map import AssetMap
from lakegraph.answers.canvas.nodes import Node
from lakegraph.answers.estate.diagram import Diagram, EdgeKind, ErdColumn, ErdEdge, ErdTable

_MOST_COLUMNS = 10
# Mermaid finds `direction TB` even in quotes, and reads an underscore beside a word as emphasis.
_SYNTAX = re.compile(r"[^\w .,]|(?<=direction) |(?<![^\W_])_|_(?![^\W_])", re.IGNORECASE)
_KEY_MARKS = ("pk", "fk", "uk")


def er_diagram(erd: Diagram, unread: Iterable[str] = ()) -> str:
    """Keys only, since lineage has no cardinality. An implicit key is dotted."""
    ids = _ids(erd)
    lines = [line for table in erd.tables for line in _entity(ids[table.fqn], table)]
    primary = {t.fqn: {column.name for column in t.columns if column.is_primary_key} for t in erd.tables}
    for edge in erd.edges:
        if edge.kind is not EdgeKind.LINEAGE:
            child = "|o" if set(edge.source_columns) == primary[edge.source] else "}o"
            line = "--" if edge.kind is EdgeKind.DECLARED else ".."
            lines.append(f"{ids[edge.source]} {child}{line}|| {ids[edge.target]} : {_key_label(edge)}")
    return _diagram("erDiagram", lines, unread)


def flow_diagram(erd: Diagram, unread: Iterable[str] = ()) -> str:
    """Tables by schema. Lineage is an arrow, and a key a dotted line with a circle at the parent."""
    ids = _ids(erd)
    schemas = defaultdict(list)
    for table in erd.tables:
        schemas[table.fqn.rpartition(".")[0]].append(table)
    lines = []
    for number, (schema, tables) in enumerate(schemas.items(), 1):
        lines.append(f"subgraph s{number}[{_text(schema)}]")
        lines += [f"  {ids[table.fqn]}[{_text(table.name)}]" for table in tables]
        lines.append("end")
    for edge in erd.edges:
        if edge.kind is EdgeKind.LINEAGE:
            link = "-->" if edge.is_current else '-->|"not current"|'
        else:
            link = f"-.-o|{_key_label(edge)}|"
        lines.append(f"{ids[edge.source]} {link} {ids[edge.target]}")
    return _diagram("flowchart LR", lines, unread)


DIAGRAMS = {"mermaid-er": er_diagram, "mermaid-flow": flow_diagram}


def asset_flowchart(assets: AssetMap) -> Iterator[str]:
    """A catalog or schema is a frame around what it holds. An edge that is not current is dotted."""
    ids = {node["id"]: f"n{number}" for number, node in enumerate(assets.nodes, 1)}
    parents = {edge.target: edge.source for edge in assets.edges if edge.relationship == "contains"}
    children: dict[str | None, list[Node]] = defaultdict(list)
    for node in assets.nodes:
        children[parents.get(node["id"])].append(node)

    def inside(parent: str | None, indent: str) -> Iterator[str]:
        for node in children[parent]:
            name = node["fqn"] if parent is None and "catalog_name" in node else node["name"]
            label = _text(f"{name} ({node['type']}{', stub' * ('stub' in node)})")
            if node["id"] in children:
                yield f"{indent}subgraph {ids[node['id']]}[{label}]\n"
                yield from inside(node["id"], indent + "  ")
                yield f"{indent}end\n"
            else:
                yield f"{indent}{ids[node['id']]}[{label}]\n"

    yield _diagram("flowchart LR", [], assets.incomplete_sources)
    yield from inside(None, "  ")
    for edge in assets.edges:
        if edge.relationship != "contains":
            link = f'-->|"{edge.label}"|' if edge.current else f'-.->|"{edge.label}, not current"|'
            yield f"  {ids[edge.source]} {link} {ids[edge.target]}\n"


def _diagram(heading: str, lines: list[str], unread: Iterable[str]) -> str:
    unseen = dict.fromkeys(f"%% Not read completely: {source}" for source in unread)
    return "\n  ".join([heading, *unseen, *lines]) + "\n"


def _ids(erd: Diagram) -> dict[str, str]:
    return {table.fqn: f"t{number}" for number, table in enumerate(erd.tables, 1)}


def _text(text: str) -> str:
    """Quoted, with all that could be syntax, Markdown or HTML as a character reference."""
    return '"' + _SYNTAX.sub(lambda sign: f"#{ord(sign[0])};", text) + '"'


def _key_label(edge: ErdEdge) -> str:
    suffix = ", implicit" if edge.kind is EdgeKind.IMPLICIT else ""
    return _text(", ".join(edge.source_columns) + suffix)


def _entity(node: str, table: ErdTable) -> Iterator[str]:
    """Every key, and other columns while there is room."""
    keys = {c.name for c in table.columns if c.is_primary_key or c.is_foreign_key or c.is_implicit_key}
    others = [column.name for column in table.columns if column.name not in keys]
    hidden = set(others[max(_MOST_COLUMNS - len(keys), 0) :])
    yield f"{node}[{_text(table.fqn)}] {{"
    yield from (f"  {_attribute(column)}" for column in table.columns if column.name not in hidden)
    if hidden:
        yield f'  more columns "{len(hidden)} not shown"'
    yield "}"


def _attribute(column: ErdColumn) -> str:
    """Its name must be a plain word; if it is none, the real one follows as a comment."""
    word = _word(column.name)
    marks = ["PK"] * column.is_primary_key + ["FK"] * column.is_foreign_key
    notes = [column.name] * (word != column.name) + ["implicit key"] * column.is_implicit_key
    base_type = re.split(r"[<( ]", column.type or "unknown")[0]
    return " ".join(
        filter(None, [_word(base_type), word, ", ".join(marks), _text(", ".join(notes)) if notes else ""])
    )


def _word(name: str) -> str:
    word = re.sub(r"[^A-Za-z0-9_]", "_", name)
    return f"_{word}" if not word or word[0].isdigit() or word.lower() in _KEY_MARKS else word
