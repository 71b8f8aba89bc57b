import type { ReactNode } from "react";

import { day, percent } from "./format";

export interface Part {
  label: string;
  value: number;
  text: string;
  colour: string;
}

/** A whole in its parts. The legend carries the figures, so the colours need not be told apart. */
export function SplitBar({ parts }: { parts: Part[] }) {
  const whole = parts.reduce((sum, part) => sum + part.value, 0);
  return (
    <div className="stack">
      <div className="split" aria-hidden>
        {parts.map(
          (part) =>
            part.value > 0 && (
              <i key={part.label} style={{ flexGrow: part.value / whole, background: part.colour }} />
            ),
        )}
      </div>
      <ul className="legend">
        {parts.map((part) => (
          <li key={part.label}>
            <span className="muted small">
              <i style={{ background: part.colour }} /> {part.label} ·{" "}
              {percent(whole ? part.value / whole : 0)}
            </span>
            <strong>{part.text}</strong>
          </li>
        ))}
      </ul>
    </div>
  );
}

export interface Bar {
  label: ReactNode;
  value: number;
  text: string;
  colour?: string;
}

export function Bars({ bars, max }: { bars: Bar[]; max?: number }) {
  const longest = max ?? Math.max(...bars.map((bar) => bar.value), Number.MIN_VALUE);
  return (
    <ul className="bars">
      {bars.map((bar, index) => (
        <li key={index}>
          <span>{bar.label}</span>
          <span className="track" aria-hidden>
            <i style={{ width: `${(100 * Math.max(0, bar.value)) / longest}%`, background: bar.colour }} />
          </span>
          <span className="number">{bar.text}</span>
        </li>
      ))}
    </ul>
  );
}

export interface Point {
  time: string;
  score: number;
}

/** Scores from 0 to 100, one for each scan. */
export function Trend({ points }: { points: Point[] }) {
  const x = (index: number) => 30 + (280 * index) / Math.max(1, points.length - 1);
  const y = (score: number) => 66 - score * 0.6;
  return (
    <svg
      className="trend"
      viewBox="0 0 320 86"
      role="img"
      aria-label={`Scores: ${points.map((p) => p.score).join(", ")}`}
    >
      {[0, 50, 100].map((score) => (
        <g key={score}>
          <line x1={30} x2={310} y1={y(score)} y2={y(score)} />
          <text x={22} y={y(score) + 3} textAnchor="end">
            {score}
          </text>
        </g>
      ))}
      <polyline points={points.map((point, index) => `${x(index)},${y(point.score)}`).join(" ")} />
      {points.map((point, index) => (
        <circle key={index} cx={x(index)} cy={y(point.score)} r={3}>
          <title>{`${day(point.time)}: ${point.score}`}</title>
        </circle>
      ))}
      <text x={30} y={82}>
        {day(points[0]?.time)}
      </text>
      <text x={310} y={82} textAnchor="end">
        {day(points.at(-1)?.time)}
      </text>
    </svg>
  );
}
