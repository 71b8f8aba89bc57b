/** What the cards and the overview say about an asset, beside its name. */

import { money } from "../../ui/format";
import type { Annotations, Asset } from "./estate";
import type { View } from "./view";

export interface Marks extends Pick<View, "days" | "heat" | "dbus" | "cost"> {
  said: Annotations;
  currency: string | null;
  dearest: number;
}

export const NO_MARKS: Marks = {
  days: 0,
  heat: false,
  dbus: false,
  cost: false,
  said: new Map(),
  currency: null,
  dearest: 0,
};
export const HEAT_SIGNS: Record<string, string> = { hot: "●", warm: "◐", cold: "○", unknown: "?" };
export const BOOKMARK = "bookmark";
const brief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function activityOf(asset: Asset, days: number): "active" | "inactive" | "unknown" {
  if (!days || (asset.activeWithin ?? Infinity) <= days) return "active";
  return (asset.quietFor ?? 0) >= days ? "inactive" : "unknown";
}

/** From 0 to 1, by the square root, as a few resources cost most. */
export function costShare(asset: Asset, { dearest }: Marks): number {
  return asset.cost && asset.cost > 0 ? Math.sqrt(Math.min(1, asset.cost / dearest)) : 0;
}

export function amountText(asset: Asset, marks: Marks): string {
  if (marks.cost) return asset.cost == null ? "" : money(asset.cost, marks.currency);
  if (!marks.dbus || !asset.dbus) return "";
  return `${asset.dbus < 0.01 ? "<0.01" : brief.format(asset.dbus)} DBU`;
}

export function annotationOf(asset: Asset, { said }: Marks) {
  const annotation = said.size ? said.get(asset.iri) : undefined;
  if (!annotation) return undefined;
  const text = [...annotation.tags.map((tag) => `#${tag}`), annotation.note].join(" ").trim();
  return { isBookmark: annotation.tags.includes(BOOKMARK), text };
}
