/** From the estate to what is drawn: a part of it, filtered, and then collapsed. Each step is linear. */

import { familyOf } from "../../ui/kinds";
import ontology from "../../ui/ontology.json";
import type { Annotations, Asset, Estate, Link } from "./estate";
import { MAY_BE } from "./marks";
import type { Fold, View } from "./view";

export type Certainty = "certain" | "possible" | "unknown";

export interface Scene {
  assets: Asset[];
  links: Link[];
  /** What a focus or an impact is about. No filter hides it. */
  root?: Asset;
  certainty?: Map<Asset, Certainty>;
  /** How many assets each collapsed catalog or schema stands for. */
  inside?: Map<Asset, number>;
}

export function isContainer({ type }: Asset): boolean {
  return ontology.containers.includes(type);
}

export function partOf(estate: Estate, part: View["part"]): Scene {
  if (part === "all") return { assets: estate.assets, links: estate.links };
  const types = [...new Set(estate.assets.map(({ type }) => type))];
  const isOfCatalog = (type: string) =>
    familyOf(type) === "data" || (ontology.securables.includes(type) && familyOf(type) !== "consumer");
  const wanted = new Set(types.filter((type) => isOfCatalog(type) === (part === "catalog")));
  return only(estate, new Set(estate.assets.filter(({ type }) => wanted.has(type))));
}

/** What a container holds is its neighbour. Beyond the first step, only edges are followed. */
export function around(estate: Estate, root: Asset, steps: number): Scene {
  const near = new Set([root]);
  for (let step = 0; step < steps; step++) {
    const found = estate.links.filter(({ from, to }) => near.has(from) !== near.has(to));
    for (const { from, to } of found) near.add(from).add(to);
    if (step === 0) for (const asset of estate.assets) if (asset.parent === root) near.add(asset);
  }
  if (root.parent) near.add(root.parent);
  return { ...only(estate, near), root };
}

const searched = new WeakMap<Asset, string>();

/** Each word must occur in its name, owner, comment, tags or annotation. */
function matcher(search: string, said: Annotations): (asset: Asset) => boolean {
  const words = search.toLowerCase().split(/\s+/);
  return (asset) => {
    let text = searched.get(asset);
    if (text === undefined) {
      text = [asset.ref, asset.name, asset.owner, asset.comment, asset.tags].join(" ").toLowerCase();
      searched.set(asset, text);
    }
    const annotation = said.size ? said.get(asset.iri) : undefined;
    const all = annotation ? `${text} ${annotation.tags} ${annotation.note}`.toLowerCase() : text;
    return words.every((word) => all.includes(word));
  };
}

/** An annotation's tag is written with a `#`, and one from Unity Catalog without. */
export function tagsOf(asset: Asset, said: Annotations): string[] {
  const own = said.size ? said.get(asset.iri)?.tags : undefined;
  return own ? [...own.map((tag) => `#${tag}`), ...(asset.tags ?? [])] : (asset.tags ?? []);
}

/** The matches, and the scene with them and the catalogs and schemas that they lie in. */
export function filtered(
  scene: Scene,
  view: Pick<View, "search" | "tag" | "hiddenTypes" | "only">,
  said: Annotations,
): [Asset[], Scene] {
  const { search, tag, hiddenTypes } = view;
  if (!search && !tag && !hiddenTypes.length && !view.only) return [scene.assets, scene];
  const isFound = search ? matcher(search, said) : () => true;
  const isAsked = view.only ? MAY_BE[view.only] : () => true;
  const isShown = ({ type }: Asset) => !hiddenTypes.includes(type);
  const matches = scene.assets.filter(
    (asset) =>
      isShown(asset) && isAsked(asset) && (!tag || tagsOf(asset, said).includes(tag)) && isFound(asset),
  );
  const kept = new Set(matches);
  for (const { parent } of matches) {
    for (let home = parent; home; home = home.parent) if (isShown(home)) kept.add(home);
  }
  if (scene.root) kept.add(scene.root);
  return [matches, only(scene, kept)];
}

/** The edges of what is hidden go to the container that stands for it. */
export function collapsed(
  scene: Scene,
  fold: Fold,
  { opened, closed }: Pick<View, "opened" | "closed">,
): Scene {
  if (fold === "none" && !closed.length) return scene;
  const isClosed = (asset: Asset) =>
    closed.includes(asset.ref) ||
    (!opened.includes(asset.ref) && (fold === "catalogs" || (fold === "schemas" && asset.type === "Schema")));
  const shut = new Set(scene.assets.filter((asset) => isContainer(asset) && isClosed(asset)));
  function standIn(asset: Asset): Asset {
    let outermost = asset;
    for (let home = asset.parent ?? asset.keeper; home; home = home.parent)
      if (shut.has(home)) outermost = home;
    return asset === scene.root ? asset : outermost;
  }
  const inside = new Map<Asset, number>();
  const assets = scene.assets.filter((asset) => {
    const shown = standIn(asset);
    if (shown !== asset) inside.set(shown, (inside.get(shown) ?? 0) + 1);
    return shown === asset;
  });
  const links = new Map<string, Link>();
  for (const link of scene.links) {
    const [from, to] = [standIn(link.from), standIn(link.to)];
    if (from === to) continue;
    const key = `${from.iri} ${to.iri} ${link.kind}`;
    if (!links.get(key)?.current) links.set(key, { ...link, from, to });
  }
  return { ...scene, assets, links: [...links.values()], inside };
}

/** Containment as edges. In a neighbourhood only the root's, as the rest would bury the lineage. */
export function withContainment(scene: Scene): Scene {
  const present = new Set(scene.assets);
  const isWanted = (to: Asset) => !scene.root || to === scene.root || to.parent === scene.root;
  const holding = scene.assets.flatMap((to) =>
    to.parent && present.has(to.parent) && isWanted(to)
      ? [{ from: to.parent, to, kind: "contains", current: true }]
      : [],
  );
  return { ...scene, links: [...holding, ...scene.links] };
}

/** The root and the gaps, and then as many of the others as there is room for. */
export function firstOf(scene: Scene, most: number): Scene {
  if (scene.assets.length <= most) return scene;
  const isFirst = (asset: Asset) => asset === scene.root || asset.type === "Gap";
  const ordered = [...scene.assets.filter(isFirst), ...scene.assets.filter((asset) => !isFirst(asset))];
  return only(scene, new Set(ordered.slice(0, most)));
}

function only(scene: Scene, kept: Set<Asset>): Scene {
  const { root, certainty, inside } = scene;
  const links = scene.links.filter(({ from, to }) => kept.has(from) && kept.has(to));
  return { assets: scene.assets.filter((asset) => kept.has(asset)), links, root, certainty, inside };
}
