/**
 * The overview's boxes, edges and words. WebGL draws the assets, however many; these grow more detailed
 * as there is room for them, so that their cost is bounded by the screen and not by the estate.
 */

import { count, words } from "../../ui/format";
import { token } from "../../ui/theme";
import type { Asset, Link } from "./estate";
import { shortened, wholeParts } from "./labels";
import { type Marks, activityOf, amountText, annotationOf, flagOf, heatOf } from "./marks";
import { CELL, TITLE } from "./packing";
import type { Camera, Frame, Placing, Point } from "./placing";
import type { Scene } from "./scene";

export const RADIUS = 8;
const MOST_LINES = 3000;
export const ZOOM_FOR = { signs: 0.3, names: 1.4, details: 2.2 };
const HEAT_TOKENS: Record<string, string> = { hot: "good", warm: "warn" };
const MOST_RINGED = 1000;

export interface Sight {
  scene: Scene;
  placing: Placing;
  marks: Marks;
  selected: Asset[];
  placeOf: (asset: Asset) => Point;
  camera: Camera;
  width: number;
  height: number;
}

/** Dots grow more slowly than the space between them, which leaves room for words. */
export function dotScale(zoom: number): number {
  return zoom <= 1 ? zoom : zoom ** 0.35;
}

/** Returns how many edges were too many to draw. */
export function paintUnder(pen: CanvasRenderingContext2D, sight: Sight): number {
  const { scene, placing, selected, placeOf, camera } = sight;
  const { onScreen, isSeen } = lens(sight);
  const [surface, sunken, line] = ["surface", "sunken", "line"].map(token) as [string, string, string];
  pen.lineWidth = 1;
  for (const frame of framesInSight(sight)) {
    const { x, y } = onScreen(frame);
    pen.beginPath();
    pen.roundRect(x, y, frame.width * camera.zoom, frame.height * camera.zoom, Math.min(8, 10 * camera.zoom));
    pen.fillStyle = frame.head && frame.head.type !== "Schema" ? sunken : surface;
    pen.strokeStyle = line;
    if (!isEmptied(frame, sight)) pen.fill();
    pen.stroke();
  }
  function stroke(links: Link[], colour: string, alpha: number, hasArrows: boolean) {
    pen.strokeStyle = pen.fillStyle = colour;
    pen.globalAlpha = alpha;
    for (const link of links) {
      const [from, to] = [onScreen(placeOf(link.from)), onScreen(placeOf(link.to))];
      // The bend keeps an edge off the assets between its ends.
      const bend = {
        x: (from.x + to.x) / 2 + (to.y - from.y) / 8,
        y: (from.y + to.y) / 2 - (to.x - from.x) / 8,
      };
      pen.setLineDash(link.current ? [] : [5, 4]);
      pen.beginPath();
      pen.moveTo(from.x, from.y);
      pen.quadraticCurveTo(bend.x, bend.y, to.x, to.y);
      pen.stroke();
      if (hasArrows) arrow(pen, bend, to, RADIUS * dotScale(camera.zoom) + 2);
    }
    pen.setLineDash([]);
    pen.globalAlpha = 1;
  }
  const isAllSeen = isSeen({ x: 0, y: 0 }) && isSeen({ x: placing.width, y: placing.height });
  const links = isAllSeen
    ? scene.links
    : scene.links.filter(({ from, to }) => isSeen(placeOf(from)) || isSeen(placeOf(to)));
  const fits = links.length <= MOST_LINES;
  const alpha = Math.min(0.7, Math.max(0.12, 4 / Math.sqrt(links.length + 1))) * (selected.length ? 0.5 : 1);
  if (fits) stroke(links, token("line-strong"), alpha, camera.zoom >= ZOOM_FOR.names);
  if (selected.length) {
    const chosen = new Set(selected);
    const own = scene.links.filter(({ from, to }) => chosen.has(from) || chosen.has(to));
    pen.lineWidth = 1.5;
    stroke(own.slice(0, MOST_LINES), token("accent"), own.length > 100 ? 0.4 : 0.9, true);
    if (own.length > MOST_LINES) return Math.max(links.length, own.length);
  }
  return fits ? 0 : links.length;
}

export function paintOver(pen: CanvasRenderingContext2D, sight: Sight): void {
  const { scene, marks, selected, placeOf, camera } = sight;
  const { onScreen, isSeen } = lens(sight);
  const colours = Object.fromEntries(
    ["text", "muted", "accent", "surface", "good", "warn", "bad", "ai"].map((name) => [name, token(name)]),
  );
  const { zoom } = camera;
  const radius = RADIUS * dotScale(zoom);
  pen.textBaseline = "middle";
  pen.lineJoin = "round";
  function write(text: string, x: number, y: number, colour: string, font: string) {
    pen.font = `${font} "Inter Variable", sans-serif`;
    pen.strokeStyle = colours.surface as string;
    pen.lineWidth = 3;
    pen.strokeText(text, x, y);
    pen.fillStyle = colours[colour] as string;
    pen.fillText(text, x, y);
  }
  const measure = (font: string) => (text: string) => {
    pen.font = `${font} "Inter Variable", sans-serif`;
    return pen.measureText(text).width;
  };
  function ring({ x, y }: Point, size: number, colour: string, dashes: number[] = []) {
    pen.strokeStyle = colours[colour] as string;
    pen.lineWidth = dashes.length ? 1 : 2;
    pen.setLineDash(dashes);
    pen.beginPath();
    pen.arc(x, y, size, 0, 2 * Math.PI);
    pen.stroke();
    pen.setLineDash([]);
  }

  const heads = new Set<Asset | undefined>();
  pen.textAlign = "left";
  for (const frame of framesInSight(sight)) {
    const { head, title } = frame;
    const isInner = head?.type === "Schema" && head.parent && sight.placing.places.has(head.parent);
    heads.add(head);
    if (frame.width * zoom < 40 || (isInner && TITLE * zoom < 12) || isEmptied(frame, sight)) continue;
    const { x, y } = onScreen(frame);
    const indent = head ? 18 * zoom + radius + 4 : 6 + 6 * zoom;
    const amount = head && amountText(head, marks);
    const font = `${isInner ? 500 : 650} ${zoom < 0.7 ? 11 : 13}px`;
    const parts = wholeParts([title, amount], frame.width * zoom - indent - 2, measure(font));
    write(parts.join(" · "), x + indent, y + (TITLE / 2) * zoom, "text", font);
    // A schema's amount that has no room beside its title goes to its far corner.
    const width =
      amount && head?.type === "Schema" && !parts.includes(amount) ? measure(font)(amount) : Infinity;
    if (amount && width < frame.width * zoom)
      write(amount, x + frame.width * zoom - width - 2, y + frame.height * zoom - 7, "text", font);
  }

  pen.textAlign = "center";

  if (zoom >= ZOOM_FOR.signs || marks.said.size) {
    for (const asset of scene.assets) {
      const annotation = annotationOf(asset, marks);
      if ((zoom < ZOOM_FOR.signs && !annotation) || !isSeen(placeOf(asset))) continue;
      const at = onScreen(placeOf(asset));
      const activity = activityOf(asset, marks.days);
      const certainty = scene.certainty?.get(asset);
      if (annotation)
        write(annotation.isBookmark ? "★" : "◆", at.x - radius - 3, at.y - radius, "ai", "11px");
      if (zoom < ZOOM_FOR.signs) continue;
      if (asset.stub || (certainty && certainty !== "certain")) ring(at, radius + 2.5, "muted", [2, 2]);
      if (flagOf(asset) === "orphan") ring(at, radius + 2, "warn");
      if (activity === "unknown" || asset.use === "unknown")
        write("?", at.x + radius + 4, at.y + radius / 2, "text", "600 10px");
      if (marks.heat && asset.heat && activity !== "unknown") {
        const colour = colours[HEAT_TOKENS[heatOf(asset).tone] ?? "muted"] as string;
        heatDot(pen, asset.heat, { x: at.x + radius + 2, y: at.y - radius }, zoom < 1 ? 2.2 : 3.2, colour);
      }
      if (zoom < ZOOM_FOR.names || heads.has(asset)) continue;
      const room = CELL.width * zoom - 6;
      const name = shortened(asset.name, room, measure("11px"));
      write(name, at.x, at.y + radius + 14, activity === "inactive" ? "muted" : "text", "11px");
      const inside = scene.inside?.get(asset);
      const kind = zoom >= ZOOM_FOR.details && (inside ? `${count(inside)} inside` : words(asset.type));
      const details = wholeParts([amountText(asset, marks), certainty, kind], room, measure("10px"));
      write(details.join(" · "), at.x, at.y + radius + 27, "muted", "10px");
    }
  }
  for (const asset of scene.assets) if (asset.failing) ring(onScreen(placeOf(asset)), radius + 3, "bad");
  // A few matches in a large estate would be specks.
  if (
    zoom < ZOOM_FOR.signs &&
    scene.assets.length <= MOST_RINGED &&
    scene.assets.length < sight.placing.places.size
  ) {
    for (const asset of scene.assets) if (!heads.has(asset)) ring(onScreen(placeOf(asset)), 3, "accent");
  }
  for (const asset of scene.root ? [scene.root, ...selected] : selected) {
    if (isShown(asset, sight)) ring(onScreen(placeOf(asset)), radius + 5, "accent");
  }
}

function lens({ camera: { x, y, zoom }, width, height }: Sight) {
  const [across, down] = [width / 2 / zoom + CELL.width, height / 2 / zoom + CELL.height];
  return {
    onScreen: (at: Point) => ({ x: (at.x - x) * zoom + width / 2, y: (at.y - y) * zoom + height / 2 }),
    isSeen: (at: Point) => Math.abs(at.x - x) <= across && Math.abs(at.y - y) <= down,
  };
}

function framesInSight({ placing, camera: { x, y, zoom }, width, height }: Sight) {
  return placing.frames.filter(
    (frame) =>
      Math.abs(frame.x + frame.width / 2 - x) <= (frame.width + width / zoom) / 2 &&
      Math.abs(frame.y + frame.height / 2 - y) <= (frame.height + height / zoom) / 2,
  );
}

/** Full, half, empty or a question mark, as on the cards. */
function heatDot(pen: CanvasRenderingContext2D, heat: string, { x, y }: Point, size: number, colour: string) {
  pen.fillStyle = pen.strokeStyle = colour;
  if (heat === "unknown") {
    pen.font = "9px sans-serif";
    return pen.fillText("?", x, y);
  }
  pen.lineWidth = 0.8;
  pen.beginPath();
  pen.arc(x, y, size, 0, 2 * Math.PI);
  pen.stroke();
  if (heat === "cold") return;
  pen.beginPath();
  pen.arc(x, y, size, 0.5 * Math.PI, (heat === "hot" ? 2.5 : 1.5) * Math.PI);
  pen.fill();
}

const sets = new WeakMap<Asset[], Set<Asset>>();

function isShown(asset: Asset | undefined, { scene, placing }: Sight): boolean {
  if (!asset) return false;
  if (scene.assets.length === placing.places.size) return placing.places.has(asset);
  if (!sets.has(scene.assets)) sets.set(scene.assets, new Set(scene.assets));
  return sets.get(scene.assets)?.has(asset) ?? false;
}

/** A filter has hidden all that it holds. */
function isEmptied({ head, holds = [] }: Frame, sight: Sight): boolean {
  return !isShown(head, sight) && !holds.some((asset) => isShown(asset, sight));
}

function arrow(pen: CanvasRenderingContext2D, from: Point, to: Point, back: number): void {
  pen.save();
  pen.translate(to.x, to.y);
  pen.rotate(Math.atan2(to.y - from.y, to.x - from.x));
  pen.beginPath();
  pen.moveTo(-back, 0);
  pen.lineTo(-back - 7, -3);
  pen.lineTo(-back - 7, 3);
  pen.fill();
  pen.restore();
}
