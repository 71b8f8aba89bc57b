import { Check, Undo2, X } from "lucide-react";

import { api } from "../api/client";
import { Action } from "./Action";
import { Badge, StateBadge } from "./Badge";

interface Props {
  insight: string;
  method: string;
  decision: string | null;
  set_aside?: boolean;
}

/** Confirms or rejects a suggestion, or takes that back. */
export function Decide({ insight, method, decision, set_aside }: Props) {
  if (method === "person" && !decision) return <Badge>set by a person</Badge>;
  const button = (label: string, Icon: typeof X, verdict: "confirmed" | "rejected" | null) => (
    <Action
      aria-label={label}
      title={label}
      about={insight}
      send={() => api.POST("/api/v1/decisions", { body: { insights: [insight], decision: verdict } })}
    >
      <Icon size={14} />
    </Action>
  );
  return (
    <div className="decide">
      {decision ? <StateBadge state={decision} /> : set_aside && <Badge>set aside</Badge>}
      {decision ? button("Undo", Undo2, null) : button("Confirm", Check, "confirmed")}
      {!decision && !set_aside && button("Reject", X, "rejected")}
    </div>
  );
}
