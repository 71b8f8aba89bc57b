import { expect, test } from "vitest";

import { columnScene } from "./columnScene";
import { collapsed, filtered } from "./scene";
import { estateOf } from "./testing";
import { viewName, viewOf } from "./view";

const refs = (assets: { ref: string }[]) => assets.map(({ ref }) => ref);

test("a storage path collapses with the catalog that it has most edges to, and one that feeds nothing stays", () => {
  const estate = estateOf("s3://in/x > a.s.t", "s3://in/x > b.s.t", "s3://in/x > b.s.u", "s3://in/idle");
  const { assets, links, inside } = collapsed(estate, "catalogs", viewOf(""));
  expect(refs(assets)).toEqual(["a", "b", "s3://in/idle"]);
  expect(inside.get(estate.find("b"))).toBe(4);
  expect(links.map(({ from, to }) => [from.ref, to.ref])).toEqual([["b", "a"]]);
});

test("what nobody reads is the orphans and the unknown, however lately they were written", () => {
  const estate = estateOf("c.s.written", "c.s.unseen", "c.s.read", "c.s.young");
  ["orphan", "unknown", "in-use", "too-new"].forEach((use, place) =>
    Object.assign(estate.assets[place + 2], { use, activeWithin: 1 }),
  );
  expect(refs(filtered(estate, viewOf("only=unread"), new Map())[0])).toEqual(["c.s.written", "c.s.unseen"]);
});

test("a view is named by its subject's name, and not by an id", () => {
  const find = () => ({ ref: "job:7", name: "Nightly" });
  expect(viewName(viewOf("impact=job:7&cost=on"), { find })).toBe("Impact of Nightly · cost");
});

test("a column's lineage flows through it, and a table is left to its columns", () => {
  const step = (ref: string, via: string, certainty = "certain") => {
    const parts = ref.split(".");
    return {
      iri: ref,
      ref,
      name: parts.at(-1),
      type: parts.length > 3 ? "Column" : "Table",
      via,
      certainty,
      depth: 1,
    };
  };
  const root = step("c.s.t.mail", "");
  const { links } = columnScene(root, {
    upstream: [step("c.s.raw.mail", root.ref)],
    downstream: [
      step("c.s.list", root.ref),
      step("c.s.list.to", root.ref),
      step("c.s.old", root.ref, "possible"),
    ],
  });
  expect(links.map(({ from, to, current }) => [from.ref, to.ref, current])).toEqual([
    ["c.s.raw.mail", "c.s.t.mail", true],
    ["c.s.t.mail", "c.s.list.to", true],
    ["c.s.t.mail", "c.s.old", false],
  ]);
});
