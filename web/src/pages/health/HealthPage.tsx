import { Page } from "../../ui/layout";
import { Sections } from "../../ui/Sections";
import { Findings, Rules, Waivers } from "./findings";
import { Jobs, Ownership, Scores, SensitiveFlows } from "./lists";
import { Orphans } from "./Orphans";

export default function HealthPage() {
  return (
    <Page title="Health" lead="What is unused, what breaks the rules, and what nobody answers for.">
      <Sections
        of={{
          orphans: ["Orphans", <Orphans />],
          findings: ["Findings", <Findings />],
          scores: ["Table scores", <Scores />],
          owners: ["Ownership", <Ownership />],
          jobs: ["Jobs", <Jobs />],
          sensitive: ["Sensitive data", <SensitiveFlows />],
          rules: ["Rules", <Rules />],
          waivers: ["Waivers", <Waivers />],
        }}
      />
    </Page>
  );
}
