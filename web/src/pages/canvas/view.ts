/** All that decides what is drawn. It is read from a URL's query, so that every view can be linked to. */

import { useCallback } from "react";
import { useSearchParams } from "react-router";

import { type Estate, fullName } from "./estate";

export const PARTS = { all: "All", catalog: "Catalog", compute: "Compute" };
export const DRAWINGS = { flow: "Flow", overview: "Dots", cards: "Cards" };
export const LAYOUTS = { down: "Top-down", right: "Left-right", lanes: "Swimlanes" };
export const FOLDS = { none: "Nothing", schemas: "Schemas", catalogs: "Catalogs" };
const ONLY = { unread: "nobody reads", failing: "failing jobs" };

export type Drawing = keyof typeof DRAWINGS;
export type Layout = keyof typeof LAYOUTS;
export type Fold = keyof typeof FOLDS;
export type View = ReturnType<typeof viewOf>;
export type Changes = Record<string, string | string[] | null>;

/** What is undefined is left to the canvas to choose. */
export function viewOf(query: string) {
  const params = new URLSearchParams(query);
  const oneOf = <T extends string>(name: string, options: Record<T, string>) =>
    Object.keys(options).find((key) => key === params.get(name)) as T | undefined;
  const whole = (name: string, most: number) =>
    Math.min(Math.max(Math.floor(Number(params.get(name))) || 0, 0), most);
  return {
    part: oneOf("part", PARTS) ?? "all",
    drawing: oneOf("as", DRAWINGS),
    layout: oneOf("layout", LAYOUTS),
    fold: oneOf("fold", FOLDS),
    opened: params.getAll("open"),
    closed: params.getAll("close"),
    focus: params.get("focus") ?? "",
    steps: whole("steps", 3) || 1,
    impact: params.get("impact") ?? "",
    search: params.get("q")?.trim() ?? "",
    reflow: params.has("reflow"),
    hiddenTypes: params.getAll("hide"),
    hiddenLinks: params.getAll("unlink"),
    only: oneOf("only", ONLY),
    tag: params.get("tag") ?? "",
    days: whole("days", 365),
    heat: params.get("heat") !== "off",
    dbus: params.has("dbus") ? params.get("dbus") !== "off" : undefined,
    cost: params.has("cost"),
  };
}

export const NO_FILTERS: Changes = { q: null, hide: null, tag: null, only: null, reflow: null };

/** The panel closes, to leave the picture its room. */
export function centredOn(what: "focus" | "impact", reference: string): Changes {
  const cleared = { focus: null, impact: null, as: null, fold: null, close: null, asset: null };
  return { ...NO_FILTERS, ...cleared, [what]: reference };
}

/** Without what only concerns the panels beside the picture. */
export function pictureQuery(params: URLSearchParams): string {
  const isOfPanels = (name: string) => ["asset", "tab", "beside"].includes(name) || name.includes(".");
  return new URLSearchParams([...params].filter(([name]) => !isOfPanels(name))).toString();
}

/** As `useSetParams`, with lists. A `step` can be undone with the browser's Back. */
export function useChange() {
  const [, setParams] = useSearchParams();
  return useCallback(
    (changes: Changes, step = false) => {
      const next = new URLSearchParams(window.location.search);
      for (const [name, value] of Object.entries(changes)) {
        next.delete(name);
        for (const each of [value].flat()) if (each) next.append(name, each);
      }
      setParams(next, { replace: !step });
    },
    [setParams],
  );
}

export function toggled(list: string[], item: string): string[] {
  return list.includes(item) ? list.filter((other) => other !== item) : [...list, item];
}

export function viewName(view: View, { find }: Pick<Estate, "find">): string {
  const reference = view.impact || view.focus;
  const subject = reference && find(reference);
  const name = subject ? fullName(subject) : reference;
  const parts = [
    name ? `${view.impact ? "Impact of" : "Around"} ${name}` : PARTS[view.part],
    view.only && ONLY[view.only],
    view.search && `“${view.search}”`,
    view.tag && `tagged ${view.tag}`,
    view.hiddenTypes.length > 0 && "some types",
    view.days > 0 && `${view.days} days`,
    view.cost && "cost",
    view.layout && LAYOUTS[view.layout].toLowerCase(),
  ];
  return parts.filter(Boolean).join(" · ");
}
