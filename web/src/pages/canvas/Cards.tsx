import "@xyflow/react/base.css";
import "./cards.css";

import {
  type Edge,
  MarkerType,
  type OnNodesChange,
  ReactFlow,
  ReactFlowProvider,
  type Viewport,
  ViewportPortal,
  useReactFlow,
  useViewport,
} from "@xyflow/react";
import { useEffect, useEffectEvent, useImperativeHandle, useMemo, useRef, useState } from "react";

import { count, words } from "../../ui/format";
import { AssetCard, type CardNode } from "./AssetCard";
import { type Asset, fullName, linkWords } from "./estate";
import { pngOf } from "./png";
import { opening, overlaps, revealing, whole } from "./opening";
import { type Moved, type PictureProps, type Point, type Rect, type Size } from "./placing";
import { CARD } from "./ranking";
import { RoutedEdge } from "./RoutedEdge";
import { isContainer } from "./scene";

const NODE_TYPES = { asset: AssetCard };
const EDGE_TYPES = { routed: RoutedEdge };
const MARGIN = 20;
const MOST_LABELLED = 20;
const LEAST_ZOOM = 0.05;

type Props = PictureProps & {
  isSideways: boolean;
  /** Within a page, the wheel scrolls the page. */
  isInline?: boolean;
};

export default function Cards(props: Props) {
  return (
    <ReactFlowProvider key={`${props.isSideways}`}>
      <Flow {...props} />
    </ReactFlowProvider>
  );
}

function Flow({ scene, placing, marks, moved, selected, camera, isSideways, isInline, ref, ...on }: Props) {
  const { onFold, onMove, onSelect, onOpen } = on;
  const flow = useReactFlow();
  const frame = useRef<HTMLDivElement>(null);
  const fitted = useRef<Viewport & { isWhole: boolean }>(null);
  const [room, setRoom] = useState<Size>();
  const placeOf = (asset: Asset) => moved[asset.iri] ?? (placing.places.get(asset) as Point);
  const cards = useMemo(() => {
    const homes = new Set(scene.assets.map(({ parent }) => parent));
    const canFold = (asset: Asset) => isContainer(asset) && (homes.has(asset) || scene.inside?.has(asset));
    return scene.assets.map((asset) => ({
      asset,
      marks,
      isSideways,
      isRoot: asset === scene.root,
      certainty: scene.certainty?.get(asset),
      inside: scene.inside?.get(asset),
      onFold: canFold(asset) ? onFold : undefined,
    }));
  }, [scene, marks, isSideways, onFold]);
  const nodes = cards.map<CardNode>((data) => ({
    id: data.asset.iri,
    type: "asset",
    position: placeOf(data.asset),
    ...CARD,
    measured: CARD,
    selected: selected.includes(data.asset),
    selectable: Boolean(onSelect && data.asset.ref),
    ariaLabel: `${words(data.asset.type)} ${fullName(data.asset)}`,
    data,
  }));
  const chosenLinks = scene.links.filter(
    ({ from, to }) => selected.includes(from) || selected.includes(to),
  ).length;
  // In a lane, most of an edge is behind cards.
  const hasLanes = placing.frames.length > 0;
  const edges = useMemo(
    () =>
      scene.links.map<Edge>(({ from, to, kind, current }, place) => {
        const isChosen = selected.includes(from) || selected.includes(to);
        const certainty = scene.certainty?.get(to);
        const doubt = current || certainty === "unknown" ? "" : certainty ? "possible: " : "not current: ";
        const hasRoom = isChosen ? chosenLinks <= MOST_LABELLED / 2 : scene.links.length <= MOST_LABELLED;
        const label = doubt ? doubt.slice(0, -2) : hasRoom && kind !== "contains" && linkWords(kind);
        const isLabelled = isChosen || (!hasLanes && hasRoom);
        const gaps = !moved[from.iri] && !moved[to.iri] && placing.gaps?.get(`${from.iri} ${to.iri}`);
        return {
          id: `${place}`,
          ...(gaps && { type: "routed", data: { gaps, isSideways } }),
          source: from.iri,
          target: to.iri,
          label: (isLabelled && label) || undefined,
          ariaLabel: `${from.name} ${doubt}${linkWords(kind)} ${to.name}`,
          selectable: false,
          // Inline, as the PNG takes no style sheet for SVG.
          style: {
            fill: "none",
            stroke: isChosen ? "var(--accent)" : "var(--line-strong)",
            strokeWidth: isChosen ? 2 : 1.2,
            strokeDasharray: current ? undefined : certainty === "unknown" ? "2 4" : "7 5",
            opacity: !isChosen && (kind === "contains" || scene.links.length > 100) ? 0.5 : 1,
          },
          labelStyle: { fill: "var(--muted)", fontSize: 11 },
          labelBgStyle: { fill: "var(--page)" },
          markerEnd:
            kind === "contains" ? undefined : { type: MarkerType.ArrowClosed, width: 16, height: 16 },
        };
      }),
    [scene, selected, chosenLinks, hasLanes, moved, placing, isSideways],
  );

  const change: OnNodesChange<CardNode> = (changes) => {
    const [chosen, places] = [new Set(selected), {} as Moved];
    let isChosenAnew = false;
    for (const asset of scene.assets) {
      for (const each of changes.getForNode(asset.iri)) {
        if (each.type === "position" && each.position) places[asset.iri] = each.position;
        if (each.type !== "select") continue;
        isChosenAnew = true;
        if (each.selected) chosen.add(asset);
        else chosen.delete(asset);
      }
    }
    if (Object.keys(places).length) onMove?.(places);
    if (isChosenAnew) onSelect?.([...chosen]);
  };

  const size = () => (frame.current as HTMLElement).getBoundingClientRect();
  function centre({ x, y }: Point, zoom: number) {
    const { width, height } = size();
    void flow.setViewport({ x: width / 2 - x * zoom, y: height / 2 - y * zoom, zoom });
  }
  const rectOf = (asset: Asset) => ({ ...placeOf(asset), ...CARD });
  function bounds(): Rect {
    const rects = [...scene.assets.map(rectOf), ...placing.frames];
    const [x, y] = [
      Math.min(...rects.map(({ x }) => x)) - MARGIN,
      Math.min(...rects.map(({ y }) => y)) - MARGIN,
    ];
    return {
      x,
      y,
      width: Math.max(...rects.map((rect) => rect.x + rect.width)) + MARGIN - x,
      height: Math.max(...rects.map((rect) => rect.y + rect.height)) + MARGIN - y,
    };
  }
  /** All of it, however small, or else as much around its subject as can be read. */
  function fit(isWhole: boolean) {
    const subject = scene.root ?? scene.assets[0];
    const pose = isWhole ? whole(bounds(), size()) : opening(bounds(), size(), subject && rectOf(subject));
    fitted.current = { ...pose, isWhole };
    void flow.setViewport(pose);
  }
  function isFitted() {
    const [{ x, y, zoom }, was] = [flow.getViewport(), fitted.current];
    return was?.x === x && was.y === y && was.zoom === zoom;
  }
  function goTo(asset: Asset, zoom = 1) {
    const { x, y } = placeOf(asset);
    centre({ x: x + CARD.width / 2, y: y + CARD.height / 2 }, zoom);
  }
  /** Beside a panel, it is better to read some cards than to see them all. */
  function settle() {
    const chosen = selected.findLast((asset) => scene.assets.includes(asset));
    if (chosen) void flow.setViewport(revealing(flow.getViewport(), rectOf(chosen), size()));
    else if (isFitted()) fit(fitted.current?.isWhole ?? false);
  }
  function looking() {
    const [{ x, y, zoom }, { width, height }] = [flow.getViewport(), size()];
    return { x: (width / 2 - x) / zoom, y: (height / 2 - y) / zoom, zoom };
  }
  const start = useEffectEvent(() => (camera ? centre(camera, camera.zoom) : fit(false)));
  useEffect(() => {
    const resizing = new ResizeObserver(([entry]) => setRoom(entry?.contentRect));
    resizing.observe(frame.current as HTMLElement);
    return () => resizing.disconnect();
  }, []);
  const isReady = flow.viewportInitialized;
  useEffect(() => {
    if (isReady) start();
  }, [isReady, placing]);
  useImperativeHandle(ref, () => ({
    camera: () => (isFitted() ? undefined : looking()),
    zoom: (factor) => centre(looking(), Math.min(2, Math.max(LEAST_ZOOM, flow.getZoom() * factor))),
    fit: () => fit(true),
    settle,
    goTo,
    png: () => pngOf(frame.current as HTMLElement),
  }));

  return (
    <div className="cards" ref={frame}>
      <ReactFlow
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        onNodesChange={change}
        onNodeDoubleClick={(_, { data }) => data.asset.ref && onOpen?.(data.asset)}
        nodesDraggable={Boolean(onMove)}
        nodesConnectable={false}
        edgesFocusable={false}
        elevateEdgesOnSelect={false}
        elevateNodesOnSelect={false}
        selectNodesOnDrag={false}
        deleteKeyCode={null}
        multiSelectionKeyCode={["Shift", "Control", "Meta"]}
        zoomOnDoubleClick={false}
        zoomOnScroll={!isInline}
        preventScrolling={!isInline}
        minZoom={LEAST_ZOOM}
        defaultMarkerColor="var(--line-strong)"
      >
        <ViewportPortal>
          {placing.frames.map(({ title, x, y, width, height }) => (
            <div key={title} className="lane" style={{ left: x, top: y, width, height }}>
              {title}
            </div>
          ))}
        </ViewportPortal>
      </ReactFlow>
      {room && <OutOfSight cards={scene.assets.map(rectOf)} room={room} onShow={() => fit(true)} />}
    </div>
  );
}

function OutOfSight({ cards, room, onShow }: { cards: Rect[]; room: Size; onShow: () => void }) {
  const { x, y, zoom } = useViewport();
  const sight = { x: -x / zoom, y: -y / zoom, width: room.width / zoom, height: room.height / zoom };
  const unseen = cards.filter((card) => !overlaps(card, sight)).length;
  return (
    unseen > 0 && (
      <button type="button" className="out-of-sight" onClick={onShow}>
        {count(unseen)} more out of sight. Show all
      </button>
    )
  );
}
