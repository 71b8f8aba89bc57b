/** Where a sentence of the server's may name an asset. The graph then says whether it does. */

const PART = "[\\p{L}\\p{N}_][\\p{L}\\p{N}_%-]*";
// A name with periods that is no number, address or path, or a type with an id.
const NAME = `(?![\\d.]+(?![\\p{L}\\p{N}_.-]))${PART}(?:\\.${PART})+|[a-z]+:${PART}`;
const MENTION = new RegExp(`(?<![\\p{L}\\p{N}_@./:-])(${NAME})(?![\\p{L}\\p{N}_%@/-]|\\.${PART})`, "u");

/** The text in pieces, of which every second one may be an asset. */
export function mentionsIn(text: string): string[] {
  return text.split(MENTION);
}
