/** What the Overview leads with, chosen from the answers. */

import type { Schemas } from "../../api/client";

type Settlement = Schemas["Settlement"];

/** The step that by itself settles the most tables, and one of grants alone if there is any. */
export function bestStep(steps: Settlement[]): { step: Settlement; isGrant: boolean } | undefined {
  const grants = steps.filter(({ step }) => step.split("\n").every((line) => line.startsWith("GRANT ")));
  const [step] = (grants.length ? grants : steps).toSorted(
    (a, b) => b.tables.length - a.tables.length || (b.cost ?? 0) - (a.cost ?? 0),
  );
  return step && { step, isGrant: grants.length > 0 };
}

/** The grant that would close a gap in the most sources. */
export function bestGrant(coverage: Schemas["Gap"][]): { grant: string; sources: string[] } | undefined {
  const opened = new Map<string, Set<string>>();
  for (const { grant, source, state } of coverage)
    if (grant && state !== "complete")
      opened.set(grant, (opened.get(grant) ?? new Set<string>()).add(source));
  return [...opened]
    .map(([grant, sources]) => ({ grant, sources: [...sources] }))
    .sort((a, b) => b.sources.length - a.sources.length)[0];
}

/** What the answer says of the orphans that its total lacks. */
export const leftOutOfSavings = (notes: string[]) =>
  notes.find((note) => note.includes("not in the total")) ?? "";

export interface Counted {
  rule: string;
  severity: "violation" | "warning" | "info";
  failed: number;
  waived: number;
  alias_of: string | null;
}

const GRAVITY = { violation: 0, warning: 1, info: 2 };
export const openCount = ({ failed, waived }: Counted) => failed - waived;

/** The rules with findings that nobody has waived, the gravest first. */
export function worstRules<Rule extends Counted>(rules: Rule[]): Rule[] {
  return rules
    .filter((rule) => !rule.alias_of && openCount(rule) > 0)
    .sort((a, b) => GRAVITY[a.severity] - GRAVITY[b.severity] || openCount(b) - openCount(a));
}

/** A rule in words: the first statement of its description. */
export function ruleText({ rule, description }: { rule: string; description: string | null }): string {
  return description?.split(/(?<=\.) |, so /)[0]?.replace(/\.$/, "") || rule;
}

/** The older parts of a graph whose last scan had a scope: by the day on which each was last read. */
export function olderParts(
  coverage: { scope: string; stale: boolean; read_at: string | null }[],
): { day: string; places: string[] }[] {
  const stale = coverage.filter((row) => row.stale && row.scope !== "*");
  const fresh = new Set(coverage.filter((row) => !row.stale).map((row) => row.scope.split(".")[0]));
  const days = new Map<string, Set<string>>();
  for (const { scope, read_at } of stale) {
    const [day, [catalog = ""]] = [read_at?.slice(0, 10) ?? "an earlier day", scope.split(".")];
    const isPartlyFresh = fresh.has(catalog);
    if (isPartlyFresh && scope === catalog) continue;
    days.set(day, (days.get(day) ?? new Set<string>()).add(isPartlyFresh ? scope : catalog));
  }
  return [...days].sort().map(([day, places]) => ({ day, places: [...places].sort() }));
}
