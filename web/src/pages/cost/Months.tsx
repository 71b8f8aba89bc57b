import type { Schemas } from "../../api/client";
import { amount, asset } from "../../ui/columns";
import { DataTable } from "../../ui/DataTable";
import { day, money, signed } from "../../ui/format";
import { Card, Stat } from "../../ui/layout";
import { StackedBars } from "../../ui/StackedBars";
import { Notice } from "../../ui/states";

const CAUSES = { price: "Price", quantity: "Quantity", new: "New", gone: "Gone" } as const;
const RESTATED_FOR: Record<string, string> = {
  "late-rows": "billing sent corrections or late usage",
  discount: "the discounts changed",
  "price-or-usage": "a list price or the usage changed",
};
const STATES: Record<string, string> = {
  open: "is open: more usage may be billed",
  partial: "is partial: billing does not hold all of it",
  closed: "is closed",
};

interface ChartProps {
  months: Schemas["MonthTotals"][];
  chosen: string;
  onChoose: (month: string) => void;
}

export function MonthChart({ months, chosen, onChoose }: ChartProps) {
  return (
    <StackedBars
      stacks={months.map((each) => ({
        label: each.month,
        total: each.is_awaited ? "Not billed" : money(each.billed, each.currency),
        note: [each.state, !each.has_tables && "no tables", each.has_unpriced && "some unpriced"]
          .filter(Boolean)
          .join(", "),
        parts: each.groups.map((row) => ({ name: `${row.name}`, value: Number(row.amount) })),
      }))}
      chosen={chosen}
      text={(value) => money(value, null)}
      onChoose={onChoose}
    />
  );
}

/** Whether the month is final. */
export function MonthState({ month }: { month: Schemas["MonthState"] }) {
  const since = month.unchanged_since ? `, and unchanged since ${day(month.unchanged_since)}` : "";
  return (
    <Notice tone={month.state === "closed" && !month.restatements.length ? "good" : "warn"}>
      <p>{`${month.month} ${STATES[month.state]}${since}.`}</p>
      {month.restatements.map(({ on, amount, cause }, index) => (
        <p key={index}>
          Restated by {signed(amount, month.currency)} on {day(on)}: {RESTATED_FOR[cause] ?? cause}.
        </p>
      ))}
    </Notice>
  );
}

export function changeColumn(title: string, key: string, currency: string | null) {
  return {
    ...amount(title, key, currency),
    render: (row: Record<string, unknown>) => signed(row[key] as number, currency),
  };
}

export function Movers({ of, currency }: { of: Schemas["MonthComparison"]; currency: string | null }) {
  const causes = Object.entries(CAUSES) as [keyof typeof CAUSES, string][];
  return (
    <Card title={`Change from ${of.month}`}>
      <div className="stats">
        <Stat
          label="In all"
          value={signed(of.change, currency)}
          hint={`From ${money(of.billed, currency)}`}
        />
        {causes.map(([key, label]) => (
          <Stat key={key} label={label} value={signed(of[key], currency)} />
        ))}
      </div>
      <DataTable
        name="movers"
        rows={of.movers}
        plain
        empty="No resource's cost changed."
        columns={[
          asset("Largest movers", undefined, "cost"),
          amount("Amount", "amount", currency),
          changeColumn("Change", "change", currency),
          ...causes.map(([key, title]) => changeColumn(title, key, currency)),
        ]}
      />
    </Card>
  );
}
