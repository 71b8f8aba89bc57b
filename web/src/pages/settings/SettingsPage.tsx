import { useCan, useStatus } from "../../api/status";
import { Card, Page } from "../../ui/layout";
import { Sections } from "../../ui/Sections";
import { Notice } from "../../ui/states";
import { AccessChecks } from "./AccessChecks";
import { Coverage } from "./Coverage";
import { ScanSettings } from "./ScanSettings";
import { Workspaces } from "./Workspaces";

export default function SettingsPage() {
  const status = useStatus().data;
  const scanning = (
    <Card title={`How ${status?.workspace} is scanned`}>
      <ScanSettings />
    </Card>
  );
  const access = (
    <Card title="What the scanning identity may read">
      <AccessChecks />
    </Card>
  );
  return (
    <Page
      title="Settings"
      lead={
        status &&
        `lakegraph ${status.version}. You are ${status.caller.name}, with the role ${status.caller.role}.`
      }
    >
      {!useCan("admin") && <Notice>Only an admin can change these.</Notice>}
      <Sections
        of={{
          scanning: ["Scanning", scanning],
          coverage: ["Coverage", <Coverage />],
          access: ["Access checks", access],
          workspaces: ["Workspaces", <Workspaces />],
        }}
      />
    </Page>
  );
}
