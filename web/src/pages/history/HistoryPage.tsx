import { Page } from "../../ui/layout";
import { Empty } from "../../ui/states";

export default function HistoryPage() {
  return (
    <Page title="History">
      <Empty title="This page is not built yet.">The command line and the API have its answers.</Empty>
    </Page>
  );
}
