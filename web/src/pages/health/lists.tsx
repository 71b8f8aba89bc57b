import { useNamedQuery } from "../../api/client";
import { AssetLinks } from "../../ui/AssetLink";
import { Bars } from "../../ui/charts";
import {
  QueryTable,
  type Row,
  asset,
  date,
  fact,
  number,
  optional,
  reference,
  state,
} from "../../ui/columns";
import { count, day, percent } from "../../ui/format";
import { Card } from "../../ui/layout";
import { Answer } from "../../ui/states";

const BANDS = [
  ["70 to 100", 70, 101, "var(--consumer)"],
  ["40 to 69", 40, 70, "var(--work)"],
  ["0 to 39", 0, 40, "var(--bad)"],
] as const;

export function Scores() {
  return (
    <>
      <Answer of={useNamedQuery<Row>("table-scores")}>
        {({ rows }) => (
          <div className="columns">
            {["health", "governance"].map((key) => (
              <Card key={key} title={`Tables by ${key} score`}>
                <Bars
                  bars={BANDS.map(([label, from, to, colour]) => {
                    const value = rows.filter(
                      ({ [key]: score }) => typeof score === "number" && from <= score && score < to,
                    ).length;
                    return { label, colour, value, text: count(value) };
                  })}
                />
              </Card>
            ))}
          </div>
        )}
      </Answer>
      <Card title="Table scores">
        <QueryTable
          query="table-scores"
          empty="No table was seen."
          columns={[
            asset("Table", undefined, "findings"),
            fact("Owner", "owner"),
            number("Health", "health"),
            number("Governance", "governance"),
            state("Priority", "priority"),
            optional("Failed", "failed"),
            optional("Not evaluated", "not_evaluated"),
          ]}
        />
      </Card>
    </>
  );
}

export function Ownership() {
  return (
    <>
      <Card title="In use, with nobody accountable">
        <QueryTable
          query="unowned-assets"
          empty="No asset in use is known to lack an owner."
          columns={[
            asset("Asset"),
            { title: "Owner", value: (row) => `${row.owner ?? "none"}` },
            fact("Problem", "problem"),
            number("Uses in 30 days", "uses_30d"),
          ]}
        />
      </Card>
      <Card title="Owners">
        <QueryTable
          query="owners"
          empty="No owner was seen."
          columns={[
            fact("Owner", "name"),
            fact("Kind", "kind"),
            number("Assets", "assets"),
            number("Tables and views", "relations"),
            number("Jobs", "jobs"),
            number("Presumed", "presumed"),
          ]}
        />
      </Card>
    </>
  );
}

const job = asset("Job", (row) => ({ ref: `job:${row.id}`, name: row.job, type: "Job" }));

export function Jobs() {
  return (
    <>
      <Card title="Failing jobs">
        <QueryTable
          query="failing-jobs"
          empty="No job is known to be failing."
          columns={[
            job,
            fact("Owner", "owner"),
            date("Last failure", "last_failure"),
            date("Last success", "last_success", "none seen"),
            number("Failed", "failed"),
            number("Assets it feeds", "feeds"),
          ]}
        />
      </Card>
      <Card title="Job runs">
        <QueryTable
          query="job-runs"
          empty="No job was seen."
          columns={[
            job,
            fact("Owner", "owner"),
            optional("Schedule", "schedule"),
            number("Runs", "runs"),
            {
              ...number("Success", "success_rate"),
              render: (row) => (row.runs === 0 ? "" : percent(row.success_rate as number | null)),
            },
            {
              ...fact("Last run", "last_run"),
              render: (row) =>
                row.runs === 0 && !row.last_run ? "none seen" : day(row.last_run as string | null),
            },
            optional("Last result", "last_result"),
          ]}
        />
      </Card>
    </>
  );
}

export function SensitiveFlows() {
  return (
    <Card title="Where tagged columns end up">
      <p className="muted">
        What is made from a sensitive column need not be sensitive. Each table's page says who can read it.
      </p>
      <QueryTable
        query="sensitive-flows"
        empty="No tagged column is known to flow anywhere."
        columns={[
          asset("Tagged column", (row) => ({ fqn: row.source, type: "Column" })),
          fact("Tag", "tag"),
          asset("Reaches", (row) => ({ fqn: row.reaches, type: row.type }), "access"),
          optional("As", "column"),
          reference("Mask", "mask"),
          reference("Through", "via"),
          fact("Basis", "basis"),
          {
            ...optional("Recipients", "recipients"),
            render: ({ recipients }) => (
              <AssetLinks
                assets={`${recipients ?? ""}`
                  .split(", ")
                  .filter(Boolean)
                  .map((name) => ({ name, type: "Recipient" }))}
              />
            ),
          },
        ]}
      />
    </Card>
  );
}
