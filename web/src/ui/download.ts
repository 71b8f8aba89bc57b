export type Cell = string | number | boolean | null | undefined;

export function download(name: string, content: Blob | string, type = "text/plain"): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content instanceof Blob ? content : new Blob([content], { type }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}

/** A spreadsheet opens it without running any of it. */
export function downloadCsv(name: string, rows: Cell[][]): void {
  const lines = rows.map((row) => row.map(csvCell).join(","));
  download(name, `\uFEFF${lines.join("\r\n")}\r\n`, "text/csv");
}

function csvCell(value: Cell): string {
  if (typeof value !== "string") return String(value ?? "");
  const text = /^[=+\-@\t\r]/.test(value) ? `'${value}` : value;
  return /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
