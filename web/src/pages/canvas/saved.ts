/** Saved views stay in this browser, apart for each workspace. */

import { useState } from "react";

import { useStatus } from "../../api/status";
import type { Camera, Moved } from "./placing";

export interface SavedView {
  query: string;
  moved: Moved;
  camera?: Camera;
}

// The number is the format's version.
const keyOf = (workspace?: string) => `canvas-views-1 ${workspace}`;

export function useSavedViews() {
  const key = keyOf(useStatus().data?.workspace);
  const [views, setViews] = useState(() => read(key));
  const [error, setError] = useState<Error | null>(null);
  /** Another tab may have saved one meanwhile. */
  function replace(query: string, by: SavedView[]) {
    const next = [...by, ...read(key).filter((view) => view.query !== query)];
    setViews(next);
    try {
      localStorage.setItem(key, JSON.stringify(next));
      setError(null);
    } catch {
      setError(new Error("The browser has no room to keep this view. Delete some, or keep its address."));
    }
  }
  return {
    views,
    error,
    save: (view: SavedView) => replace(view.query, [view]),
    remove: (query: string) => replace(query, []),
  };
}

function read(key: string): SavedView[] {
  try {
    const views = JSON.parse(localStorage.getItem(key) ?? "[]") as SavedView[];
    return views.filter((view) => typeof view.query === "string" && view.moved);
  } catch {
    return [];
  }
}
