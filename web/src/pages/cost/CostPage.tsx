import { type CostQuestion, useCost, useMonths } from "../../api/answers";
import { type Schemas } from "../../api/client";
import { AssetLink } from "../../ui/AssetLink";
import { Bars } from "../../ui/charts";
import { QueryTable, amount, asset, fact, number, optional, reason, size, state } from "../../ui/columns";
import { DataTable } from "../../ui/DataTable";
import { bytes, money, some } from "../../ui/format";
import { Gaps, basisText } from "../../ui/Gaps";
import { Card, Page, Select, Stat, Switcher } from "../../ui/layout";
import ontology from "../../ui/ontology.json";
import { Sections } from "../../ui/Sections";
import { SpendSplit } from "../../ui/SpendSplit";
import { Answer } from "../../ui/states";
import { useParam, useSetParams } from "../../ui/url";
import { MonthChart, MonthState, Movers } from "./Months";
import { Teams } from "./Teams";

type Cost = Schemas["Cost"];
const MOST_BARS = 8;
const STACKS = { team: "By team", product: "By product", owner: "By owner" };

export default function CostPage() {
  const [month] = useParam("month");
  const [by, setBy] = useParam("stack", "team");
  const set = useSetParams();
  const history = useMonths(by);
  const months = history.data?.months ?? [];
  const at = months.findIndex((each) => each.month === month);
  const isComparable = at > 0 && months[at - 1]?.currency === months[at]?.currency;
  const period = month ? { month, ...(isComparable && { compare: "previous" }) } : {};
  const answer = useCost(period, !month || !history.isPending);
  const choose = (month: string) => set({ month, team: null, resource: null }, false);
  const periods = {
    "": `The last ${history.data?.basis.window_days ?? 30} days`,
    ...Object.fromEntries(months.toReversed().map(({ month, state }) => [month, `${month} (${state})`])),
  };
  return (
    <Page
      title="Cost"
      lead={answer.data && basisText(answer.data.basis)}
      actions={<Select label="Period" options={periods} value={month} onChange={choose} />}
    >
      {(months.length > 0 || history.error) && (
        <Card
          title="Month by month"
          actions={<Switcher label="Stacked" options={STACKS} value={by} onChange={setBy} />}
        >
          <Answer of={history}>
            {() => <MonthChart months={months} chosen={month} onChoose={choose} />}
          </Answer>
        </Card>
      )}
      <Answer of={answer}>
        {(cost) =>
          cost.billed === null ? (
            <Card title="Spend">
              <SpendSplit cost={cost} />
            </Card>
          ) : cost.month?.is_awaited ? (
            <Gaps gaps={cost.gaps} notes={cost.notes} />
          ) : (
            <Breakdown cost={cost} period={period} />
          )
        }
      </Answer>
    </Page>
  );
}

function Breakdown({ cost, period }: { cost: Cost; period: CostQuestion }) {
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
          fact("Owner", "owner"),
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
          reason("Reason", "reason"),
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
      {cost.month && <MonthState month={cost.month} />}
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
      {cost.comparison && <Movers of={cost.comparison} currency={currency} />}
      <Sections
        of={{
          teams: ["Teams", <Teams period={period} />],
          assets: ["Assets", assets],
          resources: ["Resources", resources],
          owner: ["Owners", <RollUp by="owner" month={period.month} />],
          catalog: ["Catalogs", <RollUp by="catalog" month={period.month} />],
          schema: ["Schemas", <RollUp by="schema" month={period.month} />],
          tag: ["Tags", <RollUp by="tag" month={period.month} />],
          ...(!period.month && { unused: ["Unused compute", unused] }),
          ...(cost.storage && {
            storage: ["Storage", <StorageEstimate storage={cost.storage} currency={currency} />],
          }),
          unpriced: ["Unpriced", unpriced],
        }}
      />
    </>
  );
}

function bar(label: string, value: unknown, currency: string | null) {
  return { label, value: Number(value), text: money(value as number | null, currency) };
}

function RollUp({ by, month }: { by: "owner" | "catalog" | "schema" | "tag"; month?: string }) {
  return (
    <Card title={`Billed by ${by}`}>
      <Answer of={useCost({ by, month })}>
        {({ groups, currency, gaps, overlaps }) => (
          <>
            {overlaps && (
              <p className="muted">
                A table counts under each of its tags, so these do not add up to the bill.
              </p>
            )}
            <Gaps gaps={gaps.filter(({ source }) => ontology.sources.tables.includes(source))} />
            <Bars
              bars={(groups ?? []).slice(0, MOST_BARS).map((row) => bar(`${row.name}`, row.amount, currency))}
            />
            <DataTable
              name={`${by}s`}
              rows={groups ?? []}
              empty="Nothing was billed."
              columns={[
                {
                  ...fact("Name", "name"),
                  render: ({ name, is_remainder }) =>
                    ["catalog", "schema"].includes(by) && !is_remainder ? (
                      <AssetLink asset={{ fqn: `${name}` }} tab="cost" />
                    ) : (
                      `${name}`
                    ),
                },
                amount("Amount", "amount", currency),
                amount("Producing", "producing", currency),
                amount("Querying", "querying", currency),
                amount("Idle", "idle", currency),
                amount("Unallocated", "unallocated", currency),
                number("Assets", "assets"),
              ]}
            />
          </>
        )}
      </Answer>
    </Card>
  );
}

function StorageEstimate({ storage, currency }: { storage: Schemas["Storage"]; currency: string | null }) {
  const unsized = storage.unsized ? ` The size of ${some(storage.unsized, "table")} is not known.` : "";
  return (
    <Card title="Storage, estimated">
      <Stat
        label="A month at today's sizes, not in the bill"
        value={money(storage.amount, currency)}
        hint={`${bytes(storage.size_bytes)} at ${money(storage.price_per_tb_month, currency)} a TB.${unsized}`}
      />
      <DataTable
        name="largest"
        rows={storage.largest}
        empty="No table's size is known."
        columns={[asset("Largest tables"), size("Size", "size_bytes"), amount("A month", "amount", currency)]}
      />
    </Card>
  );
}
