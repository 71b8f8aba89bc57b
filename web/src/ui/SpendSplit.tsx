import type { Schemas } from "../api/client";
import { useIsFirstScan } from "../api/status";
import { SplitBar } from "./charts";
import { moment, money, some } from "./format";
import { Gaps } from "./Gaps";
import { Stat } from "./layout";
import ontology from "./ontology.json";
import { Empty } from "./states";

/** The bill, and the three parts that add up to it. */
export function SpendSplit({ cost }: { cost: Schemas["Cost"] }) {
  const isReading =
    useIsFirstScan() &&
    !cost.gaps.some(({ source, state }) => ontology.sources.bill.includes(source) && state !== "skipped");
  if (cost.billed === null) {
    if (isReading) return <Empty title="The first scan is still reading the bill." />;
    if (cost.basis.identity === "nobody") return <Empty title="There is no bill without a scan." />;
    return (
      <>
        <Empty title="The bill could not be read." />
        <Gaps gaps={cost.gaps} />
      </>
    );
  }
  const part = (label: string, value: number | null, colour: string) => {
    return { label, value: value ?? 0, text: money(value, cost.currency), colour };
  };
  const unpriced = cost.unpriced.length
    ? ` Besides, ${some(cost.unpriced.length, "line")} of usage without a price.`
    : "";
  const span =
    cost.month?.state === "closed" ? "The whole month, in UTC" : `Through ${moment(cost.billed_through)}`;
  return (
    <>
      <Stat
        label={`Billed in ${cost.month?.month ?? `${cost.basis.window_days} days`}`}
        value={money(cost.billed, cost.currency)}
        hint={`${span}.${unpriced}`}
      />
      <SplitBar
        parts={[
          part("Allocated", cost.allocated, "var(--data)"),
          part("Idle", cost.idle, "var(--work)"),
          part("Unallocated", cost.unallocated, "var(--line-strong)"),
        ]}
      />
    </>
  );
}
