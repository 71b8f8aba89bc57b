import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { type ReactNode, type RefObject, Suspense, lazy, useEffect, useMemo, useRef } from "react";

import { download } from "../../ui/download";
import { count, some } from "../../ui/format";
import { Answer, Empty, Failure, Loading } from "../../ui/states";
import type { Estate } from "./estate";
import { EXPORT_NOTE, exportCsv, exportJson } from "./exporting";
import { activityOf } from "./marks";
import type { Picture, PictureProps } from "./placing";
import type { Drawn } from "./useDrawn";
import { ZoomButtons } from "./ZoomButtons";

const Cards = lazy(() => import("./Cards"));
const Flow = lazy(() => import("./flow/Flow"));
const Overview = lazy(() => import("./Overview"));

// The first click opens the panel, and the picture must not move before the second.
const AFTER_A_DOUBLE_CLICK = 500;

interface Props extends Omit<PictureProps, "scene" | "placing" | "marks" | "ref"> {
  title: string;
  estate: Estate;
  drawn: Drawn;
  picture: RefObject<Picture | null>;
  /** Above the picture. */
  head?: ReactNode;
  /** What to do about an empty picture. */
  remedy?: ReactNode;
  /** Beside the picture, and below the head, which would otherwise wrap and move the picture. */
  aside?: ReactNode;
  /** Over the picture. */
  children?: ReactNode;
}

/** A picture, with what it holds and its exports. */
export function Pane({ title, estate, drawn, picture, head, remedy, aside, children, ...rest }: Props) {
  const { scene, placing, marks, asked } = drawn;
  const props = { ...rest, scene, placing, marks, ref: picture };
  const png = useMutation({
    mutationFn: async () => {
      const image = await picture.current?.png();
      if (!image) throw new Error("The browser could not make so large a picture. Make the window smaller.");
      download("canvas.png", image);
    },
  });
  const stage = useRef<HTMLDivElement>(null);
  useEffect(() => {
    let timer: number | undefined;
    const resizing = new ResizeObserver(() => {
      clearTimeout(timer);
      timer = window.setTimeout(() => picture.current?.settle(), AFTER_A_DOUBLE_CLICK);
    });
    resizing.observe(stage.current as HTMLElement);
    return () => {
      clearTimeout(timer);
      resizing.disconnect();
    };
  }, [picture]);
  const isEmpty = !scene.assets.length;
  return (
    <section className="pane" aria-label={title}>
      {head}
      <Failure error={png.error} />
      <div className="canvas-body">
        <div className="stage" ref={stage}>
          {asked ? (
            <div className="waiting">
              <Answer<unknown> of={asked}>{() => null}</Answer>
            </div>
          ) : isEmpty ? (
            <div className="waiting">
              <Empty
                title={drawn.whole.assets.length ? "No asset matches." : "The scan found no such assets."}
              >
                {remedy}
              </Empty>
            </div>
          ) : (
            <Suspense
              key={drawn.drawing}
              fallback={
                <div className="waiting">
                  <Loading />
                </div>
              }
            >
              {drawn.drawing === "cards" ? (
                <Cards {...props} isSideways={drawn.layout === "right"} />
              ) : drawn.flow ? (
                <Flow {...props} flow={drawn.flow} lastOpened={drawn.view.opened.at(-1)} />
              ) : (
                <Overview {...props} />
              )}
            </Suspense>
          )}
          {children}{" "}
        </div>
        {aside}
      </div>
      <footer className="row small">
        <ZoomButtons picture={picture} />
        <Tally drawn={drawn} />
        <div className="row push" role="group" aria-label="Export">
          <span className="muted export-note">{EXPORT_NOTE}</span>
          <Download size={13} className="muted" aria-hidden />
          <button
            type="button"
            className="quiet"
            disabled={isEmpty || png.isPending}
            onClick={() => png.mutate()}
          >
            PNG
          </button>
          <button
            type="button"
            className="quiet"
            disabled={isEmpty}
            onClick={() => exportJson(drawn, estate)}
          >
            JSON
          </button>
          <button
            type="button"
            className="quiet"
            disabled={!drawn.matches.length}
            onClick={() => exportCsv(drawn)}
          >
            CSV
          </button>
        </div>
      </footer>
    </section>
  );
}

function Tally({ drawn: { whole, matches, scene, marks, leftOut } }: { drawn: Drawn }) {
  const assets = useMemo(() => matches.filter(({ ref }) => ref), [matches]);
  const total = useMemo(() => whole.assets.filter(({ ref }) => ref).length, [whole]);
  const activity = useMemo(() => {
    if (!marks.days) return "";
    const tally = { active: 0, inactive: 0, unknown: 0 };
    for (const asset of assets) tally[activityOf(asset, marks.days)]++;
    const counts = Object.entries(tally).map(([state, number]) => `${count(number)} ${state}`);
    return `in ${some(marks.days, "day")}: ${counts.join(", ")}`;
  }, [assets, marks.days]);
  const hidden = [...(scene.inside?.values() ?? [])].reduce((sum, number) => sum + number, 0);
  const parts = [
    `${assets.length < total ? `${count(assets.length)} of ` : ""}${some(total, "asset")}`,
    `${some(scene.links.length, "edge")} seen`,
    hidden > 0 && `${count(hidden)} collapsed`,
    leftOut > 0 && `${count(leftOut)} not drawn`,
    activity,
  ];
  return (
    <span className="muted" role="status" aria-label="What is shown">
      {parts.filter(Boolean).join(" · ")}
    </span>
  );
}
