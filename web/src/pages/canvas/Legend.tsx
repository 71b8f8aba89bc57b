import type { ReactNode } from "react";

import { basisText } from "../../ui/Gaps";
import type { Estate } from "./estate";
import { Flag } from "./Flag";
import { HEAT_SIGNS } from "./marks";
import { FAMILY_ORDER } from "./placing";
import { SHAPES } from "./shapes";

const HEAT = {
  hot: "Hot: read within 7 days",
  warm: "Warm: read within 30 days",
  cold: "Cold: not read for 30 days",
  unknown: "Unknown: use could not be seen",
};

export function Legend({ estate }: { estate: Estate }) {
  return (
    <section className="canvas-legend" aria-label="Legend" tabIndex={0}>
      <ul>
        {FAMILY_ORDER.map(([family, title]) => (
          <Entry
            key={family}
            sign={<i className={SHAPES[family]} style={{ background: `var(--${family})` }} />}
          >
            {title}
          </Entry>
        ))}
        {Object.entries(HEAT).map(([heat, text]) => (
          <Entry key={heat} sign={<span className={`heat ${heat}`}>{HEAT_SIGNS[heat]}</span>}>
            {text}
          </Entry>
        ))}
        <Entry sign={<span className="heat">{HEAT_SIGNS.hot}</span>}>Read, but for no known use</Entry>
        <Entry sign={<span className="annotated">◆</span>}>Annotated</Entry>
        <Entry sign={<span className="annotated">★</span>}>Bookmarked</Entry>
      </ul>
      <ul>
        <Entry sign={<Flag flag="orphan" />}>
          <strong>Orphan</strong>: nothing uses it, or only other orphans. It may still be written, and cost
          money.
        </Entry>
        <Entry sign={<Flag flag="unjudged" />}>
          <strong>Use unknown</strong>: no use was seen, but some could have gone unseen.
        </Entry>
        <Entry sign={<Flag flag="failing" />}>
          <strong>Failing</strong>: a run has failed since the last that succeeded. Among dots, this has a red
          ring and an orphan an amber one.
        </Entry>
        <Entry sign={<hr className="bundle" />}>
          <strong>A bundle</strong> of edges, wider for more. It flows to the right, unless it has an arrow. A
          box names its dearest and most linked assets first, and more as you zoom in.
        </Entry>
        <Entry sign={<i className="stub" />}>
          <strong>Stub</strong>, with a dashed outline or in italics: only mentioned, by lineage or a
          dashboard. It was dropped, is hidden from the scan, or lies outside its scope.
        </Entry>
        <Entry sign={<i className="circle faint" />}>
          <strong>Inactive</strong>, faint or struck out: not created, read, written or run in the chosen
          days. What the scan could not watch is not dimmed, and has a “?”.
        </Entry>
        <Entry sign={<i className="circle dear" />}>
          <strong>Cost</strong> in {estate.basis.window_days} days: larger and deeper is dearer. A table bears
          a share of what compute was billed, so the two do not add up. No amount means that none was traced
          to it.
        </Entry>
        <Entry sign={<hr />}>A current edge, or a certain impact. It points downstream.</Entry>
        <Entry sign={<hr className="dashed" />}>An old or inferred edge, or a possible impact.</Entry>
        <Entry sign={<hr className="dotted" />}>Leads to what an impact could not see.</Entry>
      </ul>
      <p className="muted">
        Shift-click chooses several assets, and a double click goes to one's neighbours.{" "}
        {basisText(estate.basis)}
      </p>
    </section>
  );
}

function Entry({ sign, children }: { sign: ReactNode; children: ReactNode }) {
  return (
    <li>
      <span className="sign" aria-hidden>
        {sign}
      </span>
      <span>{children}</span>
    </li>
  );
}
