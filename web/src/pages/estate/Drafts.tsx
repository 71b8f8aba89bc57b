import { useState } from "react";

import { type Schemas, api, useApi, useEdit } from "../../api/client";
import { useCan } from "../../api/status";
import { AssetLink } from "../../ui/AssetLink";
import { StateBadge } from "../../ui/Badge";
import { Code } from "../../ui/Code";
import { asset, fact, optional, state } from "../../ui/columns";
import { DataTable } from "../../ui/DataTable";
import { Dialog } from "../../ui/Dialog";
import { moment, some } from "../../ui/format";
import { Card } from "../../ui/layout";
import { Answer, Failure, Notice } from "../../ui/states";
import { DraftButton } from "./DraftForm";

type Draft = Schemas["Draft"];
type LogEntry = Schemas["LogEntry"];

const what = ({ field, key }: Draft | LogEntry) => (key ? `${field} ${key}` : field);
const before = (draft: Draft) => (draft.before_is_known ? (draft.before ?? "") : null);

export function Drafts() {
  const drafts = useApi(["drafts"], () => api.GET("/api/v1/drafts"));
  const discard = useEdit((id: string) => api.DELETE("/api/v1/drafts/{id}", { params: { path: { id } } }));
  const [chosen, setChosen] = useState<Draft[]>();
  const [isEditor, isAdmin] = [useCan("editor"), useCan("admin")];
  const mayPublish = isAdmin && drafts.data?.publishing_enabled;
  const all = drafts.data?.drafts ?? [];
  return (
    <>
      <Card
        title="Drafts"
        actions={
          <>
            <DraftButton />
            {mayPublish && all.length > 1 && (
              <button type="button" className="primary" onClick={() => setChosen(all)}>
                Publish all
              </button>
            )}
          </>
        }
      >
        {drafts.data?.publishing_enabled === false && (
          <Notice>
            Publishing is off. Start the server with LAKEGRAPH_WRITEBACK=true, or run the SQL yourself.
          </Notice>
        )}
        <Failure error={discard.error} />
        <Answer of={drafts}>
          {() => (
            <DataTable<Draft>
              name="drafts"
              rows={all}
              empty="There are no drafts. Draft a change by hand, or from an insight."
              columns={[
                asset("Asset", (draft) => ({ fqn: draft.asset })),
                { title: "Change", value: what },
                { title: "Was", value: before },
                {
                  ...fact("SQL", "sql"),
                  render: ({ sql, warning }) => (
                    <div className="stack tight">
                      <Code text={sql} />
                      {warning && <Notice tone="warn">{warning}</Notice>}
                    </div>
                  ),
                },
                {
                  ...fact("By", "author"),
                  render: (draft) => (
                    <div className="decide">
                      {draft.author}
                      {isEditor && (
                        <button type="button" className="push" onClick={() => discard.mutate(draft.id)}>
                          Discard
                        </button>
                      )}
                      {mayPublish && (
                        <button type="button" onClick={() => setChosen([draft])}>
                          Publish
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
      <Log />
      {chosen && <Publishing drafts={chosen} onClose={() => setChosen(undefined)} />}
    </>
  );
}

/** It sends the ids, so that a draft which someone adds meanwhile is not published unseen. */
function Publishing({ drafts, onClose }: { drafts: Draft[]; onClose: () => void }) {
  const publish = useEdit(() =>
    api.POST("/api/v1/writeback/publish", { body: { drafts: drafts.map((draft) => draft.id) } }),
  );
  return (
    <Dialog title={`Publish ${some(drafts.length, "draft")}`} onClose={onClose}>
      {publish.data ? (
        <ul className="stack tight" aria-label="Outcomes">
          {publish.data.map((entry) => (
            <li key={entry.id}>
              <StateBadge state={entry.outcome} /> <AssetLink asset={{ fqn: entry.asset }} /> {what(entry)}
              <p className="muted small prose">{entry.detail}</p>
            </li>
          ))}
          <li className="muted">The graph shows the changes after the next scan.</li>
        </ul>
      ) : (
        <div className="stack">
          <p className="muted">
            This changes the workspace. A value that changed since its draft is left alone.
          </p>
          <Code text={drafts.map((draft) => `${draft.sql};`).join("\n")} />
          <Failure error={publish.error} />
          <button
            type="button"
            className="primary"
            disabled={publish.isPending}
            onClick={() => publish.mutate(null)}
          >
            Run {some(drafts.length, "statement")}
          </button>
        </div>
      )}
    </Dialog>
  );
}

function Log() {
  const log = useApi(["writeback-log"], () => api.GET("/api/v1/writeback/log"));
  const revert = useEdit((id: string) => api.POST("/api/v1/drafts", { body: { revert: id } }));
  const isEditor = useCan("editor");
  return (
    <Card title="Log">
      <Failure error={revert.error} />
      <Answer of={log}>
        {(rows) => (
          <DataTable<LogEntry>
            name="log"
            rows={rows}
            empty="Nothing has been published."
            columns={[
              { ...fact("Time", "time"), render: ({ time }) => moment(time) },
              state("Outcome", "outcome"),
              { ...fact("SQL", "sql"), render: ({ sql }) => <Code text={sql} /> },
              { title: "Was", value: (entry) => (entry.was_read ? (entry.before ?? "") : null) },
              optional("Detail", "detail"),
              {
                ...fact("By", "published_by"),
                render: (entry) => (
                  <div className="decide">
                    {entry.published_by}
                    {isEditor && entry.can_revert && (
                      <button type="button" className="push" onClick={() => revert.mutate(entry.id)}>
                        Draft its undoing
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
  );
}
