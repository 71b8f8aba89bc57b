import { type Schemas, api, useApi } from "./client";

export type Status = Schemas["Status"];
const RANKS = ["viewer", "editor", "admin"];

export function isRunning(job: Schemas["ScanJob"] | null | undefined): boolean {
  return job?.state === "running" || job?.state === "queued";
}

export function useStatus() {
  return useApi(["status"], () => api.GET("/api/v1/status"), {
    refetchInterval: ({ state: { data } }) => {
      if (!data) return false;
      return isRunning(data.job) || data.is_judging ? 700 : 5000;
    },
  });
}

/** Whether the caller has this role or a higher one. */
export function useCan(role: "editor" | "admin"): boolean {
  return RANKS.indexOf(useStatus().data?.caller.role ?? "") >= RANKS.indexOf(role);
}

/** The first scan shows the inventory early, and then reads the rest. */
export function useIsFirstScan(): boolean {
  const job = useStatus().data?.job;
  return isRunning(job) && Boolean(job?.has_graph) && !job?.scan;
}
