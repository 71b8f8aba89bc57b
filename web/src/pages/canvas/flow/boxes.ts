/** From a scene to the boxes of the flow, each in its stage. */

import { words } from "../../../ui/format";
import { familyOf } from "../../../ui/kinds";
import type { Asset, Link } from "../estate";
import { type Scene, isContainer } from "../scene";
import type { View } from "../view";
import { type Weights, stagesOf, weigh } from "./stages";

export interface Box {
  key: string;
  title: string;
  /** Work stands under the stage that it writes, and its edges would only repeat the lineage. */
  role: "data" | "work" | "consumer" | "apart";
  stage: number;
  members: Asset[];
  /** The schema or the catalog that it stands for. */
  head?: Asset;
  /** Of a box that holds only some of a catalog's schemas. */
  schemas?: Asset[];
  /** A filter hides some of what it stands for. */
  isPart?: boolean;
}

export interface Boxed {
  boxes: Box[];
  boxOf: Map<Asset, Box>;
  /** The edges along which data flows from box to box. */
  steps: Link[];
}

export type Folding = Pick<View, "fold" | "opened" | "closed">;

// Past these, a catalog's schemas share a box in each stage, and neighbouring stages are joined.
export const MOST_SCHEMAS = 48;
const MOST_STAGES = 5;
// No data flows along these.
const ASIDE = new Set(["runsOn", "triggers", "isMaskedBy", "isFilteredBy", "exposes", "contains"]);
const FAMILIES: Record<string, string> = {
  consumer: "Queries, alerts and apps",
  sharing: "Sharing",
  ai: "AI",
  compute: "Compute",
};

export function boxed({ assets, links }: Scene, { fold, opened, closed }: Folding): Boxed {
  const boxes = new Map<string, Box>();
  const boxOf = new Map<Asset, Box>();
  function put(asset: Asset, key: string, role: Box["role"], title: string, head?: Asset): Box {
    let box = boxes.get(key);
    if (!box) boxes.set(key, (box = { key, title, role, stage: 0, members: [], head }));
    box.members.push(asset);
    boxOf.set(asset, box);
    return box;
  }

  const flows = links.filter(({ kind }) => !ASIDE.has(kind));
  const fed = new Set(flows.map(({ to }) => to));
  const isShut = ({ ref }: Asset) => closed.includes(ref) || (fold === "catalogs" && !opened.includes(ref));
  const workers: Asset[] = [];
  for (const asset of assets) {
    const [family, catalog] = [familyOf(asset.type), (asset.parent ?? asset.keeper)?.parent];
    const head = catalog && isShut(catalog) ? catalog : asset.parent;
    if (isContainer(asset)) continue;
    if (head) put(asset, head.iri, "data", titleOf(head), head);
    else if (family === "work") workers.push(asset);
    else if (family === "data") {
      const place = /^[\w+]+:\/\/[^/]+/.exec(asset.name)?.[0] ?? plural(asset.type);
      put(asset, `${place} ${fed.has(asset)}`, "data", place);
    } else if (asset.type === "Dashboard") put(asset, "dashboards", "consumer", "Dashboards");
    else if (!asset.ref) put(asset, asset.type, "consumer", asset.type === "Gap" ? "Not seen" : "Readers");
    else put(asset, family, "consumer", FAMILIES[family] ?? "");
  }

  const work = workOf(workers, flows);
  const steps = [
    ...flows.filter(({ from, to }) => !work.has(from) && !work.has(to)),
    ...bridges(work, flows),
  ];
  const data = [...boxes.values()].filter(({ role }) => role === "data");
  const linked = stage(data, steps, flows, boxOf);
  if (!fold && data.filter(({ head }) => head?.type === "Schema").length > MOST_SCHEMAS) {
    const depth = data.reduce((most, box) => Math.max(most, box.stage + 1), MOST_STAGES);
    for (const box of data) box.stage = Math.floor((box.stage * MOST_STAGES) / depth);
    for (const alike of sharingACatalog(data, opened)) {
      const [first] = alike as [Box];
      const catalog = first.head?.parent as Asset;
      for (const { key, members } of alike) {
        boxes.delete(key);
        for (const asset of members) put(asset, `${first.key} and more`, first.role, catalog.name, catalog);
      }
      const schemas = alike.flatMap(({ head }) => head ?? []);
      Object.assign(boxes.get(`${first.key} and more`) as Box, { stage: first.stage, schemas });
    }
  }

  const last = stageOfConsumers([...boxes.values()].filter(({ role }) => role === "data"));
  const writing = (worker: Asset) =>
    (work.get(worker)?.writes ?? []).reduce((most, asset) => {
      const box = boxOf.get(asset);
      return box?.role === "data" ? Math.max(most, box.stage) : most;
    }, -1);
  // A job that only starts a pipeline stands with it.
  const starts = new Map(links.filter(({ kind }) => kind === "triggers").map(({ from, to }) => [to, from]));
  for (const [worker, { reads, writes }] of work) {
    const at = writing(writes.length ? worker : (starts.get(worker) ?? worker));
    if (at >= 0) put(worker, `work ${at}`, "work", "Jobs that write here").stage = at;
    else if (!reads.length || writes.length) put(worker, "work", "apart", "Other jobs");
    else {
      linked.add(put(worker, "readers", "consumer", "Jobs that read"));
      for (const read of reads) steps.push(read);
    }
  }
  for (const box of boxes.values()) {
    if (box.role !== "consumer") continue;
    const types = new Set(box.members.map(({ type }) => type));
    if (types.size === 1 && box.key in FAMILIES) box.title = plural([...types].join());
    if (linked.has(box)) box.stage = last;
    else box.role = "apart";
  }
  return { boxes: [...boxes.values()], boxOf, steps };
}

function titleOf({ ref, name, parent }: Asset): string {
  return ref.includes(":") ? [parent?.name, name].filter(Boolean).join(".") : ref;
}

function plural(type: string): string {
  return `${words(type).replace(/y$/, "ie")}s`;
}

type Work = Map<Asset, { reads: Link[]; writes: Asset[] }>;

function workOf(workers: Asset[], flows: Link[]): Work {
  const work: Work = new Map(workers.map((worker) => [worker, { reads: [], writes: [] }]));
  for (const link of flows) {
    work.get(link.to)?.reads.push(link);
    if (link.kind !== "uses") work.get(link.from)?.writes.push(link.to);
  }
  return work;
}

/** Where only a job says what a table is made from, its inputs are the possible sources: one of each schema. */
function bridges(work: Work, flows: Link[]): Link[] {
  const explained = new Set<Asset>();
  for (const { from, to } of flows) if (!work.has(from)) explained.add(to);
  const oneOfEach = (assets: Asset[]) => [
    ...new Map(assets.map((each) => [each.parent ?? each.type, each])).values(),
  ];
  return [...work.values()].flatMap(({ reads, writes }) =>
    oneOfEach(writes.filter((to) => !explained.has(to))).flatMap((to) =>
      oneOfEach(reads.map(({ from }) => from)).map((from) => ({ from, to, kind: "", current: false })),
    ),
  );
}

/** Gives each box of data its stage, or sets it apart. Returns the boxes that data is seen to pass. */
function stage(data: Box[], steps: Link[], flows: Link[], boxOf: Map<Asset, Box>): Set<Box | undefined> {
  const weights: Weights<Box> = new Map();
  for (const { from, to, current } of steps) {
    const [source, target] = [boxOf.get(from), boxOf.get(to)];
    if (source !== target && source?.role === "data" && target?.role === "data")
      weigh(weights, source, target, current ? 1 : 0.1);
  }
  const linked = new Set<Box | undefined>();
  for (const { from, to } of flows) {
    const source = boxOf.get(from);
    if (!source || source.role === "data") linked.add(source).add(boxOf.get(to));
  }
  // A short chain would have its gold among the others' silver, so none stands before most of its like.
  const likeOf = ({ head, key }: Box) => head?.layer ?? head?.parent?.iri ?? key;
  const sizes: Weights<string | number> = new Map();
  for (const [box, at] of stagesOf(weights)) weigh(sizes, likeOf(box), at, box.members.length);
  const usual = (box: Box) =>
    Number([...(sizes.get(likeOf(box)) ?? [])].sort(([, a], [, b]) => b - a)[0]?.[0] ?? 0);
  const stages = stagesOf(weights, usual);
  for (const box of data) {
    box.stage = stages.get(box) ?? usual(box);
    if (!linked.has(box)) Object.assign(box, { role: "apart", stage: 0 });
  }
  return linked;
}

/** After all data. A last stage that holds very little, such as a sandbox, is not worth a column of its own. */
function stageOfConsumers(data: Box[]): number {
  const last = data.reduce((most, { stage }) => Math.max(most, stage), -1);
  const size = (boxes: Box[]) => boxes.reduce((sum, { members }) => sum + members.length, 0);
  const ends = data.filter(({ stage }) => stage === last);
  return last >= 3 && ends.length <= 3 && size(ends) < size(data) / 20 ? last : last + 1;
}

function sharingACatalog(data: Box[], opened: string[]): Box[][] {
  const groups = new Map<string, Box[]>();
  for (const box of data) {
    const catalog = box.head?.parent;
    if (!catalog || opened.includes(catalog.ref)) continue;
    const key = `${catalog.iri} ${box.role} ${box.stage}`;
    if (!groups.get(key)?.push(box)) groups.set(key, [box]);
  }
  return [...groups.values()].filter(({ length }) => length > 1);
}
