import { Page } from "../../ui/layout";
import { Empty } from "../../ui/states";

export default function QueryPage() {
  return (
    <Page title="Query">
      <Empty title="This page is not built yet.">The command line and the API have its answers.</Empty>
    </Page>
  );
}
