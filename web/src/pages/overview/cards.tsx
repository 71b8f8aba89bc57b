import { Link } from "react-router";

import {
  type RuleRow,
  useBriefScorecard,
  useCost,
  useLatestDiff,
  useOrphans,
  useScans,
} from "../../api/answers";
import { useNamedQuery } from "../../api/client";
import { useIsFirstScan } from "../../api/status";
import { AssetLink } from "../../ui/AssetLink";
import { Badge, StateBadge } from "../../ui/Badge";
import { Bars } from "../../ui/charts";
import { DataTable } from "../../ui/DataTable";
import { count, moment, money, some } from "../../ui/format";
import { Card, Stat } from "../../ui/layout";
import { ScoreHeadline, ScoreTrend } from "../../ui/Score";
import { SpendSplit } from "../../ui/SpendSplit";
import { Answer, Empty, Notice } from "../../ui/states";
import { leftOutOfSavings, openCount, ruleText, worstRules } from "./next";
import { FEW } from "./NextSteps";

export function ScoreCard() {
  const card = useBriefScorecard();
  const isReading = useIsFirstScan();
  return (
    <Card title="Score" actions={<Link to="/scorecard">Open the scorecard</Link>}>
      <Answer of={card}>
        {({ score, reason, trend, dimensions, left_out }) => {
          if (isReading && left_out.length)
            return <Empty title="The first scan is still reading what is scored." />;
          if (!score) return <Empty title="There is no score.">{reason}</Empty>;
          const bars = dimensions.map(({ name, score }) => ({ label: name, value: score, text: `${score}` }));
          return (
            <>
              <ScoreHeadline score={score} />
              <ScoreTrend trend={trend} otherwise={<Bars max={100} bars={bars} />} />
              {left_out.length > 0 && (
                <Notice tone="unknown">
                  It rests on {dimensions.length} of {dimensions.length + left_out.length} dimensions. Left
                  out: {left_out.map(({ name }) => name).join(", ")}.
                </Notice>
              )}
            </>
          );
        }}
      </Answer>
    </Card>
  );
}

export function SpendCard() {
  return (
    <Card title="Spend" actions={<Link to="/cost">See where it went</Link>}>
      <Answer of={useCost({ limit: 0 })}>{(cost) => <SpendSplit cost={cost} />}</Answer>
    </Card>
  );
}

export function OrphansCard() {
  return (
    <Card title="Costliest orphans" actions={<Link to="/health?tab=orphans">All orphans</Link>}>
      <Answer of={useOrphans(FEW)}>
        {({ orphans, savings, counts, currency, notes }) => (
          <>
            <DataTable
              plain
              name="orphans"
              rows={orphans}
              empty="No table is known to be unused."
              columns={[
                { title: "Table", value: (row) => row.fqn, render: (row) => <AssetLink asset={row} /> },
                {
                  title: "Cost",
                  numeric: true,
                  value: (row) => row.cost,
                  render: (row) => money(row.cost, currency),
                },
              ]}
            />
            <p className="muted small">
              {orphans.length > 0 && `${some(counts.orphan ?? 0, "orphan")} in all. `}
              {savings
                ? `Retiring them would save ${money(savings, currency)}. ${leftOutOfSavings(notes)} `
                : ""}
              {some(counts.unknown ?? 0, "table")} could not be judged.
            </p>
          </>
        )}
      </Answer>
    </Card>
  );
}

export function FindingsCard() {
  return (
    <Card title="Worst findings" actions={<Link to="/health?tab=findings">All findings</Link>}>
      <Answer of={useNamedQuery<RuleRow>("rules")}>
        {({ rows }) => (
          <>
            <DataTable
              plain
              name="rules"
              rows={worstRules(rows).slice(0, FEW)}
              empty="No rule that could be evaluated has a finding that is not waived."
              columns={[
                {
                  title: "Finding",
                  value: ruleText,
                  render: (row) => (
                    <Link
                      className="plain-link"
                      to={`/health?${new URLSearchParams({ tab: "findings", rule: row.rule })}`}
                    >
                      {ruleText(row)}
                    </Link>
                  ),
                },
                {
                  title: "Severity",
                  value: (row) => row.severity,
                  render: (row) => <StateBadge state={row.severity} />,
                },
                { title: "Assets", numeric: true, value: openCount },
              ]}
            />
            <p className="muted small">
              {some(
                rows.reduce((sum, row) => sum + (row.alias_of ? 0 : row.waived), 0),
                "waived finding",
              )}{" "}
              left out. {some(rows.filter((row) => row.not_evaluated && !row.alias_of).length, "rule")} could
              not be evaluated for every asset.
            </p>
          </>
        )}
      </Answer>
    </Card>
  );
}

export function ChangesCard() {
  return (
    <Card title="What changed" actions={<Link to="/history">Compare scans</Link>}>
      <Answer of={useScans()}>
        {(scans) =>
          scans.filter((scan) => !scan.aside).length > 1 ? (
            <Changes />
          ) : (
            <p className="muted">
              {scans.every((scan) => scan.identity === "nobody")
                ? "No workspace has been scanned. Changes show from the next import or scan on."
                : "This is the first scan. Changes show from the next one on."}
            </p>
          )
        }
      </Answer>
    </Card>
  );
}

function Changes() {
  return (
    <Answer of={useLatestDiff()}>
      {(diff) => (
        <>
          <div className="stats">
            <Stat label="Added" value={count(diff.added.length)} />
            <Stat label="Removed" value={count(diff.removed.length)} />
            <Stat label="Changed" value={count(diff.changed.length)} />
            <Stat label="Changes of access" value={count(diff.access.length)} />
            <Stat label="Findings that came or went" value={count(diff.findings.length)} />
            <Stat label="Changes in what could be seen" value={count(diff.coverage.length)} />
          </div>
          <p className="row muted small">
            {diff.breaking.length > 0 && (
              <Badge tone="bad">{some(diff.breaking.length, "breaking change")}</Badge>
            )}
            Since {moment(diff.old.clock)}.
          </p>
        </>
      )}
    </Answer>
  );
}
