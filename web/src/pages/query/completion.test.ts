import { expect, test } from "vitest";

import { completions } from "./completion";

const terms = (word: string, others = "") =>
  completions(word, others, [{ term: "lg:Table", kind: "class" }]).map(({ term }) => term);

test("each kind of word has its own completions", () => {
  expect(terms("lg:T")).toEqual(["lg:Table"]);
  expect(terms("prov:was")).toContain("prov:wasDerivedFrom");
  expect(terms("?", "SELECT ?owner { ?job ?p ?owner }")).toEqual(["?owner", "?job", "?p"]);
  expect(terms("gro")).toEqual(["GROUP BY", "GROUP_CONCAT"]);
  expect(terms("dct")).toEqual(["dcterms:"]);
});

test("the word a, and a prefix that is not known, have none", () => {
  expect([terms("a"), terms("constructor:x")]).toEqual([[], []]);
});
