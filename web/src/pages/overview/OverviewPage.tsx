import { Link } from "react-router";

import { type CoverageRow, useCoverage } from "../../api/answers";
import { type Schemas, api, useApi } from "../../api/client";
import { AssetLine } from "../../ui/AssetLink";
import { StateBadge } from "../../ui/Badge";
import { count } from "../../ui/format";
import { Gaps, basisText } from "../../ui/Gaps";
import { Card, Page } from "../../ui/layout";
import { Answer, Notice } from "../../ui/states";
import { ChangesCard, FindingsCard, OrphansCard, ScoreCard, SpendCard } from "./cards";
import { olderParts } from "./next";
import { NextSteps } from "./NextSteps";

export default function OverviewPage() {
  const summary = useApi(["summary"], () => api.GET("/api/v1/summary"));
  const coverage = useCoverage();
  return (
    <Page title="Overview" lead={summary.data ? basisText(summary.data.basis) : "\u00a0"}>
      <NextSteps />
      <Answer of={coverage}>{({ rows }) => <Unseen coverage={rows} />}</Answer>
      <div className="columns">
        <ScoreCard />
        <SpendCard />
      </div>
      <div className="columns">
        <OrphansCard />
        <FindingsCard />
      </div>
      <ChangesCard />
      <Answer of={summary}>
        {({ business, technical }) => (
          <div className="columns">
            <Findings title="Executive summary" findings={business} />
            <Findings title="Technical summary" findings={technical} />
          </div>
        )}
      </Answer>
    </Page>
  );
}

const MOST_NAMED = 8;

function Unseen({ coverage }: { coverage: CoverageRow[] }) {
  const gaps = coverage.filter(({ state }) => state !== "complete");
  const older = olderParts(coverage);
  return (
    <>
      {older.length > 0 && (
        <Notice tone="warn">
          The last scan did not read all that is shown.
          {older.map(({ day, places }) => (
            <p key={day}>
              Last read on {day}: <AssetLine assets={places.slice(0, MOST_NAMED)} between=", " />
              {places.length > MOST_NAMED && ` and ${count(places.length - MOST_NAMED)} more`}.
            </p>
          ))}
        </Notice>
      )}
      <Gaps gaps={gaps} />
      {!gaps.length && !coverage.some(({ stale }) => stale) && (
        <Notice tone="good">
          Every source was read completely. What is hidden from the scanning identity is not known.
        </Notice>
      )}
    </>
  );
}

function Findings({ title, findings }: { title: string; findings: Schemas["SummaryFinding"][] }) {
  return (
    <Card title={title}>
      {findings.map((finding) => (
        <div key={finding.id}>
          <div className="row">
            <h3>{finding.title}</h3>
            {finding.severity !== "info" && <StateBadge state={finding.severity} />}
          </div>
          <p className="muted prose">
            {finding.text}{" "}
            <Link to={`/query?example=${finding.query}`} aria-label={`List: ${finding.title}`}>
              List
            </Link>
          </p>
        </div>
      ))}
    </Card>
  );
}
