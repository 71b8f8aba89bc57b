import { useMemo, useRef } from "react";
import { useNavigate } from "react-router";

import type { Schemas } from "../../api/client";
import { count } from "../../ui/format";
import { assetUrl } from "../../ui/url";
import Cards from "./Cards";
import { impactScene } from "./impactScene";
import { NO_MARKS } from "./marks";
import type { Picture } from "./placing";
import { ranked } from "./ranking";
import { firstOf } from "./scene";
import { ZoomButtons } from "./ZoomButtons";

const MOST = 40;

export default function ImpactPicture({ impact }: { impact: Schemas["Impact"] }) {
  const picture = useRef<Picture>(null);
  const navigate = useNavigate();
  const whole = useMemo(() => impactScene(impact), [impact]);
  const scene = useMemo(() => firstOf(whole, MOST), [whole]);
  const placing = useMemo(() => ranked(scene, "right"), [scene]);
  return (
    <>
      <div className="inline-picture" style={{ height: Math.min(560, Math.max(160, placing.height + 40)) }}>
        <Cards
          {...{ scene, placing, marks: NO_MARKS, moved: {}, selected: [] }}
          ref={picture}
          onOpen={({ ref }) => void navigate(assetUrl(ref, "impact"))}
          isSideways
          isInline
        />
        <ZoomButtons picture={picture} />
      </div>
      <p className="muted small">
        A solid line is certain, a dashed one possible, and a dotted one leads to what is unknown.
        {whole !== scene &&
          ` These are the nearest ${MOST} of ${count(whole.assets.length)}; the canvas has all.`}
      </p>
    </>
  );
}
