import { useOrphans } from "../../api/answers";
import type { Schemas } from "../../api/client";
import { AssetLink } from "../../ui/AssetLink";
import { SplitBar } from "../../ui/charts";
import { amount, asset, date, fact, size } from "../../ui/columns";
import { DataTable } from "../../ui/DataTable";
import { count } from "../../ui/format";
import { Gaps, basisText } from "../../ui/Gaps";
import { Card } from "../../ui/layout";
import { Answer, Empty } from "../../ui/states";

type Orphan = Schemas["Orphan"];
const STATES = [
  ["in-use", "In use", "var(--data)"],
  ["orphan", "Orphans", "var(--work)"],
  ["too-new", "Too new to judge", "var(--compute)"],
  ["unknown", "Unknown", "var(--line-strong)"],
] as const;

export function Orphans() {
  return (
    <Answer of={useOrphans()}>
      {({ orphans, unknown, counts, currency, gaps, notes, basis }) => (
        <>
          <Gaps gaps={gaps} notes={notes} />
          <Card title="Use of tables and views">
            {counts.unknown && STATES.every(([key]) => key === "unknown" || !counts[key]) ? (
              <Empty title="The use of every table is unknown." />
            ) : (
              <SplitBar
                parts={STATES.map(([key, label, colour]) => ({
                  label,
                  colour,
                  value: counts[key] ?? 0,
                  text: count(counts[key] ?? 0),
                }))}
              />
            )}
            <p className="muted small">{basisText(basis)}</p>
          </Card>
          <Card title="No use was seen">
            <DataTable<Orphan>
              name="orphans"
              rows={orphans}
              pageSize={25}
              empty="No table is known to be unused."
              columns={[
                asset("Table"),
                fact("Owner", "owner"),
                amount("Cost", "cost", currency),
                amount("Would save", "savings", currency),
                size("Size", "size_bytes"),
                date("Last read", "last_read", "none seen"),
                date("Last write", "last_write"),
                { title: "Evidence", value: evidenceOf, render: (orphan) => <Evidence orphan={orphan} /> },
              ]}
            />
          </Card>
          <Card title="Could not be judged">
            <DataTable
              name="unjudged"
              rows={unknown}
              pageSize={15}
              empty="Every table could be judged."
              columns={[asset("Table"), fact("Owner", "owner"), fact("Reason", "reason")]}
            />
          </Card>
        </>
      )}
    </Answer>
  );
}

function sentences({ evidence, dead_chain }: Orphan): string {
  return [
    ...evidence,
    ...(dead_chain.length ? [`It feeds only orphans: ${dead_chain.join(", ")}.`] : []),
  ].join(" ");
}

function evidenceOf(orphan: Orphan): string {
  return [sentences(orphan), ...orphan.writers.map(({ name }) => `Written by ${name}.`)].join(" ");
}

function Evidence({ orphan }: { orphan: Orphan }) {
  return (
    <>
      <p className="prose">{sentences(orphan)}</p>
      {orphan.writers.map((writer) => (
        <p key={writer.iri} className="row muted">
          Written by <AssetLink asset={writer} />
        </p>
      ))}
    </>
  );
}
