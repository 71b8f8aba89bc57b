import { Link } from "react-router";

import { type Schemas, api, useApi, useNamedQuery } from "../../api/client";
import { StateBadge } from "../../ui/Badge";
import { Gaps, basisText } from "../../ui/Gaps";
import { Card, Page } from "../../ui/layout";
import { Answer, Notice } from "../../ui/states";
import { ChangesCard, FindingsCard, OrphansCard, ScoreCard, SpendCard } from "./cards";

export default function OverviewPage() {
  const summary = useApi(["summary"], () => api.GET("/api/v1/summary"));
  const coverage = useNamedQuery<Schemas["Gap"]>("coverage");
  return (
    <Page title="Overview" lead={summary.data ? basisText(summary.data.basis) : "\u00a0"}>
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

function Unseen({ coverage }: { coverage: Schemas["Gap"][] }) {
  const gaps = coverage.filter(({ state }) => state !== "complete");
  if (gaps.length) return <Gaps gaps={gaps} />;
  return (
    <Notice tone="good">
      Every source was read completely. What is hidden from the scanning identity is not known.
    </Notice>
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
