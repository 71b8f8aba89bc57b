import { type ReactNode, useMemo, useRef } from "react";
import { useNavigate } from "react-router";

import { count } from "../../ui/format";
import { assetUrl } from "../../ui/url";
import Cards from "./Cards";
import { NO_MARKS } from "./marks";
import type { Picture } from "./placing";
import { ranked } from "./ranking";
import { type Scene, firstOf } from "./scene";
import { ZoomButtons } from "./ZoomButtons";

const MOST = 40;

/** Cards within a page, each a way to its asset's `tab`. The children say how to read them. */
export function InlinePicture({ whole, tab, children }: { whole: Scene; tab?: string; children: ReactNode }) {
  const picture = useRef<Picture>(null);
  const navigate = useNavigate();
  const scene = useMemo(() => firstOf(whole, MOST), [whole]);
  const placing = useMemo(() => ranked(scene, "right"), [scene]);
  return (
    <>
      <div className="inline-picture" style={{ height: Math.min(560, Math.max(170, placing.height + 90)) }}>
        <Cards
          {...{ scene, placing, marks: NO_MARKS, moved: {}, selected: [] }}
          ref={picture}
          onSelect={([asset]) => asset && void navigate(assetUrl(asset.ref, tab))}
          isSideways
          isInline
        />
        <ZoomButtons picture={picture} />
      </div>
      <p className="muted small">
        {children}
        {whole !== scene && ` These are the nearest ${MOST} of ${count(whole.assets.length)}.`}
      </p>
    </>
  );
}
