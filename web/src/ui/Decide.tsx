import { Check, Undo2, X } from "lucide-react";

import { api, useEdit } from "../api/client";
import { useCan } from "../api/status";
import { Badge, StateBadge } from "./Badge";
import { Failure } from "./states";

interface Props {
  insight: string;
  method: string;
  decision: string | null;
  set_aside?: boolean;
}

/** Confirms or rejects a suggestion, or takes that back. */
export function Decide({ insight, method, decision, set_aside }: Props) {
  const decide = useEdit((verdict: "confirmed" | "rejected" | null) =>
    api.POST("/api/v1/decisions", { body: { insights: [insight], decision: verdict } }),
  );
  const isEditor = useCan("editor");
  if (method === "person" && !decision) return <Badge>set by a person</Badge>;
  const button = (label: string, Icon: typeof X, verdict: "confirmed" | "rejected" | null) =>
    isEditor && (
      <button
        type="button"
        aria-label={label}
        title={label}
        disabled={decide.isPending}
        onClick={() => decide.mutate(verdict)}
      >
        <Icon size={14} />
      </button>
    );
  return (
    <div className="decide">
      {decision ? <StateBadge state={decision} /> : set_aside && <Badge>set aside</Badge>}
      {decision ? button("Undo", Undo2, null) : button("Confirm", Check, "confirmed")}
      {!decision && !set_aside && button("Reject", X, "rejected")}
      <Failure error={decide.error} />
    </div>
  );
}
