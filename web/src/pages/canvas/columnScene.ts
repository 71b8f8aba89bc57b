import type { Schemas } from "../../api/client";
import type { Asset, Link } from "./estate";
import type { Certainty, Scene } from "./scene";

export function labelOf({ iri, ref, name, type }: Pick<Asset, "iri" | "ref" | "name" | "type">): Asset {
  return { iri, ref, name, type };
}

/** Each step hangs on the one before it, nearest first. A table is left to its columns, where they are drawn. */
export function columnScene(
  root: Asset,
  lineage: Pick<Schemas["Lineage"], "upstream" | "downstream">,
): Scene {
  const steps = [
    ...(lineage.upstream ?? []).map((step) => ({ ...step, isUpstream: true })),
    ...(lineage.downstream ?? []).map((step) => ({ ...step, isUpstream: false })),
  ].sort((one, other) => one.depth - other.depth);
  const passed = new Set(steps.map(({ via }) => via));
  const tables = new Set(
    [root, ...steps].flatMap(({ type, ref, name }) =>
      type === "Column" ? ref.slice(0, -name.length - 1) : [],
    ),
  );
  const drawn = steps.filter(({ ref }) => passed.has(ref) || !tables.has(ref));
  const byRef = new Map([...drawn.map(labelOf), root].map((asset) => [asset.ref, asset]));
  const certainty = new Map<Asset, Certainty>();
  const links = drawn.map<Link>((step) => {
    const [asset, before] = [byRef.get(step.ref) as Asset, byRef.get(step.via ?? "") ?? root];
    const current = step.certainty === "certain";
    if (!current) certainty.set(asset, "possible");
    const [from, to] = step.isUpstream ? [asset, before] : [before, asset];
    return {
      from,
      to,
      kind: from.type === "Column" && to.type === "Column" ? "feedsInto" : "needed by",
      current,
    };
  });
  return { assets: [...new Set([root, ...byRef.values()])], links, root, certainty };
}
