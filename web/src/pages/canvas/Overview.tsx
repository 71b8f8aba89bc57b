import Graph from "graphology";
import { type KeyboardEvent, useEffect, useEffectEvent, useImperativeHandle, useRef, useState } from "react";

import { count } from "../../ui/format";
import { Notice } from "../../ui/states";
import { token, useTheme } from "../../ui/theme";
import { TypeIcon } from "./AssetCard";
import { type Dot, type Dots, aim, cameraOf, dotsOf, newSigma } from "./dots";
import { type Asset, fullName } from "./estate";
import { described } from "./marks";
import { type Sight, ZOOM_FOR, paintOver, paintUnder } from "./painting";
import { PANS, PNG_SCALE, type PictureProps, type Point } from "./placing";

const CLOSE_UP = 2.6;

export default function Overview({
  scene,
  placing,
  marks,
  moved,
  selected,
  camera,
  ref,
  ...on
}: PictureProps) {
  const stage = useRef<HTMLDivElement>(null);
  const under = useRef<HTMLCanvasElement>(null);
  const over = useRef<HTMLCanvasElement>(null);
  const dots = useRef<Dots>(null);
  const dragged = useRef<[Asset, Point]>(null);
  const isFitted = useRef(false);
  const [hovered, setHovered] = useState<[Asset, Point]>();
  const [undrawn, setUndrawn] = useState(0);
  const [isFar, setFar] = useState(false);
  const [isLost, setLost] = useState(false);
  const theme = useTheme();
  const sigma = () => dots.current as Dots;
  const hasMoved = Object.keys(moved).length > 0;

  function placeOf(asset: Asset): Point {
    if (dragged.current?.[0] === asset) return dragged.current[1];
    return (hasMoved && moved[asset.iri]) || (placing.places.get(asset) as Point);
  }
  function sight(): Sight {
    return {
      scene,
      placing,
      marks,
      selected,
      placeOf,
      camera: cameraOf(sigma()),
      ...sigma().getDimensions(),
    };
  }
  function fit() {
    const { width, height } = sigma().resize().getDimensions();
    const zoom = Math.min((width - 40) / placing.width, (height - 84) / placing.height, CLOSE_UP);
    aim(sigma(), { x: placing.width / 2, y: placing.height / 2, zoom });
    isFitted.current = true;
  }
  function zoom(factor: number) {
    const now = cameraOf(sigma());
    aim(sigma(), { ...now, zoom: now.zoom * factor });
  }
  function press(event: KeyboardEvent) {
    const [now, pan] = [cameraOf(sigma()), PANS[event.key]];
    if (pan)
      aim(sigma(), { ...now, x: now.x + (pan[0] * 80) / now.zoom, y: now.y + (pan[1] * 80) / now.zoom });
    else if (event.key === "+" || event.key === "=") zoom(1.5);
    else if (event.key === "-") zoom(1 / 1.5);
    else if (event.key === "0") fit();
    else return;
    event.preventDefault();
  }

  const paint = useEffectEvent(() => {
    const seen = sight();
    setUndrawn(paintUnder(cleared(under.current, seen, devicePixelRatio), seen));
    setFar(seen.camera.zoom < ZOOM_FOR.signs);
    paintOver(cleared(over.current, seen, devicePixelRatio), seen);
    stage.current?.setAttribute("data-drawn", `${sigma().getGraph().order}`);
  });
  const choose = useEffectEvent((asset: Asset | undefined, event: MouseEvent | TouchEvent) => {
    const others = selected.filter((other) => other !== asset);
    const isAdding = event.shiftKey || event.ctrlKey || event.metaKey;
    if (!asset?.ref) return isAdding || on.onSelect?.([]);
    on.onSelect?.(!isAdding ? [asset] : selected.includes(asset) ? others : [...others, asset]);
  });
  const open = useEffectEvent((asset: Asset) => asset.ref && on.onOpen?.(asset));
  const drop = useEffectEvent(() => {
    if (dragged.current) on.onMove?.({ [dragged.current[0].iri]: dragged.current[1] });
    dragged.current = null;
  });
  const canDrag = Boolean(on.onMove);
  useEffect(() => {
    const container = stage.current as HTMLElement;
    const made = (dots.current = newSigma(new Graph<Dot>(), container));
    const dot = (node: string) => made.getGraph().getNodeAttributes(node);

    let held: { node: string; from: Point } | undefined;
    let pressed: Asset | undefined;
    let wasDragged = false;
    made.on("afterRender", () => paint());
    made.on("clickNode", ({ node, event }) => wasDragged || choose(dot(node).asset, event.original));
    made.on("clickStage", ({ event }) => wasDragged || choose(undefined, event.original));
    made.on("doubleClickNode", (click) => {
      click.preventSigmaDefault();
      if (!(click.event.original instanceof MouseEvent)) open(dot(click.node).asset);
    });
    made.on("enterNode", ({ node, event: { x, y } }) => setHovered([dot(node).asset, { x, y }]));
    made.on("leaveNode", () => setHovered(undefined));
    // Sigma's own dragging keeps to the first graph that it was given.
    made.on("downStage", () => {
      pressed = undefined;
      wasDragged = false;
    });
    made.on("downNode", ({ node, event }) => {
      pressed = dot(node).asset;
      held = canDrag ? { node, from: { x: event.x, y: event.y } } : undefined;
      wasDragged = false;
    });
    made.on("moveBody", ({ event }) => {
      if (!held) return;
      event.preventSigmaDefault();
      wasDragged ||= Math.hypot(event.x - held.from.x, event.y - held.from.y) > 4;
      if (!wasDragged) return;
      const { x, y } = made.viewportToGraph(event);
      dragged.current = [dot(held.node).asset, { x, y: -y }];
      made.getGraph().mergeNodeAttributes(held.node, { x, y });
      setHovered(undefined);
    });
    function letGo() {
      held = undefined;
      drop();
    }
    let last = { ...cameraOf(made), ...made.getDimensions() };
    made.getCamera().on("updated", () => {
      last = { ...cameraOf(made), ...made.getDimensions() };
      isFitted.current = false;
      setHovered(undefined);
    });
    // What is under the pointer stays there when a panel opens.
    made.on("resize", () => {
      const [{ width, height }, { x, y, zoom }, wasFitted] = [made.getDimensions(), last, isFitted.current];
      aim(made, { x: x + (width - last.width) / 2 / zoom, y: y + (height - last.height) / 2 / zoom, zoom });
      isFitted.current = wasFitted;
    });
    const watching = new AbortController();
    // Sigma misses a mouse's double click if 300 ms pass, as they may while the first click's panel is drawn.
    container.addEventListener("dblclick", () => pressed && !wasDragged && open(pressed), watching);
    for (const end of ["pointerup", "pointercancel"]) window.addEventListener(end, letGo, watching);
    made.getStageCanvas().addEventListener("webglcontextlost", () => setLost(true), watching);
    made.getStageCanvas().addEventListener("webglcontextrestored", () => setLost(false), watching);
    const resizing = new ResizeObserver(() => made.scheduleRender());
    resizing.observe(container);
    return () => {
      watching.abort();
      resizing.disconnect();
      made.kill();
    };
  }, [canDrag]);

  const aimedAt = useRef<unknown[]>([]);
  const fill = useEffectEvent(() => {
    const isNew = aimedAt.current[0] !== placing || aimedAt.current[1] !== sigma();

    aimedAt.current = [placing, sigma()];

    sigma().setGraph(dotsOf(scene.assets, placeOf, marks));
    if (isNew && camera) aim(sigma(), camera);
    else if (isNew) fit();
  });
  useEffect(() => fill(), [scene.assets, placing, marks.days, marks.cost, marks.dearest, moved, theme]);
  useEffect(() => void sigma().scheduleRender(), [scene, selected, marks]);

  useImperativeHandle(ref, () => ({
    camera: () => (isFitted.current ? undefined : cameraOf(sigma())),
    zoom,
    fit,
    settle: () => isFitted.current && fit(),
    goTo: (asset) => aim(sigma().resize(), { ...placeOf(asset), zoom: CLOSE_UP }),
    png: () => enlarged(sight()),
  }));

  const [asset, at] = hovered && scene.assets.includes(hovered[0]) ? hovered : [];
  return (
    <div
      className="overview"
      role="application"
      aria-label="Every asset as a dot. Arrow keys move it, + and - zoom, and 0 fits it. Search to choose an asset."
      tabIndex={0}
      onKeyDown={press}
    >
      <canvas ref={under} />
      <div className="dots" ref={stage} />
      <canvas ref={over} />
      {asset && at && (
        <div
          className="hovered"
          role="tooltip"
          style={{ left: `min(${at.x + 14}px, 100% - 280px)`, top: at.y + 14 }}
        >
          <strong>
            <TypeIcon type={asset.type} /> {fullName(asset)}
          </strong>
          {described(asset, marks, scene.certainty?.get(asset))[1]}
        </div>
      )}
      {(undrawn > 0 || isFar) && (
        <p className="undrawn">
          {isFar && `Zoom in to see each asset's marks${marks.heat ? " and heat" : ""}. `}
          {undrawn > 0 && `Zoom in or choose an asset to see edges: ${count(undrawn)} are too many to read.`}
        </p>
      )}
      {isLost && <Notice tone="bad">The browser took WebGL away. Reload the page, or use the cards.</Notice>}
    </div>
  );
}

function cleared(canvas: HTMLCanvasElement | null, { width, height }: Sight, scale: number) {
  const target = canvas ?? document.createElement("canvas");
  [target.width, target.height] = [width * scale, height * scale];
  const pen = target.getContext("2d") as CanvasRenderingContext2D;
  pen.scale(scale, scale);
  return pen;
}

/** The same picture, drawn again by a larger sigma that is never shown. */
function enlarged(sight: Sight): Promise<Blob | null> {
  const { scene, placeOf, marks, camera, width, height } = sight;
  const pen = cleared(null, sight, PNG_SCALE);
  pen.fillStyle = token("page");
  pen.fillRect(0, 0, width, height);
  paintUnder(pen, sight);
  const scale = PNG_SCALE / devicePixelRatio;
  const container = document.body.appendChild(document.createElement("div"));
  const size = { width: `${width * scale}px`, height: `${height * scale}px` };
  Object.assign(container.style, size, { position: "fixed", top: "0", right: "100%" });
  try {
    const large = newSigma(dotsOf(scene.assets, placeOf, marks), container, scale);

    aim(large, { ...camera, zoom: camera.zoom * scale });
    large.refresh();
    pen.drawImage(large.getStageCanvas(), 0, 0, width, height);
    large.kill();
  } finally {
    container.remove();
  }
  paintOver(pen, sight);
  return new Promise((done) => pen.canvas.toBlob(done));
}
