import { useSyncExternalStore } from "react";

export type Theme = "light" | "dark";
const listeners = new Set<() => void>();
const system = matchMedia("(prefers-color-scheme: dark)");

function current(): Theme {
  return (localStorage.getItem("theme") ?? (system.matches ? "dark" : "light")) === "dark" ? "dark" : "light";
}

function apply(): void {
  document.documentElement.dataset.theme = current();
  listeners.forEach((listener) => listener());
}

export function setTheme(theme: Theme): void {
  localStorage.setItem("theme", theme);
  apply();
}

// Chromium drops the event for a change of `system` if a render has read it first.
const applied = () => document.documentElement.dataset.theme as Theme;

export function useTheme(): Theme {
  return useSyncExternalStore((listener) => {
    listeners.add(listener);
    return () => listeners.delete(listener);
  }, applied);
}

/** A colour of tokens.css, for what is drawn on a canvas. */
export function token(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

system.addEventListener("change", apply);
apply();
