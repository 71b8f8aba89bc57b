import { BaseEdge, type Edge, type EdgeProps, getBezierPath } from "@xyflow/react";

import type { Point } from "./placing";
import { CARD } from "./ranking";

/** An edge that skips ranks goes through the gaps that the layout left for it, and not behind their cards. */
export function RoutedEdge(props: EdgeProps<Edge<{ gaps: Point[]; isSideways: boolean }>>) {
  const { sourceX, sourceY, targetX, targetY, sourcePosition, targetPosition, data } = props;
  const { style, label, labelStyle, labelBgStyle, markerEnd } = props;
  const [across, down] = data?.isSideways ? [CARD.width / 2, 0] : [0, CARD.height / 2];
  const gaps = data?.gaps ?? [];
  const starts = [{ x: sourceX, y: sourceY }, ...gaps.map(({ x, y }) => ({ x: x + across, y: y + down }))];
  const ends = [...gaps.map(({ x, y }) => ({ x: x - across, y: y - down })), { x: targetX, y: targetY }];
  const curves = starts.map(({ x, y }, place) => {
    const end = ends[place] as Point;
    return getBezierPath({
      sourceX: x,
      sourceY: y,
      targetX: end.x,
      targetY: end.y,
      sourcePosition,
      targetPosition,
    });
  });
  const path = curves.map(([curve], place) => (place ? curve.replace("M", "L") : curve)).join(" ");
  const { x: labelX, y: labelY } = gaps[0] ?? { x: sourceX, y: sourceY };
  return <BaseEdge {...{ path, labelX, labelY, style, label, labelStyle, labelBgStyle, markerEnd }} />;
}
