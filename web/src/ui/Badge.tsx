import { CircleCheck, CircleHelp, Info, OctagonAlert, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";

export type Tone = "good" | "warn" | "bad" | "info" | "unknown" | "plain";

export const TONE_ICONS = {
  good: CircleCheck,
  warn: TriangleAlert,
  bad: OctagonAlert,
  info: Info,
  unknown: CircleHelp,
};
const WORDS: Partial<Record<Tone, string[]>> = {
  bad: [
    "violation",
    "critical",
    "high",
    "breaks",
    "failed",
    "denied",
    "orphan",
    "conflict",
    "failing",
    "missing",
    "late",
    "rejected",
    "blocked",
  ],
  warn: ["warning", "medium", "partial", "possible", "incomplete", "unavailable", "cancelled"],
  good: ["complete", "no-use-observed", "in-use", "confirmed", "published", "clear"],
  info: ["info", "low", "kept"],
  unknown: ["unknown", "skipped", "not-evaluated"],
};

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ReactNode }) {
  const Icon = tone === "plain" ? null : TONE_ICONS[tone];
  return (
    <span className={`badge ${tone}`}>
      {Icon && <Icon size={12} aria-hidden />}
      {children}
    </span>
  );
}

/** A severity, verdict or state, in the tone that its word has everywhere. */
export function StateBadge({ state }: { state: string }) {
  const tone = (Object.keys(WORDS) as Tone[]).find((each) => WORDS[each]?.includes(state));
  return <Badge tone={tone}>{state.replaceAll("-", " ")}</Badge>;
}
