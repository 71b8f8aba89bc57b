import { useState } from "react";

import { type Schemas, api, useEdit } from "../../api/client";
import { useCan } from "../../api/status";
import { moment, some } from "../../ui/format";
import { Field } from "../../ui/layout";
import { Failure, Notice } from "../../ui/states";

const USUAL_TAGS = [
  "critical",
  "pii",
  "needs-migration",
  "under-review",
  "deprecated",
  "verified",
  "bookmark",
];
const SAVED_HERE = "here";

/** With `said`, even if that is null, it replaces one asset's annotation. Without, it adds to each asset's. */
export function AnnotationForm({
  assets,
  said,
}: {
  assets: string[];
  said?: Schemas["AssetAnnotation"] | null;
}) {
  const saved = { typed: said?.tags.join(", ") ?? "", note: said?.note ?? "", since: said?.updated };
  // Someone else's edit must not take away what is being typed.
  const [unsaved, setUnsaved] = useState<typeof saved>();
  const { typed, note, since } = unsaved ?? saved;
  const setTyped = (typed: string) => setUnsaved({ typed, note, since });
  const setNote = (note: string) => setUnsaved({ typed, note, since });
  const tags = typed
    .split(",")
    .map((tag) => tag.trim())
    .filter(Boolean);
  const replace = said !== undefined;
  const save = useEdit(() => api.POST("/api/v1/annotations", { body: { assets, tags, note, replace } }));
  const toggle = (tag: string) =>
    setTyped((tags.includes(tag) ? tags.filter((other) => other !== tag) : [...tags, tag]).join(", "));
  const onSuccess = () =>
    setUnsaved((now) => (replace && now === unsaved ? undefined : now && { ...now, since: SAVED_HERE }));
  const isOvertaken = !save.isPending && since !== SAVED_HERE && since !== saved.since;
  return (
    <form action={() => save.mutate(null, { onSuccess })}>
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
        {isOvertaken && (
          <Notice tone="warn">
            {said
              ? `${said.author} changed it meanwhile, and saving replaces that: ${[saved.typed, saved.note].filter(Boolean).join(" · ")}`
              : "It was deleted meanwhile."}
          </Notice>
        )}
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
