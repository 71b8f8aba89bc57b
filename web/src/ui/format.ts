/** What the scan could not see is never shown as zero or as nothing. */
export const UNKNOWN = "unknown";
type Maybe<T> = T | null | undefined;

export function count(value: Maybe<number>): string {
  return value == null ? UNKNOWN : value.toLocaleString("en", { maximumFractionDigits: 1 });
}

export function some(value: number, noun: string, plural = `${noun}s`): string {
  return `${count(value)} ${value === 1 ? noun : plural}`;
}

export function money(value: Maybe<number>, currency: Maybe<string>): string {
  if (value == null) return UNKNOWN;
  const digits = { minimumFractionDigits: 2, maximumFractionDigits: 2 };
  const isCode = /^[A-Z]{3}$/.test(currency ?? "");
  return value.toLocaleString(
    "en",
    isCode ? { style: "currency", currency: currency ?? "", ...digits } : digits,
  );
}

/** A change, which shows its sign. */
export function signed(value: Maybe<number>, currency: Maybe<string>): string {
  return (value && value > 0 ? "+" : "") + money(value, currency);
}

export function bytes(value: Maybe<number>): string {
  if (value == null) return UNKNOWN;
  const units = ["B", "kB", "MB", "GB", "TB", "PB"];
  const fitting = units.findIndex((_, power) => Math.round((value / 1000 ** power) * 10) < 10_000);
  const power = fitting < 0 ? units.length - 1 : fitting;
  return `${count(value / 1000 ** power)} ${units[power]}`;
}

export function percent(fraction: Maybe<number>): string {
  if (fraction == null) return UNKNOWN;
  // Some is not none, and most is not all.
  if (fraction > 0 && fraction < 0.005) return "<1%";
  return fraction >= 0.995 && fraction < 1 ? ">99%" : `${Math.round(fraction * 100)}%`;
}

/** In UTC, as in the command line's answers. */
export function day(time: Maybe<string>): string {
  return time ? new Date(time).toISOString().slice(0, 10) : UNKNOWN;
}

export function moment(time: Maybe<string>): string {
  return time ? `${new Date(time).toISOString().slice(0, 16).replace("T", " ")} UTC` : UNKNOWN;
}

/** `StreamingTable`, `feedsInto` and `table_lineage` as words. */
export function words(name: string): string {
  const spaced = name.replace(/([a-z])([A-Z0-9])/g, "$1 $2").replace(/[_-]/g, " ");
  const sentence = spaced.charAt(0).toUpperCase() + spaced.slice(1).toLowerCase();
  return sentence.replace(/\b(pii|cdf)\b/gi, (acronym) => acronym.toUpperCase());
}
