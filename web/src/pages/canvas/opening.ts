/** Where a picture opens: whole if it can be read so, and otherwise readable around its subject. */

import type { Camera, Point, Rect, Size } from "./placing";

/** Where the layout's origin is on the screen, and the pixels for each of its units. */
export interface Pose extends Point {
  zoom: number;
}

// The smallest at which names of 12 pixels can still be read.
export const READABLE_ZOOM = 0.85;
const CLEAR = 16;

export function whole(bounds: Rect, room: Size): Pose {
  return opening(bounds, room, undefined, { least: 0, most: 1 });
}

/** What does not fit begins at the top left, or has the subject as near the middle as leaves no room empty. */
export function opening(
  bounds: Rect,
  room: Size,
  subject?: Rect,
  { least, most } = { least: READABLE_ZOOM, most: 1 },
): Pose {
  const zoom = Math.max(least, Math.min(room.width / bounds.width, room.height / bounds.height, most));
  function along(axis: "x" | "y", side: "width" | "height") {
    const [start, spare] = [0 - bounds[axis] * zoom, room[side] - bounds[side] * zoom];
    if (spare >= 0) return start + spare / 2;
    const centred = subject ? room[side] / 2 - (subject[axis] + subject[side] / 2) * zoom : start;
    return Math.max(start + spare, Math.min(start, centred));
  }
  return { x: along("x", "width"), y: along("y", "height"), zoom };
}

/** Moved as little as brings it into sight. */
export function revealing(pose: Pose, rect: Rect, room: Size): Pose {
  function along(axis: "x" | "y", side: "width" | "height") {
    const [start, end] = [rect[axis] * pose.zoom, (rect[axis] + rect[side]) * pose.zoom];
    if (pose[axis] + start < 0) return CLEAR - start;
    return pose[axis] + end > room[side] ? Math.max(room[side] - CLEAR - end, CLEAR - start) : pose[axis];
  }
  return { x: along("x", "width"), y: along("y", "height"), zoom: pose.zoom };
}

export function poseOf({ x, y, zoom }: Camera, { width, height }: Size): Pose {
  return { x: width / 2 - x * zoom, y: height / 2 - y * zoom, zoom };
}

export function overlaps(one: Rect, other: Rect): boolean {
  return (
    one.x < other.x + other.width &&
    other.x < one.x + one.width &&
    one.y < other.y + other.height &&
    other.y < one.y + one.height
  );
}
