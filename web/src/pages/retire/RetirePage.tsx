import { Link } from "react-router";

import { type Schemas, api, useApi } from "../../api/client";
import { Action } from "../../ui/Action";
import { asset, fact, optional } from "../../ui/columns";
import { DataTable } from "../../ui/DataTable";
import { Card, Page, Select } from "../../ui/layout";
import { Answer, Empty } from "../../ui/states";
import { useParam } from "../../ui/url";
import { Plan } from "./Plan";

export default function RetirePage() {
  const plans = useApi(["retirements"], () => api.GET("/api/v1/retirements"));
  const [wanted, choose] = useParam("plan");
  const all = plans.data ?? [];
  const plan = wanted ? all.find(({ name }) => name === wanted) : (all.find((p) => !p.cancelled) ?? all[0]);
  const options = Object.fromEntries(
    all.map((p) => [p.name, p.cancelled ? `${p.name} (cancelled)` : p.name]),
  );
  return (
    <Page
      title="Retire"
      lead="lakegraph drops nothing. It writes the SQL, and you run it."
      actions={
        all.length > 0 && <Select label="Plan" options={options} value={plan?.name ?? ""} onChange={choose} />
      }
    >
      <Answer of={plans}>
        {() =>
          plan ? (
            <Plan key={plan.name} plan={plan} />
          ) : (
            <Empty title={wanted ? `There is no plan ${wanted}.` : "There are no plans."}>
              Start one by <Link to="/health?tab=orphans">selecting orphans</Link>.
            </Empty>
          )
        }
      </Answer>
      {plans.data && <Holds />}
    </Page>
  );
}

function Holds() {
  const holds = useApi(["holds"], () => api.GET("/api/v1/holds"));
  return (
    <Card title="Holds">
      <Answer of={holds}>
        {(rows) => (
          <DataTable<Schemas["Hold"]>
            name="holds"
            rows={rows}
            empty="No table has a hold."
            columns={[
              asset("Table"),
              fact("Reason", "reason"),
              optional("Until", "until"),
              {
                ...fact("By", "author"),
                render: ({ author, fqn }) => (
                  <div className="decide">
                    {author}
                    <Action
                      key={fqn}
                      className="push"
                      send={() => api.DELETE("/api/v1/holds/{table}", { params: { path: { table: fqn } } })}
                    >
                      Release
                    </Action>
                  </div>
                ),
              },
            ]}
          />
        )}
      </Answer>
    </Card>
  );
}
