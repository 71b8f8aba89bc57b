import { useState } from "react";
import { Link } from "react-router";

import { count } from "./format";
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

const FEW = 3;
const MORE = 100;

/** The first few, and more on request, since there may be thousands. */
export function AssetLinks({ refs, known }: { refs: string[]; known?: Map<string, Named> }) {
  const [shown, setShown] = useState(FEW);
  return (
    <ul>
      {refs.slice(0, shown).map((ref) => (
        <li key={ref}>
          <AssetLink asset={known?.get(ref) ?? { ref }} />
        </li>
      ))}
      {refs.length > shown && (
        <li>
          <button type="button" className="quiet" onClick={() => setShown(shown + MORE)}>
            and {count(refs.length - shown)} more
          </button>
        </li>
      )}
    </ul>
  );
}
