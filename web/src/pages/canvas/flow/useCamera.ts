import { type RefObject, useState } from "react";

import { type Pose, opening, poseOf, revealing, whole } from "../opening";
import type { Camera, Point, Rect, Size } from "../placing";
import type { Box } from "./boxes";
import type { Chart } from "./chart";
import type { Laid } from "./columns";
import { zoomToName } from "./rows";

export interface Measured {
  frame: RefObject<HTMLDivElement | null>;
  /** What the layout is made for: the frame's size when `measure` was last called. */
  room: Size;
  measure: () => void;
}

export function sizeOf({ current }: RefObject<HTMLElement | null>): Size {
  return { width: current?.clientWidth ?? 0, height: current?.clientHeight ?? 0 };
}

/** Another filter makes another chart, which opens afresh: at the saved camera, or around the subject. */
export function useCamera(
  flow: Chart,
  laid: Laid,
  { frame, room, measure }: Measured,
  subject?: Rect,
  saved?: Camera,
) {
  const bounds = { x: 0, y: 0, width: laid.width, height: laid.height };
  const [held, setHeld] = useState<{ flow?: Chart; subject?: Rect; pose?: Pose }>({});
  if (held.flow !== flow) setHeld({ flow, subject, pose: saved && poseOf(saved, room) });
  const pose = held.pose ?? opening(bounds, room, held.subject);
  const move = (change: (from: Pose) => Pose) =>
    setHeld((was) => ({ ...was, pose: change(was.pose ?? pose) }));
  const pan = (by: Point) => move(({ x, y, zoom }) => ({ x: x + by.x, y: y + by.y, zoom }));
  const nearest = (box: Box) => zoomToName(laid.rects.get(box) as Rect, box.members.length);
  return {
    pose,
    pan,
    camera() {
      const [{ width, height }, { x, y, zoom }] = [sizeOf(frame), pose];
      return held.pose && { x: (width / 2 - x) / zoom, y: (height / 2 - y) / zoom, zoom };
    },
    zoom(factor: number, at: Point = { x: sizeOf(frame).width / 2, y: sizeOf(frame).height / 2 }) {
      const [least, most] = [
        Math.min(0.5, whole(bounds, room).zoom),
        Math.max(3, ...flow.boxes.map(nearest)),
      ];
      move(({ x, y, zoom }) => {
        const by = Math.min(most, Math.max(least, zoom * factor)) / zoom;
        return { x: at.x - (at.x - x) * by, y: at.y - (at.y - y) * by, zoom: zoom * by };
      });
    },
    enlarge(box: Box) {
      const zoom = Math.max(nearest(box), pose.zoom);
      move(() => opening(laid.rects.get(box) as Rect, sizeOf(frame), undefined, { least: zoom, most: zoom }));
    },
    fit() {
      measure();
      // Where not all can be read at once, fitting shows all.
      const all = whole(bounds, sizeOf(frame));
      setHeld({ flow, pose: all.zoom < opening(bounds, sizeOf(frame)).zoom ? all : undefined });
    },
    goTo: (rect: Rect) => move(() => revealing(opening(bounds, room, rect), rect, sizeOf(frame))),
    /** A panel must not cover what is chosen. With nothing chosen or moved, the layout takes the new room. */
    settle(chosen?: Rect) {
      if (!chosen) return held.pose || measure();
      const next = revealing(pose, chosen, sizeOf(frame));
      if (pose.zoom <= 1 && (next.x !== pose.x || next.y !== pose.y)) move(() => next);
    },
    reveal(element: Element) {
      const [own, around] = [element, frame.current as Element].map((each) =>
        each.getBoundingClientRect(),
      ) as [DOMRect, DOMRect];
      const rect = { x: own.x - around.x, y: own.y - around.y, width: own.width, height: own.height };
      const by = revealing({ x: 0, y: 0, zoom: 1 }, rect, around);
      if (by.x || by.y) pan(by);
    },
  };
}
