import { Link } from "react-router";

import { useNamedQuery } from "../../api/client";
import { Badge } from "../../ui/Badge";
import { Bars } from "../../ui/charts";
import { asset, fact, number, optional, size, state } from "../../ui/columns";
import { DataTable } from "../../ui/DataTable";
import { bytes, count } from "../../ui/format";
import { Caveat } from "../../ui/Gaps";
import { Card, Select } from "../../ui/layout";
import { Answer } from "../../ui/states";
import { useParam } from "../../ui/url";

export interface Table {
  fqn: string;
  type: string;
  owner: string | null;
  domain: string | null;
  tier: string | null;
  size_bytes: number | null;
  status: string;
  health: number | null;
  governance: number | null;
  sensitive: "tagged" | "suggested" | "not-seen";
}

const NONE = "none suggested";
const MOST_BARS = 8;

export function useInventory() {
  return useNamedQuery<Table>("inventory");
}

/** The most frequent first. */
export function tally(values: string[]): [string, number][] {
  const counts = new Map<string, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort(([a, m], [b, n]) => n - m || a.localeCompare(b));
}

export function optionsOf(all: string, counts: [string, number][]): Record<string, string> {
  return { "": all, ...Object.fromEntries(counts.map(([name, n]) => [name, `${name} (${count(n)})`])) };
}

function Shares({ title, counts }: { title: string; counts: [string, number][] }) {
  const rest = counts.slice(MOST_BARS);
  const shown = counts.slice(0, MOST_BARS);
  if (rest.length) shown.push([`${rest.length} others`, rest.reduce((sum, [, n]) => sum + n, 0)]);
  return (
    <Card title={title}>
      <Bars bars={shown.map(([label, value]) => ({ label, value, text: count(value) }))} />
    </Card>
  );
}

export function Inventory() {
  const [domain, setDomain] = useParam("domain");
  const [tier, setTier] = useParam("tier");
  return (
    <Answer of={useInventory()}>
      {({ rows, warnings }) => {
        const domains = tally(rows.map((row) => row.domain ?? NONE));
        const tiers = tally(rows.map((row) => row.tier ?? NONE));
        return (
          <>
            <Caveat text={warnings} />
            {rows.length > 0 && (
              <div className="columns">
                <Shares title="Tables by suggested domain" counts={domains} />
                <Shares title="Tables by suggested tier" counts={tiers} />
              </div>
            )}
            <Card title="Tables and views">
              <p className="muted">
                A rule that could not be evaluated withholds its points, so a score may be too low.{" "}
                <Link to="/health?tab=scores">See which for each table</Link>
              </p>
              <DataTable<Table>
                name="inventory"
                empty="No table was seen."
                rows={rows.filter(
                  (row) =>
                    (!domain || (row.domain ?? NONE) === domain) && (!tier || (row.tier ?? NONE) === tier),
                )}
                tools={
                  <>
                    <Select
                      label="Domain"
                      value={domain}
                      onChange={setDomain}
                      options={optionsOf("All domains", domains)}
                    />
                    <Select
                      label="Tier"
                      value={tier}
                      onChange={setTier}
                      options={optionsOf("All tiers", tiers)}
                    />
                  </>
                }
                columns={[
                  asset("Table"),
                  optional("Domain", "domain"),
                  optional("Tier", "tier"),
                  {
                    ...size("Size", "size_bytes"),
                    render: (row) => (row.type === "View" ? "" : bytes(row.size_bytes)),
                  },
                  state("Use", "status"),
                  number("Health", "health"),
                  number("Governance", "governance"),
                  {
                    ...fact("Sensitive", "sensitive"),
                    render: ({ sensitive }) =>
                      sensitive === "not-seen" ? "" : <Badge tone="warn">{sensitive}</Badge>,
                  },
                  fact("Owner", "owner"),
                ]}
              />
            </Card>
          </>
        );
      }}
    </Answer>
  );
}
