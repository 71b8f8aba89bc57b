import { useQuery } from "@tanstack/react-query";

import { type Schemas, api, unwrap } from "./client";

// So many keep the address within what proxies take.
const AT_ONCE = 40;
let open: { refs: string[]; labels: Promise<Record<string, Schemas["Label"]>> } | undefined;

/** All the links of a page ask in one request. */
async function labelOf(ref: string) {
  if (!open || open.refs.length >= AT_ONCE) {
    const refs: string[] = [];
    const labels = new Promise((resolve) => setTimeout(resolve)).then(() => {
      if (open?.refs === refs) open = undefined;
      return unwrap(api.GET("/api/v1/labels", { params: { query: { asset: refs } } }));
    });
    open = { refs, labels };
  }
  open.refs.push(ref);
  return (await open.labels)[ref] ?? null;
}

/** Null if the graph has no such asset. */
export function useLabel(ref: string) {
  return useQuery({ queryKey: ["label", ref], queryFn: () => labelOf(ref) }).data;
}
