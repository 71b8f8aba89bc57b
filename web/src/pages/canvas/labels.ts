/** Words in a given width. A title or a number is whole or left out. Only an asset's name may be shortened. */

export type Measure = (text: string) => number;

/** As many whole parts as fit. The first have the first claim. */
export function wholeParts(parts: (string | false | undefined)[], room: number, measure: Measure): string[] {
  return parts.reduce<string[]>(
    (kept, part) => (part && measure([...kept, part].join(" · ")) <= room ? [...kept, part] : kept),
    [],
  );
}

/** It loses its middle, as names often differ only at the end, and never a part of a run of digits. */
export function shortened(name: string, room: number, measure: Measure): string {
  if (measure(name) <= room) return name;
  const pieces = name.match(/\d+|./gsu) ?? [];
  const cut = (kept: number) =>
    `${pieces.slice(0, Math.floor(kept / 2)).join("")}…${pieces.slice(pieces.length - Math.ceil(kept / 2)).join("")}`;
  let kept = Math.min(pieces.length - 1, Math.ceil((pieces.length * room) / measure(name)));
  while (kept > 0 && measure(cut(kept)) > room) kept--;
  return cut(kept);
}
