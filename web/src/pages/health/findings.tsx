import { Link } from "react-router";

import type { RuleRow } from "../../api/answers";
import { type Schemas, api, useApi, useNamedQuery } from "../../api/client";
import { Action } from "../../ui/Action";
import { Badge } from "../../ui/Badge";
import { QueryTable, asset, fact, number, optional, reason, state } from "../../ui/columns";
import { DataTable } from "../../ui/DataTable";
import { count, some, words } from "../../ui/format";
import { GapsNamedIn } from "../../ui/Gaps";
import { Card, Select } from "../../ui/layout";
import { type Finding, Remedy } from "../../ui/Remedy";
import { Answer, Notice } from "../../ui/states";
import { useParam } from "../../ui/url";
import { briefly, ofRule } from "../../ui/wording";

export function Findings() {
  const [rule, setRule] = useParam("rule");
  const [severity, setSeverity] = useParam("severity");
  const [waived, setWaived] = useParam("waived");
  const every = useNamedQuery<RuleRow>("rules").data?.rows ?? [];
  const rules = every.filter((row) => !row.alias_of);
  const id = every.find((row) => row.rule === rule)?.alias_of ?? rule;
  const chosen = rules.find((row) => row.rule === id);
  const unjudged = (chosen ? [chosen] : rules).filter((row) => row.not_evaluated);
  const options = Object.fromEntries(
    rules
      .filter((row) => row.failed || row === chosen)
      .map((row) => [row.rule, `${words(row.rule)} (${count(row.failed - (waived ? 0 : row.waived))})`]),
  );
  const waivedCount = (chosen ? [chosen] : rules).reduce((sum, row) => sum + row.waived, 0);
  if (rule && rules.length && !chosen) return <Notice tone="bad">There is no rule {rule}.</Notice>;
  return (
    <Card title="Findings">
      {chosen && <p className="muted">{ofRule(chosen.description ?? "")}</p>}
      {unjudged.length > 0 && (
        <Notice tone="unknown">
          {chosen
            ? `${some(chosen.not_evaluated, "asset")} could not be judged: ${briefly(chosen.reason ?? "")}.`
            : `${some(unjudged.length, "rule")} could not be evaluated for every asset.`}{" "}
          <Link to="/health?tab=rules">See the rules</Link>
        </Notice>
      )}
      <GapsNamedIn text={unjudged.map((row) => row.reason).join(" ")} />
      <QueryTable
        query="findings"
        keep={(row) => Boolean(waived) || !row.waived}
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
            {waivedCount > 0 && (
              <label className="row">
                <input
                  type="checkbox"
                  checked={Boolean(waived)}
                  onChange={({ target }) => setWaived(target.checked ? "shown" : "")}
                />
                Show {count(waivedCount)} waived
              </label>
            )}
          </>
        }
        columns={[
          state("Severity", "severity"),
          { ...fact("Rule", "rule"), render: (row) => words(`${row.rule}`) },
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
  const rules = useNamedQuery<RuleRow>("rules").data?.rows ?? [];
  return (
    <Card title="Rules">
      <p className="muted">
        A rule whose input was not collected neither passes nor fails. Thresholds and your own shapes are set
        in the policy file.
      </p>
      <GapsNamedIn text={rules.map((row) => row.reason).join(" ")} />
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
                <p className="muted small">{ofRule(`${row.description ?? ""}`)}</p>
              </>
            ),
          },
          optional("Group", "group"),
          optional("Reported as", "alias_of"),
          state("Severity", "severity"),
          number("Checked", "checked"),
          number("Failed", "failed"),
          number("Waived", "waived"),
          number("Not evaluated", "not_evaluated"),
          reason("Why not", "reason"),
        ]}
      />
    </Card>
  );
}

export function Waivers() {
  const waivers = useApi(["waivers"], () => api.GET("/api/v1/waivers"));
  return (
    <Card title="Waivers">
      <Answer of={waivers}>
        {(rows) => (
          <DataTable<Schemas["ListedWaiver"]>
            name="waivers"
            rows={rows}
            empty="Nothing is waived. Open a finding to waive it."
            columns={[
              fact("Rule", "rule"),
              asset("Asset", (row) => (row.iri ? row : { ref: row.asset }), "findings"),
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
                    {id && (
                      <Action
                        key={id}
                        className="push"
                        send={() => api.DELETE("/api/v1/waivers/{id}", { params: { path: { id } } })}
                      >
                        Withdraw
                      </Action>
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
