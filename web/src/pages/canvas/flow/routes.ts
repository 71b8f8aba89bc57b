/** The ways of the edges. One that skips a column passes between its boxes, and not behind them. */

import type { Point, Rect } from "../placing";
import type { Box } from "./boxes";
import type { Bundle } from "./chart";
import { GAP, type Laid } from "./columns";

export interface Route {
  bundle: Bundle;
  points: Point[];
  /** It goes against the flow, or stays in its column. */
  isTurned: boolean;
}

const middle = ({ y, height }: Rect) => y + height / 2;

export function routed(bundles: Bundle[], { rects, columns }: Laid): Route[] {
  const rect = (box: Box) => rects.get(box) as Rect;
  const sides = new Map<string, { end: Point; next: Point; box: Rect }[]>();
  const routes = bundles.map((bundle) => {
    const [from, to] = [rect(bundle.from), rect(bundle.to)];
    const [start, end] = between(from, to);
    const passed = columns.filter(({ x }) => Math.min(from.x, to.x) < x && x < Math.max(from.x, to.x));
    const gaps = passed.flatMap(({ x, width, boxes }) => {
      const wish = start.y + ((end.y - start.y) * (x + width / 2 - start.x)) / (end.x - start.x);
      const ways = boxes.map((box) => rect(box).y + rect(box).height + GAP / 2);
      const y =
        wish > Math.max(...ways)
          ? wish
          : ways.reduce((best, way) => (Math.abs(way - wish) < Math.abs(best - wish) ? way : best));
      return [x, x + width].map((side) => ({ x: side, y }));
    });
    const points = [start, ...(from.x < to.x ? gaps : gaps.reverse()), end];
    for (const [point, next, box] of [
      [start, points[1], from],
      [end, points.at(-2), to],
    ] as [Point, Point, Rect][]) {
      const side = `${point.x} ${box.y}`;
      if (!sides.has(side)) sides.set(side, []);
      sides.get(side)?.push({ end: point, next, box });
    }
    return { bundle, points, isTurned: to.x <= from.x };
  });
  // Those at one side of a box fan out in the order in which they leave.
  for (const ends of sides.values()) {
    ends.sort((one, other) => one.next.y - other.next.y);
    ends.forEach(({ end, box }, place) => {
      end.y = middle(box) + (place - (ends.length - 1) / 2) * Math.min(7, (box.height * 0.6) / ends.length);
    });
  }
  return routes;
}

/** From the side that faces the other. In one column, both are on the right. */
export function between(from: Rect, to: Rect): [Point, Point] {
  return [
    { x: from.x + (from.x <= to.x ? from.width : 0), y: middle(from) },
    { x: to.x + (from.x < to.x ? 0 : to.width), y: middle(to) },
  ];
}

export function pathThrough(points: Point[], scale = 1): string {
  return points
    .map(({ x, y }) => ({ x: x * scale, y: y * scale }))
    .map((to, place, all) => {
      const from = all[place - 1];
      if (!from) return `M${to.x} ${to.y}`;
      const bend = Math.abs(from.x - to.x) < 1 ? from.x + 17 : (from.x + to.x) / 2;
      return `C${bend} ${from.y} ${bend} ${to.y} ${to.x} ${to.y}`;
    })
    .join("");
}
