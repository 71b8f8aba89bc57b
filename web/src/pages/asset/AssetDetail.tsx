/** The parts of an asset's page. The canvas shows them in a panel. */

import { ExternalLink, Network } from "lucide-react";
import { Link } from "react-router";

import { Badge, StateBadge } from "../../ui/Badge";
import { CopyButton } from "../../ui/Code";
import { count, words } from "../../ui/format";
import { KindIcon } from "../../ui/kinds";
import ontology from "../../ui/ontology.json";
import { Sections } from "../../ui/Sections";
import { Answer } from "../../ui/states";
import { canvasUrl } from "../../ui/url";
import { DomainButton } from "../estate/Domains";
import { DraftButton } from "../estate/DraftForm";
import { About } from "./About";
import { CostOfAsset } from "./CostOfAsset";
import { Impact } from "./Impact";
import { Access, Columns, Connections, Findings, Upstream, Use } from "./lists";
import { type Asset, useAsset } from "./useAsset";

const WRITABLE = [...ontology.grantable, "Column"];
const HAS_DOMAIN = [...ontology.relations, "Schema", "Catalog", "ForeignCatalog"];

export function AssetBadges({ asset }: { asset: Asset }) {
  const { heat, useStatus, isStale } = asset.facts;
  return (
    <div className="row">
      <KindIcon type={asset.type} /> {words(asset.type)}
      {asset.stub && <Badge tone="unknown">only mentioned: {asset.stub}</Badge>}
      {isStale && <Badge tone="warn">from an earlier scan</Badge>}
      {useStatus && <StateBadge state={`${useStatus}`} />}
      {heat && heat !== "unknown" && <Badge>{heat}</Badge>}
      {asset.annotation?.tags.map((tag) => (
        <Badge key={tag}>#{tag}</Badge>
      ))}
    </div>
  );
}

export function AssetActions({ asset }: { asset: Asset }) {
  const console = `${asset.facts.consoleUrl}`;
  return (
    <>
      {asset.quoted_name && <CopyButton text={asset.quoted_name} label="Copy its name for SQL" />}
      <Link className="button" to={canvasUrl(asset.ref)}>
        <Network size={14} aria-hidden /> Show on the canvas
      </Link>
      {!asset.stub && asset.fqn && WRITABLE.includes(asset.type) && <DraftButton asset={asset.fqn} />}
      {!asset.stub && asset.fqn && HAS_DOMAIN.includes(asset.type) && <DomainButton asset={asset.fqn} />}
      {/^https?:\/\//.test(console) && (
        <a className="button" href={console} target="_blank" rel="noreferrer">
          <ExternalLink size={14} aria-hidden /> Open in Databricks
        </a>
      )}
    </>
  );
}

export function AssetSections({ reference }: { reference: string }) {
  return (
    <Answer of={useAsset(reference)}>
      {(asset) => {
        const isRelation = ontology.relations.includes(asset.type);
        const isRead = !asset.stub && asset.type !== "Column";
        return (
          <Sections
            of={{
              about: ["About", <About asset={asset} />],
              ...(asset.columns.length > 0 && {
                columns: [`Columns (${count(asset.columns.length)})`, <Columns asset={asset} />],
              }),
              impact: ["Impact", <Impact reference={asset.iri} />],
              connections: ["Connections", <Connections asset={asset} />],
              ...(isRead &&
                (isRelation || ontology.askers.includes(asset.type)) && {
                  upstream: ["Freshness", <Upstream asset={asset} />],
                }),
              ...(isRelation && { use: ["Use", <Use asset={asset} />] }),
              ...(asset.type !== "Column" && { cost: ["Cost", <CostOfAsset reference={asset.iri} />] }),
              findings: [`Findings (${count(asset.findings.length)})`, <Findings asset={asset} />],
              ...(isRead &&
                ontology.grantable.includes(asset.type) && {
                  access: ["Access", <Access asset={asset} isRelation={isRelation} />],
                }),
            }}
          />
        );
      }}
    </Answer>
  );
}
