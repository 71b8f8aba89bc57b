import { Download } from "lucide-react";

import { type Reply, type Schemas, api, useApi } from "../../api/client";
import { count, some } from "../../ui/format";
import { Gaps } from "../../ui/Gaps";
import { Card, Select } from "../../ui/layout";
import { Answer, Empty } from "../../ui/states";
import { useParam, useSetParams } from "../../ui/url";
import { EDGE_STYLES, ErdPicture } from "./ErdPicture";
import { type Table, optionsOf, tally, useInventory } from "./Inventory";

type EdgeKind = Schemas["EdgeKind"];
// Cards are DOM nodes, and past this many nobody can read them.
const MOST_CARDS = 300;
const READABLE = 30;
const EVERYTHING = "*";

const prefix = (table: Table, parts: number) => table.fqn.split(".", parts).join(".");

export default function Erd() {
  return <Answer of={useInventory()}>{({ rows }) => <Chooser tables={rows} />}</Answer>;
}

function Chooser({ tables }: { tables: Table[] }) {
  const schemas = tally(tables.map((table) => prefix(table, 2)));
  const [linkedScope] = useParam("scope");
  const [domain] = useParam("domain");
  const [hidden, setHidden] = useParam("hide");
  const set = useSetParams();
  const opening =
    tables.length > READABLE && !domain && (schemas.find(([, n]) => n <= READABLE) ?? schemas.at(-1));
  const scope = linkedScope || (opening ? opening[0] : EVERYTHING);
  const inScope = tables.filter((table) => scope === EVERYTHING || `${table.fqn}.`.startsWith(`${scope}.`));
  const size = inScope.filter((table) => !domain || table.domain === domain).length;
  const scopes = [...tally(tables.map((table) => prefix(table, 1))), ...schemas].sort(([a], [b]) =>
    a.localeCompare(b),
  );
  const domains = tally(inScope.flatMap((table) => table.domain ?? []));
  const query = { ...(scope !== EVERYTHING && { scope: [scope] }), ...(domain && { domain }) };
  const erd = useApi(
    ["erd", query],
    () => api.GET("/api/v1/erd", { params: { query } }) as Reply<Schemas["Erd"]>,
    {
      enabled: 0 < size && size <= MOST_CARDS,
    },
  );
  const kinds = (Object.keys(EDGE_STYLES) as EdgeKind[]).filter((kind) => !hidden.split(",").includes(kind));
  const toggle = (kind: string) =>
    setHidden(
      Object.keys(EDGE_STYLES)
        .filter((each) => (each === kind) === kinds.includes(each as EdgeKind))
        .join(","),
    );
  const mermaid = (format: string) =>
    `/api/v1/erd?${new URLSearchParams([
      ["format", format],
      ...Object.entries(query).map(([name, value]) => [name, `${value}`]),
      ...(kinds.length ? kinds : ["none"]).map((kind) => ["edges", kind]),
    ])}`;

  return (
    <Card
      title="Diagram"
      actions={
        <>
          <a className="button" href={mermaid("mermaid-er")} download="keys.mmd">
            <Download size={14} aria-hidden /> Mermaid ER
          </a>
          <a className="button" href={mermaid("mermaid-flow")} download="lineage.mmd">
            <Download size={14} aria-hidden /> Mermaid flow
          </a>
        </>
      }
    >
      <div className="row">
        <Select
          label="Scope"
          value={scope === EVERYTHING ? "" : scope}
          options={optionsOf("All catalogs", scopes)}
          onChange={(value) => set({ scope: value || EVERYTHING, domain: null })}
        />
        <Select
          label="Domain"
          value={domain}
          options={optionsOf("All domains", domains)}
          onChange={(value) => set({ scope, domain: value })}
        />
        {(Object.keys(EDGE_STYLES) as EdgeKind[]).map((kind) => (
          <label key={kind} className="row erd-toggle">
            <input type="checkbox" checked={kinds.includes(kind)} onChange={() => toggle(kind)} />
            <svg width="30" height="8" aria-hidden>
              <path d="M0 4H30" style={EDGE_STYLES[kind].style} />
            </svg>
            {EDGE_STYLES[kind].title}
            {erd.data && ` (${count(erd.data.counts[kind] ?? 0)})`}
          </label>
        ))}
      </div>
      {size === 0 ? (
        <Empty title="No table is in this scope and domain." />
      ) : size > MOST_CARDS ? (
        <Empty title={`${some(size, "table")} are too many to read as cards.`}>
          Choose a schema or a domain with up to {MOST_CARDS}. The canvas shows the whole estate.
        </Empty>
      ) : (
        <Answer of={erd}>
          {({ tables: drawn, edges, gaps }) => (
            <>
              <Gaps gaps={gaps} />
              <ErdPicture
                key={`${scope} ${domain} ${hidden} ${erd.dataUpdatedAt}`}
                tables={drawn}
                edges={edges.filter((edge) => kinds.includes(edge.kind))}
              />
              <p className="muted small">
                {some(drawn.length, "table")}. Keys and lineage that lead out of the scope are not drawn. Both
                Mermaid files hold the ticked edges, except that an ER diagram has no lineage.
              </p>
            </>
          )}
        </Answer>
      )}
    </Card>
  );
}
