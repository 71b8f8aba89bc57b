import { useMemo } from "react";

import type { Schemas } from "../../api/client";
import { Loading } from "../../ui/states";
import { useAsset } from "../asset/useAsset";
import { labelOf } from "./columnScene";
import { impactScene } from "./impactScene";
import { InlinePicture } from "./InlinePicture";

export default function ImpactPicture({ impact }: { impact: Schemas["Impact"] }) {
  // The answer knows a job or a dashboard only by its id.
  const { data: subject, isLoading } = useAsset(impact.asset.includes(":") ? impact.asset : "");
  const whole = useMemo(
    () =>
      impactScene(impact, (reference) =>
        reference === impact.asset ? subject && labelOf(subject) : undefined,
      ),
    [impact, subject],
  );
  if (isLoading) return <Loading />;
  return (
    <InlinePicture whole={whole} tab="impact">
      A solid line is certain, a dashed one possible, and a dotted one leads to what is unknown.
    </InlinePicture>
  );
}
