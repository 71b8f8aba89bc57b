/** Small estates for the unit tests, written as edges. */

import { type Asset, type Link, keepPaths } from "./estate";

const TYPES: Record<string, string> = { job: "Job", dashboard: "Dashboard", s3: "StoragePath" };

/** Each line is a name, or `from > to`; `from ~ to` is not current. `a.b.c` is a table, with its schema and catalog. */
export function estateOf(...lines: string[]) {
  const byRef = new Map<string, Asset>();
  function find(ref: string): Asset {
    const [kind = "", id] = ref.split(":");
    const parts = id ? [kind === "s3" ? ref : id] : ref.split(".");
    const parent = parts.length > 1 ? find(parts.slice(0, -1).join(".")) : undefined;
    const type = (id ? TYPES[kind] : ["Catalog", "Schema", "Table"][parts.length - 1]) as string;
    if (!byRef.has(ref)) byRef.set(ref, { iri: ref, ref, name: parts.at(-1) as string, type, parent });
    return byRef.get(ref) as Asset;
  }
  const links = lines.flatMap<Link>((line) => {
    const [from, to] = line.split(/ [>~] /).map(find);
    return from && to ? { from, to, kind: "feedsInto", current: line.includes(">") } : [];
  });
  keepPaths(links);
  return { assets: [...byRef.values()], links, find };
}
