import { Suspense, lazy } from "react";
import { Link } from "react-router";

import { type Schemas, api, useApi } from "../../api/client";
import { AssetLine, AssetLink, AssetLinks, Mentions, asReader } from "../../ui/AssetLink";
import { StateBadge } from "../../ui/Badge";
import { asset, date, evidence, fact, number, reference as linked } from "../../ui/columns";
import { type Column, DataTable } from "../../ui/DataTable";
import { some } from "../../ui/format";
import { Gaps, basisText } from "../../ui/Gaps";
import { Card } from "../../ui/layout";
import { Answer, Loading } from "../../ui/states";
import { Steps } from "../../ui/Steps";
import { canvasUrl } from "../../ui/url";
import { briefly } from "../../ui/wording";

const ImpactPicture = lazy(() => import("../canvas/ImpactPicture"));

export function useImpact(reference: string) {
  return useApi(
    ["impact", reference],
    () => api.GET("/api/v1/impact", { params: { query: { asset: reference } } }),
    { enabled: Boolean(reference) },
  );
}

export function Impact({ reference }: { reference: string }) {
  return (
    <Answer of={useImpact(reference)}>
      {(impact) => (
        <>
          <Card title="If it goes" actions={<StateBadge state={impact.verdict} />}>
            <p>
              <Mentions text={briefly(impact.reason)} />
            </p>
            <Gaps gaps={impact.gaps} notes={impact.notes} />
            <p className="muted small">{basisText(impact.basis)}</p>
          </Card>
          {impact.settle.length > 0 && (
            <Card title="To settle it">
              <Steps steps={impact.settle} />
            </Card>
          )}
          {impact.affected.length + impact.readers.length + impact.columns_unknown.length > 0 && (
            <Card
              title="How it spreads"
              actions={<Link to={canvasUrl(impact.asset, "impact")}>Open on the canvas</Link>}
            >
              <Suspense fallback={<Loading />}>
                <ImpactPicture impact={impact} />
              </Suspense>
            </Card>
          )}
          <Affected {...impact} />
          {impact.people.length > 0 && <People {...impact} />}
          {impact.columns_unknown.length > 0 && (
            <Card title="They use the table, and may use the column">
              <DataTable
                name="unknown-columns"
                rows={impact.columns_unknown}
                pageSize={10}
                empty=""
                columns={[asset("Reader"), linked("Reads", "reads")]}
              />
            </Card>
          )}
          {impact.readers.length > 0 && (
            <Card title="Readers that are no assets">
              <DataTable
                name="readers"
                rows={impact.readers}
                pageSize={10}
                empty=""
                columns={[
                  {
                    ...fact("Reader", "name"),
                    render: ({ name }) => <AssetLink asset={asReader(name)} />,
                  },
                  linked("Reads", "reads"),
                  date("Last read", "last_read"),
                  number("Reads in 30 days", "reads_30d"),
                ]}
              />
            </Card>
          )}
          {impact.writers.length > 0 && (
            <Card title="They write to it">
              <DataTable
                plain
                name="writers"
                rows={impact.writers}
                pageSize={10}
                empty=""
                columns={[asset("Writer"), fact("Owner", "owner")]}
              />
            </Card>
          )}
          {impact.contains.length > 0 && (
            <Card title="Goes with it">
              <DataTable
                name="contained"
                rows={impact.contains}
                pageSize={10}
                empty=""
                columns={[asset("Asset"), fact("Owner", "owner")]}
              />
            </Card>
          )}
        </>
      )}
    </Answer>
  );
}

const AFFECTED: Column<Schemas["Affected"]>[] = [
  asset("Asset"),
  number("Depth", "depth"),
  fact("Owner", "owner"),
  evidence,
  date("Last seen", "last_seen", ""),
  {
    title: "Through",
    value: ({ path_names }) => path_names.slice(1, -1).join(" → "),
    render: ({ path, path_names }) => (
      <AssetLine between=" → " assets={path.map((ref, at) => ({ ref, name: path_names[at] })).slice(1, -1)} />
    ),
  },
];

function Affected({ affected }: Schemas["Impact"]) {
  const certain = affected.filter(({ certainty }) => certainty === "certain");
  const possible = affected.filter(({ certainty }) => certainty === "possible");
  return (
    <>
      {certain.length > 0 && (
        <Card title="Certainly affected">
          <DataTable name="affected" rows={certain} pageSize={15} empty="" columns={AFFECTED} />
        </Card>
      )}
      {possible.length > 0 && (
        <Card title="Possibly affected">
          <details>
            <summary>
              {some(possible.length, "asset")}, reached only by an old edge or a job's other outputs
            </summary>
            <DataTable name="possible" rows={possible} pageSize={15} empty="" columns={AFFECTED} />
          </details>
        </Card>
      )}
    </>
  );
}

function People({ people, affected }: Schemas["Impact"]) {
  const known = new Map(affected.map((each) => [each.ref, each]));
  return (
    <Card title="People to tell">
      <DataTable<Schemas["Person"]>
        name="people"
        rows={people}
        pageSize={10}
        empty=""
        columns={[
          fact("Who", "name"),
          fact("Why", "why"),
          {
            title: "Assets",
            value: ({ assets }) =>
              assets.map((ref) => known.get(ref)?.fqn ?? known.get(ref)?.name ?? ref).join(" "),
            render: ({ name, assets }) => (
              <AssetLinks key={name} assets={assets.map((ref) => known.get(ref) ?? ref)} />
            ),
          },
        ]}
      />
    </Card>
  );
}
