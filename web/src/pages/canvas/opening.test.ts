import { expect, test } from "vitest";

import { opening, revealing, whole } from "./opening";

const ROOM = { width: 800, height: 600 };
const TALL = { x: 0, y: 0, width: 400, height: 6000 };
const card = (y: number) => ({ x: 0, y, width: 200, height: 100 });

test("what fits opens whole, in the middle, and is not enlarged", () => {
  expect(opening({ x: 10, y: 0, width: 400, height: 200 }, ROOM)).toEqual({ x: 190, y: 200, zoom: 1 });
});

test("what does not fit opens readable around its subject, with no room left empty", () => {
  expect(whole(TALL, ROOM).zoom).toBe(0.1);
  expect(opening(TALL, ROOM, card(2950))).toEqual({ x: 230, y: 300 - 2550, zoom: 0.85 });
  expect(opening(TALL, ROOM, card(0)).y).toBe(0);
  expect(opening(TALL, ROOM, card(5900)).y).toBe(600 - 5100);
});

test("revealing moves only what is out of sight, and as little as it can", () => {
  const pose = { x: 0, y: 0, zoom: 1 };
  expect(revealing(pose, card(100), ROOM)).toEqual(pose);
  expect(revealing(pose, card(700), ROOM)).toEqual({ ...pose, y: 600 - 16 - 800 });
});
