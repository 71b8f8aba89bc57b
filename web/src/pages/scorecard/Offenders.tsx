import type { Schemas } from "../../api/client";
import { type Row, asset, date, fact, number, optional } from "../../ui/columns";
import { type Column, DataTable } from "../../ui/DataTable";
import { bytes, count } from "../../ui/format";
import { Card } from "../../ui/layout";
import { Sections } from "../../ui/Sections";
import { Empty } from "../../ui/states";

const TABLES: Column<Row>[] = [
  asset("Table", (row) => ({ fqn: row.fqn, type: `${row.table_type}`.includes("VIEW") ? "View" : "Table" })),
  fact("Owner", "owner"),
  date("Created", "created_at"),
  fact("Heat", "heat"),
  number("Reads in 30 days", "query_count_30d"),
  {
    ...number("Size", "size_mb"),
    render: ({ size_mb }) => bytes(size_mb === null ? null : Number(size_mb) * 2 ** 20),
  },
];
const JOBS: Column<Row>[] = [
  asset("Job", (row) => ({ ref: row.id, name: row.name, type: "Job" })),
  fact("Creator", "creator_user_name"),
  optional("Schedule", "schedule"),
  date("Last run", "last_run", "none seen"),
  number("Runs in 30 days", "total_runs_30d"),
];
const COLUMNS: Record<string, Column<Row>[]> = {
  cold_costly_tables: [...TABLES, number("DBUs", "monthly_dbu")],
  orphaned_tables: [...TABLES, number("DBUs", "monthly_dbu")],
  idle_compute: [asset("Compute", (row) => ({ ...row, ref: row.id })), optional("State", "state")],
  failing_jobs: [...JOBS, number("Success, %", "success_rate_pct")],
  stale_jobs: JOBS,
};

export function Offenders({ groups }: { groups: Schemas["OffenderGroup"][] }) {
  const sections = groups.map(({ category, label, count: total, items }) => [
    category,
    [
      `${label} (${count(total)})`,
      <DataTable
        name={category}
        rows={items}
        pageSize={10}
        empty="There are none."
        columns={COLUMNS[category] ?? TABLES}
      />,
    ],
  ]);
  return (
    <Card title="Offenders">
      {groups.length ? (
        <Sections param="offenders" of={Object.fromEntries(sections)} />
      ) : (
        <Empty title="No offender is known." />
      )}
    </Card>
  );
}
