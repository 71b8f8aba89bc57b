import type { Schemas } from "../api/client";
import { StateBadge } from "./Badge";
import { Code } from "./Code";
import { count, moment, some, words } from "./format";
import { Notice } from "./states";

const MOST_SHOWN = 30;

/** What an answer could not see, with the grants that would mend it. */
export function Gaps({ gaps, notes = [] }: { gaps: Schemas["Gap"][]; notes?: string[] }) {
  if (!gaps.length && !notes.length) return null;
  const sources = [...new Set(gaps.map((gap) => words(gap.source).toLowerCase()))];
  const grants = [...new Set(gaps.flatMap((gap) => gap.grant?.split("\n") ?? []))];
  return (
    <Notice tone="unknown">
      {gaps.length > 0 && (
        <details>
          <summary>
            {gaps.every(({ reason }) => reason === "no workspace has been scanned")
              ? "No workspace has been scanned, so only imports are known."
              : `The scan could not see everything: ${some(gaps.length, "gap")} in ${sources.join(", ")}.`}
          </summary>
          <ul className="stack tight">
            {gaps.slice(0, MOST_SHOWN).map((gap, index) => (
              <li key={index}>
                <StateBadge state={gap.state} /> <strong>{words(gap.source)}</strong>
                {gap.scope !== "*" && ` in ${gap.scope}`}: {gap.reason}
              </li>
            ))}
            {gaps.length > MOST_SHOWN && <li>… and {count(gaps.length - MOST_SHOWN)} more.</li>}
          </ul>
          {grants.length > 0 && <Code text={grants.join("\n")} />}
        </details>
      )}
      {notes.map((note) => (
        <p key={note}>{note}</p>
      ))}
    </Notice>
  );
}

/** A named query's `warnings`. */
export function Caveat({ text }: { text: string | null }) {
  if (!text) return null;
  return (
    <Notice tone="unknown">
      <details>
        <summary>This list may be incomplete, as the scan could not see everything.</summary>
        {[...new Set(text.split(/(?:^|, )The answer may be incomplete or out of date: /))].map(
          (line) => line && <p key={line}>{line}</p>,
        )}
      </details>
    </Notice>
  );
}

export function basisText({ scope, clock, window_days, identity }: Schemas["Basis"]): string {
  if (identity === "nobody")
    return `From imports alone, as of ${moment(clock)}. No workspace has been scanned.`;
  const what = scope === "*" ? "the whole workspace" : scope;
  return `From the scan of ${what} at ${moment(clock)}, with a window of ${window_days} days.`;
}
