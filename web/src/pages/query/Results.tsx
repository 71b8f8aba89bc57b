import { useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";

import { ApiError } from "../../api/client";
import { AssetLink } from "../../ui/AssetLink";
import { Code } from "../../ui/Code";
import { type Column, DataTable } from "../../ui/DataTable";
import { type Cell, download } from "../../ui/download";
import { Answer, Notice } from "../../ui/states";
import { plainly } from "../../ui/wording";

type Binding = Record<string, { type: string; value: string; datatype?: string }>;
interface Solutions {
  head: { vars?: string[] };
  results?: { bindings: Binding[] };
  boolean?: boolean;
}

const LONGEST_GRAPH = 100_000;
const NUMBER = /#(integer|decimal|double|float)$/;
const NAMED = /^urn:lakegraph:(catalog|schema|relation|column|volume|model|function):[^/]*\/(.+)/;
const OTHER_ASSET =
  /^urn:lakegraph:(job|pipeline|dashboard|genie|warehouse|cluster|app|endpoint|share|recipient|connection|notebook|database|path|alert|query|monitor|outside)[^:]*:[^/]*\/(.+)/;
const FQN_COLUMNS = ["fqn", "table", "ref_table", "keep", "main_table", "securable"];

async function ask(query: string, signal: AbortSignal) {
  const headers = {
    "Content-Type": "application/sparql-query",
    Accept: "application/sparql-results+json, text/turtle",
  };
  const response = await fetch("/sparql", { method: "POST", headers, body: query, signal });
  if (!response.ok) throw new ApiError(response.status, await response.json());
  const isGraph = response.headers.get("Content-Type")?.includes("turtle");
  const body = isGraph ? await response.text() : ((await response.json()) as Solutions);
  return { body, warnings: response.headers.get("Lakegraph-Warning") };
}

export function SparqlResults({ query }: { query: string }) {
  return (
    <Answer
      of={useQuery({ queryKey: ["sparql", query], queryFn: ({ signal }) => ask(query, signal), gcTime: 0 })}
    >
      {({ body, warnings }) => (
        <>
          {warnings && <Notice tone="warn">{plainly(warnings)}</Notice>}
          {typeof body === "string" ? (
            <>
              <div className="row">
                <button type="button" onClick={() => download("graph.ttl", body, "text/turtle")}>
                  <Download size={14} aria-hidden /> Download as Turtle
                </button>
                {body.length > LONGEST_GRAPH && (
                  <span className="muted">Only the start is shown. The file has all of it.</span>
                )}
              </div>
              <Code text={body.slice(0, LONGEST_GRAPH)} />
            </>
          ) : body.results ? (
            <RowsTable names={body.head.vars ?? []} rows={body.results.bindings.map(plain)} />
          ) : (
            <p className="stat-value">{`${body.boolean}`}</p>
          )}
        </>
      )}
    </Answer>
  );
}

function plain(binding: Binding): Record<string, Cell> {
  const entries = Object.entries(binding).map(([name, { value, datatype }]) => {
    const isExact = NUMBER.test(datatype ?? "") && Math.abs(Number(value)) <= Number.MAX_SAFE_INTEGER;
    return [name, isExact ? Number(value) : value];
  });
  return Object.fromEntries(entries) as Record<string, Cell>;
}

export function RowsTable({ names, rows }: { names: string[]; rows: Record<string, Cell>[] }) {
  const columns = names.map((name): Column<Record<string, Cell>> => ({
    title: name,
    value: (row) => row[name],
    numeric: rows.some((row) => typeof row[name] === "number"),
    render: (row) => linked(name, row[name]),
  }));
  return (
    <DataTable
      name="results"
      rows={rows}
      columns={columns}
      empty="No rows. That may also mean that a source was not read."
    />
  );
}

function linked(name: string, value: Cell) {
  if (typeof value !== "string") return `${value ?? ""}`;
  if (NAMED.test(value) || OTHER_ASSET.test(value)) return <AssetLink asset={{ ref: value }} />;
  if (FQN_COLUMNS.includes(name)) return <AssetLink asset={{ fqn: value }} />;
  return <span className="prose">{value.replace(/^urn:lakegraph:vocab#/, "lg:")}</span>;
}
