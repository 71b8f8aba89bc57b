import { useId } from "react";

import { count } from "../../../ui/format";
import type { Point } from "../placing";
import type { Box } from "./boxes";
import { type Route, pathThrough } from "./routes";
import type { OwnEdge } from "./sight";

interface Props {
  routes: Route[];
  scale: number;
  /** Its bundles stand out, with their numbers of edges. */
  lit?: Box;
  /** Those of single assets, over which the bundles fade. */
  own?: OwnEdge[];
}

const SCALE_FOR_COUNTS = 1.4;

// Styles are inline, as the PNG takes no style sheet for SVG.
export function Edges({ routes, scale, lit, own }: Props) {
  const arrow = useId();
  const heaviest = Math.max(12, ...routes.map(({ bundle }) => bundle.count));
  return (
    <svg className="flow-edges" aria-hidden>
      <marker
        id={arrow}
        markerUnits="userSpaceOnUse"
        markerWidth={7}
        markerHeight={8}
        refX={7}
        refY={4}
        orient="auto"
      >
        <path d="M0 0L7 4L0 8z" style={{ fill: "var(--accent)" }} />
      </marker>
      {routes.map(({ bundle, points, isTurned }) => {
        const share = Math.sqrt(bundle.count / heaviest);
        const isLit = bundle.from === lit || bundle.to === lit;
        const isFaded = own || (lit && !isLit);
        const [from, to] = (bundle.to === lit ? points.slice(0, 2) : points.slice(-2)) as [Point, Point];
        const hasCount = isLit || (!isFaded && scale >= SCALE_FOR_COUNTS && bundle.count > 1);
        return (
          <g key={`${bundle.from.key}\n${bundle.to.key}`}>
            <path
              className="bundle"
              d={pathThrough(points, scale)}
              markerEnd={isTurned && !isFaded ? `url(#${arrow})` : undefined}
              style={{
                fill: "none",
                stroke: "var(--data)",
                strokeWidth: Math.max(1, 8 * share - 1.5),
                strokeOpacity: isLit ? 0.8 : isFaded ? 0.07 : 0.16 + 0.26 * share,
                strokeDasharray: bundle.current ? undefined : "5 4",
              }}
            />
            {hasCount && (
              <text
                x={((from.x + to.x) / 2) * scale}
                y={((from.y + to.y) / 2) * scale + 4}
                textAnchor="middle"
                style={{
                  fill: "var(--text)",
                  stroke: "var(--page)",
                  strokeWidth: 3,
                  paintOrder: "stroke",
                  fontSize: 11,
                }}
              >
                {count(bundle.count)}
              </text>
            )}
          </g>
        );
      })}
      {own?.map(({ ends, current }, place) => (
        <path
          key={place}
          className="own"
          d={pathThrough(ends)}
          markerEnd={`url(#${arrow})`}
          style={{
            fill: "none",
            stroke: "var(--accent)",
            strokeWidth: 1.3,
            strokeDasharray: current ? undefined : "5 4",
          }}
        />
      ))}
    </svg>
  );
}
