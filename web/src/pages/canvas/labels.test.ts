import { expect, test } from "vitest";

import { shortened, wholeParts } from "./labels";
import { NO_MARKS, amountText, failingText, heatOf, unreadText } from "./marks";

const letters = (text: string) => [...text].length;

test("a title and an amount are whole or left out", () => {
  const parts = (room: number) => wholeParts(["governance", false, "$1,681.84"], room, letters);
  expect([22, 21, 9, 8].map(parts)).toEqual([["governance", "$1,681.84"], ["governance"], ["$1,681.84"], []]);
});

test("a name loses its middle, and no part of a number", () => {
  expect(shortened("orders_online", 13, letters)).toBe("orders_online");
  expect(shortened("orders_online", 7, letters)).toBe("ord…ine");
  expect(shortened("sales_20241231", 10, letters)).toBe("s…20241231");
  expect(shortened("sales_20241231", 8, letters)).toBe("…");
});

test("an amount is exact for cost, rounded for DBUs, and absent when none was traced", () => {
  const cost = { ...NO_MARKS, cost: true, currency: "USD" };
  expect([1681.84, 0, null].map((each) => amountText({ cost: each }, cost))).toEqual([
    "$1,681.84",
    "$0.00",
    "",
  ]);
  expect([1234, 0.004].map((dbus) => amountText({ dbus }, { ...NO_MARKS, dbus: true }))).toEqual([
    "1.23K DBU",
    "<0.01 DBU",
  ]);
});

test("what is unknown is never counted as none", () => {
  const tables = (...uses: string[]) =>
    unreadText(
      uses.map((use) => ({ use })),
      [],
    );
  expect(tables("orphan", "unknown", "unknown", "in-use", "too-new")).toBe("1 orphan, 2 unknown");
  expect([tables("unknown"), tables("in-use"), tables()]).toEqual(["1 unknown", "none", ""]);
  const jobs = (...states: unknown[]) =>
    failingText(
      states.map((failing) => ({ type: "Job", failing })),
      [],
    );
  expect([jobs(true, false), jobs(null, null), jobs(false), jobs()]).toEqual(["1", "2 unknown", "none", ""]);
});

test("none is claimed only where the listing was read in full", () => {
  const assets = [{ use: "in-use" }, { type: "Job", failing: false }];
  const answers = (source: string) => [unreadText, failingText].map((text) => text(assets, [{ source }]));
  expect(["tables", "jobs", "apps"].map(answers)).toEqual([
    ["unknown", "none"],
    ["none", "unknown"],
    ["none", "none"],
  ]);
});

test("an orphan that is read does not look healthy, and says why", () => {
  expect(heatOf({ heat: "hot", use: "orphan" })).toEqual({ tone: "wasted", text: "feeds orphans" });
  expect(heatOf({ heat: "warm", use: "unknown" })).toEqual({ tone: "wasted", text: "read for no known use" });
  expect(heatOf({ heat: "hot", use: "in-use" })).toEqual({ tone: "hot", text: "hot" });
  expect(heatOf({ heat: "cold", use: "orphan" })).toEqual({ tone: "cold", text: "cold" });
});
