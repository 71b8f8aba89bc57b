import { expect, test } from "vitest";

import { briefly, errorText, plainly } from "./wording";

const DENIED = "[INSUFFICIENT_PERMISSIONS] No SELECT on 'system.access'. SQLSTATE: 42501";

test.each([
  ["catalogs: Value error, 'a.b.c.d' has too many parts.", "Scope: 'a.b.c.d' has too many parts."],
  ["table_limit: Input should be greater than or equal to 1.", "Table limit: it must be at least 1."],
  [
    "expires: Input should be a valid date or datetime, input is too short.",
    "Expires: it must be a valid date or datetime.",
  ],
  ["reason: Field required.", "Reason: it is needed."],
  ["There is no plan q1. `lakegraph retire status` lists them.", "There is no plan q1."],
  ["The log has no entry 'x'. `lakegraph writeback log` lists them.", "The log has no entry 'x'."],
  ["No draft has that id. `lakegraph writeback list` has those that are left.", "No draft has that id."],
  ["There is no scan. Run `lakegraph scan`.", "There is no scan. Choose Scan now."],
  ["Delete it, if `lakegraph impact` finds no use.", "Delete it, if its Impact tab finds no use."],
  ["Free some space, or choose another --data-dir.", "Free some space."],
  [
    "It has not been announced. `lakegraph retire announce` starts the wait.",
    "It has not been announced. Announcing it starts the wait.",
  ],
  [
    "Scan without --exclude tmp_*. Run `lakegraph exclusions lift 'tmp_*'` first.",
    "Scan without leaving out tmp_*. An admin must lift the exclusion tmp_* first.",
  ],
  [`table_lineage is denied: ${DENIED}.`, "table_lineage is denied: No SELECT on 'system.access'."],
  ["Nothing is named 'a--b'. Did you mean a_b?", "Nothing is named 'a--b'. Did you mean a_b?"],
  ["It is not valid at line 1, near '?a ../x'.", "It is not valid at line 1, near '?a ../x'."],
])("%s", (said, shown) => {
  expect(plainly(said)).toBe(shown);
});

test("a reason in a list leaves the database's error and the grants to the notice above it", () => {
  expect(briefly(`table_use is denied (${DENIED}); delta is skipped`)).toBe(
    "table_use is denied; delta is skipped",
  );
  expect(briefly(`a is denied: ${DENIED}; b is denied: ${DENIED}`)).toBe("a is denied; b is denied");
  expect(
    briefly("it is denied. GRANT USE CATALOG ON CATALOG system TO `x`;\nGRANT SELECT ON t TO `x`;"),
  ).toBe("it is denied.");
});

test("a server that is down is said to be so", () => {
  expect(errorText(new TypeError("Failed to fetch"))).toContain("does not answer");
});
