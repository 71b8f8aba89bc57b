import type { Schemas } from "../api/client";
import { Trend } from "./charts";
import { Stat } from "./layout";

export function ScoreHeadline({ score }: { score: Schemas["Score"] }) {
  const { delta, delta_note, grade, label, composite, at_most } = score;
  const change =
    delta === null
      ? `No trend: ${delta_note}.`
      : delta
        ? `${delta > 0 ? "+" : ""}${delta} since the scan before.`
        : "The same as in the scan before.";
  const unseen = at_most > composite ? `What could not be seen may raise it to ${at_most}. ` : "";
  return <Stat label={`Grade ${grade} · ${label}`} value={`${composite} of 100`} hint={unseen + change} />;
}

/** Only scans that saw the same are drawn, since a change of access is no change of the estate. */
export function ScoreTrend({
  trend,
  otherwise,
}: {
  trend: Schemas["TrendPoint"][];
  otherwise?: React.ReactNode;
}) {
  const points = trend.flatMap(({ comparable, computed_at, composite }) =>
    comparable && computed_at && composite !== null ? [{ time: computed_at, score: composite }] : [],
  );
  return points.length > 1 ? <Trend points={points} /> : otherwise;
}
