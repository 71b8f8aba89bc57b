/** The assets as sigma draws them. Its y axis points up, and that of the layouts down. */

import Graph from "graphology";
import Sigma from "sigma";
import { layerFill, sdfCircle, sdfDiamond, sdfSquare, sdfTriangle } from "sigma/rendering";

import { type Family, familyOf } from "../../ui/kinds";
import { token } from "../../ui/theme";
import type { Asset } from "./estate";
import { type Marks, activityOf, costShare } from "./marks";
import { RADIUS, dotScale } from "./painting";
import type { Camera, Point } from "./placing";
import { SHAPES } from "./shapes";

export interface Dot extends Point {
  asset: Asset;
  size: number;
  color: string;
  opacity: number;
  shape: string;
}

export function dotsOf(assets: Asset[], placeOf: (asset: Asset) => Point, marks: Marks): Graph<Dot> {
  const graph = new Graph<Dot>({ type: "directed" });
  const looks = new Map<string, { family: Family; color: string }>();
  const [dear, free] = [token("work"), token("line-strong")];
  assets.forEach((asset, key) => {
    let look = looks.get(asset.type);
    if (!look)
      looks.set(asset.type, (look = { family: familyOf(asset.type), color: token(familyOf(asset.type)) }));
    const { x, y } = placeOf(asset);
    const share = marks.cost ? costShare(asset, marks) : 0;
    const isInactive = activityOf(asset, marks.days) === "inactive";
    const weight = !marks.cost ? 1 : share ? 0.8 + 1.4 * share : 0.55;
    graph.addNode(key, {
      asset,
      x,
      y: -y,
      size: RADIUS * weight * (isInactive ? 0.65 : 1),
      color: !marks.cost ? look.color : share ? dear : free,
      opacity: isInactive ? 0.3 : marks.cost ? 0.55 + 0.45 * share : 1,
      shape: SHAPES[look.family],
    });
  });
  return graph;
}

// A fixed extent keeps the picture still when assets are hidden or dragged. They may lie outside it.
const EXTENT = 1000;
const ZOOMS = { least: 0.01, most: 6 };

/** `scale` enlarges the whole picture. */
export function newSigma(graph: Graph<Dot>, container: HTMLElement, scale = 1) {
  let unit = 1;
  const sigma = new Sigma(graph, container, {
    primitives: {
      nodes: { shapes: [sdfCircle(), sdfSquare(), sdfTriangle(), sdfDiamond()], layers: [layerFill()] },
    },
    styles: {
      nodes: {
        x: { attribute: "x" },
        y: { attribute: "y" },
        size: { attribute: "size" },
        color: { attribute: "color" },
        opacity: { attribute: "opacity" },
        shape: { attribute: "shape" },
        cursor: "pointer",
      },
    },
    settings: {
      renderLabels: false,
      stagePadding: 0,
      itemSizesReference: "screen",
      zoomToSizeRatioFunction: (ratio) => 1 / (scale * Math.max(dotScale(unit / ratio / scale), 0.13)),
      enableCameraRotation: false,
      allowInvalidContainer: true,
      nodePickingPadding: 3,
    },
  });
  function measure() {
    unit = unitOf(sigma);
    Object.assign(sigma.getCamera(), {
      minRatio: unit / ZOOMS.most / scale,
      maxRatio: unit / ZOOMS.least / scale,
    });
  }
  sigma.setCustomBBox({ x: [0, EXTENT], y: [0, EXTENT] }).refresh();
  sigma.on("resize", measure);
  measure();
  return sigma;
}

export type Dots = ReturnType<typeof newSigma>;

/** The pixels for each of the layout's units, when the camera's ratio is 1. */
function unitOf(sigma: { getDimensions: () => { width: number; height: number } }): number {
  const { width, height } = sigma.getDimensions();
  return Math.min(width, height) / EXTENT;
}

export function cameraOf(sigma: Dots): Camera {
  const state = sigma.getCamera().getState();
  const { x, y } = sigma.framedGraphToGraph(state);
  return { x, y: -y, zoom: unitOf(sigma) / state.ratio };
}

export function aim(sigma: Dots, { x, y, zoom }: Camera): void {
  sigma.getCamera().setState({ ...sigma.graphToFramedGraph({ x, y: -y }), ratio: unitOf(sigma) / zoom });
}
