import { useState } from "react";

import { type Schemas, api, useApi } from "../../api/client";
import { useCan } from "../../api/status";
import { Action } from "../../ui/Action";
import { AssetLink } from "../../ui/AssetLink";
import { StateBadge } from "../../ui/Badge";
import { Code } from "../../ui/Code";
import { asset, fact, state } from "../../ui/columns";
import { DataTable } from "../../ui/DataTable";
import { Dialog } from "../../ui/Dialog";
import { moment, some } from "../../ui/format";
import { Card } from "../../ui/layout";
import { Answer, Notice } from "../../ui/states";
import { plainly } from "../../ui/wording";
import { DraftButton } from "./DraftForm";

type Draft = Schemas["Draft"];
type LogEntry = Schemas["LogEntry"];

const what = ({ field, key }: Draft | LogEntry) => (key ? `${field} ${key}` : field);
const before = (draft: Draft) => (draft.before_is_known ? (draft.before ?? "") : null);

export function Drafts() {
  const drafts = useApi(["drafts"], () => api.GET("/api/v1/drafts"));
  const [chosen, setChosen] = useState<Draft[]>();
  const isAdmin = useCan("admin");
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
            Publishing is off on this server. Run the SQL yourself, or ask whoever runs it to set
            LAKEGRAPH_WRITEBACK.
          </Notice>
        )}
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
                      <Action
                        key={draft.id}
                        className="push"
                        send={() => api.DELETE("/api/v1/drafts/{id}", { params: { path: { id: draft.id } } })}
                      >
                        Discard
                      </Action>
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
  const [outcomes, setOutcomes] = useState<LogEntry[]>();
  const [isRunning, setRunning] = useState(false);
  const ids = drafts.map((draft) => draft.id);
  // A draft leaves the list when it has been written.
  const left = useApi(["drafts"], () => api.GET("/api/v1/drafts"), { refetchInterval: isRunning && 1000 });
  const written = ids.length - (left.data?.drafts.filter(({ id }) => ids.includes(id)).length ?? ids.length);
  async function publish() {
    setRunning(true);
    return api.POST("/api/v1/writeback/publish", { body: { drafts: ids } }).finally(() => setRunning(false));
  }
  return (
    <Dialog title={`Publish ${some(drafts.length, "draft")}`} onClose={onClose}>
      {outcomes ? (
        <ul className="stack tight" aria-label="Outcomes">
          {outcomes.map((entry) => (
            <li key={entry.id}>
              <StateBadge state={entry.outcome} /> <AssetLink asset={{ fqn: entry.asset }} /> {what(entry)}
              <p className="muted small prose">{plainly(entry.detail ?? "")}</p>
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
          {isRunning && (
            <p className="row" role="status">
              <progress aria-label="Published" max={ids.length} value={written || undefined} />
              {written} of {ids.length} written. The SQL warehouse may have to start first.
            </p>
          )}
          <Action needs="admin" className="primary" busy="Publishing…" send={publish} onDone={setOutcomes}>
            Run {some(drafts.length, "statement")}
          </Action>
        </div>
      )}
    </Dialog>
  );
}

function Log() {
  const log = useApi(["writeback-log"], () => api.GET("/api/v1/writeback/log"));
  return (
    <Card title="Log">
      <Answer of={log}>
        {(rows) => (
          <DataTable<LogEntry>
            name="log"
            rows={rows}
            empty="Nothing has been published."
            columns={[
              { ...fact("Time", "time"), render: ({ time }) => moment(time) },
              state("Outcome", "outcome"),
              asset("Asset", (entry) => ({ fqn: entry.asset })),
              { ...fact("SQL", "sql"), render: ({ sql }) => <Code text={sql} /> },
              { title: "Was", value: (entry) => (entry.was_read ? (entry.before ?? "") : null) },
              { title: "Detail", value: (entry) => plainly(entry.detail ?? "") },
              {
                ...fact("By", "published_by"),
                render: (entry) => (
                  <div className="decide">
                    {entry.published_by}
                    {entry.can_revert && (
                      <Action
                        key={entry.id}
                        className="push"
                        send={() => api.POST("/api/v1/drafts", { body: { revert: entry.id } })}
                      >
                        Draft its undoing
                      </Action>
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
