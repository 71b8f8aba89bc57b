import { useState } from "react";
import { useNavigate } from "react-router";

import { type Reply, api } from "../../api/client";
import { Form } from "../../ui/Action";
import { Dialog } from "../../ui/Dialog";
import { field, useDraft } from "../../ui/draft";
import { some } from "../../ui/format";
import { Field } from "../../ui/layout";

/** It leads to the plan, once that is made. */
export function PlanButton({ tables, onDone }: { tables: string[]; onDone: () => void }) {
  const [isOpen, setOpen] = useState(false);
  const navigate = useNavigate();
  const draft = useDraft("new plan", { name: "", wait: "" });
  const { name, wait } = draft.value;
  const body = { tables, name: name.trim(), wait: wait ? Number(wait) : undefined };
  return (
    <>
      <button type="button" className="primary" disabled={!tables.length} onClick={() => setOpen(true)}>
        Plan to retire {tables.length ? some(tables.length, "table") : "the selected"}
      </button>
      {isOpen && (
        <Dialog title={`Plan to retire ${some(tables.length, "table")}`} onClose={() => setOpen(false)}>
          <Form
            button="Make the plan"
            drafts={[draft]}
            send={() => api.POST("/api/v1/retirements", { body })}
            onDone={(made) => {
              onDone();
              void navigate(`/retire?${new URLSearchParams({ plan: made.name })}`);
            }}
          >
            <Field label="Name" hint="The name of an open plan adds the tables to it.">
              <input required {...field(draft, "name")} />
            </Field>
            <Field label="Days to wait" hint="After the notice. A new plan waits 14 by default.">
              <input type="number" min={0} {...field(draft, "wait")} />
            </Field>
          </Form>
        </Dialog>
      )}
    </>
  );
}

export const STEPS = {
  accept: "Accept the doubt",
  clear: "Clear the read",
  keep: "Keep",
};

export interface Step {
  step: keyof typeof STEPS;
  plan: string;
  table: string;
}

export function ReasonDialog({ step, plan, table, onClose }: Step & { onClose: () => void }) {
  const draft = useDraft(`reason to ${step} ${table}`, { reason: "", until: "" });
  const { reason, until } = draft.value;
  function send(): Reply<unknown> {
    if (step === "keep") return api.POST("/api/v1/holds", { body: { table, reason, until: until || null } });
    const request = { params: { path: { name: plan } }, body: { tables: [table], reason } };
    return api.POST(`/api/v1/retirements/{name}/${step}`, request);
  }
  return (
    <Dialog title={`${STEPS[step]}: ${table}`} onClose={onClose}>
      <Form button="Record it" drafts={[draft]} send={send} onDone={onClose}>
        <Field label="Reason" hint="It is recorded with your name.">
          <textarea required {...field(draft, "reason")} />
        </Field>
        {step === "keep" && (
          <Field label="Until" hint="Without a day, the hold has no end.">
            <input type="date" {...field(draft, "until")} />
          </Field>
        )}
      </Form>
    </Dialog>
  );
}
