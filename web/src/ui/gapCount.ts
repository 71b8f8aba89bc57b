/** Gaps are counted one way: by the sources that they are in, however many scopes or assets they touch. */

import type { Schemas } from "../api/client";
import { some, words } from "./format";

type Gap = Schemas["Gap"];
export interface Cause {
  reason: string;
  gaps: Gap[];
}

export const sourceName = (source: string) => words(source).toLowerCase();

export function gapsHeadline(gaps: Gap[]): string {
  if (gaps.every(({ reason }) => reason === "no workspace has been scanned"))
    return "No workspace has been scanned, so only imports are known.";
  const sources = [...new Set(gaps.map((gap) => gap.source))].filter((source) => source !== "scope").sort();
  if (!sources.length) return "The scan could not see everything, as it had a scope.";
  return `The scan could not see everything in ${some(sources.length, "source")} used here: ${sources.map(sourceName).join(", ")}.`;
}

/** Each reason once. A source's summary is left out where its example is listed by itself. */
export function byCause(gaps: Gap[]): Cause[] {
  const causes = new Map<string, Gap[]>();
  const reasons = new Set(gaps.map((gap) => gap.reason));
  for (const gap of gaps) {
    if (reasons.has(gap.reason.split(", such as ")[1] ?? "")) continue;
    const reason = /\[[A-Z_.]{6,}\] .*/.exec(gap.reason)?.[0] ?? gap.reason;
    causes.set(reason, [...(causes.get(reason) ?? []), gap]);
  }
  return [...causes].map(([reason, its]) => ({ reason, gaps: its }));
}

export function grantsOf(gaps: { grant?: string | null }[]): string[] {
  return [...new Set(gaps.flatMap((gap) => gap.grant?.split("\n") ?? []))];
}
