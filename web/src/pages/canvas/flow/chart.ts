/** What the filters leave of the boxes, each still in its stage, and the bundles of edges between them. */

import type { Asset } from "../estate";
import { type Scene, isContainer } from "../scene";
import type { Box, Boxed } from "./boxes";

export interface Bundle {
  from: Box;
  to: Box;
  count: number;
  /** Whether any of its edges is. */
  current: boolean;
}

export interface Chart extends Omit<Boxed, "steps"> {
  /** The heaviest first. */
  bundles: Bundle[];
}

export function charted(all: Boxed, whole: Scene, scene: Scene): Chart {
  const { boxes, boxOf } = scene.assets === whole.assets ? all : narrowed(all, scene);
  const links = scene.links !== whole.links && new Set(scene.links);
  const bundles = new Map<Box, Map<Box, Bundle>>(boxes.map((box) => [box, new Map()]));
  for (const step of all.steps) {
    const [from, to] = [boxOf.get(step.from), boxOf.get(step.to)];
    // A step without a kind goes through a job, and is no edge of the scene.
    if (from === to || from?.role !== "data" || !to || (links && step.kind && !links.has(step))) continue;
    const bundle = bundles.get(from)?.get(to) ?? { from, to, count: 0, current: false };
    bundle.count++;
    bundle.current ||= step.current;
    bundles.get(from)?.set(to, bundle);
  }
  const holding = new Set(scene.assets.map(({ parent }) => parent));
  const members = scene.assets.filter((asset) => isContainer(asset) && !holding.has(asset));
  const bare: Box = { key: "containers", title: "Catalogs and schemas", role: "apart", stage: 0, members };
  return {
    boxes: members.length ? [...boxes, bare] : boxes,
    boxOf: members.length ? members.reduce((map, asset) => map.set(asset, bare), new Map(boxOf)) : boxOf,
    bundles: [...bundles.values()].flatMap((own) => [...own.values()]).sort((a, b) => b.count - a.count),
  };
}

function narrowed(all: Boxed, { assets }: Scene) {
  const parts = new Map<Box, Box>();
  const boxOf = new Map<Asset, Box>();
  for (const asset of assets) {
    const box = all.boxOf.get(asset);
    if (!box) continue;
    const part = parts.get(box) ?? { ...box, members: [] };
    part.isPart = part.members.push(asset) < box.members.length;
    parts.set(box, part);
    boxOf.set(asset, part);
  }
  return { boxes: [...parts.values()], boxOf };
}
