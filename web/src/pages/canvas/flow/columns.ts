/** The flow's layout: a column of boxes for each stage, made to fill the room that there is. */

import { READABLE_ZOOM } from "../opening";
import type { Rect, Size } from "../placing";
import type { Box } from "./boxes";
import type { Chart } from "./chart";
import { FOOT, HEAD, ROW } from "./rows";

export interface Column {
  x: number;
  width: number;
  /** From top to bottom. */
  boxes: Box[];
}

export interface Laid extends Size {
  rects: Map<Box, Rect>;
  columns: Column[];
  headings: { text: string; x: number; y: number }[];
}

export const [MARGIN, HEADING, GAP] = [14, 22, 11];
const BETWEEN = { least: 44, most: 170 };
const [MOST_WIDENING, MOST_ROWS, MOST_WORK_ROWS] = [70, 8, 4];
const BELOW = 14;
const APART = "Others";
const LAYERS = ["bronze", "silver", "gold"];

const heightOf = (rows: number) => HEAD + rows * ROW + FOOT;
const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

/** No box is narrower than `widthOf` says, so the whole may be larger than the room. */
export function laidOut(flow: Chart, room: Size, widthOf: (box: Box) => number): Laid {
  const stages = untangled(flow);
  const inColumns = new Set(stages.flat());
  const work = new Map(
    flow.boxes.filter((box) => box.role === "work" && !inColumns.has(box)).map((box) => [box.stage, box]),
  );
  const workRows = Math.min(
    Math.max(0, ...[...work.values()].map(({ members }) => members.length)),
    Math.max(2, Math.min(MOST_WORK_ROWS, Math.floor(room.height / 220))),
  );
  const band = workRows && heightOf(workRows) + 2 * GAP;
  const tall = room.height - MARGIN - HEADING - BELOW - band;
  const fitting = Math.max(Math.floor((tall + GAP) / (heightOf(1) + GAP)), 4);
  // A column that is a little too long is better shrunk than split.
  const longest = Math.max(
    Math.floor(fitting / READABLE_ZOOM),
    Math.ceil(Math.sqrt(flow.boxes.length) * 1.2),
  );

  const apart = flow.boxes.filter(({ role }) => role === "apart").sort(byLayer);
  const stacks = stages.flatMap((boxes) => wrapped(boxes, longest, headingOf(boxes)));
  const [first] = stacks;
  if (first && first.boxes.length + apart.length <= fitting) first.boxes.push(...apart);
  else stacks.push(...wrapped(apart, longest, APART));

  const under = stacks.map(
    ({ boxes: [top], heading }) => heading && top && top.role !== "apart" && work.get(top.stage),
  );
  const needs = stacks.map(({ boxes }, place) =>
    Math.max(...[...boxes, under[place] || []].flat().map(widthOf)),
  );
  const spare = Math.max(0, room.width - 2 * MARGIN - sum(needs) - BETWEEN.least * (stacks.length - 1));
  const widening = Math.min(MOST_WIDENING, Math.floor((spare * 0.4) / stacks.length));
  const left = spare - widening * stacks.length;
  const between = Math.min(BETWEEN.most, BETWEEN.least + Math.floor(left / Math.max(1, stacks.length - 1)));

  const laid: Laid = { rects: new Map(), columns: [], headings: [], width: 0, height: 0 };
  let [x, bottom] = [MARGIN, 0];
  stacks.forEach(({ boxes, heading }, place) => {
    const width = (needs[place] as number) + widening;
    const aside = boxes[0]?.role !== "apart" && boxes.find(({ role }) => role === "apart");
    const free = tall + (under[place] ? 0 : band) - (aside ? HEADING + GAP : 0);
    const rows = sharedRows(boxes, free);
    let y = MARGIN + HEADING;
    if (heading) laid.headings.push({ text: heading, x, y: MARGIN });
    boxes.forEach((box, number) => {
      if (box === aside) {
        laid.headings.push({ text: APART, x, y: y + GAP });
        y += GAP + HEADING;
      }
      const height = heightOf(rows[number] as number);
      laid.rects.set(box, { x, y, width, height });
      y += height + GAP;
    });
    if (under[place]) bottom = Math.max(bottom, y + GAP);
    laid.columns.push({ x, width, boxes });
    laid.width = x + width + MARGIN;
    laid.height = Math.max(laid.height, y - GAP + BELOW);
    x += width + between;
  });
  laid.columns.forEach(({ x, width }, place) => {
    const box = under[place];
    if (!box) return;
    const height = heightOf(Math.min(workRows, box.members.length));
    laid.rects.set(box, { x, y: bottom, width, height });
    laid.height = Math.max(laid.height, bottom + height + BELOW);
  });
  return laid;
}

/** Each has one row. The rest go one at a time to whichever has fewest for its size. */
export function sharedRows(boxes: Pick<Box, "members">[], height: number): number[] {
  const rows = boxes.map(() => 1);
  let spare = Math.floor((height + GAP - boxes.length * (heightOf(1) + GAP)) / ROW);
  for (; spare > 0; spare--) {
    const claims = boxes.map(({ members: { length } }, place) => {
      const has = rows[place] as number;
      return has < Math.min(length, length > 100 ? 3 * MOST_ROWS : MOST_ROWS) ? Math.sqrt(length) / has : 0;
    });
    const strongest = Math.max(...claims);
    if (!strongest) break;
    rows[claims.indexOf(strongest)] = (rows[claims.indexOf(strongest)] as number) + 1;
  }
  return rows;
}

function wrapped(boxes: Box[], longest: number, heading: string) {
  const columns = Math.ceil(boxes.length / longest);
  const length = Math.ceil(boxes.length / columns);
  return Array.from({ length: columns }, (_, place) => ({
    boxes: boxes.slice(place * length, (place + 1) * length),
    heading: place ? "" : heading,
  }));
}

function byLayer(one: Box, other: Box): number {
  const rank = ({ head }: Box) => (head ? (LAYERS.indexOf(head.layer ?? "") + 4) % 4 : 4);
  return rank(one) - rank(other) || one.title.localeCompare(other.title);
}

/** The boxes of each stage, each as near as can be to those that it is linked to. */
function untangled({ boxes, bundles }: Chart): Box[][] {
  const byStage: Box[][] = [];
  for (const box of boxes.toSorted((one, other) => other.members.length - one.members.length))
    if (box.role === "data" || box.role === "consumer") (byStage[box.stage] ??= []).push(box);
  // A filter may leave work with nothing to stand under.
  for (const box of boxes) if (box.role === "work") byStage[box.stage] ??= [box];
  const stages = byStage.filter(Boolean);
  const near = new Map(boxes.map((box) => [box, [] as [Box, number][]]));
  for (const { from, to, count } of bundles) {
    near.get(from)?.push([to, count]);
    near.get(to)?.push([from, count]);
  }
  const places = new Map(stages.flatMap((stage) => stage.map((box, place) => [box, place] as const)));
  for (const direction of [1, -1, 1, -1, 1]) {
    for (const stage of direction > 0 ? stages : stages.toReversed()) {
      const pull = (box: Box) => {
        const linked = near.get(box)?.filter(([other]) => other.stage !== box.stage) ?? [];
        const before = linked.filter(([other]) => (box.stage - other.stage) * direction > 0);
        const ends = before.length ? before : linked;
        const weight = sum(ends.map(([, count]) => count));
        return weight ? sum(ends.map(([other, count]) => (places.get(other) ?? 0) * count)) / weight : 1e6;
      };
      const pulls = new Map(stage.map((box) => [box, pull(box)]));
      stage.sort((one, other) => (pulls.get(one) as number) - (pulls.get(other) as number));
      stage.forEach((box, place) => places.set(box, place));
    }
  }
  return stages;
}

/** The layer or else the catalog that most of the stage is in. */
function headingOf(boxes: Box[]): string {
  if (boxes[0]?.role === "work") return "Jobs";
  if (boxes.some(({ role }) => role === "consumer")) return "Consumers";
  const sizes = new Map<string | undefined, number>();
  for (const { head, members } of boxes) {
    const name = head?.layer ?? (head?.parent ?? head)?.name;
    sizes.set(name, (sizes.get(name) ?? 0) + members.length);
  }
  const [name] = [...sizes].find(([, size]) => size > (sum([...sizes.values()]) * 2) / 3) ?? [];
  return name ?? (boxes[0]?.stage ? "Derived" : "Sources");
}
