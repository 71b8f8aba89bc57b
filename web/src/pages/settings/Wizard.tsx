import { api, useEdit } from "../../api/client";
import { type Status, isRunning, useCan } from "../../api/status";
import { ScanProgress } from "../../shell/ScanProgress";
import { Card, Page } from "../../ui/layout";
import { Empty, Failure, Notice } from "../../ui/states";
import { useParam } from "../../ui/url";
import { AccessChecks } from "./AccessChecks";
import { ScanSettings } from "./ScanSettings";
import { Workspaces } from "./Workspaces";

/** Stands in for every page until the active workspace has a scan. */
export function Wizard({ status: { job, can_scan, workspace } }: { status: Status }) {
  const [step, setStep] = useParam("step", "scope");
  const start = useEdit(async () => {
    await api.POST("/api/v1/settings/wizard-complete");
    return api.POST("/api/v1/scan-jobs");
  });
  const isAdmin = useCan("admin");

  if (job && isRunning(job)) {
    return (
      <Page
        title={`The first scan of ${workspace}`}
        lead="This page gives way as soon as there is something to show."
      >
        <Card title="Progress">
          <ScanProgress job={job} />
        </Card>
      </Page>
    );
  }
  if (!isAdmin) {
    return (
      <Page title="Welcome to lakegraph">
        <Empty title="Nothing has been scanned yet.">
          An admin can connect a workspace and start the first scan.
        </Empty>
      </Page>
    );
  }
  if (!can_scan) {
    return (
      <Page
        title="Welcome to lakegraph"
        lead="Step 1 of 3: connect a workspace. lakegraph reads metadata, and never a table's rows."
      >
        <Workspaces />
      </Page>
    );
  }
  if (step !== "access") {
    return (
      <Page title="Welcome to lakegraph" lead="Step 2 of 3: choose what to scan.">
        {job?.error && <Notice tone="bad">{job.error}</Notice>}
        <Card title={`How ${workspace} is scanned`}>
          <ScanSettings submit="Continue" onSaved={() => setStep("access")} />
        </Card>
      </Page>
    );
  }
  return (
    <Page
      title="Welcome to lakegraph"
      lead="Step 3 of 3: check access. A scan goes on past what it may not read, and says so."
    >
      <Card title="What the scanning identity may read">
        <AccessChecks />
      </Card>
      {job?.error && <Notice tone="bad">{job.error}</Notice>}
      <Failure error={start.error} />
      <div className="row">
        <button type="button" onClick={() => setStep("scope")}>
          Back
        </button>
        <button
          type="button"
          className="primary"
          onClick={() => start.mutate(null, { onSuccess: () => setStep("scope") })}
        >
          Start the first scan
        </button>
      </div>
    </Page>
  );
}
