import type { Family } from "../../ui/kinds";

/** In the overview a family has a shape as well as a colour. */
export const SHAPES: Record<Family, "circle" | "square" | "triangle" | "diamond"> = {
  namespace: "square",
  data: "circle",
  work: "triangle",
  compute: "square",
  consumer: "diamond",
  ai: "triangle",
  sharing: "diamond",
};
