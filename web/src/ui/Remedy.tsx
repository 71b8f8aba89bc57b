import { useState } from "react";

import { api } from "../api/client";
import { useCan } from "../api/status";
import { Form } from "./Action";
import { Mentions } from "./AssetLink";
import { Badge } from "./Badge";
import { Code } from "./Code";
import { Dialog } from "./Dialog";
import { field, useDraft } from "./draft";
import { Field } from "./layout";
import { ofRule } from "./wording";

export interface Finding {
  rule: string;
  message: string;
  remedy: string | null;
  waiver_reason: string | null;
  waiver_expires: string | null;
}

/** What is wrong, how to mend it, and a way to put up with it. */
export function Remedy({ finding, asset, open }: { finding: Finding; asset: string; open?: boolean }) {
  const [isWaiving, setWaiving] = useState(false);
  const mayWaive = useCan("editor") && !finding.waiver_reason;
  const { remedy, message, waiver_reason, waiver_expires } = finding;
  return (
    <div>
      <p className="prose">
        <Mentions text={message} /> {waiver_reason && <Badge>waived until {waiver_expires}</Badge>}
      </p>
      <details open={open}>
        <summary className="muted small">What to do</summary>
        {waiver_reason && <p className="muted prose">Waived: {waiver_reason}</p>}
        {remedy &&
          (/^[A-Z]{4,} /.test(remedy) ? (
            <Code text={remedy} />
          ) : (
            <p className="muted prose">{ofRule(remedy)}</p>
          ))}
        {mayWaive && (
          <button type="button" onClick={() => setWaiving(true)}>
            Waive
          </button>
        )}
        {isWaiving && <WaiverDialog finding={finding} asset={asset} onClose={() => setWaiving(false)} />}
      </details>
    </div>
  );
}

function WaiverDialog({ finding, asset, onClose }: { finding: Finding; asset: string; onClose: () => void }) {
  const [usual] = useState(() => new Date(Date.now() + 90 * 86_400_000).toISOString().slice(0, 10));
  const draft = useDraft(`waiver of ${finding.rule} for ${asset}`, { reason: "", expires: usual });
  const body = { rule: finding.rule, asset, ...draft.value };
  return (
    <Dialog title="Waive this finding" onClose={onClose}>
      <p className="muted prose">{finding.message}</p>
      <Form
        button="Save the waiver"
        drafts={[draft]}
        send={() => api.POST("/api/v1/waivers", { body })}
        onDone={onClose}
      >
        <Field label="Reason" hint="The finding is set aside, and deducts nothing until the waiver expires.">
          <input required {...field(draft, "reason")} />
        </Field>
        <Field label="Expires">
          <input type="date" required {...field(draft, "expires")} />
        </Field>
      </Form>
    </Dialog>
  );
}
