import { useState } from "react";

import { useWorkspaces } from "../../api/answers";
import { type Reply, type Schemas, api } from "../../api/client";
import { useCan, useStatus } from "../../api/status";
import { Action, Form } from "../../ui/Action";
import { Badge } from "../../ui/Badge";
import { DataTable } from "../../ui/DataTable";
import { Dialog } from "../../ui/Dialog";
import { field, useDraft } from "../../ui/draft";
import { Card, Field } from "../../ui/layout";
import { Answer, Failure, Notice } from "../../ui/states";

const SOURCES = {
  app: "this Databricks app",
  env: "the environment",
  databrickscfg: "~/.databrickscfg",
  stored: "stored here",
  scanned: "a scan alone",
};

const named = (name: string) => ({ params: { path: { name } } });
const activate = (name: string) => api.POST("/api/v1/workspaces/{name}/activate", named(name));

export function Workspaces({ onChosen }: { onChosen?: () => void }) {
  const workspaces = useWorkspaces();
  const active = useStatus().data?.workspace;
  const isAdmin = useCan("admin");
  const [doomed, setDoomed] = useState<string>();
  return (
    <>
      {workspaces.data?.length !== 0 && (
        <Card title="Workspaces">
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
                          <Action key={name} needs="admin" send={() => activate(name)} onDone={onChosen}>
                            Switch to {name}
                          </Action>
                        )}
                        {["stored", "scanned"].includes(source) && isAdmin && (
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
      {isAdmin && <NewWorkspace onChosen={onChosen} />}
      {doomed && (
        <Dialog title={`Remove ${doomed}?`} onClose={() => setDoomed(undefined)}>
          <p>
            Its token and settings are deleted, and it leaves this list. Its scans and annotations stay on the
            server, and are back if you add it again.
          </p>
          <Action
            needs="admin"
            className="primary"
            send={() =>
              api.DELETE("/api/v1/workspaces/{name}", {
                params: { path: { name: doomed }, query: { unlist: true } },
              })
            }
            onDone={() => setDoomed(undefined)}
          >
            Remove it
          </Action>
        </Dialog>
      )}
    </>
  );
}

function NewWorkspace({ onChosen }: { onChosen?: () => void }) {
  const active = useStatus().data?.workspace;
  const stored = useWorkspaces().data?.find(({ name, source }) => name === active && source === "stored");
  // Whoever comes back in the wizard wants to mend what they gave.
  const draft = useDraft("new workspace", {
    name: (onChosen && stored?.name) || "",
    host: (onChosen && stored?.host) || "",
  });
  // The token is never stored in the browser.
  const [token, setToken] = useState("");
  const body = { ...draft.value, token };
  const typed = JSON.stringify(body);
  const [tried, setTried] = useState<Schemas["SignInOutcome"] & { typed: string }>();
  const [taken, setTaken] = useState<string>();

  async function save(replace: boolean): Reply<unknown> {
    const added = await api.POST("/api/v1/workspaces", { body: { ...body, replace } });
    return added.data ? activate(added.data.name) : added;
  }

  function saved() {
    draft.discard();
    setToken("");
    setTaken(undefined);
    onChosen?.();
  }

  const test = (
    <Action
      needs="admin"
      disabled={!body.host}
      about={typed}
      send={() => api.POST("/api/v1/workspaces/test", { body })}
      onDone={(outcome) => setTried({ ...outcome, typed })}
    >
      Test the connection
    </Action>
  );
  return (
    <Card title="Add a workspace, or change its token">
      <Form
        needs="admin"
        about={typed}
        button="Save and switch"
        drafts={[draft]}
        beside={test}
        send={() => save(Boolean(onChosen) && body.name === stored?.name)}
        onDone={saved}
        onError={({ message }) =>
          setTaken(/^There is a workspace named .* already, at \S+(?=\. )/.exec(message)?.[0])
        }
      >
        <div className="stats">
          <Field label="Name">
            <input required placeholder="prod" {...field(draft, "name")} />
          </Field>
          <Field label="Host">
            <input required placeholder="https://name.cloud.databricks.com" {...field(draft, "host")} />
          </Field>
          <Field label="Token">
            <input
              type="password"
              autoComplete="off"
              value={token}
              onChange={(event) => setToken(event.target.value)}
            />
          </Field>
        </div>
        <p className="muted small">
          The token is kept on the server, is never shown again, and is sent to this host alone.
        </p>
        {tried?.typed === typed &&
          (tried.user ? (
            <Notice tone="good">Signed in as {tried.user}.</Notice>
          ) : (
            <Failure error={tried.error} />
          ))}
      </Form>
      {taken && (
        <Dialog title={`Replace ${body.name}?`} onClose={() => setTaken(undefined)}>
          <p>{taken}. Its host and token are replaced with those that you typed.</p>
          <Action needs="admin" className="primary" send={() => save(true)} onDone={saved}>
            Replace it
          </Action>
        </Dialog>
      )}
    </Card>
  );
}
