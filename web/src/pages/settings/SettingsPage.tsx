import { useCan, useStatus } from "../../api/status";
import { Card, Page, Switcher } from "../../ui/layout";
import { Notice } from "../../ui/states";
import { useParam } from "../../ui/url";
import { AccessChecks } from "./AccessChecks";
import { Coverage } from "./Coverage";
import { ScanSettings } from "./ScanSettings";
import { Workspaces } from "./Workspaces";

const TABS = {
  scanning: "Scanning",
  coverage: "Coverage",
  access: "Access checks",
  workspaces: "Workspaces",
};

export default function SettingsPage() {
  const [tab, setTab] = useParam("tab", "scanning");
  const status = useStatus().data;
  return (
    <Page
      title="Settings"
      lead={
        status &&
        `lakegraph ${status.version}. You are ${status.caller.name}, with the role ${status.caller.role}.`
      }
    >
      {!useCan("admin") && <Notice>Only an admin can change these.</Notice>}
      <Switcher tabs label="Sections" options={TABS} value={tab} onChange={setTab} />
      {tab === "coverage" ? (
        <Coverage />
      ) : tab === "access" ? (
        <Card title="What the scanning identity may read">
          <AccessChecks />
        </Card>
      ) : tab === "workspaces" ? (
        <Workspaces />
      ) : (
        <Card title={`How ${status?.workspace} is scanned`}>
          <ScanSettings />
        </Card>
      )}
    </Page>
  );
}
