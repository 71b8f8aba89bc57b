import { Page } from "../../ui/layout";
import { Empty } from "../../ui/states";

export default function AssetPage() {
  return (
    <Page title="Asset">
      <Empty title="This page is not built yet.">The command line and the API have its answers.</Empty>
    </Page>
  );
}
