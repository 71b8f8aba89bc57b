import { useState } from "react";

import { type Schemas, api, useApi, useEdit } from "../../api/client";
import { useCan, useStatus } from "../../api/status";
import { Badge } from "../../ui/Badge";
import { DataTable } from "../../ui/DataTable";
import { Dialog } from "../../ui/Dialog";
import { Card, Field } from "../../ui/layout";
import { Answer, Failure, Notice } from "../../ui/states";

const SOURCES = {
  app: "this Databricks app",
  env: "the environment",
  databrickscfg: "~/.databrickscfg",
  stored: "stored here",
  scanned: "a scan alone",
};

function useWorkspaces() {
  return useApi(["workspaces"], () => api.GET("/api/v1/workspaces"));
}

function useActivate() {
  return useEdit((name: string) =>
    api.POST("/api/v1/workspaces/{name}/activate", { params: { path: { name } } }),
  );
}

export function Workspaces() {
  const workspaces = useWorkspaces();
  const active = useStatus().data?.workspace;
  const isAdmin = useCan("admin");
  const activate = useActivate();
  const remove = useEdit((name: string) =>
    api.DELETE("/api/v1/workspaces/{name}", { params: { path: { name } } }),
  );
  const [doomed, setDoomed] = useState<string>();
  return (
    <>
      {workspaces.data?.length !== 0 && (
        <Card title="Workspaces">
          <Failure error={activate.error ?? remove.error} />
          <Answer of={workspaces}>
            {(rows) => (
              <DataTable
                plain
                name="workspaces"
                rows={rows}
                empty="There is no workspace yet."
                columns={[
                  { title: "Name", value: (row) => row.name },
                  { title: "Host", value: (row) => row.host },
                  { title: "From", value: (row) => SOURCES[row.source] },
                  {
                    title: "Use",
                    value: (row) => row.name === active,
                    render: ({ name, source }) => (
                      <div className="row">
                        {name === active ? (
                          <Badge tone="good">active</Badge>
                        ) : (
                          <button type="button" disabled={!isAdmin} onClick={() => activate.mutate(name)}>
                            Switch to {name}
                          </button>
                        )}
                        {source === "stored" && isAdmin && (
                          <button type="button" onClick={() => setDoomed(name)}>
                            Remove
                          </button>
                        )}
                      </div>
                    ),
                  },
                ]}
              />
            )}
          </Answer>
        </Card>
      )}
      {isAdmin && <NewWorkspace />}
      {doomed && (
        <Dialog title={`Remove ${doomed}?`} onClose={() => setDoomed(undefined)}>
          <p>Its token and settings are deleted. Its scans and annotations stay.</p>
          <button
            type="button"
            className="primary"
            onClick={() => remove.mutate(doomed, { onSettled: () => setDoomed(undefined) })}
          >
            Remove it
          </button>
        </Dialog>
      )}
    </>
  );
}

const BLANK = { name: "", host: "", token: "" };

function NewWorkspace() {
  const [body, setBody] = useState(BLANK);
  const test = useEdit(() => api.POST("/api/v1/workspaces/test", { body }));
  const add = useEdit((replace: boolean) => api.POST("/api/v1/workspaces", { body: { ...body, replace } }));
  const known = useWorkspaces().data;
  const [namesake, setNamesake] = useState<Schemas["Workspace"]>();
  const activate = useActivate();
  const bound = (name: keyof typeof BLANK) => ({
    value: body[name],
    onChange: (event: { target: { value: string } }) => setBody({ ...body, [name]: event.target.value }),
  });

  function saveOrAsk() {
    const taken = known?.find(
      ({ name, source }) => name === body.name && ["stored", "scanned"].includes(source),
    );
    if (taken) setNamesake(taken);
    else save(false);
  }

  function save(replace: boolean) {
    setNamesake(undefined);
    add.mutate(replace, {
      onSuccess: ({ name }) => {
        setBody(BLANK);
        activate.mutate(name);
      },
    });
  }

  return (
    <Card title="Add a workspace, or change its token">
      <form className="stack" action={saveOrAsk}>
        <div className="stats">
          <Field label="Name">
            <input required placeholder="prod" {...bound("name")} />
          </Field>
          <Field label="Host">
            <input required placeholder="https://name.cloud.databricks.com" {...bound("host")} />
          </Field>
          <Field label="Token">
            <input type="password" autoComplete="off" {...bound("token")} />
          </Field>
        </div>
        <p className="muted small">
          The token is kept on the server, is never shown again, and is sent to this host alone.
        </p>
        <Failure error={add.error ?? test.error ?? activate.error} />
        {test.data && (
          <Notice tone={test.data.user ? "good" : "bad"}>
            {test.data.error ?? `Signed in as ${test.data.user}.`}
          </Notice>
        )}
        <div className="row">
          <button type="button" disabled={!body.host || test.isPending} onClick={() => test.mutate(null)}>
            Test the connection
          </button>
          <button className="primary">Save and switch</button>
        </div>
      </form>
      {namesake && (
        <Dialog title={`Replace ${namesake.name}?`} onClose={() => setNamesake(undefined)}>
          <p>
            A workspace of this name is at {namesake.host}. Its host and token are replaced with those that
            you typed.
          </p>
          <button type="button" className="primary" onClick={() => save(true)}>
            Replace it
          </button>
        </Dialog>
      )}
    </Card>
  );
}
