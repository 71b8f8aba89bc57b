import { useCost } from "../../api/answers";
import { type Schemas, api, useApi } from "../../api/client";
import { Bars } from "../../ui/charts";
import { QueryTable, type Row, amount, asset, fact, number, optional, state } from "../../ui/columns";
import { DataTable } from "../../ui/DataTable";
import { money } from "../../ui/format";
import { Gaps, basisText } from "../../ui/Gaps";
import { Card, Page } from "../../ui/layout";
import ontology from "../../ui/ontology.json";
import { Sections } from "../../ui/Sections";
import { SpendSplit } from "../../ui/SpendSplit";
import { Answer } from "../../ui/states";

type Cost = Schemas["Cost"];
const MOST_BARS = 8;

export default function CostPage() {
  const answer = useCost();
  return (
    <Page title="Cost" lead={answer.data && basisText(answer.data.basis)}>
      <Answer of={answer}>
        {(cost) =>
          cost.billed === null ? (
            <Card title="Spend">
              <SpendSplit cost={cost} />
            </Card>
          ) : (
            <Breakdown cost={cost} />
          )
        }
      </Answer>
    </Page>
  );
}

function Breakdown({ cost }: { cost: Cost }) {
  const { currency } = cost;
  const assets = (
    <Card title="Allocated to each asset">
      <p className="muted">
        Producing and querying add up to what is allocated. With upstream is what it takes to produce, all
        upstream included.
      </p>
      <DataTable
        name="assets"
        rows={cost.assets}
        pageSize={25}
        empty="No cost could be traced to an asset."
        columns={[
          asset("Asset", undefined, "cost"),
          fact("Owner", "owner"),
          amount("Allocated", "allocated", currency),
          amount("Producing", "producing", currency),
          amount("Querying", "querying", currency),
          amount("With upstream", "propagated", currency),
        ]}
      />
    </Card>
  );
  const resources = (
    <Card title="Billed to each resource">
      <DataTable
        name="resources"
        rows={cost.resources}
        pageSize={25}
        empty="Nothing was billed."
        columns={[
          asset("Resource", undefined, "cost"),
          optional("Owner", "owner"),
          amount("Billed", "billed", currency),
          amount("Allocated", "allocated", currency),
          amount("Idle", "idle", currency),
          amount("Unallocated", "unallocated", currency),
          number("DBUs", "dbus"),
        ]}
      />
    </Card>
  );
  const unused = (
    <Card title="Compute that is billed but not used">
      <QueryTable
        query="unused-compute"
        empty="No billed compute is known to be unused."
        columns={[
          asset("Compute"),
          state("Verdict", "verdict"),
          amount("Billed", "billed", currency),
          amount("Idle", "idle", currency),
          fact("Reason", "reason"),
        ]}
      />
    </Card>
  );
  const unpriced = (
    <Card title="Usage without a price">
      <DataTable
        name="unpriced"
        rows={cost.unpriced}
        empty="All usage has a price."
        columns={[
          fact("SKU", "sku"),
          fact("Product", "product"),
          optional("Resource", "name"),
          number("Quantity", "quantity"),
          fact("Unit", "unit"),
        ]}
      />
    </Card>
  );
  return (
    <>
      <Gaps gaps={cost.gaps} notes={cost.notes} />
      <div className="columns">
        <Card title="Spend">
          <SpendSplit cost={cost} />
          <p className="muted small">
            At {cost.price_basis}. Idle is warehouse time without a statement. Unallocated has no evidence
            that ties it to a table.
          </p>
        </Card>
        <Card title="By product">
          <Bars bars={cost.products.map((row) => bar(`${row.product}`, row.billed, currency))} />
        </Card>
      </div>
      <Sections
        of={{
          assets: ["Assets", assets],
          resources: ["Resources", resources],
          owner: ["Owners", <RollUp by="owner" />],
          catalog: ["Catalogs", <RollUp by="catalog" />],
          schema: ["Schemas", <RollUp by="schema" />],
          tag: ["Tags", <RollUp by="tag" />],
          unused: ["Unused compute", unused],
          unpriced: ["Unpriced", unpriced],
        }}
      />
    </>
  );
}

function bar(label: string, value: unknown, currency: string | null) {
  return { label, value: Number(value), text: money(value as number | null, currency) };
}

function RollUp({ by }: { by: "owner" | "catalog" | "schema" | "tag" }) {
  const nameOf = (row: Row) =>
    (by === "tag" ? [row.key, row.value].filter(Boolean).join(" = ") : `${row[by] ?? ""}`) || `No ${by}`;
  return (
    <Card title={`Allocated by ${by}`}>
      <Answer of={useApi(["cost", by], () => api.GET("/api/v1/cost", { params: { query: { by } } }))}>
        {(answer) => {
          const { groups, currency, gaps } = answer as Cost;
          return (
            <>
              {by === "tag" && (
                <p className="muted">
                  A table counts under each of its tags, so these add up to more than was allocated.
                </p>
              )}
              <Gaps gaps={gaps.filter(({ source }) => ontology.sources.tables.includes(source))} />
              <Bars
                bars={(groups ?? [])
                  .slice(0, MOST_BARS)
                  .map((row) => bar(nameOf(row), row.allocated, currency))}
              />
              <DataTable
                name={`${by}s`}
                rows={groups ?? []}
                empty="No cost could be traced to an asset."
                columns={[
                  { title: "Name", value: nameOf },
                  amount("Allocated", "allocated", currency),
                  amount("Producing", "producing", currency),
                  amount("Querying", "querying", currency),
                  number("Assets", "assets"),
                ]}
              />
            </>
          );
        }}
      </Answer>
    </Card>
  );
}
