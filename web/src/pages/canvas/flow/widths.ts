import type { Asset } from "../estate";
import { type Marks, amountText, flagOf } from "../marks";
import type { Scene } from "../scene";
import type { Box } from "./boxes";
import { ROW_WIDTH, boxAmount, rowName, titleNote } from "./rows";

const FACE = '"Inter Variable", sans-serif';
// Boxes are as wide as their titles, which can be measured only in their own font.
export const FONT = document.fonts.load(`12px ${FACE}`).catch(() => []);
const pen = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;

/** Room for the whole title with its amount, and within reason for the first names. */
export function widthOf(box: Box, members: Asset[], marks: Marks, { certainty }: Scene): number {
  function measured(weight: number, ...texts: string[]) {
    pen.font = `${weight} 12px ${FACE}`;
    return texts.reduce((width, text) => width + (text ? pen.measureText(text).width + 6 : 0), 12);
  }
  const rows = members.slice(0, 3).map((asset) => {
    const name =
      measured(flagOf(asset) ? 550 : 400, rowName(asset, box).join("")) + (flagOf(asset) ? 30 : 14);
    return (
      Math.min(name, ROW_WIDTH + 14) +
      measured(400, amountText(asset, marks), certainty?.get(asset) === "possible" ? "possible" : "") -
      12
    );
  });
  return Math.ceil(Math.max(130, measured(600, box.title, titleNote(box), boxAmount(box, marks)), ...rows));
}
