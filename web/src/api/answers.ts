/** The answers that several pages show, so that each is fetched once. */

import { type Reply, type Schemas, api, useApi, useNamedQuery } from "./client";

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

/** Since the scan before, if there is one. */
export function useLatestDiff() {
  const scans = useScans().data?.filter((scan) => !scan.aside) ?? [];
  return useApi(["diff"], () => api.GET("/api/v1/diff"), { enabled: scans.length > 1 });
}

export function useMonths(by?: string) {
  const ask = () => api.GET("/api/v1/cost/months", { params: { query: { by } } });
  return useApi(["months", by], ask, { placeholderData: (earlier) => earlier });
}

export function useWorkspaces() {
  return useApi(["workspaces"], () => api.GET("/api/v1/workspaces"));
}

export type CoverageRow = Schemas["Gap"] & { stale: boolean; read_at: string | null };

export function useCoverage(enabled = true) {
  return useNamedQuery<CoverageRow>("coverage", {}, enabled);
}

export interface RuleRow {
  rule: string;
  group: string;
  severity: "violation" | "warning" | "info";
  deduction: number | null;
  enabled: boolean;
  checked: number;
  failed: number;
  waived: number;
  not_evaluated: number;
  reason: string | null;
  description: string | null;
  alias_of: string | null;
}
