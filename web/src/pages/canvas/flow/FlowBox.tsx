import type { MouseEvent } from "react";

import { count, some } from "../../../ui/format";
import { TypeIcon } from "../AssetCard";
import type { Asset } from "../estate";
import { Flag } from "../Flag";
import {
  HEAT_SIGNS,
  type Marks,
  activityOf,
  amountText,
  annotationOf,
  costShare,
  described,
  flagOf,
  heatOf,
} from "../marks";
import type { Scene } from "../scene";
import type { Box } from "./boxes";
import { boxAmount, rowName, titleNote } from "./rows";
import type { Shown } from "./sight";

interface Props extends Shown {
  scene: Scene;
  marks: Marks;
  chosen: Set<Asset>;
  near: Set<Asset>;
  onChoose: (asset: Asset, event: MouseEvent) => void;
  onOpen?: (asset: Asset) => void;
  onPoint: (at: Asset | Box) => void;
  onEnlarge: () => void;
}

export function FlowBox({ box, rect, rows, unnamed, scene, marks, chosen, near, ...on }: Props) {
  const { head, title } = box;
  const { x, y, width, height } = rect;
  const amount = boxAmount(box, marks);
  return (
    <div
      className={`flow-box ${box.role} ${head && chosen.has(head) ? "chosen" : ""}`}
      style={{ left: x, top: y, width, height }}
      role="group"
      aria-label={title}
    >
      <button
        type="button"
        className="flow-title"
        title={`${title}: ${some(box.members.length, "asset")}`}
        onClick={(event) => (head ? on.onChoose(head, event) : on.onEnlarge())}
        onDoubleClick={() => (head && !head.parent ? on.onOpen?.(head) : head && on.onEnlarge())}
        onPointerEnter={() => on.onPoint(box)}
        onFocus={() => on.onPoint(box)}
      >
        <strong>{title}</strong> {titleNote(box) && <span className="muted">{titleNote(box)}</span>}
        {amount && <span className="amount">{amount}</span>}
      </button>
      {rows.map(([asset, cell]) => {
        const [activity, annotation] = [activityOf(asset, marks.days), annotationOf(asset, marks)];
        const [flag, certainty] = [flagOf(asset), scene.certainty?.get(asset)];
        const tint = marks.cost ? Math.round(costShare(asset, marks) * 40) : 0;
        const [home, name] = rowName(asset, box);
        const own = amountText(asset, marks);
        const states = [
          flag,
          activity,
          near.has(asset) && "near",
          asset === scene.root && "root",
          (asset.stub || certainty === "possible") && "unsure",
        ];
        return (
          <button
            key={asset.iri}
            type="button"
            className={`flow-row ${states.filter(Boolean).join(" ")}`}
            style={{
              left: cell.x - x,
              top: cell.y - y,
              width: cell.width - 2,
              ...(tint && { backgroundColor: `color-mix(in srgb, var(--work) ${tint}%, transparent)` }),
            }}
            tabIndex={-1}
            aria-pressed={chosen.has(asset)}
            title={described(asset, marks, certainty).join("\n")}
            onClick={(event) => on.onChoose(asset, event)}
            onDoubleClick={() => asset.ref && on.onOpen?.(asset)}
            onPointerEnter={() => on.onPoint(asset)}
            onFocus={() => on.onPoint(asset)}
          >
            <i className={`sign heat ${heatOf(asset).tone}`} aria-hidden>
              {marks.heat && asset.heat ? HEAT_SIGNS[asset.heat] : <TypeIcon type={asset.type} />}
            </i>
            <span className="name">
              {home && <span className="home">{home}</span>}
              <span>{name}</span>
            </span>
            {annotation && <span className="annotated">{annotation.isBookmark ? "★" : "◆"}</span>}
            {activity === "unknown" && <span className="muted">?</span>}
            {flag && <Flag flag={flag} />}
            {certainty === "possible" && <span className="amount muted">possible</span>}
            {own && <span className="amount">{own}</span>}
          </button>
        );
      })}
      {unnamed > 0 && (
        <button
          type="button"
          className="flow-more"
          tabIndex={-1}
          title="Zoom in to name them"
          onClick={on.onEnlarge}
        >
          {count(unnamed)} more
        </button>
      )}
    </div>
  );
}
