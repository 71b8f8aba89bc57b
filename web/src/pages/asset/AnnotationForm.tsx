import { useState } from "react";

import { type Schemas, api, useEdit } from "../../api/client";
import { useCan } from "../../api/status";
import { moment, some } from "../../ui/format";
import { Field } from "../../ui/layout";
import { Failure } from "../../ui/states";

const USUAL_TAGS = [
  "critical",
  "pii",
  "needs-migration",
  "under-review",
  "deprecated",
  "verified",
  "bookmark",
];

/** With `said`, even if that is null, it replaces one asset's annotation. Without, it adds to each asset's. */
export function AnnotationForm({ assets, said }: { assets: string[]; said?: Schemas["Said"] | null }) {
  const [typed, setTyped] = useState(said?.tags.join(", ") ?? "");
  const [note, setNote] = useState(said?.note ?? "");
  const tags = typed
    .split(",")
    .map((tag) => tag.trim())
    .filter(Boolean);
  const replace = said !== undefined;
  const save = useEdit(() => api.POST("/api/v1/annotations", { body: { assets, tags, note, replace } }));
  const toggle = (tag: string) =>
    setTyped((tags.includes(tag) ? tags.filter((other) => other !== tag) : [...tags, tag]).join(", "));
  return (
    <form action={() => save.mutate(null)}>
      <fieldset className="stack" disabled={!useCan("editor")}>
        <Field label="Tags">
          <input
            placeholder="Separated by commas"
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
          />
        </Field>
        <div className="row chips" role="group" aria-label="Usual tags">
          {USUAL_TAGS.map((tag) => (
            <button key={tag} type="button" aria-pressed={tags.includes(tag)} onClick={() => toggle(tag)}>
              {tag}
            </button>
          ))}
        </div>
        <Field label="Note">
          <textarea rows={3} value={note} onChange={(event) => setNote(event.target.value)} />
        </Field>
        <Failure error={save.error} />
        <div className="row">
          <button className="primary" disabled={save.isPending}>
            {replace ? "Save the annotation" : `Add to ${some(assets.length, "asset")}`}
          </button>
          <span className="muted small" role="status">
            {said
              ? `By ${said.author} at ${moment(said.updated)}.`
              : save.isSuccess
                ? "Saved."
                : "It stays in lakegraph, and never reaches the workspace."}
          </span>
        </div>
      </fieldset>
    </form>
  );
}
