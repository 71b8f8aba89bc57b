/** What the drawings say about an asset, beside its name. */

import { count, money, some, words } from "../../ui/format";
import { type Annotations, type Asset, type Estate, fullName } from "./estate";
import type { View } from "./view";

export interface Marks extends Pick<View, "days" | "heat" | "cost"> {
  dbus: boolean;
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

export function amountText(asset: Pick<Asset, "cost" | "dbus">, marks: Marks): string {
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

/** A table can be hot from reads that lead to no use. That is no good sign, so it has no colour. */
export function heatOf({ heat, use }: Asset): { tone: string; text: string } {
  if ((use === "orphan" || use === "unknown") && (heat === "hot" || heat === "warm"))
    return { tone: "wasted", text: use === "orphan" ? "feeds orphans" : "read for no known use" };
  return { tone: heat ?? "", text: heat === "unknown" ? "heat unknown" : (heat ?? "") };
}

export const FLAG_WORDS = { failing: "failing", orphan: "orphan", unjudged: "use unknown" };
export type FlagName = keyof typeof FLAG_WORDS;

export function flagOf({ failing, use }: Asset): FlagName | undefined {
  return failing ? "failing" : use === "orphan" ? "orphan" : use === "unknown" ? "unjudged" : undefined;
}

/** Whether it may be one of these. What is unknown stays in the picture, marked as that. */
export const MAY_BE = {
  unread: ({ use }: Asset) => use === "orphan" || use === "unknown",
  failing: ({ failing, type, stub }: Asset) => failing ?? (type === "Job" && !stub),
};

type Gaps = Pick<Estate["gaps"][number], "source">[];

/** Empty where there are no tables to judge. */
export function unreadText(assets: Asset[], gaps: Gaps): string {
  const maybe = assets.filter(MAY_BE.unread);
  const orphans = maybe.filter(({ use }) => use === "orphan").length;
  if (!assets.some(({ use }) => use)) return "";
  return (
    counted(orphans && some(orphans, "orphan"), maybe.length - orphans) ||
    none(gaps, "catalogs", "schemas", "tables")
  );
}

export function failingText(assets: Asset[], gaps: Gaps): string {
  const maybe = assets.filter(MAY_BE.failing);
  const failing = maybe.filter((job) => job.failing).length;
  if (!maybe.length && !assets.some((job) => job.failing === false)) return "";
  return counted(failing && count(failing), maybe.length - failing) || none(gaps, "jobs", "job_runs");
}

function counted(found: string | 0, unknown: number): string {
  return [found, unknown && `${count(unknown)} unknown`].filter(Boolean).join(", ");
}

/** Where a listing was not read in full, there may be assets that the picture lacks. */
function none(gaps: Gaps, ...listings: string[]): string {
  return gaps.some(({ source }) => listings.includes(source)) ? "unknown" : "none";
}

/** Its name, and all its marks in words. */
export function described(asset: Asset, marks: Marks, certainty?: string): [string, string] {
  const flag = flagOf(asset);
  const facts = [
    words(asset.type),
    certainty,
    flag && FLAG_WORDS[flag],
    asset.stub && `stub: ${asset.stub}`,
    heatOf(asset).text,
    marks.days > 0 && `activity: ${activityOf(asset, marks.days)}`,
    amountText(asset, marks),
    annotationOf(asset, marks)?.text,
  ];
  return [fullName(asset), facts.filter(Boolean).join(" · ")];
}
