import { useState } from "react";

import { type Schemas, api, useApi, useNamedQuery } from "../../api/client";
import { Action, Allowed, Form } from "../../ui/Action";
import { asset, fact, optional } from "../../ui/columns";
import { DataTable } from "../../ui/DataTable";
import { Dialog } from "../../ui/Dialog";
import { field, useDraft } from "../../ui/draft";
import { Card, Field } from "../../ui/layout";
import { Answer } from "../../ui/states";

const useSetDomains = () => useApi(["domains"], () => api.GET("/api/v1/domains"));

export function DomainButton({ asset = "" }: { asset?: string }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <Allowed>
      <button type="button" onClick={() => setOpen(true)}>
        Set a domain
      </button>
      {isOpen && <DomainDialog asset={asset} onClose={() => setOpen(false)} />}
    </Allowed>
  );
}

function DomainDialog({ asset, onClose }: { asset: string; onClose: () => void }) {
  const draft = useDraft(`domain of ${asset}`, { asset, domain: "", subdomain: "" });
  const known = useNamedQuery<{ domain: string | null }>("domain-summary").data?.rows ?? [];
  const { domain, subdomain } = draft.value;
  const body = {
    asset: draft.value.asset,
    domain: domain.trim() || null,
    subdomain: subdomain.trim() || null,
  };
  return (
    <Dialog title="Set a domain" onClose={onClose}>
      <Form
        button="Save the domain"
        drafts={[draft]}
        send={() => api.POST("/api/v1/domains", { body })}
        onDone={onClose}
      >
        <Field label="Asset" hint="The full name of a table, schema or catalog. The narrowest setting wins.">
          <input required {...field(draft, "asset")} />
        </Field>
        <Field label="Domain" hint="Left empty, its tables are kept out of every domain.">
          <input list="domains" {...field(draft, "domain")} />
        </Field>
        <datalist id="domains">
          {[...new Set(known.flatMap((row) => row.domain ?? []))].map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
        <Field label="Subdomain">
          <input {...field(draft, "subdomain")} />
        </Field>
      </Form>
    </Dialog>
  );
}

export function SetDomains() {
  return (
    <Card title="Set by people" actions={<DomainButton />}>
      <Answer of={useSetDomains()}>
        {(rows) => (
          <DataTable<Schemas["SetDomain"]>
            name="set-domains"
            plain={rows.length < 10}
            rows={rows}
            pageSize={10}
            empty="Nobody has set a domain."
            columns={[
              asset("Asset", (row) => ({ fqn: row.asset })),
              { title: "Domain", value: (row) => row.domain ?? "none" },
              optional("Subdomain", "subdomain"),
              {
                ...fact("By", "author"),
                render: ({ id, author }) => (
                  <div className="decide">
                    {author}
                    <Action
                      className="push"
                      about={id}
                      send={() => api.DELETE("/api/v1/domains/{id}", { params: { path: { id } } })}
                    >
                      Take it back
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
