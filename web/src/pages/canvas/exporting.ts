/** Files of all that passes the filters, which is more than is in sight. */

import { download, downloadCsv } from "../../ui/download";

import type { Asset, Estate } from "./estate";
import { activityOf } from "./marks";
import { tagsOf, withContainment } from "./scene";
import type { Drawn } from "./useDrawn";

export const EXPORT_NOTE = "PNG holds what is in sight; CSV and JSON all that passes the filters.";

function recordOf(asset: Asset, { kept, marks, impact }: Drawn) {
  return {
    ref: asset.ref || null,
    name: asset.name,
    type: asset.type,
    owner: asset.owner ?? null,
    comment: asset.comment ?? null,
    tags: tagsOf(asset, marks.said),
    note: marks.said.get(asset.iri)?.note ?? null,
    stub: asset.stub ?? null,
    heat: asset.heat ?? null,
    dbus: asset.dbus ?? null,
    cost: asset.cost ?? null,
    use: asset.use ?? null,
    failing: asset.failing ?? null,
    ...(marks.days > 0 && { [`activity_${marks.days}d`]: activityOf(asset, marks.days) }),
    ...(kept.certainty && { certainty: kept.certainty.get(asset) ?? null }),
    ...(impact && { verdict: asset === kept.root ? impact.verdict : null }),
  };
}

export function exportCsv(drawn: Drawn): void {
  const records = drawn.matches.map((asset) => recordOf(asset, drawn));
  const cells = records.map((record) => Object.values({ ...record, tags: record.tags.join(", ") }));
  downloadCsv("canvas.csv", [Object.keys(records[0] ?? {}), ...cells]);
}

export function exportJson(drawn: Drawn, { basis, gaps, notes, currency }: Estate): void {
  const { kept, view, impact } = drawn;
  const links = (impact ? kept : withContainment(kept)).links;
  const document = {
    format: 1,
    holds:
      "Every asset that passes the filters, with its schema and catalog, even if it was collapsed or out of sight.",
    basis,
    gaps: impact?.gaps ?? gaps,
    notes: impact?.notes ?? notes,
    impact: impact && { asset: impact.asset, verdict: impact.verdict, reason: impact.reason },
    filters: {
      part: view.part,
      focus: view.focus,
      only: view.only ?? null,
      search: view.search,
      tag: view.tag,
      hidden_types: view.hiddenTypes,
      hidden_edges: view.hiddenLinks,
    },
    currency,
    assets: kept.assets.map((asset) => recordOf(asset, drawn)),
    edges: links
      .filter(({ kind }) => !view.hiddenLinks.includes(kind))
      .map(({ from, to, kind, current }) => ({
        upstream: from.ref || from.name,
        downstream: to.ref || to.name,
        edge: kind,
        current,
      })),
  };
  download("canvas.json", JSON.stringify(document), "application/json");
}
