import "./flow.css";

import { type MouseEvent, use, useImperativeHandle, useLayoutEffect, useMemo, useRef, useState } from "react";

import { count } from "../../../ui/format";
import type { Asset } from "../estate";
import { pngOf } from "../png";
import { overlaps } from "../opening";
import type { PictureProps, Rect, Size } from "../placing";
import type { Box } from "./boxes";
import type { Chart } from "./chart";
import { HEADING, laidOut } from "./columns";
import { Edges } from "./Edges";
import { FlowBox } from "./FlowBox";
import { routed } from "./routes";
import { byImportance } from "./rows";
import { ownEdges, shownOf, touching, wantedIn } from "./sight";
import { type Measured, sizeOf, useCamera } from "./useCamera";
import { useGestures } from "./useGestures";
import { FONT, widthOf } from "./widths";

type Props = Omit<PictureProps, "placing" | "moved"> & { flow: Chart; lastOpened?: string };

const MOST_BUNDLES = 120;
const LEAST_ZOOM_FOR_NAMES = 0.4;

/** The estate as data flows through it. */
export default function Flow(props: Props) {
  use(FONT);
  const frame = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState<Size>();
  useLayoutEffect(() => setRoom(sizeOf(frame)), []);
  return (
    <div className="flow-frame" ref={frame}>
      {room && <Picture {...props} measured={{ room, frame, measure: () => setRoom(sizeOf(frame)) }} />}
    </div>
  );
}

function Picture({ scene, marks, selected, flow, measured, ref, ...rest }: Props & { measured: Measured }) {
  const { room, frame } = measured;
  const members = useMemo(() => {
    const sorted = byImportance(scene, marks.cost);
    return new Map(flow.boxes.map((box) => [box, sorted(box.members)]));
  }, [scene, flow, marks.cost]);
  const laid = useMemo(
    () => laidOut(flow, room, (box) => widthOf(box, members.get(box) ?? [], marks, scene)),
    [flow, room, members, marks, scene],
  );
  function rectOf(asset: Asset | undefined): Rect | undefined {
    const holds = ({ head, schemas }: Box) => [head, head?.parent, ...(schemas ?? [])].includes(asset);
    const box = asset && (flow.boxOf.get(asset) ?? flow.boxes.find(holds));
    return box && laid.rects.get(box);
  }
  const opened = flow.boxes.find(({ head }) => head?.parent && head.parent.ref === rest.lastOpened)?.head;
  const camera = useCamera(flow, laid, measured, rectOf(selected[0] ?? scene.root ?? opened), rest.camera);
  const gestures = useGestures(frame, { ...camera, clear: () => rest.onSelect?.([]) });
  useImperativeHandle(ref, () => ({
    ...camera,
    settle: () => camera.settle(rectOf(selected.at(-1))),
    goTo(asset) {
      const rect = rectOf(asset);
      if (rect) camera.goTo(rect);
    },
    png: () => pngOf(frame.current as HTMLElement),
  }));
  function choose(asset: Asset, { shiftKey, ctrlKey, metaKey }: MouseEvent) {
    const others = selected.filter((other) => other !== asset);
    const isAdding = shiftKey || ctrlKey || metaKey;
    if (asset.ref)
      rest.onSelect?.(!isAdding ? [asset] : selected.includes(asset) ? others : [...others, asset]);
  }

  // The edges of what is pointed at stand out, or else those of what is chosen.
  const [pointed, setPointed] = useState<Asset | Box>();
  const chosen = useMemo(() => (scene.root ? [...selected, scene.root] : selected), [scene, selected]);
  const wanted = useMemo(() => wantedIn(flow, scene.links, chosen), [flow, scene, chosen]);
  const { lit, followed, links } = useMemo(() => {
    const subjects: unknown[] = pointed ? [pointed] : selected;
    const followed = (subjects as Asset[]).filter((each) => flow.boxOf.has(each));
    const lit = flow.boxes.find((box) => subjects.includes(box) || subjects.includes(box.head));
    return { lit, followed, links: touching(scene.links, followed) };
  }, [flow, scene, pointed, selected]);
  const routes = useMemo(
    () =>
      routed(
        flow.bundles.filter(({ from, to }, place) => place < MOST_BUNDLES || from === lit || to === lit),
        laid,
      ),
    [flow, laid, lit],
  );

  // Zooming out shrinks everything. Zooming in only spreads the boxes, which then have room for more words.
  const { x, y, zoom } = camera.pose;
  const [scale, shrink] = [Math.max(zoom, 1), Math.min(zoom, 1)];
  const sight = { x: -x / shrink, y: -y / shrink, width: innerWidth / shrink, height: innerHeight / shrink };
  const scaled = (rect: Rect) => ({
    x: rect.x * scale,
    y: rect.y * scale,
    width: rect.width * scale,
    height: rect.height * scale,
  });
  const shown = [...laid.rects]
    .filter(([, rect]) => overlaps(scaled(rect), sight))
    .map(([box, rect]) =>
      shownOf(
        box,
        scaled(rect),
        sight,
        (zoom >= LEAST_ZOOM_FOR_NAMES && members.get(box)) || [],
        wanted.get(box),
      ),
    );
  const own = ownEdges(links, shown, (asset) => {
    const rect = flow.boxOf.has(asset) && rectOf(asset);
    return rect ? scaled(rect) : undefined;
  });
  const marked = { chosen: new Set(chosen), near: new Set(links.flatMap(({ from, to }) => [from, to])) };
  return (
    <div
      className="flow"
      role="application"
      aria-label="The flow of data. Arrow keys move it, + and - zoom, and 0 fits it. Tab goes to a box, and the down arrow into it."
      tabIndex={0}
      data-boxes={flow.boxes.length}
      onPointerOut={() => setPointed(undefined)}
      onFocus={({ target }) => target.matches("button:focus-visible") && camera.reveal(target)}
      onBlur={() => setPointed(undefined)}
      {...gestures}
    >
      <div
        className="flow-world"
        style={{ transform: `translate(${Math.round(x)}px, ${Math.round(y)}px) scale(${shrink})` }}
      >
        <Edges {...{ routes, scale, lit }} own={followed.length ? own : undefined} />
        {laid.headings.map(({ text, x, y }) => (
          <div
            key={`${x} ${y}`}
            className="flow-heading"
            style={{ left: x * scale, top: (y + HEADING) * scale - HEADING }}
          >
            {text}
          </div>
        ))}
        {shown.map((each) => (
          <FlowBox
            key={each.box.key}
            {...{ ...each, ...marked, scene, marks }}
            onChoose={choose}
            onOpen={rest.onOpen}
            onPoint={setPointed}
            onEnlarge={() => camera.enlarge(each.box)}
          />
        ))}
      </div>
      {flow.bundles.length > MOST_BUNDLES && (
        <p className="undrawn">
          These are the {MOST_BUNDLES} largest of {count(flow.bundles.length)} bundles. Point at a title to
          see its own.
        </p>
      )}
    </div>
  );
}
