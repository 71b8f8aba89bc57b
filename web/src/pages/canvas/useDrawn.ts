import { useMemo } from "react";

import { useAsset } from "../asset/useAsset";
import { useImpact } from "../asset/Impact";
import type { Annotations, Estate } from "./estate";
import { impactScene } from "./impactScene";
import type { Marks } from "./marks";
import { packed } from "./packing";
import { MOST_CARDS, ranked } from "./ranking";
import {
  type Scene,
  around,
  collapsed,
  filtered,
  firstOf,
  isContainer,
  partOf,
  withContainment,
} from "./scene";
import type { Drawing, Fold, View } from "./view";

const NOTHING: Scene = { assets: [], links: [] };
const NOBODY_SAID: Annotations = new Map();
// More than these are too small to read at first sight.
const READABLE_CARDS = 100;

export const HAS_WEBGL = (() => {
  const context = document.createElement("canvas").getContext("webgl2");
  context?.getExtension("WEBGL_lose_context")?.loseContext();
  return Boolean(context);
})();

export type Drawn = ReturnType<typeof useDrawn>;

/** A view, worked out in steps. Each is kept while only the later ones change, so filtering moves nothing. */
export function useDrawn(estate: Estate, view: View, said: Annotations) {
  const { whole, impact, asked } = useWhole(estate, view);
  const filters = useSame({ search: view.search, tag: view.tag, hiddenTypes: view.hiddenTypes });
  const folds = useSame({ opened: view.opened, closed: view.closed });
  const hiddenLinks = useSame(view.hiddenLinks);
  const searchedNotes = view.search || view.tag ? said : NOBODY_SAID;
  const [matches, kept] = useMemo(
    () => filtered(whole, filters, searchedNotes),
    [whole, filters, searchedNotes],
  );

  const suits = whole.root && whole.assets.length <= MOST_CARDS ? "cards" : "overview";
  const drawing: Drawing = HAS_WEBGL ? (view.drawing ?? suits) : "cards";
  const isCards = drawing === "cards";
  const layout = view.layout ?? (isCards ? "right" : "down");
  const fold = view.fold ?? (isCards && !whole.root ? foldToFit(kept) : "none");
  const unfiltered = useMemo(() => collapsed(whole, fold, folds), [whole, fold, folds]);
  const shown = useMemo(
    () => (kept === whole ? unfiltered : collapsed(kept, fold, folds)),
    [kept, whole, unfiltered, fold, folds],
  );
  const fitting = useMemo(() => (isCards ? firstOf(shown, MOST_CARDS) : shown), [isCards, shown]);
  // A hidden container no longer hides what it holds, so that has no place in the unfiltered picture.
  const mustReflow =
    (isCards && unfiltered.assets.length > READABLE_CARDS) ||
    (unfiltered !== whole && view.hiddenTypes.length > 0);
  const laidOut = view.reflow || mustReflow ? fitting : unfiltered;
  const placing = useMemo(
    () => (isCards ? ranked(withEdges(laidOut), layout) : packed(laidOut.assets, layout)),
    [isCards, laidOut, layout],
  );
  const scene = useMemo(() => {
    const all = isCards ? withEdges(fitting) : fitting;
    return hiddenLinks.length
      ? { ...all, links: all.links.filter(({ kind }) => !hiddenLinks.includes(kind)) }
      : all;
  }, [isCards, fitting, hiddenLinks]);

  // Sums would make all else look cheap.
  const dearest = useMemo(
    () =>
      whole.assets.reduce((most, asset) => (isContainer(asset) ? most : Math.max(most, asset.cost ?? 0)), 0),
    [whole],
  );
  const { days, heat, dbus, cost } = view;
  const marks = useMemo<Marks>(
    () => ({ days, heat, dbus, cost, said, dearest, currency: estate.currency }),
    [days, heat, dbus, cost, said, dearest, estate],
  );
  return {
    ...{ view, whole, matches, kept, scene, placing, marks, drawing, layout, fold, impact, asked },
    isReflowed: laidOut !== unfiltered,
    leftOut: shown.assets.length - fitting.assets.length,
    /** Dragged places belong to this, and so outlast any filter. */
    arrangement: [drawing, layout, view.impact && "impact", view.impact || view.focus || view.part].join(" "),
  };
}

/** `asked` is the question that the picture waits for, if there is one. */
function useWhole(estate: Estate, { focus, impact: subject, part, steps }: View) {
  const impact = useImpact(subject);
  const answer = subject ? impact.data : undefined;
  // The server also knows columns, and other spellings of a name.
  const described = useAsset(subject || estate.find(focus) ? "" : focus);
  const { iri = "", fqn } = described.data ?? {};
  const table = fqn?.split(".").slice(0, 3).join(".") ?? "";
  const root = focus ? (estate.find(focus) ?? estate.find(iri) ?? estate.find(table)) : undefined;
  const whole = useMemo(() => {
    if (subject) return answer ? impactScene(answer, estate.find) : NOTHING;
    if (focus) return root ? around(estate, root, steps) : NOTHING;
    return partOf(estate, part);
  }, [estate, subject, answer, focus, root, steps, part]);
  const asked = subject ? impact : described;
  return { whole, impact: answer, asked: whole === NOTHING && !asked.data ? asked : undefined };
}

function foldToFit({ assets }: Scene): Fold {
  if (assets.length <= READABLE_CARDS) return "none";
  const outsideSchemas = assets.filter(({ parent }) => parent?.type !== "Schema");
  return outsideSchemas.length <= READABLE_CARDS ? "schemas" : "catalogs";
}

/** An impact has only the edges that it found. */
function withEdges(scene: Scene): Scene {
  return scene.certainty ? scene : withContainment(scene);
}

function useSame<T>(value: T): T {
  const text = JSON.stringify(value);
  return useMemo(() => JSON.parse(text) as T, [text]);
}
