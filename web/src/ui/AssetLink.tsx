import { Link } from "react-router";

import { KindIcon } from "./kinds";
import { assetUrl } from "./url";

export interface Named {
  ref?: string | null;
  fqn?: string | null;
  iri?: string | null;
  name?: string | null;
  type?: string | null;
}

/** A long name wraps after a period, and not in the middle of a word. */
function breakable(name: string) {
  return name.split(/(?<=\.)/).flatMap((part, index) => (index ? [<wbr key={index} />, part] : part));
}

export function AssetLink({ asset, tab }: { asset: Named; tab?: string }) {
  const ref = asset.ref ?? asset.fqn ?? asset.iri ?? (asset.type && `${asset.type}:${asset.name}`);
  const content = (
    <>
      {asset.type && <KindIcon type={asset.type} />}
      <span>{breakable(asset.fqn ?? asset.name ?? ref ?? "")}</span>
    </>
  );
  return ref ? (
    <Link className="asset-link" to={assetUrl(ref, tab)}>
      {content}
    </Link>
  ) : (
    <span className="asset-link">{content}</span>
  );
}
