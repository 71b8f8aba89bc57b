import { type Schemas, api, useApi } from "../../api/client";
import { amount, asset, fact, number, reference } from "../../ui/columns";
import { DataTable } from "../../ui/DataTable";
import { moment, money, percent, some } from "../../ui/format";
import { Gaps } from "../../ui/Gaps";
import { Card, Stat } from "../../ui/layout";
import { Answer } from "../../ui/states";

export function CostOfAsset({ reference }: { reference: string }) {
  const answer = useApi(["cost of", reference], () =>
    api.GET("/api/v1/cost", { params: { query: { asset: reference } } }),
  );
  return <Answer of={answer}>{(cost) => <Figures cost={cost as Schemas["CostOfAsset"]} />}</Answer>;
}

function Figures({ cost }: { cost: Schemas["CostOfAsset"] }) {
  const { currency, savings, bill } = cost;
  const stat = (label: string, value: unknown, hint?: string) => (
    <Stat label={label} value={money(value as number | null, currency)} hint={hint} />
  );
  const unpriced = cost.unpriced.length
    ? [`${some(cost.unpriced.length, "line")} of its usage had no price, and are in no amount.`]
    : [];
  return (
    <>
      <Gaps gaps={cost.gaps} notes={unpriced} />
      <Card title={`Cost in ${cost.basis.window_days} days`}>
        <div className="stats">
          {bill ? (
            <>
              {stat("Billed", bill.billed)}
              {stat("Allocated", bill.allocated)}
              {stat("Idle", bill.idle)}
              {stat("Unallocated", bill.unallocated)}
            </>
          ) : (
            <>
              {stat("To produce", cost.producing)}
              {stat("To query", cost.querying)}
              {stat("With upstream", cost.propagated, "to produce it and its sources")}
            </>
          )}
          {cost.storage && stat("Storage, estimated", cost.storage.amount, "a month, not in the bill")}
          {savings &&
            stat(
              "Retiring it saves",
              savings.amount,
              savings.at_most === savings.amount ? undefined : `up to ${money(savings.at_most, currency)}`,
            )}
        </div>
        {cost.price_basis && (
          <p className="muted small">
            At {cost.price_basis}, through {moment(cost.billed_through)}. A resource's bill is measured, and
            its split among tables is an estimate.
          </p>
        )}
      </Card>
      {cost.sources.length > 0 && (
        <Card title="Where it comes from">
          <DataTable<Schemas["CostSource"]>
            name="sources"
            rows={cost.sources}
            empty=""
            columns={[
              asset("Resource", (row) => ({ ...row, ref: row.resource }), "cost"),
              fact("Counts as", "counts_as"),
              fact("Rule", "rule"),
              { ...number("Part of its bill", "fraction"), render: (row) => percent(row.fraction) },
              amount("Amount", "amount", currency),
            ]}
          />
        </Card>
      )}
      {cost.bill_parts.length > 0 && (
        <Card title="Where its bill went">
          <DataTable
            name="parts"
            rows={cost.bill_parts}
            pageSize={15}
            empty=""
            columns={[
              reference("Asset", "asset"),
              fact("Counts as", "counts_as"),
              fact("Rule", "rule"),
              amount("Amount", "amount", currency),
            ]}
          />
        </Card>
      )}
    </>
  );
}
