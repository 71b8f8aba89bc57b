import { Page } from "../../ui/layout";
import { Empty } from "../../ui/states";
import { useParam } from "../../ui/url";
import { AssetActions, AssetBadges, AssetSections } from "./AssetDetail";
import { useAsset } from "./useAsset";

export default function AssetPage() {
  const [reference] = useParam("ref");
  const { data: asset } = useAsset(reference);
  if (!reference) {
    return (
      <Page title="Asset">
        <Empty title="No asset is named.">Press / to search for one.</Empty>
      </Page>
    );
  }
  return (
    <Page
      title={asset ? (asset.fqn ?? asset.name) : reference}
      lead={asset && <AssetBadges asset={asset} />}
      actions={asset && <AssetActions asset={asset} />}
    >
      <AssetSections key={reference} reference={reference} />
    </Page>
  );
}
