import { expect, test } from "vitest";

import { bytes, count, money, percent, some, words } from "./format";
import { byCause, gapsHeadline, grantsOf } from "./gapCount";
import { mergedFields, tagChanges } from "./merging";

const gap = (source: string, scope: string, reason: string, grant?: string) => ({
  source,
  scope,
  reason,
  grant,
  state: "partial",
});

test("sizes are decimal, as on the command line", () => {
  expect([0, 999, 1536, 999_990, 2 ** 40].map(bytes)).toEqual(["0 B", "999 B", "1.5 kB", "1 MB", "1.1 TB"]);
});

test("what is not known is never zero", () => {
  expect([count(null), money(null, "USD"), bytes(undefined)]).toEqual(["unknown", "unknown", "unknown"]);
  expect([money(1681.84, "USD"), some(1, "table"), some(2000, "table")]).toEqual([
    "$1,681.84",
    "1 table",
    "2,000 tables",
  ]);
});

test("a share is not rounded to none or to all", () => {
  expect([0, 0.004, 0.5, 0.996, 1].map(percent)).toEqual(["0%", "<1%", "50%", ">99%", "100%"]);
});

test("ids read as words", () => {
  expect(["pii_untagged", "GenieSpace"].map(words)).toEqual(["PII untagged", "Genie space"]);
});

test("a source counts once, whether an answer has its summary or its assets too", () => {
  const summary = gap("dashboards", "*", "gaps in 2 of 14, such as A: broken");
  const all = [
    summary,
    gap("dashboards", "dashboard:1", "A: broken"),
    gap("dashboards", "dashboard:2", "B: odd"),
  ];

  expect(gapsHeadline([summary])).toBe(
    "The scan could not see everything in 1 source used here: dashboards.",
  );
  expect(gapsHeadline(all)).toBe(gapsHeadline([summary]));
  expect(byCause(all).map(({ reason }) => reason)).toEqual(["A: broken", "B: odd"]);
});

test("one error of the database, and each grant, is told once", () => {
  const gaps = [
    gap("a", "*", "[NO_ACCESS] no", "GRANT 1\nGRANT 2"),
    gap("b", "*", "so: [NO_ACCESS] no", "GRANT 1"),
  ];

  expect(byCause(gaps)).toEqual([{ reason: "[NO_ACCESS] no", gaps }]);
  expect(grantsOf(gaps)).toEqual(["GRANT 1", "GRANT 2"]);
});

test("only one's own changes are laid over what is saved", () => {
  expect(tagChanges("pii, old", "PII, Needs review,")).toEqual({ tags: ["needs-review"], untag: ["old"] });
  expect(mergedFields({ a: 1, b: 1 }, { a: 2, b: 1 }, { a: 1, b: 3 })).toEqual({ a: 2, b: 3 });
});
