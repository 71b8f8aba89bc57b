import { expect, test } from "vitest";

import { NO_MARKS } from "../marks";
import { overlaps } from "../opening";
import { filtered } from "../scene";
import { estateOf } from "../testing";
import { viewOf } from "../view";
import { MOST_SCHEMAS, boxed } from "./boxes";
import { charted } from "./chart";
import { laidOut, sharedRows } from "./columns";
import { routed } from "./routes";
import { boxAmount, byImportance, gridOf, named, zoomToName } from "./rows";
import { stagesOf, weigh } from "./stages";

const ROOM = { width: 1000, height: 600 };
const SHOP = [
  "silver.s.orders > gold.s.sales",
  "gold.s.sales > dashboard:Revenue",
  "silver.s.orders > dashboard:Revenue",
  "bronze.s.orders > silver.s.orders",
  "bronze.s.lines > silver.s.orders",
  "s3://in/orders > bronze.s.orders",
  "job:load > bronze.s.orders",
  "bronze.old.till ~ silver.old.till",
  "misc.s.alone",
];

function chartOf(lines: string[], query = "") {
  const [estate, view] = [estateOf(...lines), viewOf(query)];
  return charted(boxed(estate, view), estate, filtered(estate, view, new Map())[1]);
}
const places = (lines: string[], query = "") =>
  Object.fromEntries(
    chartOf(lines, query).boxes.map(({ title, role, stage }) => [title, role === "apart" ? role : stage]),
  );

function stages(...edges: [string, string, number?][]) {
  const weights = new Map();
  for (const edge of edges) weigh(weights, ...edge);
  return Object.fromEntries(stagesOf(weights));
}

test("a stage is one past the last feeder, and a source stands just before what it feeds", () => {
  expect(stages(["a", "b"], ["b", "c"], ["a", "c"], ["dates", "c"])).toEqual({ a: 0, b: 1, dates: 1, c: 2 });
});

test("a circle is cut at its lightest edge, and not at a lighter one that only leaves it", () => {
  expect(stages(["z", "end", 1], ["z", "x", 2], ["x", "y", 9], ["y", "z", 5])).toEqual({
    x: 0,
    y: 1,
    z: 2,
    end: 3,
  });
});

test("in a tangle of circles every node gets a stage", () => {
  const all = [..."abcdef"].flatMap((from, i) =>
    [..."abcdef"].map((to, j) => [from, to, 1 + ((i * 7 + j * 3) % 5)]),
  );
  expect(Object.values(stages(...all)).filter((stage) => stage >= 0 && stage < 6)).toHaveLength(6);
});

test("schemas go from sources to consumers, a short chain with its like, and a job with what it writes", () => {
  expect(places(SHOP)).toEqual({
    "s3://in": 0,
    "bronze.s": 1,
    "bronze.old": 1,
    "Jobs that write here": 1,
    "silver.s": 2,
    "silver.old": 2,
    "gold.s": 3,
    Dashboards: 4,
    "misc.s": "apart",
  });
});

test("edges between two boxes are one bundle, which is current if any is", () => {
  const bundles = chartOf(SHOP).bundles.map(({ from, to, count, current }) => [
    from.title,
    to.title,
    count,
    current,
  ]);
  expect(bundles).toHaveLength(6);
  expect(bundles[0]).toEqual(["bronze.s", "silver.s", 2, true]);
  expect(bundles).toContainEqual(["bronze.old", "silver.old", 1, false]);
});

test("what only a job joins is in order, by a bundle that is not certain", () => {
  const lines = ["job:copy > b.s.t", "a.s.t > job:copy"];
  expect(places(lines)).toEqual({ "a.s": 0, "b.s": 1, "Jobs that write here": 1 });
  expect(chartOf(lines).bundles).toMatchObject([{ count: 1, current: false }]);
});

test("a filter leaves each box in its stage, and takes the total from a box that is no longer whole", () => {
  expect(places(SHOP, "q=lines")).toEqual({ "bronze.s": 1 });
  const amount = (query: string) => {
    const box = chartOf(SHOP, query).boxes.find(({ title }) => title === "bronze.s");
    box.head.cost = 1681.84;
    return boxAmount(box, { ...NO_MARKS, cost: true, currency: "USD" });
  };
  expect([amount(""), amount("q=lines")]).toEqual(["$1,681.84", ""]);
});

test("a storage path collapses with the catalog that it feeds", () => {
  const bronze = chartOf(SHOP, "close=bronze").boxes.find(({ title }) => title === "bronze");
  expect(bronze.members.map(({ name }) => name).sort()).toEqual([
    "lines",
    "orders",
    "s3://in/orders",
    "till",
  ]);
});

test("too many schemas share a box for each catalog and stage, until the catalog is opened", () => {
  const lines = Array.from({ length: MOST_SCHEMAS }, (_, n) => `main.raw${n}.t > main.clean${n}.t`);
  const boxes = chartOf(lines).boxes.map(({ title, stage, schemas }) => [title, stage, schemas.length]);
  expect(boxes).toEqual([
    ["main", 0, 48],
    ["main", 1, 48],
  ]);
  expect(chartOf(lines, "open=main").boxes).toHaveLength(96);
});

test.each(["", "q=load", "q=alone", "fold=catalogs"])(
  "with %o, every box has a place of its own, as wide as its title",
  (query) => {
    const chart = chartOf(SHOP, query);
    const { rects } = laidOut(chart, ROOM, ({ title }) => title.length * 20);
    expect(rects.size).toBe(chart.boxes.length);
    for (const [box, rect] of rects) {
      expect(rect.width).toBeGreaterThanOrEqual(box.title.length * 20);
      expect([...rects.values()].filter((other) => overlaps(rect, other))).toEqual([rect]);
    }
  },
);

test("a bundle that skips a column passes beside its boxes", () => {
  const chart = chartOf(SHOP);
  const laid = laidOut(chart, ROOM, () => 130);
  expect(laid.headings.map(({ text }) => text)).toEqual([
    "Sources",
    "Others",
    "bronze",
    "silver",
    "gold",
    "Consumers",
  ]);
  const { points } = routed(chart.bundles, laid).find(
    ({ bundle: { from, to } }) => to.stage - from.stage === 2,
  );
  const gold = laid.rects.get(chart.boxes.find(({ title }) => title === "gold.s"));
  expect(points.slice(1, 3).map(({ x }) => x)).toEqual([gold.x, gold.x + gold.width]);
  expect(points[1].y).toBeGreaterThan(gold.y + gold.height);
});

test("spare rows go to the larger boxes", () => {
  // Three boxes of one row take 3 × 45 + 2 × 11 = 157 pixels, and 64 more are four rows.
  const boxes = [1, 4, 25].map((length) => ({ members: Array(length) }));
  expect(sharedRows(boxes, 157 + 64)).toEqual([1, 2, 4]);
  expect(sharedRows(boxes, 100)).toEqual([1, 1, 1]);
});

test("a larger box names more, in further columns only when it must", () => {
  const box = { x: 0, y: 0, width: 400, height: 29 + 3 * 16 };
  expect([gridOf(box, 3).room, gridOf(box, 50).room]).toEqual([3, 6]);
  expect(gridOf(box, 50).cell(4)).toEqual({ x: 200, y: 23 + 16, width: 200, height: 16 });
  // At 1.21 it is 93 pixels high, which is four rows.
  expect([zoomToName(box, 6), zoomToName(box, 8)]).toEqual([1, 1.1 * 1.1]);
});

test("what is wanted takes the last place, and nothing else moves", () => {
  expect(named([..."abcde"], ["e", "c"], 3)).toEqual([..."aec"]);
  expect(named([..."abcde"], ["e", "d"], 1)).toEqual(["e"]);
});

test("the failing come first, and then the dear and the busy", () => {
  const estate = estateOf("c.s.idle", "c.s.dear", "job:broken", "c.s.hub > c.t.a", "c.s.hub > c.t.b");
  const assets = ["c.s.idle", "c.t.a", "c.s.dear", "job:broken"].map(estate.find);
  Object.assign(assets[2], { cost: 9 });
  Object.assign(assets[3], { failing: true });
  expect(byImportance(estate, false)(assets).map(({ name }) => name)).toEqual([
    "broken",
    "dear",
    "a",
    "idle",
  ]);
});
