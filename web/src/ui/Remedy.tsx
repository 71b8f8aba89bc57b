import { useState } from "react";

import { api, useEdit } from "../api/client";
import { useCan } from "../api/status";
import { Badge } from "./Badge";
import { Code } from "./Code";
import { Dialog } from "./Dialog";
import { Field } from "./layout";
import { Failure } from "./states";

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
    <details open={open}>
      <summary className="prose">
        {message} {waiver_reason && <Badge>waived until {waiver_expires}</Badge>}
      </summary>
      {waiver_reason && <p className="muted prose">Waived: {waiver_reason}</p>}
      {remedy &&
        (/^[A-Z]{4,} /.test(remedy) ? <Code text={remedy} /> : <p className="muted prose">{remedy}</p>)}
      {mayWaive && (
        <button type="button" onClick={() => setWaiving(true)}>
          Waive
        </button>
      )}
      {isWaiving && <WaiverDialog finding={finding} asset={asset} onClose={() => setWaiving(false)} />}
    </details>
  );
}

function WaiverDialog({ finding, asset, onClose }: { finding: Finding; asset: string; onClose: () => void }) {
  const [reason, setReason] = useState("");
  const [expires, setExpires] = useState(() =>
    new Date(Date.now() + 90 * 86_400_000).toISOString().slice(0, 10),
  );
  const waive = useEdit(() =>
    api.POST("/api/v1/waivers", { body: { rule: finding.rule, asset, reason, expires } }),
  );
  return (
    <Dialog title={`Waive ${finding.rule}`} onClose={onClose}>
      <p className="muted prose">{finding.message}</p>
      <form className="stack" action={() => waive.mutate(null, { onSuccess: onClose })}>
        <Field label="Reason" hint="The finding stays visible, and deducts nothing until the waiver expires.">
          <input required value={reason} onChange={(event) => setReason(event.target.value)} />
        </Field>
        <Field label="Expires">
          <input type="date" required value={expires} onChange={(event) => setExpires(event.target.value)} />
        </Field>
        <Failure error={waive.error} />
        <button className="primary" disabled={waive.isPending}>
          Save the waiver
        </button>
      </form>
    </Dialog>
  );
}
