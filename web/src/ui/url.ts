import { useCallback } from "react";
import { useSearchParams } from "react-router";

/** Changes some of the URL's parameters. Null or an empty text removes one. */
export function useSetParams() {
  const [, setParams] = useSearchParams();
  return useCallback(
    (changes: Record<string, string | null>, replace = true) => {
      // The router's own copy is stale when two changes come in one event.
      const next = new URLSearchParams(window.location.search);
      for (const [name, value] of Object.entries(changes)) {
        if (value) next.set(name, value);
        else next.delete(name);
      }
      setParams(next, { replace });
    },
    [setParams],
  );
}

/** State that lives in the URL, so that every view can be linked to. */
export function useParam(name: string, fallback = ""): [string, (value: string) => void] {
  const [params] = useSearchParams();
  const set = useSetParams();
  return [params.get(name) ?? fallback, (value) => set({ [name]: value === fallback ? null : value })];
}

export function assetUrl(ref: string, tab?: string): string {
  return `/asset?${new URLSearchParams({ ref, ...(tab && { tab }) })}`;
}

export function canvasUrl(ref: string, mode: "focus" | "impact" = "focus"): string {
  return `/canvas?${new URLSearchParams({ [mode]: ref })}`;
}
