import { Link } from "react-router";

import type { RuleRow } from "../../api/answers";
import { type Schemas, api, useApi, useEdit, useNamedQuery } from "../../api/client";
import { useCan } from "../../api/status";
import { Badge } from "../../ui/Badge";
import { QueryTable, asset, fact, number, optional, state } from "../../ui/columns";
import { DataTable } from "../../ui/DataTable";
import { count, some } from "../../ui/format";
import { Card, Select } from "../../ui/layout";
import { type Finding, Remedy } from "../../ui/Remedy";
import { Answer, Failure, Notice } from "../../ui/states";
import { useParam } from "../../ui/url";

export function Findings() {
  const [rule, setRule] = useParam("rule");
  const [severity, setSeverity] = useParam("severity");
  const every = useNamedQuery<RuleRow>("rules").data?.rows ?? [];
  const rules = every.filter((row) => !row.alias_of);
  const id = every.find((row) => row.rule === rule)?.alias_of ?? rule;
  const chosen = rules.find((row) => row.rule === id);
  const unjudged = (chosen ? [chosen] : rules).filter((row) => row.not_evaluated);
  const options = Object.fromEntries(
    rules
      .filter((row) => row.failed || row === chosen)
      .map((row) => [row.rule, `${row.rule} (${count(row.failed)})`]),
  );
  if (rule && rules.length && !chosen) return <Notice tone="bad">There is no rule {rule}.</Notice>;
  return (
    <Card title="Findings">
      {chosen && <p className="muted">{chosen.description}</p>}
      {unjudged.length > 0 && (
        <Notice tone="unknown">
          {chosen
            ? `${some(chosen.not_evaluated, "asset")} could not be judged: ${chosen.reason}.`
            : `${some(unjudged.length, "rule")} could not be evaluated for every asset.`}{" "}
          <Link to="/health?tab=rules">See the rules</Link>
        </Notice>
      )}
      <QueryTable
        query="findings"
        values={{ ...(rule && { rule }), ...(severity && { severity }) }}
        empty="There is no such finding."
        tools={
          <>
            <Select label="Rule" value={rule} onChange={setRule} options={{ "": "All rules", ...options }} />
            <Select
              label="Severity"
              value={severity}
              onChange={setSeverity}
              options={{
                "": "All severities",
                violation: "Violations",
                warning: "Warnings",
                info: "Information",
              }}
            />
          </>
        }
        columns={[
          state("Severity", "severity"),
          fact("Rule", "rule"),
          asset("Asset", undefined, "findings"),
          {
            title: "Finding and remedy",
            value: (row) =>
              [row.message, row.remedy, row.waived && `Waived: ${row.waiver_reason}`]
                .filter(Boolean)
                .join(" "),
            render: (row) => (
              <Remedy key={`${row.id}`} finding={row as unknown as Finding} asset={`${row.iri}`} />
            ),
          },
        ]}
      />
    </Card>
  );
}

export function Rules() {
  return (
    <Card title="Rules">
      <p className="muted">
        A rule whose input was not collected neither passes nor fails. Thresholds and your own shapes are set
        in the policy file.
      </p>
      <QueryTable
        query="rules"
        empty="There are no rules."
        columns={[
          {
            ...fact("Rule", "rule"),
            render: (row) => (
              <>
                <Link
                  to={`/health?${new URLSearchParams({ tab: "findings", rule: `${row.rule}` })}`}
                >{`${row.rule}`}</Link>{" "}
                {!row.enabled && <Badge>off</Badge>}
                <p className="muted small">{`${row.description ?? ""}`}</p>
              </>
            ),
          },
          optional("Group", "group"),
          optional("Reported as", "alias_of"),
          state("Severity", "severity"),
          number("Checked", "checked"),
          number("Failed", "failed"),
          number("Not evaluated", "not_evaluated"),
          optional("Why not", "reason"),
        ]}
      />
    </Card>
  );
}

export function Waivers() {
  const waivers = useApi(["waivers"], () => api.GET("/api/v1/waivers"));
  const withdraw = useEdit((id: string) => api.DELETE("/api/v1/waivers/{id}", { params: { path: { id } } }));
  const isEditor = useCan("editor");
  return (
    <Card title="Waivers">
      <Failure error={withdraw.error} />
      <Answer of={waivers}>
        {(rows) => (
          <DataTable<Schemas["ListedWaiver"]>
            name="waivers"
            rows={rows}
            empty="Nothing is waived. Open a finding to waive it."
            columns={[
              fact("Rule", "rule"),
              fact("Asset", "asset"),
              fact("Reason", "reason"),
              {
                ...fact("Expires", "expires"),
                render: (row) =>
                  row.expired ? <Badge tone="warn">expired on {row.expires}</Badge> : row.expires,
              },
              {
                ...fact("From", "source"),
                render: ({ id, source }) => (
                  <div className="row">
                    {source}
                    {id && isEditor && (
                      <button type="button" className="push" onClick={() => withdraw.mutate(id)}>
                        Withdraw
                      </button>
                    )}
                  </div>
                ),
              },
            ]}
          />
        )}
      </Answer>
    </Card>
  );
}
