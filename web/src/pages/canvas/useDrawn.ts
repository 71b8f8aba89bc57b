import { useMemo } from "react";

import { useAsset } from "../asset/useAsset";
import { useImpact } from "../asset/Impact";
import type { Annotations, Asset, Estate } from "./estate";
import { boxed } from "./flow/boxes";
import { charted } from "./flow/chart";
import { impactScene } from "./impactScene";
import type { Marks } from "./marks";
import { packed, stagesIn } from "./packing";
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

let webGl: boolean | undefined;

/** It is asked only when dots are wanted, since a context is slow to make. */
function hasWebGl(): boolean {
  if (webGl !== undefined) return webGl;
  const context = document.createElement("canvas").getContext("webgl2");
  context?.getExtension("WEBGL_lose_context")?.loseContext();
  return (webGl = Boolean(context));
}

export type Drawn = ReturnType<typeof useDrawn>;

/** A view, worked out in steps. Each is kept while only the later ones change, so filtering moves nothing. */
export function useDrawn(estate: Estate, view: View, said: Annotations) {
  const { whole, impact, asked } = useWhole(estate, view);
  const filters = useSame({
    search: view.search,
    tag: view.tag,
    hiddenTypes: view.hiddenTypes,
    only: view.only,
  });
  const folds = useSame({ opened: view.opened, closed: view.closed });
  const folding = useSame({ ...folds, fold: view.fold });
  const hiddenLinks = useSame(view.hiddenLinks);
  const searchedNotes = view.search || view.tag ? said : NOBODY_SAID;
  const [matches, kept] = useMemo(
    () => filtered(whole, filters, searchedNotes),
    [whole, filters, searchedNotes],
  );

  const wished = view.drawing ?? suiting(whole, view);
  const drawing = wished === "overview" && !hasWebGl() ? "flow" : wished;
  const isFlow = drawing === "flow";
  const isCards = drawing === "cards";
  const layout = view.layout ?? (isCards ? "right" : "down");
  const fold = view.fold ?? (isCards && !whole.root ? foldToFit(kept) : "none");
  // The flow folds into boxes of its own, which still name what they hold.
  const unfiltered = useMemo(
    () => (isFlow ? whole : collapsed(whole, fold, folds)),
    [isFlow, whole, fold, folds],
  );
  const shown = useMemo(
    () => (kept === whole ? unfiltered : isFlow ? kept : collapsed(kept, fold, folds)),
    [isFlow, kept, whole, unfiltered, fold, folds],
  );
  const fitting = useMemo(() => (isCards ? firstOf(shown, MOST_CARDS) : shown), [isCards, shown]);
  // A hidden container no longer hides what it holds, so that has no place in the unfiltered picture.
  const mustReflow =
    isFlow ||
    (isCards && unfiltered.assets.length > READABLE_CARDS) ||
    (unfiltered !== whole && view.hiddenTypes.length > 0);
  const laidOut = view.reflow || mustReflow ? fitting : unfiltered;
  const stages = useMemo(() => stagesIn(drawing === "overview" ? whole : NOTHING), [drawing, whole]);
  const placing = useMemo(
    () =>
      isCards ? ranked(withEdges(laidOut), layout) : packed(isFlow ? [] : laidOut.assets, layout, stages),
    [isCards, isFlow, laidOut, layout, stages],
  );
  const scene = useMemo(() => {
    const all = isCards ? withEdges(fitting) : fitting;
    return hiddenLinks.length
      ? { ...all, links: all.links.filter(({ kind }) => !hiddenLinks.includes(kind)) }
      : all;
  }, [isCards, fitting, hiddenLinks]);

  const boxes = useMemo(() => (isFlow ? boxed(whole, folding) : undefined), [isFlow, whole, folding]);
  const flow = useMemo(() => boxes && charted(boxes, whole, scene), [boxes, whole, scene]);

  // Sums would make all else look cheap.
  const dearest = useMemo(
    () =>
      whole.assets.reduce((most, asset) => (isContainer(asset) ? most : Math.max(most, asset.cost ?? 0)), 0),
    [whole],
  );
  const { days, heat, cost } = view;
  // There is room for one amount, and at first sight of the estate for none.
  const dbus = !cost && (view.dbus ?? isCards);
  const marks = useMemo<Marks>(
    () => ({ days, heat, dbus, cost, said, dearest, currency: estate.currency }),
    [days, heat, dbus, cost, said, dearest, estate],
  );
  return {
    ...{ view, whole, matches, kept, scene, placing, marks, drawing, layout, fold, flow, impact, asked },
    canFold: (asset: Asset) => isContainer(asset) && !(isFlow && asset.parent),
    isClosed: (container: Asset) =>
      boxes ? boxes.boxes.some(({ head }) => head === container) : Boolean(scene.inside?.has(container)),
    lacksWebGl: wished !== drawing,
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

function suiting({ root, assets }: Scene, { part, layout }: View): Drawing {
  if (root ? assets.length <= MOST_CARDS : part === "compute" && assets.length <= READABLE_CARDS)
    return "cards";
  // No data flows through compute alone, and the flow has no other layout.
  return layout || (part === "compute" && !root) ? "overview" : "flow";
}

function foldToFit({ assets }: Scene): Fold {
  if (assets.length <= READABLE_CARDS) return "none";
  const outsideSchemas = assets.filter(({ parent, keeper }) => (parent ?? keeper)?.type !== "Schema");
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
