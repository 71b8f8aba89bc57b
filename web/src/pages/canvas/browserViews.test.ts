import { expect, test } from "vitest";

import { forget, keptInBrowser } from "./browserViews";

function shelfOf(text: string) {
  const items = new Map([["canvas-views-1 main", text]]);
  return {
    items,
    getItem: items.get.bind(items),
    setItem: items.set.bind(items),
    removeItem: items.delete.bind(items),
  };
}

test("a browser's views keep their drawing and places, and are forgotten one by one", () => {
  const moved = { "urn:x": { x: 1, y: 2 } };
  const shelf = shelfOf(JSON.stringify([{ query: "focus=a.b", moved }, null, { query: "q=x", moved: {} }]));
  expect(keptInBrowser(shelf, "other")).toEqual([]);
  expect(keptInBrowser(shelf, "main")).toMatchObject([
    { query: "focus=a.b", moved },
    { id: "?q=x", query: "q=x&as=overview" },
  ]);
  forget(shelf, "main", "?q=x");
  expect(keptInBrowser(shelf, "main")).toMatchObject([{ query: "focus=a.b" }]);
  forget(shelf, "main", "?focus=a.b");
  expect(shelf.items.size).toBe(0);
});

test("what cannot be read is no view", () => {
  expect(keptInBrowser(shelfOf("{"), "main")).toEqual([]);
});
