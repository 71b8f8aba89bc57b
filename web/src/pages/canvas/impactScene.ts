import type { Schemas } from "../../api/client";
import { some, words } from "../../ui/format";
import type { Asset, Estate, Link } from "./estate";
import type { Certainty, Scene } from "./scene";

/** Each affected asset hangs on the last step of its path. Readers and gaps are drawn too. Nearest first. */
export function impactScene(impact: Schemas["Impact"], find?: Estate["find"]): Scene {
  const byRef = new Map<string, Asset>();
  const certainty = new Map<Asset, Certainty>();
  const links: Link[] = [];
  const assets: Asset[] = [];
  function add(label: Asset): Asset {
    const asset = find?.(label.iri) ?? label;
    if (label.ref) byRef.set(label.ref, asset);
    assets.push(asset);
    return asset;
  }
  function link(from: Asset, to: Asset, kind: string, sure: Certainty) {
    certainty.set(to, sure);
    links.push({ from, to, kind, current: sure === "certain" });
  }
  const names = new Map(
    impact.affected.flatMap(({ path, path_names }) => path.map((ref, place) => [ref, path_names[place]])),
  );
  function named(ref: string, type: string): Asset {
    const name = ref.includes(":") ? names.get(ref) : ref.split(".").pop();
    return { iri: ref, ref, type, name: name ?? ref };
  }
  const root = add(named(impact.asset, impact.type));
  const contents = new Map(impact.contains.map((label) => [label.ref, label]));
  /** A path may begin at something that goes with the root. */
  function start(ref: string): Asset {
    const known = byRef.get(ref);
    if (known) return known;
    const asset = add(contents.get(ref) ?? named(ref, "Table"));
    if (contents.has(ref)) link(root, asset, "contains", "certain");
    else links.push({ from: root, to: asset, kind: "related to", current: true });
    return asset;
  }

  const affected = impact.affected.toSorted((one, other) => one.depth - other.depth);
  const drawn = affected.map(add);
  affected.forEach((step, place) => {
    const from = start(step.path.at(-2) ?? impact.asset);
    link(from, drawn[place] as Asset, step.edge ?? "affects", step.certainty);
  });
  const others = new Map<string, Asset>();
  function other(name: string, type: string): Asset {
    const iri = `${type} ${name}`;
    if (!others.has(iri)) others.set(iri, add({ iri, ref: "", name, type }));
    return others.get(iri) as Asset;
  }
  for (const { name, reads } of impact.readers) {
    if (!byRef.has(name)) link(start(reads), other(name, "Reader"), "readsFrom", "certain");
  }
  for (const { name, type, ref, reads } of impact.columns_unknown) {
    if (ref && byRef.has(ref)) continue;
    const reader = ref && type ? add({ iri: ref, ref, name, type }) : other(name, "Reader");
    if (!certainty.has(reader)) link(byRef.get(reads) ?? root, reader, "may use the column", "unknown");
  }
  for (const [source, gaps] of groupedBySource(impact.gaps)) {
    const gap = other(`${words(source)}: ${some(gaps.length, "gap")}`, "Gap");
    gap.comment = gaps.map(({ reason }) => reason).join("\n");
    const places = new Set(gaps.map(({ scope }) => byRef.get(scope) ?? root));
    for (const from of places) link(from, gap, "not seen", "unknown");
  }
  return { assets, links, root, certainty };
}

function groupedBySource(gaps: Schemas["Gap"][]) {
  const sources = [...new Set(gaps.map(({ source }) => source))];
  return sources.map((source) => [source, gaps.filter((gap) => gap.source === source)] as const);
}
