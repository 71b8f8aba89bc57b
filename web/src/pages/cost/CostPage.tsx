import { Page } from "../../ui/layout";
import { Empty } from "../../ui/states";

export default function CostPage() {
  return (
    <Page title="Cost">
      <Empty title="This page is not built yet.">The command line and the API have its answers.</Empty>
    </Page>
  );
}
