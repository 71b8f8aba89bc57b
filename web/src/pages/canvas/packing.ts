/** The dots' layouts: grids in boxes, in the order of the flow. The same input gives the same picture. */

import { words } from "../../ui/format";
import { familyOf } from "../../ui/kinds";
import { FAMILY_ORDER, type Frame, type Placing, type Point, byType } from "./placing";
import type { Asset } from "./estate";
import { boxed } from "./flow/boxes";
import type { Scene } from "./scene";
import type { Layout } from "./view";

export const CELL = { width: 48, height: 36 };
const PAD = 8;
const GAP = 12;
export const TITLE = 34;
const SHAPE = 1.8;
// Room for a title, and a catalog's amount, to be whole when a small estate is first seen.
const LETTER = 15;
const LAST = Number.MAX_SAFE_INTEGER;

interface Block {
  width: number;
  height: number;
  stage?: number;
  put: (x: number, y: number) => void;
}

/** Each asset's stage in the flow, and a container's mean of those in it. Work, and what stands apart, have none. */
export function stagesIn(scene: Scene): Map<Asset, number> {
  const sums = new Map<Asset, [number, number]>();
  for (const { role, stage, members } of boxed(scene, { fold: "none", opened: [], closed: [] }).boxes) {
    if (role === "apart" || members.every(({ type }) => familyOf(type) === "work")) continue;
    for (const member of members) {
      for (let asset: Asset | undefined = member; asset; asset = asset.parent) {
        const [sum, number] = sums.get(asset) ?? [0, 0];
        sums.set(asset, [sum + stage + (role === "consumer" ? 1 : 0), number + 1]);
      }
    }
  }
  return new Map([...sums].map(([asset, [sum, number]]) => [asset, sum / number]));
}

export function packed(assets: Asset[], layout: Layout, stages: Map<Asset, number>): Placing {
  const places = new Map<Asset, Point>();
  const frames: Frame[] = [];
  const isSideways = layout === "right";
  const [along, across] = isSideways ? (["height", "width"] as const) : (["width", "height"] as const);

  function grid(items: Asset[], columns: number): Block {
    const rows = Math.ceil(items.length / columns);
    return {
      width: columns * CELL.width,
      height: rows * CELL.height,
      put: (x, y) =>
        items.forEach((asset, place) => {
          const column = isSideways ? Math.floor(place / rows) : place % columns;
          const row = isSideways ? place % rows : Math.floor(place / columns);
          places.set(asset, { x: x + (column + 0.5) * CELL.width, y: y + (row + 0.4) * CELL.height });
        }),
    };
  }
  const square = (items: Asset[]) =>
    grid(items, Math.min(items.length, Math.max(4, Math.ceil(Math.sqrt(items.length)))));

  function framed(title: string, content: Block, holds: Asset[], head?: Asset): Block {
    const letters = title.length + (head && !head.parent ? 12 : 3);
    const width = Math.max(content.width, 3 * CELL.width, letters * LETTER) + 2 * PAD;
    const height = content.height + TITLE + PAD;
    const staged = (head ? [head] : holds).flatMap((asset) => stages.get(asset) ?? []);
    return {
      width,
      height,
      stage: staged.length ? Math.round(staged.reduce((sum, each) => sum + each) / staged.length) : undefined,
      put: (x, y) => {
        frames.push({ title, x, y, width, height, head, holds });
        if (head) places.set(head, { x: x + PAD + 10, y: y + TITLE / 2 });
        content.put(x + PAD, y + TITLE);
      },
    };
  }

  /** In rows, or sideways in columns, of the length that lets the whole be largest on a screen. */
  function shelved(blocks: Block[]): Block {
    const area = blocks.reduce((sum, { width, height }) => sum + (width + GAP) * (height + GAP), 0);
    const least = Math.sqrt(area * (isSideways ? 1 / SHAPE : SHAPE));
    const ordered = blocks.toSorted(
      (one, other) => (one.stage ?? LAST) - (other.stage ?? LAST) || other[across] - one[across],
    );
    const size = ({ width, height }: Block) => Math.max(width / SHAPE, height);
    return [1, 1.15, 1.3, 1.45, 1.6]
      .map((stretch) => inRows(ordered, stretch * least))
      .reduce((best, each) => (size(each) < size(best) ? each : best));
  }

  function inRows(blocks: Block[], room: number): Block {
    let [at, shelf, thickness, longest] = [0, 0, 0, 0];
    const spots = blocks.map((block) => {
      if (at > 0 && at + block[along] > room) [at, shelf, thickness] = [0, shelf + thickness + GAP, 0];
      const spot = isSideways ? { block, x: shelf, y: at } : { block, x: at, y: shelf };
      longest = Math.max(longest, at + block[along]);
      thickness = Math.max(thickness, block[across]);
      at += block[along] + GAP;
      return spot;
    });
    return {
      width: isSideways ? shelf + thickness : longest,
      height: isSideways ? longest : shelf + thickness,
      put: (x, y) => spots.forEach((spot) => spot.block.put(x + spot.x, y + spot.y)),
    };
  }

  function lanes(): Block {
    const columns = Math.max(12, Math.ceil(Math.sqrt(assets.length * 2.5)));
    const blocks = byType(assets).map(([type, items]) => framed(words(type), grid(items, columns), items));
    const height = blocks.reduce((sum, block) => sum + block.height + GAP, 0);
    return {
      width: columns * CELL.width + 2 * PAD,
      height,
      put: (x, y) => blocks.reduce((top, block) => (block.put(x, top), top + block.height + GAP), y),
    };
  }

  function tree(): Block {
    const present = new Set(assets);
    const contents = new Map<Asset | undefined, Asset[]>();
    for (const asset of assets) {
      let home = asset.parent;
      while (home && !present.has(home)) home = home.parent;
      if (contents.has(home)) contents.get(home)?.push(asset);
      else contents.set(home, [asset]);
    }
    function split(home?: Asset): [Block[], Asset[]] {
      const items = contents.get(home) ?? [];
      return [
        items.filter((item) => contents.has(item)).map(box),
        items.filter((item) => !contents.has(item)),
      ];
    }
    function box(head: Asset): Block {
      const [boxes, loose] = split(head);
      return framed(head.name, shelved(loose.length ? [...boxes, square(loose)] : boxes), loose, head);
    }
    const [boxes, loose] = split();
    const families = FAMILY_ORDER.flatMap(([family, title]) => {
      const items = byType(loose, family).flatMap(([, ofType]) => ofType);
      const types = new Set(items.map(({ type }) => type));
      return items.length
        ? [framed(types.size === 1 ? words([...types].join()) : title, square(items), items)]
        : [];
    });
    return shelved([...boxes, ...families]);
  }

  const whole = layout === "lanes" ? lanes() : tree();
  whole.put(0, 0);
  return { places, frames, width: whole.width, height: whole.height };
}
