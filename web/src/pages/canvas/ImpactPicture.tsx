import { useMemo } from "react";

import type { Schemas } from "../../api/client";
import { impactScene } from "./impactScene";
import { InlinePicture } from "./InlinePicture";

export default function ImpactPicture({ impact }: { impact: Schemas["Impact"] }) {
  const whole = useMemo(() => impactScene(impact), [impact]);
  return (
    <InlinePicture whole={whole} tab="impact">
      A solid line is certain, a dashed one possible, and a dotted one leads to what is unknown.
    </InlinePicture>
  );
}
