import { Pencil } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";

import { type Schemas, api } from "../../api/client";
import { useCan } from "../../api/status";
import { Form } from "../../ui/Action";
import { Dialog } from "../../ui/Dialog";
import { field, useDraft } from "../../ui/draft";
import { Field, Select } from "../../ui/layout";
import { Notice } from "../../ui/states";

const CHANGES = {
  comment: "Set the comment",
  owner: "Set the owner",
  tag: "Set a tag",
  untag: "Remove a tag",
};
type Change = keyof typeof CHANGES;

export function DraftButton({ asset = "" }: { asset?: string }) {
  const [isOpen, setOpen] = useState(false);
  if (!useCan("editor")) return null;
  return (
    <>
      <button type="button" onClick={() => setOpen(true)}>
        <Pencil size={14} aria-hidden /> Draft a change
      </button>
      {isOpen && <DraftDialog asset={asset} onClose={() => setOpen(false)} />}
    </>
  );
}

function DraftDialog({ asset: given, onClose }: { asset: string; onClose: () => void }) {
  const draft = useDraft(`change to ${given}`, { asset: given, change: "comment", key: "", value: "" });
  const { asset, key, value } = draft.value;
  const change = draft.value.change as Change;
  const [isSoAlready, setSoAlready] = useState(false);
  const navigate = useNavigate();
  const bodies: Record<Change, Schemas["NewDrafts"]> = {
    comment: { comment: value },
    owner: { owner: value },
    tag: { tags: { [key]: value } },
    untag: { untag: [key] },
  };
  function showDrafts(drafts: unknown[]) {
    setSoAlready(!drafts.length);
    if (!drafts.length) return;
    onClose();
    void navigate("/estate?tab=drafts");
  }
  return (
    <Dialog title="Draft a change" onClose={onClose}>
      <Form
        button="Preview the SQL"
        drafts={[draft]}
        send={() => api.POST("/api/v1/drafts", { body: { asset, ...bodies[change] } })}
        onDone={showDrafts}
      >
        <Field label="Asset" hint="The full name of a catalog, schema, table, view, volume or column.">
          <input required {...field(draft, "asset")} />
        </Field>
        <Select<Change>
          label="Change"
          options={CHANGES}
          value={change}
          onChange={(change) => draft.set({ ...draft.value, change })}
        />
        {(change === "tag" || change === "untag") && (
          <Field label="Key">
            <input required {...field(draft, "key")} />
          </Field>
        )}
        {change !== "untag" && (
          <Field label="New value" hint="Nothing is written until the draft is published.">
            <input required={change === "owner"} {...field(draft, "value")} />
          </Field>
        )}
        {isSoAlready && !draft.isChanged && <Notice>The last scan saw that value already.</Notice>}
      </Form>
    </Dialog>
  );
}
