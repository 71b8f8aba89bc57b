import { Download } from "lucide-react";

import { type CostQuestion, useCost } from "../../api/answers";
import type { Schemas } from "../../api/client";
import { type Row, amount, asset } from "../../ui/columns";
import { type Column, DataTable } from "../../ui/DataTable";
import { money } from "../../ui/format";
import { Gaps } from "../../ui/Gaps";
import { Card } from "../../ui/layout";
import { Answer } from "../../ui/states";
import { useParam, useSetParams } from "../../ui/url";
import { changeColumn } from "./Months";

const FILES = { "statement-xlsx": "Workbook", "statement-csv": "CSV statement", focus: "FOCUS" };

/** The way down: from the teams to one's resources, and from one of those to its tables. */
export function Teams({ period }: { period: CostQuestion }) {
  const [team] = useParam("team");
  const [resource] = useParam("resource");
  const set = useSetParams();
  const by = !team ? "team" : !resource ? "resource" : "asset";
  const answer = useCost({ ...period, by, ...(team && { team }), ...(team && resource && { resource }) });
  const go = (to: Record<string, string | null>) => set(to, false);

  function nameColumn(): Column<Row> {
    if (by === "asset") {
      const link = asset("Table", undefined, "cost");
      return { ...link, render: (row) => (row.iri ? link.render?.(row) : `${row.name}`) };
    }
    return {
      title: by === "team" ? "Team" : "Resource",
      value: (row) => `${row.name}`,
      render: (row) => (
        <button type="button" className="link" onClick={() => go({ [by]: `${row.iri ?? row.name}` })}>
          {`${row.name}`}
        </button>
      ),
    };
  }

  return (
    <Card title="What each team owes" actions={period.month && <Files month={period.month} team={team} />}>
      {team && (
        <nav className="row" aria-label="The way down">
          <button type="button" className="link" onClick={() => go({ team: null, resource: null })}>
            All teams
          </button>
          ›
          <button type="button" className="link" onClick={() => go({ resource: null })}>
            {team}
          </button>
          {resource && <span>› {`${answer.data?.resources[0]?.name ?? ""}`}</span>}
          {answer.data && <strong className="push">{money(answer.data.billed, answer.data.currency)}</strong>}
        </nav>
      )}
      <Answer of={answer}>
        {(cost) => (
          <>
            <Gaps gaps={cost.gaps} notes={cost.notes} />
            <DataTable
              key={by}
              name={`by-${by}`}
              rows={cost.groups ?? []}
              pageSize={25}
              empty="Nothing was billed."
              columns={[nameColumn(), ...figures(cost)]}
            />
          </>
        )}
      </Answer>
    </Card>
  );
}

function figures({ by, currency, comparison }: Schemas["Cost"]): Column<Row>[] {
  const rules = (row: Row) =>
    (row.rules as { rule: string; amount: number; is_estimate: boolean }[])
      .map((each) => `${each.rule} ${money(each.amount, currency)}${each.is_estimate ? " (estimate)" : ""}`)
      .join(", ");
  return [
    ...(by === "team" ? [{ title: "Placed by", value: rules }] : []),
    amount("Amount", "amount", currency),
    ...(comparison ? [changeColumn("Change", "change", currency)] : []),
  ];
}

function Files({ month, team }: { month: string; team: string }) {
  const query = new URLSearchParams({ month, ...(team && { team }) });
  return Object.entries(FILES).map(
    ([format, title]) =>
      !(team && format === "focus") && (
        <a key={format} className="button" href={`/api/v1/export/${format}?${query}`} download>
          <Download size={14} aria-hidden /> {title}
        </a>
      ),
  );
}
