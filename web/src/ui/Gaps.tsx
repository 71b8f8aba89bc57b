import { useCoverage } from "../api/answers";
import type { Schemas } from "../api/client";
import { useIsFirstScan } from "../api/status";
import { AssetLink, Mentions } from "./AssetLink";
import { StateBadge } from "./Badge";
import { count, moment } from "./format";
import { type Cause, byCause, gapsHeadline, grantsOf, sourceName } from "./gapCount";
import { Notice } from "./states";
import { Steps } from "./Steps";
import { plainly } from "./wording";

const MOST_SHOWN = 30;
const MOST_PLACES = 12;

/** What an answer could not see, with the grants that would mend it. */
export function Gaps({ gaps, notes = [] }: { gaps: Schemas["Gap"][]; notes?: string[] }) {
  const isPending = (gap: Schemas["Gap"]) => gap.state === "skipped";
  if (useIsFirstScan() && gaps.some(isPending)) {
    return (
      <>
        <Notice>The first scan is still running. What it has yet to read is shown as unknown.</Notice>
        <Gaps gaps={gaps.filter((gap) => !isPending(gap))} />
      </>
    );
  }
  if (!gaps.length && !notes.length) return null;
  const causes = byCause(gaps);
  return (
    <Notice tone="unknown">
      {gaps.length > 0 && (
        <details>
          <summary>{gapsHeadline(gaps)}</summary>
          <ul className="stack tight">
            {causes.slice(0, MOST_SHOWN).map((cause) => (
              <OfCause key={cause.reason} {...cause} />
            ))}
            {causes.length > MOST_SHOWN && <li>Coverage, under Settings, has the rest.</li>}
          </ul>
          <Steps steps={grantsOf(gaps)} />
        </details>
      )}
      {notes.map((note) => (
        <p key={note}>
          <Mentions text={plainly(note)} />
        </p>
      ))}
    </Notice>
  );
}

function OfCause({ reason, gaps }: Cause) {
  return (
    <li>
      {[...new Set(gaps.map((gap) => gap.state))].map((state) => (
        <StateBadge key={state} state={state} />
      ))}{" "}
      {gaps.slice(0, MOST_PLACES).map(({ source, scope }, index) => (
        <span key={index}>
          {index > 0 && ", "}
          {scope.includes(":") ? (
            <AssetLink asset={{ ref: scope }} />
          ) : (
            <>
              <strong>{sourceName(source)}</strong>
              {scope !== "*" && ` in ${scope}`}
            </>
          )}
        </span>
      ))}
      {gaps.length > MOST_PLACES && ` and ${count(gaps.length - MOST_PLACES)} more`}: {plainly(reason)}
    </li>
  );
}

/** The gaps of the sources that a text names: a named query's `warnings`, or why rules were not evaluated. */
export function GapsNamedIn({ text, otherwise }: { text: string | null; otherwise?: React.ReactNode }) {
  const coverage = useCoverage(Boolean(text));
  if (!text) return null;
  const named = new Set(
    [...text.matchAll(/(\w+) is |a gap in (\w+)/g)].map(([, one, other]) => one ?? other),
  );
  const gaps = (coverage.data?.rows ?? []).filter(
    ({ source, state }) => named.has(source) && state !== "complete",
  );
  return gaps.length ? <Gaps gaps={gaps} /> : otherwise;
}

/** A named query's `warnings`. */
export function Caveat({ text }: { text: string | null }) {
  const lines = [...new Set(text?.split(/(?:^|, )The answer may be incomplete or out of date: /))].filter(
    Boolean,
  );
  const asSaid = (some: string[]) =>
    some.length > 0 && (
      <Notice tone="unknown">
        <details>
          <summary>This list may be incomplete or out of date.</summary>
          {some.map((line) => (
            <p key={line}>{plainly(line)}</p>
          ))}
        </details>
      </Notice>
    );
  const isOld = (line: string) => / (is|are) from an earlier scan/.test(line);
  const unread = lines.filter((line) => !isOld(line));
  return (
    <>
      <GapsNamedIn text={unread.map((line) => line.split(":")[0]).join(" ")} otherwise={asSaid(unread)} />
      {asSaid(lines.filter(isOld))}
    </>
  );
}

export function basisText({ scope, clock, window_days, identity }: Schemas["Basis"]): string {
  if (identity === "nobody")
    return `From imports alone, as of ${moment(clock)}. No workspace has been scanned.`;
  const what = scope === "*" ? "the whole workspace" : scope;
  return `From the scan of ${what} at ${moment(clock)}, with a window of ${window_days} days.`;
}
