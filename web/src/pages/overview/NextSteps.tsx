import type { ReactNode } from "react";
import { Link } from "react-router";

import { type RuleRow, useCoverage, useLatestDiff, useMonths, useOrphans } from "../../api/answers";
import { useNamedQuery } from "../../api/client";
import { useIsFirstScan } from "../../api/status";
import { AssetLinks } from "../../ui/AssetLink";
import { UNKNOWN, money, some } from "../../ui/format";
import { sourceName } from "../../ui/gapCount";
import { Card } from "../../ui/layout";
import { Answer } from "../../ui/states";
import { plainly } from "../../ui/wording";
import { bestGrant, bestStep, leftOutOfSavings, openCount } from "./next";

export const FEW = 5;

export function NextSteps() {
  return (
    <div className="next">
      <Card title="What can be retired">
        <Retirable />
      </Card>
      <Settling />
      <Card title="What broke">
        <Broken />
      </Card>
      <Card title="What the month costs">
        <Month />
      </Card>
    </div>
  );
}

interface LeadProps {
  value: string;
  to: string;
  link: string;
  /** It holds whatever a first scan that is under way has yet to read. */
  isFound?: boolean;
  children: ReactNode;
}

function Lead({ value, to, link, isFound, children }: LeadProps) {
  if (useIsFirstScan() && !isFound) return <p className="muted">The first scan is still reading this.</p>;
  return (
    <>
      <div className="stat-value">{value}</div>
      <div className="stack tight muted small">{children}</div>
      <Link to={to}>{link}</Link>
    </>
  );
}

function Retirable() {
  return (
    <Answer of={useOrphans(FEW)}>
      {({ counts: { orphan = 0, unknown = 0 }, savings, currency, basis, holds, gaps, notes }) => (
        <Lead
          value={orphan ? some(orphan, "table") : unknown || gaps.length ? "None is proven" : "Nothing"}
          to="/health?tab=orphans"
          isFound={orphan > 0}
          link={orphan ? "Choose what to retire" : "See the use of tables"}
        >
          {orphan > 0 && (
            <p>
              {savings === null ? (
                "What retiring them would save is not known."
              ) : (
                <>
                  Retiring them saves <strong>{money(savings, currency)}</strong> in {basis.window_days} days.
                </>
              )}
              {holds.length > 0 && ` That is before ${some(holds.length, "hold")}.`}
              {savings !== null && ` ${leftOutOfSavings(notes)}`}
            </p>
          )}
          {unknown > 0 && <p>{some(unknown, "table")} could not be judged.</p>}
        </Lead>
      )}
    </Answer>
  );
}

function Settling() {
  const answer = useOrphans(FEW);
  const best = bestStep(answer.data?.settle ?? []);
  return (
    <Card title={`What one ${best && !best.isGrant ? "step" : "grant"} would settle`}>
      <Answer of={answer}>
        {({ currency }) =>
          best ? (
            <Lead
              value={some(best.step.tables.length, "table")}
              to="/health?tab=orphans#settle"
              link={best.isGrant ? "Copy the grant" : "See all steps"}
            >
              {best.step.tables.length === 1 && <AssetLinks assets={best.step.tables} />}
              <p className="prose">{plainly(best.step.step.split("\n").at(-1) ?? "")}</p>
              {Boolean(best.step.cost) && (
                <p>
                  At stake: <strong>{money(best.step.cost, currency)}</strong>.
                </p>
              )}
            </Lead>
          ) : (
            <Unread />
          )
        }
      </Answer>
    </Card>
  );
}

/** With no table in doubt, a grant may still open the bill, or a catalog whose tables nobody has seen. */
function Unread() {
  return (
    <Answer of={useCoverage()}>
      {({ rows }) => {
        const best = bestGrant(rows);
        return best ? (
          <Lead value={some(best.sources.length, "source")} to="/settings?tab=coverage" link="Copy the grant">
            <p>Not read in full: {best.sources.map(sourceName).join(", ")}.</p>
            <p className="prose">{best.grant.split("\n").at(-1)}</p>
          </Lead>
        ) : (
          <Lead value="Nothing" to="/settings?tab=coverage" link="See what was read">
            No table is known to wait for a grant.
          </Lead>
        );
      }}
    </Answer>
  );
}

function Broken() {
  const jobs = useNamedQuery<{ id: string; job: string }>("failing-jobs");
  const rules = useNamedQuery<RuleRow>("rules").data?.rows;
  const breaking =
    useLatestDiff().data?.breaking.filter(({ impact }) => impact?.verdict !== "no-use-observed") ?? [];
  const gone = (rules ?? []).filter(
    (rule) => rule.rule.endsWith("_gone") && !rule.alias_of && openCount(rule) > 0,
  );
  return (
    <Answer of={jobs}>
      {({ rows, warnings }) => (
        <Lead
          value={
            rows.length
              ? some(rows.length, "failing job")
              : /: (job\w* is|no workspace)/.test(warnings ?? "")
                ? UNKNOWN
                : "No failing job"
          }
          to="/health?tab=jobs"
          isFound={rows.length > 0}
          link="See the jobs"
        >
          <AssetLinks assets={rows.map(({ id, job }) => ({ ref: `job:${id}`, name: job, type: "Job" }))} />
          {breaking.length > 0 && <Link to="/history">{some(breaking.length, "breaking change")}</Link>}
          {gone.map((rule) => (
            <Link key={rule.rule} to={`/health?tab=findings&rule=${rule.rule}`}>
              {some(openCount(rule), rule.rule.split("_")[0] ?? "asset")} whose {rule.rule.split("_")[1]} is
              gone
            </Link>
          ))}
        </Lead>
      )}
    </Answer>
  );
}

function Month() {
  return (
    <Answer of={useMonths()}>
      {({ months }) => {
        const [now, before] = months.filter((each) => !each.is_awaited).toReversed();
        const awaited = months.find((each) => each.is_awaited);
        return now ? (
          <Lead
            value={money(now.billed, now.currency)}
            to={`/cost?month=${now.month}`}
            link="See each team's part"
            isFound
          >
            <p>
              {now.month} {now.state === "closed" ? "is closed" : now.state === "open" ? "so far" : "in part"}
              {now.has_unpriced && ", without usage that has no price"}.
            </p>
            {before && (
              <p>
                {before.month} cost <strong>{money(before.billed, before.currency)}</strong>
                {before.state === "partial" && " in part"}
                {before.has_unpriced && ", without usage that has no price"}.
              </p>
            )}
            {awaited && <p>Billing has not reached {awaited.month} yet.</p>}
          </Lead>
        ) : (
          <Lead value={UNKNOWN} to="/cost" link="See why">
            No month's bill is known.
          </Lead>
        );
      }}
    </Answer>
  );
}
