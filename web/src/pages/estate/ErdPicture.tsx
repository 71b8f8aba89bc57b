import "@xyflow/react/style.css";

import { Graph, layout } from "@dagrejs/dagre";
import {
  Controls,
  type Edge,
  Handle,
  MarkerType,
  MiniMap,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
} from "@xyflow/react";
import { useRef, useState } from "react";

import type { Schemas } from "../../api/client";
import { AssetLink } from "../../ui/AssetLink";
import { Badge } from "../../ui/Badge";
import { bytes, count, some } from "../../ui/format";
import { opening } from "../canvas/opening";

type Table = Schemas["ErdTable"];
type TableNode = Node<{ table: Table }>;
interface Props {
  tables: Table[];
  edges: Schemas["ErdEdge"][];
}

export const EDGE_STYLES = {
  declared: { title: "Declared keys", style: { stroke: "var(--sharing)", strokeWidth: 2 } },
  implicit: {
    title: "Suggested keys",
    style: { stroke: "var(--work)", strokeWidth: 2, strokeDasharray: "7 4" },
  },
  lineage: {
    title: "Lineage",
    style: { stroke: "var(--line-strong)", strokeWidth: 2, strokeDasharray: "2 4" },
  },
};
const [WIDTH, HEAD, LINE, GAP, MOST_KEYS] = [270, 100, 19, 24, 6];

function keysOf(table: Table) {
  return table.columns.filter(
    (column) => column.is_primary_key || column.is_foreign_key || column.is_implicit_key,
  );
}

function heightOf(table: Table): number {
  return HEAD + LINE * Math.min(keysOf(table).length, MOST_KEYS + 1);
}

function TableCard({ data: { table } }: NodeProps<TableNode>) {
  const keys = keysOf(table);
  const facts = [
    table.columns.length ? some(table.columns.length, "column") : "columns unknown",
    table.size_bytes !== null && bytes(table.size_bytes),
    table.rows !== null && `${count(table.rows)} rows`,
  ];
  return (
    <div className="erd-card" title={table.fqn}>
      <Handle type="target" position={Position.Left} />
      <AssetLink asset={{ ref: table.fqn, name: table.name, type: table.type }} />
      <div className="muted small">{table.fqn.split(".", 2).join(".")}</div>
      <div className="erd-badges">
        {table.has_pii && <Badge tone="warn">sensitive</Badge>}
        {table.tier && <Badge>{table.tier}</Badge>}
        {table.domain && <Badge>{table.domain}</Badge>}
      </div>
      <div className="muted small">{facts.filter(Boolean).join(" · ")}</div>
      {keys.slice(0, MOST_KEYS).map((column) => (
        <div key={column.name} className="small">
          <b>{column.is_primary_key ? "PK" : column.is_foreign_key ? "FK" : "FK?"}</b> {column.name}
        </div>
      ))}
      {keys.length > MOST_KEYS && <div className="muted small">and {keys.length - MOST_KEYS} more keys</div>}
      <Handle type="source" position={Position.Right} />
    </div>
  );
}
const NODE_TYPES = { table: TableCard };

/** Linked tables in layers. The rest go in rows beside them, where dagre would stack them in one column. */
function placed({ tables, edges }: Props): TableNode[] {
  const linked = new Set(edges.flatMap((edge) => [edge.source, edge.target]));
  const graph = new Graph()
    .setGraph({ rankdir: "LR", nodesep: GAP, ranksep: 110 })
    .setDefaultEdgeLabel(() => ({}));
  for (const table of tables.filter(({ fqn }) => linked.has(fqn)))
    graph.setNode(table.fqn, { width: WIDTH, height: heightOf(table) });
  for (const { source, target } of edges) graph.setEdge(source, target);
  if (linked.size) layout(graph);
  const left = linked.size ? (graph.graph().width ?? 0) + 3 * GAP : 0;
  const alone = tables.filter(({ fqn }) => !linked.has(fqn));
  const pitch = Math.max(0, ...alone.map(heightOf)) + GAP;
  const perColumn = Math.ceil(
    Math.max(Math.sqrt(alone.length), linked.size && (graph.graph().height ?? 0) / pitch),
  );
  return tables.map((table) => {
    const [height, index] = [heightOf(table), alone.indexOf(table)];
    const position =
      index < 0
        ? { x: graph.node(table.fqn).x - WIDTH / 2, y: graph.node(table.fqn).y - height / 2 }
        : { x: left + Math.floor(index / perColumn) * (WIDTH + GAP), y: (index % perColumn) * pitch };
    return {
      id: table.fqn,
      type: "table",
      position,
      width: WIDTH,
      height,
      data: { table },
      ariaLabel: table.fqn,
    };
  });
}

function drawn(edge: Schemas["ErdEdge"], index: number): Edge {
  const { title, style } = EDGE_STYLES[edge.kind];
  const label = edge.is_current === false ? "not current" : edge.source_columns?.join(", ");
  return {
    id: `${index}`,
    source: edge.source,
    target: edge.target,
    className: edge.kind,
    style,
    label,
    ariaLabel: `${title}: ${edge.source} to ${edge.target}`,
    markerEnd: { type: MarkerType.ArrowClosed, color: style.stroke },
  };
}

/** Readable, around the table with most edges. */
function firstSight(nodes: TableNode[], edges: Edge[], room: DOMRect) {
  const ends = edges.flatMap(({ source, target }) => [source, target]);
  const rects = nodes.map(({ id, position, height = 0 }) => ({
    ...position,
    width: WIDTH,
    height,
    edges: ends.filter((end) => end === id).length,
  }));
  const [width, height] = [
    Math.max(...rects.map(({ x }) => x + WIDTH)),
    Math.max(...rects.map(({ y, height }) => y + height)),
  ];
  const [busiest] = rects.toSorted((one, other) => other.edges - one.edges);
  return opening({ x: -GAP, y: -GAP, width: width + 2 * GAP, height: height + 2 * GAP }, room, busiest);
}

export function ErdPicture(props: Props) {
  const [nodes] = useState(() => placed(props));
  const [edges] = useState(() => props.edges.map(drawn));
  const frame = useRef<HTMLDivElement>(null);
  return (
    <div className="erd" ref={frame}>
      <ReactFlow
        defaultNodes={nodes}
        defaultEdges={edges}
        nodeTypes={NODE_TYPES}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        deleteKeyCode={null}
        minZoom={0.03}
        onInit={(flow) =>
          frame.current &&
          void flow.setViewport(firstSight(nodes, edges, frame.current.getBoundingClientRect()))
        }
        attributionPosition="top-right"
      >
        <Controls showInteractive={false} />
        <MiniMap pannable zoomable ariaLabel="Minimap" style={{ width: 150, height: 100 }} />
      </ReactFlow>
    </div>
  );
}
