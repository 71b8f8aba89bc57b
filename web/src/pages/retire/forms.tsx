import { useState } from "react";
import { useNavigate } from "react-router";

import { api, useEdit } from "../../api/client";
import { Dialog } from "../../ui/Dialog";
import { some } from "../../ui/format";
import { Field } from "../../ui/layout";
import { Failure } from "../../ui/states";

/** It leads to the plan, once that is made. */
export function PlanButton({ tables }: { tables: string[] }) {
  const [isOpen, setOpen] = useState(false);
  const navigate = useNavigate();
  const plan = useEdit((body: { name: string; wait?: number }) =>
    api.POST("/api/v1/retirements", { body: { ...body, tables } }),
  );

  function submit(form: FormData) {
    const [name, wait] = [form.get("name") as string, form.get("wait") as string];
    plan.mutate(
      { name: name.trim(), wait: wait ? Number(wait) : undefined },
      { onSuccess: (made) => void navigate(`/retire?${new URLSearchParams({ plan: made.name })}`) },
    );
  }

  return (
    <>
      <button type="button" className="primary" disabled={!tables.length} onClick={() => setOpen(true)}>
        Plan to retire {tables.length ? some(tables.length, "table") : "the selected"}
      </button>
      {isOpen && (
        <Dialog title={`Plan to retire ${some(tables.length, "table")}`} onClose={() => setOpen(false)}>
          <Form onSubmit={submit} button="Make the plan" of={plan}>
            <Field label="Name" hint="The name of an open plan adds the tables to it.">
              <input name="name" required />
            </Field>
            <Field label="Days to wait" hint="After the notice. A new plan waits 14 by default.">
              <input name="wait" type="number" min={0} />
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
  const save = useEdit<FormData, unknown>((form) => {
    const reason = form.get("reason") as string;
    if (step === "keep") {
      const until = (form.get("until") as string) || null;
      return api.POST("/api/v1/holds", { body: { table, reason, until } });
    }
    const request = { params: { path: { name: plan } }, body: { tables: [table], reason } };
    return api.POST(`/api/v1/retirements/{name}/${step}`, request);
  });
  return (
    <Dialog title={`${STEPS[step]}: ${table}`} onClose={onClose}>
      <Form onSubmit={(form) => save.mutate(form, { onSuccess: onClose })} button="Record it" of={save}>
        <Field label="Reason" hint="It is recorded with your name.">
          <textarea name="reason" required />
        </Field>
        {step === "keep" && (
          <Field label="Until" hint="Without a day, the hold has no end.">
            <input name="until" type="date" />
          </Field>
        )}
      </Form>
    </Dialog>
  );
}

interface FormProps {
  onSubmit: (form: FormData) => void;
  button: string;
  of: { error: Error | null; isPending: boolean };
  children: React.ReactNode;
}

function Form({ onSubmit, button, of, children }: FormProps) {
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit(new FormData(event.currentTarget));
      }}
    >
      {children}
      <Failure error={of.error} />
      <button className="primary" disabled={of.isPending}>
        {button}
      </button>
    </form>
  );
}
