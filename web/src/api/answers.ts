/** The answers that several pages show, so that each is fetched once. */

import { type Reply, type Schemas, api, useApi } from "./client";

export type CostQuestion = Partial<Record<"by" | "month" | "compare" | "team" | "resource", string>> & {
  limit?: number;
};

export function useCost(query: CostQuestion = {}, enabled = true) {
  const ask = () => api.GET("/api/v1/cost", { params: { query } }) as Reply<Schemas["Cost"]>;
  return useApi(["cost", query], ask, { enabled });
}

export function useBriefScorecard() {
  return useApi(["scorecard"], () =>
    api.GET("/api/v1/scorecard", { params: { query: { top_offenders: 1 } } }),
  );
}

export function useOrphans(limit?: number) {
  return useApi(["orphans", limit], () => api.GET("/api/v1/orphans", { params: { query: { limit } } }));
}

export function useScans() {
  return useApi(["scans"], () => api.GET("/api/v1/scans"));
}

export interface RuleRow {
  rule: string;
  group: string;
  severity: "violation" | "warning" | "info";
  deduction: number | null;
  enabled: boolean;
  checked: number;
  failed: number;
  not_evaluated: number;
  reason: string | null;
  description: string | null;
  alias_of: string | null;
}
