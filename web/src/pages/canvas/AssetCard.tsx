import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { ChevronDown, ChevronRight, CircleHelp, Star, UserRound } from "lucide-react";

import { count, words } from "../../ui/format";
import { KindIcon } from "../../ui/kinds";
import type { Asset } from "./estate";
import { Flag } from "./Flag";
import {
  FLAG_WORDS,
  HEAT_SIGNS,
  type Marks,
  activityOf,
  amountText,
  annotationOf,
  costShare,
  described,
  flagOf,
  heatOf,
} from "./marks";
import type { Certainty } from "./scene";

export type CardNode = Node<{
  asset: Asset;
  marks: Marks;
  isRoot: boolean;
  isSideways: boolean;
  certainty?: Certainty;
  inside?: number;
  onFold?: (container: Asset) => void;
}>;

const NO_ASSETS: Record<string, string> = {
  Reader: "Reader that is no asset",
  Gap: "The scan could not see",
};

export function AssetCard({ data }: NodeProps<CardNode>) {
  const { asset, marks, isRoot, isSideways, certainty, inside, onFold } = data;
  const activity = asset.ref ? activityOf(asset, marks.days) : "active";
  const [annotation, amount] = [annotationOf(asset, marks), amountText(asset, marks)];
  const home = asset.ref.endsWith(`.${asset.name}`) ? asset.ref.slice(0, -asset.name.length - 1) : "";
  const isUnsure = asset.stub || (certainty && certainty !== "certain");
  const flag = flagOf(asset);
  const tint = marks.cost ? Math.round(costShare(asset, marks) * 45) : 0;
  return (
    <div
      className={`asset-card ${activity} ${isRoot ? "root" : ""} ${isUnsure ? "unsure" : ""} ${flag ?? ""}`}
      style={tint ? { background: `color-mix(in srgb, var(--work) ${tint}%, var(--surface))` } : undefined}
      data-tinted={tint > 0 || undefined}
      title={[...described(asset, marks, certainty), asset.comment].filter(Boolean).join("\n")}
    >
      <Handle type="target" position={isSideways ? Position.Left : Position.Top} isConnectable={false} />
      <div className="line">
        <TypeIcon type={asset.type} />
        <strong>{asset.name}</strong>
        {flag && <Flag flag={flag} />}
        {annotation && (
          <span
            className="annotated"
            role="img"
            aria-label={`Annotated: ${annotation.text}`}
            title={annotation.text}
          >
            {annotation.isBookmark ? <Star size={13} fill="currentColor" /> : "◆"}
          </span>
        )}
        {onFold && (
          <button
            type="button"
            className="quiet nodrag"
            aria-label={`${inside ? "Expand" : "Collapse"} ${asset.ref}`}
            onKeyDown={(event) => event.stopPropagation()}
            onClick={(event) => {
              event.stopPropagation();
              onFold(asset);
            }}
          >
            {inside ? <ChevronRight size={14} /> : <ChevronDown size={14} />}
          </button>
        )}
      </div>
      <div className="detail">
        {NO_ASSETS[asset.type] ??
          [(asset.type !== "Column" || !home) && words(asset.type), home].filter(Boolean).join(" · ")}
      </div>
      <div className="line detail">
        <span className="states">
          {flag && <b className={flag}>{FLAG_WORDS[flag]}</b>}
          {certainty && <b className={certainty}>{certainty}</b>}
          {asset.stub && <b>stub</b>}
          {inside && <span>{count(inside)} inside</span>}
          {activity !== "active" && <b>{activity === "inactive" ? "inactive" : "activity unknown"}</b>}
          {marks.heat && asset.heat && (activity !== "unknown" || asset.heat !== "unknown") && (
            <span>
              <i className={`heat ${heatOf(asset).tone}`} aria-hidden>
                {HEAT_SIGNS[asset.heat]}
              </i>{" "}
              {heatOf(asset).text}
            </span>
          )}
        </span>
        {amount && <span className="amount">{amount}</span>}
      </div>
      <Handle type="source" position={isSideways ? Position.Right : Position.Bottom} isConnectable={false} />
    </div>
  );
}

export function TypeIcon({ type }: { type: string }) {
  if (type === "Gap") return <CircleHelp size={15} aria-hidden />;
  return type === "Reader" ? <UserRound size={15} aria-hidden /> : <KindIcon type={type} />;
}
