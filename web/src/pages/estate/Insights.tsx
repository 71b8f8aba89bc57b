import { useState } from "react";
import { Link } from "react-router";

import { api } from "../../api/client";
import { useCan } from "../../api/status";
import { Action } from "../../ui/Action";
import { AssetLink, Mentions } from "../../ui/AssetLink";
import type { Column } from "../../ui/DataTable";
import { QueryTable, type Row, asset, fact, number, optional, size, state } from "../../ui/columns";
import { Decide } from "../../ui/Decide";
import { Card, Select, Switcher } from "../../ui/layout";
import { useParam } from "../../ui/url";
import { SetDomains } from "./Domains";

interface Kind {
  title: string;
  query: string;
  columns: Column<Row>[];
}

const table = (title: string, key = "table") => asset(title, (row) => ({ fqn: row[key] }));
const column = (title: string, key = "column", tableKey = "table"): Column<Row> => ({
  ...optional(title, key),
  render: (row) =>
    row[key] ? <AssetLink asset={{ ref: `${row[tableKey]}.${row[key]}`, name: `${row[key]}` }} /> : "",
});

const KINDS: Record<string, Kind> = {
  sensitivity: {
    title: "Sensitive columns",
    query: "sensitive-columns",
    columns: [
      table("Table"),
      column("Column"),
      fact("Category", "category"),
      optional("Regulation", "regulation"),
    ],
  },
  domain: {
    title: "Domains",
    query: "domains",
    columns: [table("Table"), fact("Domain", "domain"), optional("Subdomain", "subdomain")],
  },
  tier: { title: "Tiers", query: "tiers", columns: [table("Table"), fact("Tier", "tier")] },
  description: {
    title: "Descriptions",
    query: "descriptions",
    columns: [table("Table"), fact("Description", "description")],
  },
  key: {
    title: "Keys",
    query: "implicit-keys",
    columns: [
      table("Table"),
      column("Column"),
      table("Refers to", "ref_table"),
      column("Its column", "ref_column", "ref_table"),
    ],
  },
  redundancy: {
    title: "Copies",
    query: "redundant-tables",
    columns: [
      table("Table"),
      table("Keep", "keep"),
      state("Advice", "recommendation"),
      size("Size", "bytes"),
    ],
  },
  product: {
    title: "Data products",
    query: "data-products",
    columns: [
      fact("Product", "product"),
      table("Main table", "main_table"),
      number("Tables", "tables"),
      fact("Maturity", "maturity"),
      optional("Likely owner", "owner_hint"),
    ],
  },
  "set-aside": {
    title: "Set aside",
    query: "insights",
    columns: [fact("Kind", "kind"), table("Table"), column("Column"), optional("Value", "value")],
  },
};
const WRITABLE = ["sensitivity", "domain", "tier", "description"];

const WHY: Column<Row> = {
  title: "Why",
  value: (row) => `${row.reason} (${row.method === "model" ? "model-labelled" : row.method})`,
};

function DraftIt({ insight }: { insight: string }) {
  const [drafts, setDrafts] = useState<unknown[]>();
  if (drafts) return drafts.length ? <Link to="/estate?tab=drafts">Drafted</Link> : "Already so";
  return (
    <Action
      title="Draft it as a change to Unity Catalog"
      send={() => api.POST("/api/v1/drafts", { body: { insights: [insight] } })}
      onDone={setDrafts}
    >
      Draft
    </Action>
  );
}

export function Insights() {
  const [wanted, setKind] = useParam("kind", "sensitivity");
  const [decided, setDecided] = useParam("decided");
  const name = Object.hasOwn(KINDS, wanted) ? wanted : "sensitivity";
  const { title, query, columns } = KINDS[name] as Kind;
  const mayDraft = useCan("editor") && WRITABLE.includes(name);
  const isSetAside = name === "set-aside";
  const decision: Column<Row> = {
    ...optional("Decision", "decision"),
    render: (row) => (
      <div className="decide" key={`${row.insight}`}>
        <Decide
          insight={`${row.insight}`}
          method={`${row.method}`}
          decision={row.decision as string | null}
          set_aside={isSetAside}
        />
        {mayDraft && row.method !== "tag" && row.tier !== "system" && <DraftIt insight={`${row.insight}`} />}
      </div>
    ),
  };
  return (
    <>
      <div className="row">
        <Switcher
          label="Kind of insight"
          value={name}
          onChange={setKind}
          options={Object.fromEntries(Object.entries(KINDS).map(([key, kind]) => [key, kind.title]))}
        />
      </div>
      {name === "domain" && <SetDomains />}
      <Card title={title}>
        <p className="muted">
          {isSetAside
            ? "What people rejected, or replaced with a value of their own."
            : "Suggested from metadata alone: no row was read. What you confirm or reject outlasts rescans."}
        </p>
        <QueryTable
          key={query}
          query={query}
          empty="There is no such suggestion."
          keep={(row) =>
            isSetAside ? row.set_aside === true : !decided || (row.decision ?? "open") === decided
          }
          tools={
            !isSetAside && (
              <Select
                label="Decision"
                value={decided}
                onChange={setDecided}
                options={{ "": "Open and confirmed", open: "Open", confirmed: "Confirmed" }}
              />
            )
          }
          columns={[
            ...columns,
            { ...number("Confidence", "confidence"), render: (row) => Number(row.confidence).toFixed(2) },
            {
              ...WHY,
              render: (row) => (
                <span className="muted small prose">
                  <Mentions text={`${WHY.value(row)}`} />
                </span>
              ),
            },
            decision,
          ]}
        />
      </Card>
    </>
  );
}
