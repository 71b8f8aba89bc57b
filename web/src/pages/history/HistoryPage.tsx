import { useScans } from "../../api/answers";
import { type Schemas, api, useApi } from "../../api/client";
import { isRunning, useStatus } from "../../api/status";
import { Action } from "../../ui/Action";
import { AssetLink, AssetLinks, Mentions, asReader } from "../../ui/AssetLink";
import { Badge, StateBadge } from "../../ui/Badge";
import { asset, fact, optional, reason, reference, sentence } from "../../ui/columns";
import { type Column, DataTable } from "../../ui/DataTable";
import { count, moment } from "../../ui/format";
import { Gaps } from "../../ui/Gaps";
import { Card, Page, Select } from "../../ui/layout";
import { Sections } from "../../ui/Sections";
import { Answer, Empty, Notice } from "../../ui/states";
import { useParam } from "../../ui/url";
import { briefly } from "../../ui/wording";

type Scan = Schemas["KeptScan"];
type Diff = Schemas["Diff"];
type Line = Partial<
  Pick<
    Schemas["Change"],
    | "fqn"
    | "type"
    | "name"
    | "ref"
    | "what"
    | "change"
    | "column"
    | "item"
    | "target"
    | "old"
    | "new"
    | "reason"
  >
>;

export default function HistoryPage() {
  return (
    <Page title="History" lead="What changed in the workspace, apart from changes in what could be seen.">
      <Answer of={useScans()}>
        {(scans) => (
          <>
            <Loss unseen={scans.find((scan) => scan.current)?.unseen ?? 0} />
            <Comparison scans={scans} />
            <Card title="Kept scans">
              <DataTable<Scan>
                name="scans"
                rows={scans.toReversed()}
                pageSize={10}
                empty="No scan is kept."
                columns={[
                  {
                    ...fact("Time", "time"),
                    render: (scan) => (
                      <>
                        {moment(scan.time)} {scan.current && <Badge tone="good">current</Badge>}
                      </>
                    ),
                  },
                  fact("Id", "id"),
                  { title: "Scope", value: (scan) => (scan.scope === "*" ? "all" : scan.scope) },
                  fact("Identity", "identity"),
                  { title: "Not read completely", value: (scan) => scan.incomplete.join(", ") },
                  {
                    title: "Pinned",
                    value: (scan) => (scan.pinned ? "pinned" : ""),
                    render: (scan) => <Pin scan={scan} />,
                  },
                ]}
              />
            </Card>
          </>
        )}
      </Answer>
    </Page>
  );
}

function Loss({ unseen }: { unseen: number }) {
  const status = useStatus().data;
  if (unseen === 0) return null;
  return (
    <Notice tone="warn">
      {count(unseen)} assets vanished at once, and are carried forward as unseen. Restore the scanning
      identity’s access and scan again, or accept that they are gone.{" "}
      {status?.can_scan && !isRunning(status.job) && (
        <Action needs="admin" send={() => api.POST("/api/v1/scan-jobs", { body: { accept_loss: true } })}>
          Accept the loss and scan
        </Action>
      )}
    </Notice>
  );
}

function Pin({ scan }: { scan: Scan }) {
  const options = { params: { path: { scan: scan.id } } };
  return (
    <>
      {scan.pinned && <Badge tone="good">pinned</Badge>}{" "}
      {!scan.aside && (
        <Action
          needs={scan.pinned ? "admin" : "editor"}
          about={scan.id}
          send={() =>
            scan.pinned
              ? api.DELETE("/api/v1/scans/{scan}/pin", options)
              : api.PUT("/api/v1/scans/{scan}/pin", options)
          }
        >
          {scan.pinned ? "Unpin" : "Pin"}
        </Action>
      )}
    </>
  );
}

function Comparison({ scans }: { scans: Scan[] }) {
  const own = scans.filter((scan) => !scan.aside);
  const [old, setOld] = useParam("old", own.at(-2)?.id ?? scans.at(-1)?.id);
  const [new_, setNew] = useParam("new", own.at(-1)?.id);
  const diff = useApi(
    ["diff", old, new_],
    () => api.GET("/api/v1/diff", { params: { query: { old, new: new_ } } }),
    { enabled: scans.length > 1 },
  );
  const options = Object.fromEntries(
    scans.toReversed().map(({ id, time }) => [id, `Scan ${parseInt(id)}, ${moment(time)}`]),
  );
  if (scans.length < 2) {
    return (
      <Card title="Changes">
        <Empty
          title={
            scans.every((scan) => scan.identity === "nobody")
              ? "No workspace has been scanned."
              : "There is only one scan so far."
          }
        >
          Changes show from the next one on.
        </Empty>
      </Card>
    );
  }
  const choice = (
    <>
      <Select label="From" value={old} onChange={setOld} options={options} /> to{" "}
      <Select label="To" value={new_} onChange={setNew} options={options} />
    </>
  );
  return (
    <Card title="Changes" actions={choice}>
      <Answer of={diff}>{(found) => <Changes diff={found} />}</Answer>
    </Card>
  );
}

const LINES: Column<Line>[] = [
  {
    ...asset<Line>("Asset"),
    render: (line) =>
      line.what === "asset" && line.change === "removed"
        ? (line.fqn ?? line.name)
        : asset<Line>("").render?.(line),
  },
  { title: "Change", value: (line) => `${line.what?.replace("_", " ")} ${line.change}` },
  {
    title: "Of",
    value: (line) => [line.column, line.item, line.target].filter(Boolean).join(" "),
    render: ({ column, item, target }) => (
      <>
        {[column, item].filter(Boolean).join(" ")} {target && <AssetLink asset={{ ref: target }} />}
      </>
    ),
  },
  sentence("Before", "old"),
  sentence("After", "new"),
];

const granted = (each: Schemas["AccessChange"]) => `to ${each.granted_to} on ${each.granted_on}`;

const ACCESS: Column<Schemas["AccessChange"]>[] = [
  fact("Who", "principal"),
  fact("Change", "change"),
  asset("Asset"),
  { title: "Sensitive columns", value: (each) => each.sensitive_columns.join(", ") },
  { title: "Granted", value: granted, render: (each) => <Mentions text={granted(each)} /> },
  reference("Through the view", "via"),
];

const readersOf = ({ readers }: { readers: { name: string }[] }) => [
  ...new Set(readers.map(({ name }) => name)),
];

const BREAKING: Column<Schemas["Breaking"]>[] = [
  {
    ...fact("Asset", "ref"),
    // The name is that of the old scan, and the link leads to what is left of it.
    render: ({ ref, iri, type, column, change }) =>
      change === "removed" && !column ? ref : <AssetLink asset={{ ref: iri, name: ref, type }} />,
  },
  { title: "Change", value: (each) => each.change + (each.new ? `: ${each.old} → ${each.new}` : "") },
  {
    title: "Impact",
    value: ({ impact }) => impact && `${impact.verdict}: ${impact.reason}`,
    render: ({ impact }) =>
      impact && (
        <>
          <StateBadge state={impact.verdict} /> <Mentions text={briefly(impact.reason)} />
        </>
      ),
  },
  {
    title: "Affects",
    value: ({ impact }) => impact && impact.affected.map((each) => each.fqn ?? each.name).join(", "),
    render: ({ ref, impact }) =>
      impact && <AssetLinks key={ref} assets={impact.affected} total={impact.affected_count} />,
  },
  {
    title: "Read by",
    value: ({ impact }) => impact && readersOf(impact).join(", "),
    render: ({ ref, impact }) => impact && <AssetLinks key={ref} assets={readersOf(impact).map(asReader)} />,
  },
];

function Changes({ diff }: { diff: Diff }) {
  const assets: Line[] = [
    ...diff.added.map((each) => ({ ...each, what: "asset", change: "added" })),
    ...diff.removed.map((each) => ({ ...each, what: "asset", change: "removed" })),
    ...diff.changed.flatMap((each) => each.changes.map((detail) => ({ ...each, ...detail }))),
  ];
  const gone = new Map(diff.removed.map(({ iri, name }) => [iri, name]));
  const section = (name: string, rows: Line[], empty: string): [string, React.ReactNode] => [
    `${name} (${count(rows.length)})`,
    <DataTable
      name={name.toLowerCase()}
      rows={rows}
      columns={
        rows.some((line) => line.reason) ? [...LINES, reason<Line>("In the other scan", "reason")] : LINES
      }
      empty={empty}
      pageSize={25}
    />,
  ];
  const coverage = (
    <DataTable
      name="coverage"
      rows={diff.coverage}
      empty="Both scans could see the same."
      columns={[
        fact("Source", "source"),
        fact("Scope", "scope"),
        optional("Before", "old"),
        optional("After", "new"),
        reason("Reason", "reason"),
      ]}
    />
  );
  return (
    <>
      <Gaps
        gaps={diff.gaps}
        notes={[
          ...diff.notes,
          ...[...diff.scope, ...diff.identity].map(
            (each) => `The scan's ${each.what} changed from ${each.old ?? "none"} to ${each.new ?? "none"}.`,
          ),
        ]}
      />
      {diff.breaking.length > 0 && (
        <>
          <Notice tone="bad">Some changes may break what depends on them.</Notice>
          <DataTable<Schemas["Breaking"]>
            name="breaking"
            rows={diff.breaking.map((each) => ({ ...each, ref: each.fqn ?? gone.get(each.iri) ?? each.ref }))}
            pageSize={10}
            empty=""
            columns={BREAKING}
          />
        </>
      )}
      <Sections
        of={{
          assets: section("Assets", assets, "No asset changed."),
          access: [
            `Access (${count(diff.access.length)})`,
            <DataTable
              name="access"
              rows={diff.access}
              columns={ACCESS}
              empty="Nobody was seen to gain or lose access."
              pageSize={25}
            />,
          ],
          edges: section("Edges", [...diff.edges, ...diff.column_edges], "No edge changed."),
          findings: section("Findings", diff.findings, "No finding came or went."),
          aged: section("Aged", diff.aged, "No edge aged out of the window."),
          unseen: section("Unseen", diff.unseen, "Nothing came into or went out of sight."),
          coverage: [`Coverage (${count(diff.coverage.length)})`, coverage],
        }}
      />
    </>
  );
}
