import { token } from "../../ui/theme";
import { PNG_SCALE } from "./placing";

export async function pngOf(element: HTMLElement): Promise<Blob | null> {
  const { toBlob } = await import("html-to-image");
  // Embedding the font takes what the content security policy forbids.
  return toBlob(element, { pixelRatio: PNG_SCALE, backgroundColor: token("page"), skipFonts: true });
}
