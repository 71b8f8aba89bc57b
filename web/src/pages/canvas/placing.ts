/** What the drawings have in common. */

import type { Ref } from "react";

import { type Family, familyOf } from "../../ui/kinds";
import type { Asset } from "./estate";
import type { Marks } from "./marks";
import type { Scene } from "./scene";

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export type Rect = Point & Size;

/** A lane, or the box of a catalog or a schema. */
export interface Frame extends Rect {
  title: string;
  head?: Asset;
  holds?: Asset[];
}

export interface Placing {
  places: Map<Asset, Point>;
  frames: Frame[];
  /** By the IRIs of its ends, where an edge crosses the ranks between them. */
  gaps?: Map<string, Point[]>;
  width: number;
  height: number;
}

/** The middle of the picture, and the pixels for each of the layout's units. */
export interface Camera extends Point {
  zoom: number;
}

/** By IRI, where people have dragged assets. */
export type Moved = Record<string, Point>;

export interface Picture {
  /** None while the picture is as it was fitted. */
  camera: () => Camera | undefined;
  zoom: (factor: number) => void;
  fit: () => void;
  /** After its room has changed. */
  settle: () => void;
  goTo: (asset: Asset) => void;
  png: () => Promise<Blob | null>;
}

export interface PictureProps {
  scene: Scene;
  placing: Placing;
  marks: Marks;
  moved: Moved;
  selected: Asset[];
  camera?: Camera;
  onMove?: (moved: Moved) => void;
  onSelect?: (assets: Asset[]) => void;
  /** A double click. */
  onOpen?: (asset: Asset) => void;
  onFold?: (container: Asset) => void;
  ref?: Ref<Picture>;
}

export const PNG_SCALE = 4;
export const PANS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export const FAMILY_ORDER: [Family, string][] = [
  ["namespace", "Containers"],
  ["data", "Data"],
  ["work", "Jobs and pipelines"],
  ["compute", "Compute"],
  ["consumer", "Consumers"],
  ["ai", "AI"],
  ["sharing", "Sharing"],
];

/** Family by family, or only those of one. */
export function byType(assets: Asset[], family?: Family): [string, Asset[]][] {
  const groups = new Map<string, Asset[]>();
  for (const asset of assets) {
    if (groups.has(asset.type)) groups.get(asset.type)?.push(asset);
    else groups.set(asset.type, [asset]);
  }
  const sorted = [...groups].sort(([one], [other]) => (one < other ? -1 : 1));
  const families = family ? [family] : FAMILY_ORDER.map(([each]) => each);
  return families.flatMap((each) => sorted.filter(([type]) => familyOf(type) === each));
}
