import { ArrowLeft } from "lucide-react";
import type { ReactNode } from "react";

import { StateBadge } from "../../ui/Badge";
import { some } from "../../ui/format";
import { Gaps } from "../../ui/Gaps";
import { Select } from "../../ui/layout";
import { Notice } from "../../ui/states";
import { type Estate, fullName } from "./estate";
import { Highlights } from "./Highlights";
import { MOST_CARDS } from "./ranking";
import type { Drawn } from "./useDrawn";
import { useChange } from "./view";

const STEPS = { 1: "1 step", 2: "2 steps", 3: "3 steps" } as Record<string, string>;

/** What the live picture is about, and what it leaves out. */
export function Banner({ estate, drawn, actions }: { estate: Estate; drawn: Drawn; actions: ReactNode }) {
  const change = useChange();
  const { view, impact, whole, leftOut } = drawn;
  const subject = view.impact || view.focus;
  const name = whole.root ? fullName(whole.root) : subject;
  return (
    <div className="banner">
      {subject && (
        <div className="row">
          <button
            type="button"
            onClick={() => change({ focus: null, impact: null, steps: null, as: null }, true)}
          >
            <ArrowLeft size={14} aria-hidden /> Whole estate
          </button>
          <h2>
            {view.impact ? "Impact of" : "Neighbours of"} {name}
          </h2>
          {impact && <StateBadge state={impact.verdict} />}
          {!view.impact && (
            <Select
              label="Steps"
              options={STEPS}
              value={`${view.steps}`}
              onChange={(steps) => change({ steps })}
            />
          )}
        </div>
      )}
      {impact && <p>{impact.reason}</p>}
      {drawn.lacksWebGl && (
        <Notice>This browser has no WebGL 2, which the dots need. The flow shows the same assets.</Notice>
      )}
      {leftOut > 0 && (
        <Notice tone="warn">
          There is room for {MOST_CARDS} cards, which leaves out {some(leftOut, "asset")}. Search, filter or
          collapse, or see them all in the flow.
        </Notice>
      )}
      <div className="answers">
        {(!subject || view.only) && <Highlights estate={estate} drawn={drawn} />}
        {actions}
        <Gaps gaps={impact?.gaps ?? estate.gaps} notes={impact?.notes ?? estate.notes} />
      </div>
    </div>
  );
}
