/** Wherever an asset is mentioned, it is its name and a link. */

import { Fragment, useState } from "react";
import { Link } from "react-router";

import { useLabel } from "../api/labels";
import { count } from "./format";
import { KindIcon } from "./kinds";
import { mentionsIn } from "./mentions";
import { assetUrl } from "./url";

export interface Named {
  ref?: string | null;
  fqn?: string | null;
  iri?: string | null;
  name?: string | null;
  type?: string | null;
}

interface Props {
  asset: Named;
  tab?: string;
}

/** A long name wraps after a period, and not in the middle of a word. */
function breakable(name: string) {
  return name.split(/(?<=\.)/).flatMap((part, index) => (index ? [<wbr key={index} />, part] : part));
}

export function AssetLink({ asset, tab }: Props) {
  const ref = asset.ref ?? asset.fqn ?? asset.iri ?? (asset.type && `${asset.type}:${asset.name}`);
  // A full name is its own label. An id, an IRI or a pattern is looked up.
  if (ref && !asset.fqn && !asset.name && /[:*]/.test(ref)) return <LookedUp reference={ref} tab={tab} />;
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

function LookedUp({ reference, tab }: { reference: string; tab?: string }) {
  const label = useLabel(reference);
  return <AssetLink asset={label ? { ...label, ref: reference } : { name: reference }} tab={tab} />;
}

const named = (asset: string | Named) => (typeof asset === "string" ? { ref: asset } : asset);
const FEW = 3;
const MORE = 100;

/** The first few, and more on request, since there may be thousands. `total` counts those not given too. */
export function AssetLinks({
  assets,
  total = assets.length,
}: {
  assets: (string | Named)[];
  total?: number;
}) {
  const [shown, setShown] = useState(FEW);
  return (
    <ul>
      {assets.slice(0, shown).map((asset, index) => (
        <li key={index}>
          <AssetLink asset={named(asset)} />
        </li>
      ))}
      {assets.length > shown ? (
        <li>
          <button type="button" className="quiet" onClick={() => setShown(shown + MORE)}>
            and {count(total - shown)} more
          </button>
        </li>
      ) : (
        total > assets.length && <li className="muted">and {count(total - assets.length)} more</li>
      )}
    </ul>
  );
}

/** Assets in a line of text, such as the steps of a path. */
export function AssetLine({ assets, between }: { assets: (string | Named)[]; between: string }) {
  return (
    <span className="asset-line">
      {assets.map((asset, index) => (
        <Fragment key={index}>
          {index > 0 && between}
          <AssetLink asset={named(asset)} />
        </Fragment>
      ))}
    </span>
  );
}

/** A sentence in which each asset that the graph has is a link. */
export function Mentions({ text }: { text: string }) {
  return (
    <span className="asset-line">
      {mentionsIn(text).map((piece, index) => (index % 2 ? <Mention key={index} text={piece} /> : piece))}
    </span>
  );
}

function Mention({ text }: { text: string }) {
  const label = useLabel(text);
  return label ? <AssetLink asset={label} /> : text;
}

/** A person or a program by name, or an asset by its reference. */
export const asReader = (name: string): Named => (/^\w+:\S+$/.test(name) ? { ref: name } : { name });
