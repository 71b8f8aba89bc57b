import { Crosshair, ExternalLink, FoldVertical, Star, UnfoldVertical, X, Zap } from "lucide-react";
import { Link } from "react-router";

import { api } from "../../api/client";
import { Action } from "../../ui/Action";
import { AssetLink } from "../../ui/AssetLink";
import { count, some } from "../../ui/format";
import { assetUrl } from "../../ui/url";
import { AnnotationForm } from "../asset/AnnotationForm";
import { AssetBadges, AssetSections } from "../asset/AssetDetail";
import type { Asset as Described } from "../asset/useAsset";
import { useAsset } from "../asset/useAsset";
import { type Asset, fullName } from "./estate";
import { BOOKMARK } from "./marks";
import type { Drawn } from "./useDrawn";
import { centredOn, useChange } from "./view";

const MOST_NAMED = 50;

interface Props {
  references: string[];
  selected: Asset[];
  drawn: Drawn;
  onFold: (container: Asset) => void;
}

/** One chosen asset in full, or the annotation of several. */
export function Panel({ references, selected, drawn, onFold }: Props) {
  const change = useChange();
  const [reference = ""] = references;
  const isOne = references.length === 1;
  const described = useAsset(isOne ? reference : "").data;
  const [asset] = selected;
  const title = isOne
    ? (described?.fqn ?? described?.name ?? (asset ? fullName(asset) : reference))
    : some(references.length, "asset");
  const show = (what: "focus" | "impact") => change(centredOn(what, reference), true);
  const isClosed = asset && drawn.canFold(asset) && drawn.isClosed(asset);
  return (
    <aside className="asset-panel" aria-label="Chosen assets">
      <header>
        <h2>{title}</h2>
        <button
          type="button"
          className="quiet"
          aria-label="Close the panel"
          onClick={() => change({ asset: null })}
        >
          <X size={16} />
        </button>
      </header>
      {isOne ? (
        <>
          {described && <AssetBadges asset={described} />}
          <div className="row">
            <button type="button" onClick={() => show("focus")}>
              <Crosshair size={14} aria-hidden /> Neighbours
            </button>
            <button type="button" onClick={() => show("impact")}>
              <Zap size={14} aria-hidden /> Draw impact
            </button>
            {asset && drawn.canFold(asset) && (
              <button type="button" onClick={() => onFold(asset)}>
                {isClosed ? <UnfoldVertical size={14} aria-hidden /> : <FoldVertical size={14} aria-hidden />}
                {isClosed ? "Expand" : "Collapse"}
              </button>
            )}
            {described && <Bookmark asset={described} />}
            <Link className="button" to={assetUrl(reference)}>
              Full page
            </Link>
            {/^https?:\/\//.test(`${described?.facts.consoleUrl}`) && (
              <a className="button" href={`${described?.facts.consoleUrl}`} target="_blank" rel="noreferrer">
                <ExternalLink size={14} aria-hidden /> Open in Databricks
              </a>
            )}
          </div>
          <AssetSections key={reference} reference={reference} />
        </>
      ) : (
        <>
          <AnnotationForm assets={references} />
          <ul className="stack tight">
            {selected.slice(0, MOST_NAMED).map(({ iri, ref, name, type }) => (
              <li key={iri}>
                <AssetLink asset={{ ref, type, name: fullName({ ref, name }) }} />
              </li>
            ))}
            {references.length > MOST_NAMED && <li>… and {count(references.length - MOST_NAMED)} more.</li>}
          </ul>
        </>
      )}
    </aside>
  );
}

function Bookmark({ asset: { iri, annotation } }: { asset: Described }) {
  const isMarked = annotation?.tags.includes(BOOKMARK) ?? false;
  const body = { assets: [iri], [isMarked ? "untag" : "tags"]: [BOOKMARK] };
  return (
    <Action aria-pressed={isMarked} about={iri} send={() => api.POST("/api/v1/annotations", { body })}>
      <Star size={14} fill={isMarked ? "currentColor" : "none"} aria-hidden /> Bookmark
    </Action>
  );
}
