import { useState } from "react";
import { Link } from "react-router";

import { type Schemas, api } from "../../api/client";
import { useCan } from "../../api/status";
import { Action, Allowed } from "../../ui/Action";
import { AssetLink, AssetLinks, Mentions } from "../../ui/AssetLink";
import { Code } from "../../ui/Code";
import { asset, fact, sentence, state } from "../../ui/columns";
import { DataTable } from "../../ui/DataTable";
import { Dialog } from "../../ui/Dialog";
import { download } from "../../ui/download";
import { day, moment, money, some } from "../../ui/format";
import { Gaps, basisText } from "../../ui/Gaps";
import { Card } from "../../ui/layout";
import { Notice } from "../../ui/states";
import { briefly } from "../../ui/wording";
import { ReasonDialog, STEPS, type Step } from "./forms";

type Props = { plan: Schemas["PlanStatus"] };

export function Plan({ plan }: Props) {
  return (
    <>
      <Gaps gaps={[]} notes={plan.notes} />
      <Card title={`Plan ${plan.name}`} actions={!plan.cancelled && <Actions plan={plan} />}>
        <Saving plan={plan} />
        <Tables plan={plan} />
        <p className="muted small">
          Made by {plan.author} on {day(plan.created)}, with a wait of {some(plan.wait_days, "day")}.{" "}
          {basisText(plan.basis)}
        </p>
      </Card>
      {plan.notices.length > 0 && (
        <Card title="Notices">
          {plan.notices.map(({ id, owner, subject, tables, body }) => (
            <details key={id}>
              <summary>
                To {owner ?? "nobody"}: {subject}
              </summary>
              <AssetLinks assets={tables} />
              <Code text={body} />
            </details>
          ))}
          <p className="muted small">
            The deprecated tags are <Link to="/estate?tab=drafts">drafts</Link> until they are published.
          </p>
        </Card>
      )}
      <Card title="Log">
        <DataTable<Schemas["PlanEvent"]>
          name="log"
          rows={plan.log.toReversed()}
          pageSize={10}
          empty=""
          columns={[
            { ...fact("Time", "time"), render: ({ time }) => moment(time) },
            fact("By", "author"),
            fact("Step", "action"),
            sentence("Detail", "detail"),
          ]}
        />
      </Card>
    </>
  );
}

function Saving({ plan }: Props) {
  const { savings, spend, currency, still_running: running } = plan;
  const jobs = {
    "Jobs to stop": plan.jobs_to_stop.filter(({ iri }) => !running.some((job) => job.iri === iri)),
    "Jobs to edit, as they serve other tables too": plan.jobs_to_edit,
    "Still running after the drop": running,
  };
  return (
    <>
      <p>
        Saving in 30 days from now on: <strong>{money(savings, currency)}</strong>
      </p>
      {spend && (
        <p>
          Spend in 30 days: {money(spend.before, currency)} before the drop, and{" "}
          <strong>{money(spend.after, currency)}</strong> now.
          {!spend.is_final && ` Until ${spend.final_on}, that includes days from before the drop.`}
        </p>
      )}
      {Object.entries(jobs).map(
        ([title, writers]) =>
          writers.length > 0 && (
            <div key={title} className="row">
              <span className="muted">{title}:</span>
              {writers.map((writer) => (
                <AssetLink key={writer.iri} asset={writer} />
              ))}
            </div>
          ),
      )}
    </>
  );
}

function Tables({ plan }: Props) {
  const [chosen, choose] = useState<Step>();
  const mayEdit = useCan("editor") && !plan.cancelled;
  return (
    <>
      <DataTable<Schemas["TableStatus"]>
        name="tables"
        rows={plan.tables}
        pageSize={20}
        empty=""
        columns={[
          asset("Table"),
          state("State", "state"),
          fact("Owner", "owner"),
          {
            ...fact("Reason", "reason"),
            render: ({ fqn, reason, steps }) => (
              <div className="row">
                <span className="prose">
                  <Mentions text={briefly(reason)} />
                </span>
                {mayEdit &&
                  steps.map((step, index) => (
                    <button
                      key={step}
                      type="button"
                      className={index ? undefined : "push"}
                      onClick={() => choose({ step, plan: plan.name, table: fqn })}
                    >
                      {STEPS[step]}
                    </button>
                  ))}
              </div>
            ),
          },
        ]}
      />
      {chosen && <ReasonDialog {...chosen} onClose={() => choose(undefined)} />}
    </>
  );
}

function Actions({ plan }: Props) {
  const request = { params: { path: { name: plan.name } } };
  const [scripts, setScripts] = useState<Schemas["RetirementScripts"]>();
  const [isCancelling, setCancelling] = useState(false);
  return (
    <Allowed>
      {plan.tables.some((table) => table.state === "waiting" && !table.wait_ends) && (
        <Action className="primary" send={() => api.POST("/api/v1/retirements/{name}/announce", request)}>
          Announce
        </Action>
      )}
      {plan.tables.some((table) => table.state === "clear") && (
        <Action
          needs="admin"
          className="primary"
          send={() => api.POST("/api/v1/retirements/{name}/script", request)}
          onDone={setScripts}
        >
          Write the scripts
        </Action>
      )}
      <button type="button" onClick={() => setCancelling(true)}>
        Cancel the plan
      </button>
      {isCancelling && (
        <Dialog title={`Cancel ${plan.name}`} onClose={() => setCancelling(false)}>
          <p>This ends its waits for good, and takes back its deprecated tags.</p>
          <Action className="primary" send={() => api.POST("/api/v1/retirements/{name}/cancel", request)}>
            Yes, cancel it
          </Action>
        </Dialog>
      )}
      {scripts && <Scripts {...scripts} onClose={() => setScripts(undefined)} />}
    </Allowed>
  );
}

function Scripts({ onClose, ...made }: Schemas["RetirementScripts"] & { onClose: () => void }) {
  const files = { "undo.sql": made.undo_sql, "drop.sql": made.drop_sql };
  const undoing = made.undo_by
    ? `A drop today can be undone until ${made.undo_by}.`
    : "Not all of the drop can surely be undone.";
  return (
    <Dialog title={`Scripts for ${some(made.tables.length, "table")}`} onClose={onClose}>
      <div className="stack">
        <p>Save both, as lakegraph keeps neither. {undoing}</p>
        {made.warnings.map((warning) => (
          <Notice key={warning} tone="warn">
            {warning}
          </Notice>
        ))}
        <div className="row">
          {Object.entries(files).map(([name, sql]) => (
            <button key={name} type="button" onClick={() => download(name, sql)}>
              Download {name}
            </button>
          ))}
        </div>
      </div>
    </Dialog>
  );
}
