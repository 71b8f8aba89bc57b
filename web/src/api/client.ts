import {
  type Query,
  type QueryClient,
  type UseQueryOptions,
  useMutation,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import createClient from "openapi-fetch";

import type { components, paths } from "./schema";

export type Schemas = components["schemas"];
export const api = createClient<paths>();

let shownWorkspace: string | undefined;

/** Each write names this workspace, so that it cannot land in one that somebody has just switched to. */
export function showWorkspace(name: string) {
  shownWorkspace = name;
}

api.use({
  onRequest({ request }) {
    if (request.method !== "GET" && shownWorkspace)
      request.headers.set("Lakegraph-Workspace", encodeURIComponent(shownWorkspace));
  },
});

export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, body: unknown) {
    const detail = (body as { detail?: unknown } | undefined)?.detail;
    super(typeof detail === "string" ? detail : `The server answered with status ${status}.`);
    this.status = status;
  }
}

export type Reply<T> = Promise<{ data?: T; error?: unknown; response: Response }>;

export async function unwrap<T>(reply: Reply<T>): Promise<T> {
  const { data, error, response } = await reply;
  if (!response.ok) throw new ApiError(response.status, error);
  return data as T;
}

/** It is asked again whenever a scan or an edit changes the graph. */
export function useApi<T>(
  key: unknown[],
  ask: () => Reply<T>,
  options?: Omit<UseQueryOptions<T>, "queryKey" | "queryFn">,
) {
  return useQuery<T>({ queryKey: key, queryFn: () => unwrap(ask()), ...options });
}

export interface Rows<Row> {
  rows: Row[];
  /** The sources that the answer rests on, and that were not read completely. */
  warnings: string | null;
}

export function useNamedQuery<Row>(name: string, values: Record<string, string> = {}, enabled = true) {
  return useQuery<Rows<Row>>({
    queryKey: ["query", name, values],
    enabled,
    queryFn: async () => {
      const response = await fetch(`/api/v1/queries/${name}?${new URLSearchParams(values)}`);
      const body: unknown = await response.json();
      if (!response.ok) throw new ApiError(response.status, body);
      return { rows: body as Row[], warnings: response.headers.get("Lakegraph-Warning") };
    },
  });
}

/** An answer that is on its way may be from before the change, so it is awaited and then asked for again. */
export function askAgain(cache: QueryClient, predicate?: (query: Query) => boolean) {
  const queries = cache.getQueryCache().findAll({ predicate });
  return Promise.all(
    queries.map(async (query) => {
      if (query.state.fetchStatus === "fetching") await Promise.allSettled([query.promise]);
      await cache.invalidateQueries({ predicate: (each) => each === query }, { cancelRefetch: false });
    }),
  );
}

/** An edit. All that is on the screen is asked for again after it. */
export function useEdit<Input, Output>(send: (input: Input) => Reply<Output>) {
  const cache = useQueryClient();
  return useMutation({
    mutationFn: (input: Input) => unwrap(send(input)),
    onSuccess: () => askAgain(cache),
  });
}
