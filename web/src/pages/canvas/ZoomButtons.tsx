import { Maximize, Minus, Plus } from "lucide-react";
import type { RefObject } from "react";

import type { Picture } from "./placing";

export function ZoomButtons({ picture }: { picture: RefObject<Picture | null> }) {
  return (
    <div className="zoom-buttons" role="group" aria-label="Zoom">
      <button type="button" aria-label="Zoom in" onClick={() => picture.current?.zoom(1.5)}>
        <Plus size={15} />
      </button>
      <button type="button" aria-label="Zoom out" onClick={() => picture.current?.zoom(1 / 1.5)}>
        <Minus size={15} />
      </button>
      <button type="button" aria-label="Fit the picture" onClick={() => picture.current?.fit()}>
        <Maximize size={14} />
      </button>
    </div>
  );
}
