/** What of the flow is on the screen, so that the cost of drawing it does not grow with the estate. */

import type { Asset, Link } from "../estate";
import { overlaps } from "../opening";
import type { Point, Rect } from "../placing";
import type { Box } from "./boxes";
import type { Chart } from "./chart";
import { between } from "./routes";
import { FOOT, ROW, gridOf, named } from "./rows";

export interface Shown {
  box: Box;
  rect: Rect;
  /** Those that are named and in sight. */
  rows: [Asset, Rect][];
  unnamed: number;
}

export interface OwnEdge {
  ends: [Point, Point];
  current: boolean;
}

const MOST_OWN_EDGES = 300;

export function touching(links: Link[], assets: Asset[]): Link[] {
  const ends = new Set(assets);
  return assets.length ? links.filter(({ from, to }) => ends.has(from) || ends.has(to)) : [];
}

/** By box, the chosen assets and then their neighbours, which are named before all others. */
export function wantedIn({ boxOf }: Chart, links: Link[], chosen: Asset[]) {
  const byBox = new Map<Box | undefined, Asset[]>();
  for (const asset of new Set([...chosen, ...touching(links, chosen).flatMap(({ from, to }) => [from, to])]))
    if (!byBox.get(boxOf.get(asset))?.push(asset)) byBox.set(boxOf.get(asset), [asset]);
  return byBox;
}

export function shownOf(box: Box, rect: Rect, sight: Rect, members: Asset[], wanted: Asset[] = []): Shown {
  const { room, cell } = gridOf(rect, members.length);
  const rows = named(members, wanted, room).map<[Asset, Rect]>((asset, place) => [asset, cell(place)]);
  return {
    box,
    rect,
    rows: rows.filter(([, at]) => overlaps(at, sight)),
    unnamed: box.members.length - rows.length,
  };
}

/** An end that is not named is at its box's foot, among the "more". */
export function ownEdges(
  links: Link[],
  shown: Shown[],
  boxOf: (asset: Asset) => Rect | undefined,
): OwnEdge[] {
  const cells = new Map(shown.flatMap(({ rows }) => rows));
  const edges = new Map<string, OwnEdge>();
  for (const link of links) {
    const [from, to] = [link.from, link.to].map((asset) => {
      const box = boxOf(asset);
      return box && { ...box, y: cells.get(asset)?.y ?? box.y + box.height - ROW / 2 - FOOT, height: ROW };
    });
    if (!from || !to) continue;
    const key = [from.x, from.y, to.x, to.y].join();
    if (!edges.get(key)?.current) edges.set(key, { ends: between(from, to), current: link.current });
  }
  return [...edges.values()].slice(0, MOST_OWN_EDGES);
}
