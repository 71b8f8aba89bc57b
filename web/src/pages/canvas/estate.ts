/** The whole estate, as the canvas holds it. */

import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";

import { type Schemas, api, unwrap, useNamedQuery } from "../../api/client";

export interface Asset {
  iri: string;
  /** What to type to ask about it. Empty for a reader or a gap, which are drawn but are no assets. */
  ref: string;
  name: string;
  type: string;
  parent?: Asset;
  /** Of a storage path, the schema that it collapses with. */
  keeper?: Asset;
  owner?: string | null;
  comment?: string | null;
  tags?: string[];
  stub?: string | null;
  layer?: string | null;
  use?: string | null;
  failing?: boolean | null;
  heat?: string | null;
  activeWithin?: number | null;
  quietFor?: number;
  dbus?: number | null;
  cost?: number | null;
}

/** It points the way that data flows. `current` is false where the evidence is old or inferred. */
export interface Link {
  from: Asset;
  to: Asset;
  kind: string;
  current: boolean;
}

export interface Estate extends Pick<Schemas["CanvasGraph"], "currency" | "gaps" | "notes" | "basis"> {
  assets: Asset[];
  links: Link[];
  etag: string;
  find: (reference: string) => Asset | undefined;
}

export type Annotations = Map<string, { tags: string[]; note: string }>;

/** The graph's edges that point against the flow, and how each reads when it is turned. */
const TURNED: Record<string, string> = {
  readsFrom: "read by",
  derivedFrom: "selected by",
  queries: "queried by",
  indexesFrom: "indexed by",
  includes: "shared in",
  serves: "served by",
  embeddedBy: "embeds for",
  uses: "used by",
  runsOn: "runs",
  triggers: "triggered by",
  isFilteredBy: "filters",
  isMaskedBy: "masks",
};

export function linkWords(kind: string): string {
  return TURNED[kind] ?? kind.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
}

/** Its fqn, or its name where it is known by an id. */
export function fullName({ ref, name }: Pick<Asset, "ref" | "name">): string {
  return !ref || ref.includes(":") ? name : ref;
}

/** Edits do not change it, so it is mostly kept when all is asked for again. */
export function useEstate() {
  return useQuery({
    queryKey: ["graph"],
    queryFn: async ({ client, queryKey }) => {
      const held = client.getQueryData<Estate>(queryKey);
      const reply = api.GET("/api/v1/graph", { headers: { "If-None-Match": held?.etag } });
      const { response } = await reply;
      if (held && response.status === 304) return held;
      return unpacked(await unwrap(reply), response.headers.get("ETag") ?? "");
    },
    structuralSharing: false,
  });
}

/** Each storage path goes with the schema that it has most edges to. */
export function keepPaths(links: Link[]): void {
  const counts = new Map<string, number>();
  const most = new Map<Asset, number>();
  for (const { from, to } of links) {
    const [path, schema] = from.type === "StoragePath" ? [from, to.parent] : [to, from.parent];
    if (path.type !== "StoragePath" || !schema) continue;
    const key = `${path.iri} ${schema.iri}`;
    const edges = (counts.get(key) ?? 0) + 1;
    counts.set(key, edges);
    if (edges <= (most.get(path) ?? 0)) continue;
    most.set(path, edges);
    path.keeper = schema;
  }
}

export function useAnnotations() {
  const answer = useNamedQuery<{ iri: string; tags: string; note: string | null }>("annotations");
  const rows = answer.data?.rows;
  const said = useMemo<Annotations>(
    () =>
      new Map(
        rows?.map(({ iri, tags, note }) => [
          iri,
          { tags: tags.split(", ").filter(Boolean), note: note ?? "" },
        ]),
      ),
    [rows],
  );
  return { said, error: answer.error, isFetched: answer.isFetched };
}

function unpacked({ assets: columns, edges, ...rest }: Schemas["CanvasGraph"], etag: string): Estate {
  const assets = columns.iri.map<Asset>((iri, place) => ({
    iri,
    ref: columns.ref[place] as string,
    name: columns.name[place] as string,
    type: columns.type[place] as string,
    parent: undefined,
    owner: columns.owner[place],
    comment: columns.comment[place],
    tags: columns.tags[place],
    stub: columns.stub[place],
    layer: columns.layer[place],
    use: columns.use[place],
    failing: columns.failing[place],
    heat: columns.heat[place],
    activeWithin: columns.active_within[place],
    quietFor: columns.quiet_for[place],
    dbus: columns.dbus[place],
    cost: columns.cost[place],
  }));
  assets.forEach((asset, place) => (asset.parent = assets[columns.parent[place] ?? -1]));
  const links = edges.edge.map<Link>((kind, place) => {
    const source = assets[edges.source[place] as number] as Asset;
    const target = assets[edges.target[place] as number] as Asset;
    const current = edges.current[place] === true;
    return kind in TURNED
      ? { from: target, to: source, kind, current }
      : { from: source, to: target, kind, current };
  });
  keepPaths(links);
  const byRef = new Map(assets.map((asset) => [asset.ref, asset]));
  let byIri: Map<string, Asset> | undefined;
  function find(reference: string) {
    if (byRef.has(reference) || !reference.includes(":")) return byRef.get(reference);
    byIri ??= new Map(assets.map((asset) => [asset.iri, asset]));
    return byIri.get(reference);
  }
  return { assets, links, find, etag, ...rest };
}
