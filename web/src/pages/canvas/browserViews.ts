/** The views that were saved in a browser, in format 1, apart for each workspace. */

import type { Camera, Moved } from "./placing";

type Shelf = Pick<Storage, "getItem" | "setItem" | "removeItem">;
interface Stored {
  query: string;
  moved: Moved;
  camera?: Camera;
}

const keyOf = (workspace: string) => `canvas-views-1 ${workspace}`;

/** Each one's id is what links to it have as `beside`. */
export function keptInBrowser(shelf: Shelf, workspace: string) {
  return read(shelf, workspace).map(({ query, moved, camera }) => ({
    id: `?${query}`,
    name: "",
    query: upgraded(query),
    moved,
    camera: camera ?? null,
  }));
}

export function forget(shelf: Shelf, workspace: string, id: string): void {
  const others = read(shelf, workspace).filter(({ query }) => `?${query}` !== id);
  if (others.length) shelf.setItem(keyOf(workspace), JSON.stringify(others));
  else shelf.removeItem(keyOf(workspace));
}

/** In that format the estate was drawn as dots unless it said otherwise, and places and camera are the dots'. */
function upgraded(query: string): string {
  const params = new URLSearchParams(query);
  if (!["as", "focus", "impact"].some((name) => params.get(name))) params.set("as", "overview");
  return params.toString();
}

function read(shelf: Shelf, workspace: string): Stored[] {
  try {
    const views = JSON.parse(shelf.getItem(keyOf(workspace)) ?? "[]") as Stored[];
    return views.filter((view) => typeof view?.query === "string" && view.moved);
  } catch {
    return [];
  }
}
