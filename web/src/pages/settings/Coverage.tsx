import { type Schemas, useNamedQuery } from "../../api/client";
import { useStatus } from "../../api/status";
import { StateBadge } from "../../ui/Badge";
import { DataTable } from "../../ui/DataTable";
import { count, moment, words } from "../../ui/format";
import { grantsOf } from "../../ui/gapCount";
import { KindIcon } from "../../ui/kinds";
import { Card, Stat } from "../../ui/layout";
import { Answer, Empty } from "../../ui/states";
import { Steps } from "../../ui/Steps";
import { plainly } from "../../ui/wording";

interface Scan {
  clock: string;
  identity: string;
  admin: boolean;
  seconds: number;
  warehouse_seconds: number | null;
  requests: number;
  statements: number;
}

export function Coverage() {
  const hasScan = Boolean(useStatus().data?.snapshot);
  const scan = useNamedQuery<Scan>("scan", {}, hasScan);
  const counts = useNamedQuery<{ type: string; count: number }>("asset-counts", {}, hasScan);
  const coverage = useNamedQuery<Schemas["Check"]>("coverage", {}, hasScan);
  if (!hasScan) return <Empty title="There is no scan yet." />;
  return (
    <>
      <Card title="The last scan">
        <Answer of={scan}>
          {({ rows: [last] }) =>
            last && (
              <>
                <p className="muted">
                  At {moment(last.clock)}, as {last.identity}.
                  {!last.admin && " That is no admin, so assets that are hidden from it are not known."}
                </p>
                <div className="stats">
                  <Stat label="Seconds of reading" value={count(last.seconds)} />
                  <Stat label="REST calls" value={count(last.requests)} />
                  <Stat label="SQL statements" value={count(last.statements)} />
                  {last.warehouse_seconds != null && (
                    <Stat label="Seconds of warehouse time" value={count(last.warehouse_seconds)} />
                  )}
                </div>
              </>
            )
          }
        </Answer>
      </Card>
      <Card title="Assets seen">
        <Answer of={counts}>
          {({ rows }) => (
            <ul className="sources">
              {rows.map((row) => (
                <li key={row.type}>
                  <KindIcon type={row.type} /> {words(row.type)}{" "}
                  <span className="number push">{count(row.count)}</span>
                </li>
              ))}
            </ul>
          )}
        </Answer>
      </Card>
      <Card title="Sources">
        <Answer of={coverage}>{({ rows }) => <SourceTable rows={rows} />}</Answer>
      </Card>
    </>
  );
}

export function SourceTable({ rows }: { rows: Schemas["Check"][] }) {
  const grants = grantsOf(rows);
  const sorted = rows.toSorted((a, b) => Number(a.state === "complete") - Number(b.state === "complete"));
  const firstWith = new Map(sorted.toReversed().map((row) => [row.reason, row]));
  function why(row: Schemas["Check"]) {
    const first = firstWith.get(row.reason);
    return row.reason && first && first.source !== row.source
      ? `As for ${first.source}.`
      : plainly(row.reason ?? "");
  }
  return (
    <>
      {grants.length > 0 && (
        <div className="stack tight">
          <h3>Grants that would close the gaps</h3>
          <Steps steps={grants} />
        </div>
      )}
      <DataTable
        name="sources"
        pageSize={15}
        rows={sorted}
        empty="No source was tried."
        columns={[
          { title: "Source", value: (row) => row.source },
          { title: "Scope", value: (row) => (row.scope === "*" ? "all" : row.scope) },
          { title: "State", value: (row) => row.state, render: (row) => <StateBadge state={row.state} /> },
          { title: "Reason", value: why },
        ]}
      />
    </>
  );
}
