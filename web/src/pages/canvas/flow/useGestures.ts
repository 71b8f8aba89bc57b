import {
  type KeyboardEvent,
  type PointerEvent,
  type RefObject,
  useEffect,
  useEffectEvent,
  useRef,
} from "react";

import { PANS, type Point } from "../placing";

interface Moves {
  pan: (by: Point) => void;
  zoom: (factor: number, at?: Point) => void;
  fit: () => void;
  /** A click that was no drag, and on no button. */
  clear: () => void;
}

/** Dragging, the wheel and the keys, as handlers for the picture's element. */
export function useGestures(element: RefObject<HTMLElement | null>, { pan, zoom, fit, clear }: Moves) {
  const held = useRef<Point & { isDrag: boolean }>(null);
  const turn = useEffectEvent((event: WheelEvent) => {
    event.preventDefault();
    const { left, top } = (element.current as HTMLElement).getBoundingClientRect();
    const pixels = event.deltaY * (event.deltaMode ? 20 : event.ctrlKey ? 4 : 1);
    zoom(2 ** (-pixels / 400), { x: event.clientX - left, y: event.clientY - top });
  });
  useEffect(() => {
    // React's own listener is passive, and could not keep the page still.
    const watching = new AbortController();
    element.current?.addEventListener("wheel", (event) => turn(event), {
      passive: false,
      signal: watching.signal,
    });
    return () => watching.abort();
  }, [element]);

  return {
    onPointerDown({ button, clientX: x, clientY: y }: PointerEvent) {
      held.current = button ? null : { x, y, isDrag: false };
    },
    onPointerMove({ buttons, clientX: x, clientY: y, currentTarget, pointerId }: PointerEvent) {
      const from = held.current;
      if (!from || !buttons || (!from.isDrag && Math.hypot(x - from.x, y - from.y) < 4)) return;
      currentTarget.setPointerCapture(pointerId);
      held.current = { x, y, isDrag: true };
      pan({ x: x - from.x, y: y - from.y });
    },
    onPointerUp({ target }: PointerEvent) {
      if (held.current?.isDrag === false && !(target as Element).closest("button")) clear();
      held.current = null;
    },
    onKeyDown(event: KeyboardEvent) {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      const [across, down] = PANS[event.key] ?? [];
      const buttons = [...event.currentTarget.querySelectorAll("button")];
      const place = buttons.indexOf(event.target as HTMLButtonElement);
      if (down && place >= 0) buttons[place + down]?.focus();
      else if (event.key in PANS) pan({ x: -80 * (across ?? 0), y: -80 * (down ?? 0) });
      else if (event.key === "+" || event.key === "=") zoom(1.5);
      else if (event.key === "-") zoom(1 / 1.5);
      else if (event.key === "0") fit();
      else return;
      event.preventDefault();
    },
  };
}
