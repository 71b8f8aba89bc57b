/** What is typed and not yet saved. The browser keeps it, so it outlasts tabs, Back, a reload and others' edits. */

import { useSyncExternalStore } from "react";

import { useStatus } from "../api/status";

const PREFIX = "draft 1 ";
const DAYS_KEPT = 30;

interface Kept<T> {
  value: T;
  /** What was saved when the typing began. It is absent after one's own save, which changed that. */
  base?: T;
  at: number;
}

export interface Draft<T> {
  value: T;
  base: T;
  isChanged: boolean;
  /** Someone saved something else since the typing began. */
  isOvertaken: boolean;
  set: (value: T) => void;
  discard: () => void;
  /** Once `value` is saved. What was typed meanwhile stays. */
  settle: () => void;
}

const listeners = new Set<() => void>();
// For what a full or forbidden storage refuses.
const spare = new Map<string, string>();
export const same = (one: unknown, other: unknown) => JSON.stringify(one) === JSON.stringify(other);
const read = (key: string) => spare.get(key) ?? localStorage.getItem(key);

function write(key: string, kept?: Omit<Kept<unknown>, "at">) {
  const text = JSON.stringify({ ...kept, at: Date.now() });
  spare.delete(key);
  try {
    if (kept) localStorage.setItem(key, text);
    else localStorage.removeItem(key);
  } catch {
    spare.set(key, text);
  }
  listeners.forEach((listener) => listener());
}

function parsed<T>(text: string | null): Kept<T> | undefined {
  try {
    return JSON.parse(text ?? "") as Kept<T>;
  } catch {
    return undefined;
  }
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  addEventListener("storage", listener);
  return () => {
    listeners.delete(listener);
    removeEventListener("storage", listener);
  };
}

/** `name` says what is being edited. Never give it a secret. */
export function useDraft<T>(name: string, saved: T): Draft<T> {
  const status = useStatus().data;
  const key = PREFIX + JSON.stringify([status?.workspace, status?.caller.name, name]);
  const kept = parsed<T>(useSyncExternalStore(subscribe, () => read(key)));
  const [value, base] = [kept ? kept.value : saved, kept?.base ?? saved];
  const isChanged = !same(value, saved);
  return {
    value,
    base,
    isChanged,
    isOvertaken: isChanged && !same(base, saved),
    set: (typed) => write(key, same(typed, saved) ? undefined : { value: typed, base }),
    discard: () => write(key),
    settle() {
      const now = parsed<T>(read(key));
      write(key, !now || same(now.value, value) ? undefined : { value: now.value });
    },
  };
}

/** The properties of an input for one field of a draft. */
export function field<T extends Record<string, string>>(draft: Draft<T>, name: keyof T) {
  return {
    value: draft.value[name],
    onChange: ({ target }: { target: { value: string } }) =>
      draft.set({ ...draft.value, [name]: target.value }),
  };
}

for (const key of Object.keys(localStorage).filter((each) => each.startsWith(PREFIX)))
  if ((parsed(read(key))?.at ?? 0) < Date.now() - DAYS_KEPT * 86_400_000) localStorage.removeItem(key);
