import { useEffect, useEffectEvent } from "react";

import { type Schemas, api } from "../../api/client";
import { useCan } from "../../api/status";
import { Form } from "../../ui/Action";
import { Badge } from "../../ui/Badge";
import { useDraft } from "../../ui/draft";
import { moment, some } from "../../ui/format";
import { Field } from "../../ui/layout";
import { tagChanges, tagsIn } from "../../ui/merging";
import { NoteField } from "../../ui/NoteField";

const MOST_KEPT = 200;
const USUAL_TAGS = [
  "critical",
  "pii",
  "needs-migration",
  "under-review",
  "deprecated",
  "verified",
  "bookmark",
];

interface Props {
  assets: string[];
  said?: Schemas["AssetAnnotation"] | null;
}

/** With `said`, even if that is null, it edits one asset's annotation. Without, it adds to each asset's. */
export function AnnotationForm({ assets, said }: Props) {
  const isOne = said !== undefined;
  // A draft for several assets follows the choice while that keeps any of them, and reaches no other choice.
  const together = useDraft<string[]>("assets annotated together", []);
  const chosen = new Set(assets);
  const group = together.value.some((asset) => chosen.has(asset))
    ? together.value
    : assets.slice(0, MOST_KEPT);
  const subject = isOne ? assets[0] : `several assets with ${group[0]}`;
  const savedNote = said?.note ?? "";
  const typed = useDraft(`tags of ${subject}`, said?.tags.join(", ") ?? "");
  const note = useDraft(`note on ${subject}`, savedNote);
  const isChanged = typed.isChanged || note.isChanged;
  const keepGroup = useEffectEvent(() => !isOne && isChanged && together.set(group));
  useEffect(() => void keepGroup(), [typed.value, note.value]);
  const tags = tagsIn(typed.value);
  const toggle = (tag: string) =>
    typed.set((tags.includes(tag) ? tags.filter((other) => other !== tag) : [...tags, tag]).join(", "));
  // Only what was changed is sent, so a tag that was added meanwhile, such as a bookmark, stays.
  const body = {
    assets,
    ...tagChanges(typed.base, typed.value),
    ...(note.isChanged && { note: note.value, ...(isOne && { replaces: savedNote }) }),
  };
  const byline = said && `By ${said.author} at ${moment(said.updated)}.`;
  if (!useCan("editor")) return isOne && <Said said={said} byline={byline} />;
  return (
    <Form
      button={isOne ? "Save the annotation" : `Add to ${some(assets.length, "asset")}`}
      send={() => api.POST("/api/v1/annotations", { body })}
      about={assets}
      drafts={[typed, note]}
      isEmpty={!isChanged}
      done="Saved."
      hint={byline ?? "It stays in lakegraph, and never reaches the workspace."}
    >
      <Field label="Tags">
        <input
          placeholder="Separated by commas"
          value={typed.value}
          onChange={(event) => typed.set(event.target.value)}
        />
      </Field>
      <div className="row chips" role="group" aria-label="Usual tags">
        {USUAL_TAGS.map((tag) => (
          <button key={tag} type="button" aria-pressed={tags.includes(tag)} onClick={() => toggle(tag)}>
            {tag}
          </button>
        ))}
      </div>
      <NoteField label="Note" draft={note} saved={savedNote} />
    </Form>
  );
}

function Said({ said, byline }: Pick<Props, "said"> & { byline?: string | null }) {
  if (!said) return <p className="muted">Nobody has annotated it.</p>;
  return (
    <>
      <div className="row chips">
        {said.tags.map((tag) => (
          <Badge key={tag}>{tag}</Badge>
        ))}
      </div>
      <p className="prose">{said.note}</p>
      <p className="muted small">{byline}</p>
    </>
  );
}
