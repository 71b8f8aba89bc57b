import { expect, test } from "vitest";

import { pictureQuery, viewOf } from "./view";

test("nonsense in the address falls back to what the canvas would choose", () => {
  expect(viewOf("layout=odd&days=x&steps=-4&part=")).toMatchObject({
    layout: undefined,
    days: 0,
    steps: 1,
    part: "all",
  });
  expect(viewOf("days=9000&steps=2.9")).toMatchObject({ days: 365, steps: 2 });
});

test("what only concerns the panels is no part of a view", () => {
  const address = new URLSearchParams("q=a&asset=x&tab=cost&beside=1&columns.sort=name&hide=Job");
  expect(pictureQuery(address)).toBe("q=a&hide=Job");
});
