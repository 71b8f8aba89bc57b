import { expect, test } from "vitest";

import { type Counted, bestStep, olderParts, ruleText, worstRules } from "./next";

test("a step of grants alone is preferred, and then the one that settles most", () => {
  const step = (text: string, tables: number, cost = 0) => ({
    step: text,
    tables: Array<string>(tables).fill("t"),
    cost,
  });
  const others = [step("Ask.", 9), step("GRANT a;\nAsk.", 9, 5)];

  expect(bestStep([...others, step("GRANT a;", 1), step("GRANT b;", 2)])).toEqual({
    step: step("GRANT b;", 2),
    isGrant: true,
  });
  expect(bestStep(others)).toEqual({ step: others[1], isGrant: false });
  expect(bestStep([])).toBeUndefined();
});

test("waived findings do not make a rule one of the worst", () => {
  const rule = (name: string, severity: Counted["severity"], failed: number, waived: number) => ({
    rule: name,
    severity,
    failed,
    waived,
    alias_of: null,
  });
  const rules = [
    rule("a", "violation", 2, 2),
    rule("b", "warning", 9, 8),
    rule("c", "warning", 2, 0),
    rule("d", "violation", 1, 0),
  ];

  expect(worstRules(rules).map((each) => each.rule)).toEqual(["d", "c", "b"]);
  expect(ruleText({ rule: "a", description: "It has no owner, so nobody answers. More." })).toBe(
    "It has no owner",
  );
});

test("an older part is a whole catalog, or the schemas of one that was partly read again", () => {
  const row = (scope: string, stale: boolean) => ({ scope, stale, read_at: "2026-03-01T02:00:00Z" });
  const rows = [
    row("*", true),
    row("hr", true),
    row("hr.pay", true),
    row("shop", true),
    row("shop.a", false),
    row("shop.b", true),
  ];

  expect(olderParts(rows)).toEqual([{ day: "2026-03-01", places: ["hr", "shop.b"] }]);
});
