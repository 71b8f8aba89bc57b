import { CircleCheck, CircleDashed, LoaderCircle, TriangleAlert } from "lucide-react";

import { type Schemas, api } from "../api/client";
import { isRunning } from "../api/status";
import { Action } from "../ui/Action";
import { StateBadge } from "../ui/Badge";
import { count, words } from "../ui/format";
import { Failure, Notice } from "../ui/states";
import { plainly } from "../ui/wording";

type Job = Schemas["ScanJob"];

const PHASES: Record<string, string> = {
  connect: "Signing in",
  fetch: "Reading the workspace",
  load: "Loading the graph",
  compact: "Compacting the graph",
  derive: "Deriving use and cost",
  insights: "Finding insights",
  model: "Asking the language model",
  judge: "Applying the rules",
  answers: "Preparing the answers",
};
const MARKS = {
  waiting: <CircleDashed size={14} role="img" aria-label="waiting" />,
  reading: <LoaderCircle size={14} className="spin" role="img" aria-label="reading" />,
  complete: <CircleCheck size={14} color="var(--good)" role="img" aria-label="complete" />,
  incomplete: <TriangleAlert size={14} color="var(--warn)" role="img" aria-label="incomplete" />,
};

export function phaseText({ state, phase = "connect" }: Job): string {
  return state === "queued" ? "Waiting for another scan" : (PHASES[phase] ?? words(phase));
}

export function ScanProgress({ job }: { job: Job }) {
  return (
    <div className="stack">
      <div className="row">
        {isRunning(job) ? (
          <strong role="status">{phaseText(job)}…</strong>
        ) : (
          <StateBadge state={job.state ?? ""} />
        )}
        {isRunning(job) && (
          <Action
            needs="admin"
            className="push"
            send={() => api.DELETE("/api/v1/scan-jobs/{id}", { params: { path: { id: job.id ?? "" } } })}
          >
            Cancel the scan
          </Action>
        )}
      </div>
      <Failure error={job.error} />
      {job.warning && <Notice tone="warn">{plainly(job.warning)}</Notice>}
      {isRunning(job) && job.stage === "topology" && (
        <p className="muted">The inventory comes first. Use, lineage and cost follow.</p>
      )}
      <ul className="sources">
        {job.sources?.map((source) => (
          <li key={source.source}>
            {MARKS[source.state]} {words(source.source)}
            <span className="muted number push">{count(source.count)}</span>
          </li>
        ))}
      </ul>
    </div>
  );
}
