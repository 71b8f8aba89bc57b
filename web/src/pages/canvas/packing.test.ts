import { expect, test } from "vitest";

import { packed, stagesIn } from "./packing";
import { estateOf } from "./testing";

test("the dots' boxes go from sources to consumers, whatever their names and sizes", () => {
  const estate = estateOf(
    ...Array.from({ length: 30 }, (_, number) => `gold.a.t${number}`),
    "tin.s.t > job:1",
    "gold.a.t0 > dashboard:1",
    "gold.z.t > gold.a.t0",
    "silver.s.t > gold.z.t",
    "tin.s.t > silver.s.t",
    "s3://in/x > tin.s.t",
  );
  for (const layout of ["down", "right"] as const) {
    const frames = packed(estate.assets, layout, stagesIn(estate)).frames.toSorted((one, other) =>
      layout === "down" ? one.y - other.y || one.x - other.x : one.x - other.x || one.y - other.y,
    );
    const within = (catalog?: string) =>
      frames.filter(({ head }) => head?.parent?.name === catalog).map(({ title }) => title);
    expect(within()).toEqual(["Storage path", "tin", "silver", "gold", "Dashboard", "Job"]);
    expect(within("gold")).toEqual(["z", "a"]);
  }
});
