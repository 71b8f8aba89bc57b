import { expect, test } from "vitest";

import { mentionsIn } from "./mentions";

const named = (text: string) => mentionsIn(text).filter((_, index) => index % 2);

test("whole names are picked out of a sentence, and nothing of it is lost", () => {
  const text = "View prod.sales-eu.v needs 2024.é.t.email, and job:7 (by a.b.mask).";

  expect(named(text)).toEqual(["prod.sales-eu.v", "2024.é.t.email", "job:7", "a.b.mask"]);
  expect(mentionsIn(text).join("")).toBe(text);
});

test("numbers, times, addresses and paths name no asset, nor does a part of them", () => {
  expect(named("66.6% at 06:05:00Z by ann.b.lee@mail.example.com in s3://a.b/c.d, for 1.5.")).toEqual([]);
});
