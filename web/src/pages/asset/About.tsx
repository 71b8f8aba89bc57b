import { Suspense, lazy } from "react";

import { AssetLink } from "../../ui/AssetLink";
import { Badge } from "../../ui/Badge";
import { asset as assetColumn, fact } from "../../ui/columns";
import { DataTable } from "../../ui/DataTable";
import { Decide } from "../../ui/Decide";
import { UNKNOWN, bytes, count, moment, percent, words } from "../../ui/format";
import { Gaps, basisText } from "../../ui/Gaps";
import { Card } from "../../ui/layout";
import { Loading } from "../../ui/states";
import { briefly } from "../../ui/wording";
import { AnnotationForm } from "./AnnotationForm";
import { Readers } from "./lists";
import type { Asset } from "./useAsset";

const ColumnPicture = lazy(() => import("../canvas/ColumnPicture"));

const FACTS: Record<string, string> = {
  ownerName: "Owner",
  ownerKind: "Kind of owner",
  dataType: "Data type",
  tableType: "Table type",
  format: "Format",
  subtype: "Kind",
  state: "State",
  sizeBytes: "Size",
  rowCount: "Rows",
  fileCount: "Files",
  partitionColumns: "Partitioned by",
  clusteringColumns: "Clustered by",
  lastReadAt: "Last read",
  readCount30d: "Reads in 30 days",
  lastWriteAt: "Last write",
  lastOptimizeAt: "Last OPTIMIZE",
  lastVacuumAt: "Last VACUUM",
  historyReadAt: "History read",
  healthScore: "Health score",
  governanceScore: "Governance score",
  schedule: "Schedule",
  isPaused: "Paused",
  runCount: "Runs",
  successRate: "Success rate",
  lastRunAt: "Last run",
  lastRunResult: "Last result",
  billedDbus: "DBUs billed",
  size: "Size",
  workerCount: "Workers",
  autoStopMinutes: "Stops after, in minutes",
  runtimeVersion: "Runtime",
  isServerless: "Serverless",
  vectorEndpoint: "Endpoint",
  whyUnknown: "Use is unknown, since",
  createdAt: "Created",
  updatedAt: "Altered",
  formerName: "Former name",
  dbtNode: "Built by dbt as",
  definedIn: "Defined in",
  dbtRunAt: "dbt's run",
  dbtRunResult: "dbt's result",
  dbtTests: "dbt tests",
  failingDbtTests: "Failing dbt tests",
  importedFrom: "From the import",
  importedAt: "Imported",
  lastReportedAt: "Last reported run",
  lastReportedState: "How that run ended",
  location: "Location",
  workspacePath: "Path",
  url: "URL",
  id: "Id",
};

function shown(name: string, value: string | number | boolean): string {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (name === "whyUnknown") return briefly(`${value}`);
  if (typeof value === "string") return name.endsWith("At") ? moment(value) : value;
  return name === "sizeBytes" ? bytes(value) : name === "successRate" ? percent(value) : count(value);
}

export function About({ asset }: { asset: Asset }) {
  const isColumn = asset.type === "Column";
  const parent = isColumn
    ? asset.fqn?.split(".").slice(0, 3).join(".")
    : asset.fqn?.split(".").slice(0, -1).join(".");
  return (
    <>
      <Gaps gaps={asset.gaps} />
      <Card title="Properties">
        {asset.facts.comment && <p className="prose">{asset.facts.comment}</p>}
        <dl className="facts">
          {parent && (
            <div>
              <dt>In</dt>
              <dd>
                <AssetLink asset={{ fqn: parent }} />
              </dd>
            </div>
          )}
          {Object.entries(FACTS).map(([name, title]) => {
            const value = asset.facts[name] ?? (name === "ownerName" && !isColumn ? UNKNOWN : undefined);
            return (
              value !== undefined &&
              value !== "" && (
                <div key={name}>
                  <dt>{title}</dt>
                  <dd>{shown(name, value)}</dd>
                </div>
              )
            );
          })}
        </dl>
        {asset.tags.length > 0 && (
          <div className="row">
            <span className="muted small">Tags in Unity Catalog</span>
            {asset.tags.map(({ key, value }) => (
              <Badge key={key}>{value ? `${key} = ${value}` : key}</Badge>
            ))}
          </div>
        )}
        <p className="muted small">{basisText(asset.basis)} What is not listed is not known.</p>
      </Card>
      {isColumn && (
        <Card title="Where it comes from and goes">
          <Suspense fallback={<Loading />}>
            <ColumnPicture column={asset.ref} />
          </Suspense>
        </Card>
      )}
      {isColumn && parent && <Readers table={parent} column={asset.name} />}
      {asset.contains.length > 0 && (
        <Card title="Contents">
          <DataTable
            name="contents"
            rows={asset.contains}
            pageSize={15}
            empty=""
            columns={[assetColumn("Asset"), fact("Owner", "owner")]}
          />
        </Card>
      )}
      <div className="columns">
        <Card title="Annotation">
          <AnnotationForm key={asset.iri} assets={[asset.iri]} said={asset.annotation} />
        </Card>
        {asset.insights.length > 0 && (
          <Card title="Suggestions">
            {asset.insights.map((insight) => (
              <div key={insight.iri} className="suggestion">
                <div>
                  <p className="prose">
                    <strong>{words(insight.kind)}</strong> {insight.column && `of ${insight.column}`} ·{" "}
                    {insight.value}
                    {insight.target && (
                      <>
                        {insight.value && ", keep "}
                        <AssetLink asset={{ ref: insight.target }} />
                      </>
                    )}
                  </p>
                  <p className="muted small prose">
                    {insight.reason} ({insight.method === "model" ? "model-labelled" : insight.method},{" "}
                    {insight.confidence})
                  </p>
                </div>
                <Decide insight={insight.iri} {...insight} />
              </div>
            ))}
          </Card>
        )}
      </div>
    </>
  );
}
