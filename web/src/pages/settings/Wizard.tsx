import { api } from "../../api/client";
import { type Status, isRunning, useCan } from "../../api/status";
import { ScanProgress } from "../../shell/ScanProgress";
import { Action } from "../../ui/Action";
import { Card, Page } from "../../ui/layout";
import { Empty, Failure } from "../../ui/states";
import { useParam, useSetParams } from "../../ui/url";
import { AccessChecks } from "./AccessChecks";
import { ScanSettings } from "./ScanSettings";
import { Workspaces } from "./Workspaces";

/** Stands in for every page until the active workspace has a scan. */
export function Wizard({ status: { job, can_scan, workspace } }: { status: Status }) {
  const [step] = useParam("step", "scope");
  const [readJob] = useParam("read");
  const set = useSetParams();
  // A failed scan's error is left behind with the step that showed it.
  const setStep = (to: string) => set({ step: to, read: job?.id ?? null }, false);
  const error = job?.id !== readJob && job?.error;
  async function start() {
    await api.POST("/api/v1/settings/wizard-complete");
    return api.POST("/api/v1/scan-jobs");
  }
  const back = (to: string) => (
    <button type="button" onClick={() => setStep(to)}>
      Back
    </button>
  );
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
  if (!can_scan || step === "connect") {
    return (
      <Page
        title="Welcome to lakegraph"
        lead="Step 1 of 3: connect a workspace. lakegraph reads metadata, and never a table's rows."
      >
        <Workspaces onChosen={() => setStep("scope")} />
        {can_scan && (
          <div className="row">
            <button type="button" onClick={() => setStep("scope")}>
              Go on with {workspace}
            </button>
          </div>
        )}
      </Page>
    );
  }
  if (step !== "access") {
    return (
      <Page title="Welcome to lakegraph" lead="Step 2 of 3: choose what to scan.">
        <Failure error={error || null} />
        <Card title={`How ${workspace} is scanned`}>
          <ScanSettings submit="Continue" onSaved={() => setStep("access")} beside={back("connect")} />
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
      <Failure error={error || null} />
      <div className="row">
        <Action needs="admin" className="primary" send={start} onDone={() => set({ step: null })}>
          Start the first scan
        </Action>
        {back("scope")}
      </div>
    </Page>
  );
}
