/** The layouts of the cards. A place is a card's top left corner. */

import { Graph, layout as dagre } from "@dagrejs/dagre";

import { words } from "../../ui/format";
import type { Asset } from "./estate";
import { type Frame, type Placing, type Point, byType } from "./placing";
import type { Scene } from "./scene";
import type { Layout } from "./view";

export const CARD = { width: 216, height: 66 };
export const MOST_CARDS = 250;
const GAP = 16;
const BETWEEN_RANKS = 96;
// Past this, ordering the ranks takes dagre seconds.
const MOST_LINKS_TO_UNTANGLE = 300;

export function ranked(scene: Scene, layout: Layout): Placing {
  return layout === "lanes" ? lanes(scene.assets) : ranks(scene, layout === "right");
}

function ranks({ assets, links }: Scene, isSideways: boolean): Placing {
  const graph = new Graph();
  graph.setGraph({ rankdir: isSideways ? "LR" : "TB", nodesep: GAP, edgesep: GAP, ranksep: BETWEEN_RANKS });
  for (const { iri } of assets) graph.setNode(iri, { ...CARD });
  for (const { from, to } of links) if (from !== to) graph.setEdge(from.iri, to.iri, {});
  dagre(graph, { disableOptimalOrderHeuristic: links.length > MOST_LINKS_TO_UNTANGLE });
  const places = new Map(
    assets.map((asset) => {
      const { x, y } = graph.node(asset.iri) as Point;
      return [asset, { x: x - CARD.width / 2, y: y - CARD.height / 2 }];
    }),
  );
  if (wrapLongRanks(places, isSideways)) return measured(places, []);
  const gaps = new Map<string, Point[]>();
  const axis = isSideways ? "x" : "y";
  for (const { v, w } of graph.edges()) {
    // Dagre gives a point for each rank, and one between each two.
    const { points = [] } = graph.edge(v, w) as { points?: Point[] };
    const crossings = points.slice(1, -1).filter((_, place) => place % 2);
    const isForward = (points[0]?.[axis] ?? 0) < (points.at(-1)?.[axis] ?? 0);
    if (crossings.length && isForward) gaps.set(`${v} ${w}`, crossings);
  }
  return { ...measured(places, []), gaps };
}

/** A schema's 40 tables in one line would be too small to read. This keeps dagre's ranks and order. */
function wrapLongRanks(places: Map<Asset, Point>, isSideways: boolean): boolean {
  const [along, across] = isSideways ? (["y", "x"] as const) : (["x", "y"] as const);
  const step = { x: CARD.width + GAP, y: CARD.height + GAP };
  const longest = Math.ceil(Math.sqrt(places.size) * (isSideways ? 1.6 : 0.9)) + (isSideways ? 4 : 2);
  const points = [...places.values()].sort((a, b) => a[across] - b[across] || a[along] - b[along]);
  const spread = Math.max(...points.map((point) => point[along])) / step[along];
  if (spread < longest) return false;
  const levels = [...new Set(points.map((point) => point[across]))];
  let at = 0;
  for (const rank of levels.map((level) => points.filter((point) => point[across] === level))) {
    const lines = Math.ceil(rank.length / longest);
    const length = Math.ceil(rank.length / lines);
    rank.forEach((point, place) => {
      // Lines are staggered, or an edge that passes behind a card would seem to start at it.
      const stagger = (place % lines) % 2 ? 0.5 : 0;
      point[along] = (Math.floor(place / lines) + stagger + (longest - length) / 2) * step[along];
      point[across] = at + (place % lines) * step[across];
    });
    at += lines * step[across] + BETWEEN_RANKS - GAP;
  }
  return true;
}

function lanes(assets: Asset[]): Placing {
  const columns = Math.max(4, Math.ceil(Math.sqrt(assets.length)));
  const [width, title] = [columns * (CARD.width + GAP) + GAP, 36];
  const places = new Map<Asset, Point>();
  let y = 0;
  const frames = byType(assets).map(([type, items]) => {
    const height = title + Math.ceil(items.length / columns) * (CARD.height + GAP);
    items.forEach((asset, place) => {
      const [column, row] = [place % columns, Math.floor(place / columns)];
      places.set(asset, { x: GAP + column * (CARD.width + GAP), y: y + title + row * (CARD.height + GAP) });
    });
    const frame = { title: words(type), x: 0, y, width, height };
    y += height + GAP;
    return frame;
  });
  return measured(places, frames);
}

function measured(places: Map<Asset, Point>, frames: Frame[]): Placing {
  const furthest = (axis: "x" | "y") => Math.max(0, ...[...places.values()].map((point) => point[axis]));
  return { places, frames, width: furthest("x") + CARD.width, height: furthest("y") + CARD.height };
}
