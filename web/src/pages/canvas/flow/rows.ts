/** Which of a box's assets are named, and where. Words keep their size, so a larger box names more. */

import { some } from "../../../ui/format";
import type { Asset } from "../estate";
import { type Marks, amountText } from "../marks";
import type { Rect } from "../placing";
import { type Scene, isContainer } from "../scene";
import type { Box } from "./boxes";

export const [HEAD, ROW, FOOT, ROW_WIDTH] = [23, 16, 6, 190];

/** What is certainly affected or failing comes first. Then cost and edges count alike, or cost alone. */
export function byImportance(
  { assets, links, certainty }: Scene,
  isByCost: boolean,
): (members: Asset[]) => Asset[] {
  const degrees = new Map<Asset, number>();
  let [busiest, dearest] = [1, Number.MIN_VALUE];
  function touch(asset: Asset) {
    const degree = (degrees.get(asset) ?? 0) + 1;
    degrees.set(asset, degree);
    busiest = Math.max(busiest, degree);
  }
  for (const { from, to } of links) {
    touch(from);
    touch(to);
  }
  for (const asset of assets) if (asset.cost && !isContainer(asset)) dearest = Math.max(dearest, asset.cost);
  function score(asset: Asset): number {
    const [cost, edges] = [Math.max(asset.cost ?? 0, 0) / dearest, (degrees.get(asset) ?? 0) / busiest];
    const urgency = (asset.failing ? 3 : 0) + (certainty?.get(asset) === "certain" ? 6 : 0);
    return urgency + Math.sqrt(cost) + (isByCost ? 0 : Math.sqrt(edges));
  }
  return (members) =>
    members
      .map((asset) => ({ asset, score: score(asset) }))
      .sort((one, other) => other.score - one.score)
      .map(({ asset }) => asset);
}

/** The first that there is room for. The wanted take the places of the last, and no other moves. */
export function named(members: Asset[], wanted: Asset[], room: number): Asset[] {
  const shown = members.slice(0, room);
  if (!wanted.length) return shown;
  const missing = new Set(wanted.slice(0, room));
  const free = shown.flatMap((asset, place) => (missing.delete(asset) ? [] : place));
  for (const asset of missing) shown[free.pop() as number] = asset;
  return shown;
}

/** As few columns as name them all, if that can be. */
export function gridOf(box: Rect, members: number) {
  const rows = Math.max(1, Math.floor((box.height - HEAD - FOOT) / ROW + 0.01));
  const columns = Math.max(1, Math.min(Math.floor(box.width / ROW_WIDTH), Math.ceil(members / rows)));
  const width = box.width / columns;
  const cell = (place: number): Rect => ({
    x: box.x + Math.floor(place / rows) * width,
    y: box.y + HEAD + (place % rows) * ROW,
    width,
    height: ROW,
  });
  return { room: rows * columns, cell };
}

/** The least zoom at which a box has room to name them all. */
export function zoomToName({ width, height }: Rect, members: number): number {
  let zoom = 1;
  while (gridOf({ x: 0, y: 0, width: width * zoom, height: height * zoom }, members).room < members)
    zoom *= 1.1;
  return zoom;
}

export function titleNote({ schemas, isPart }: Box): string {
  return schemas && !isPart ? some(schemas.length, "schema") : "";
}

/** Its schema if the box's title does not say that, and its own name. */
export function rowName({ name, type, parent }: Asset, { head }: Box): [string, string] {
  if (type === "StoragePath") return ["", name.replace(/^.*\/(?=.)/, "…/")];
  return [parent && parent !== head ? `${parent.name}.` : "", name];
}

/** That of its schemas, unless only a part of them is shown. Jobs and compute overlap, and have no total. */
export function boxAmount({ head, schemas, isPart }: Box, marks: Marks): string {
  if (isPart) return "";
  const total = (field: "cost" | "dbus") => {
    const known = (schemas ?? [head]).flatMap((each) => each?.[field] ?? []);
    return known.length ? known.reduce((sum, amount) => sum + amount) : null;
  };
  return amountText({ cost: total("cost"), dbus: total("dbus") }, marks);
}
