import { Pencil } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";

import { type Schemas, api, useEdit } from "../../api/client";
import { useCan } from "../../api/status";
import { Dialog } from "../../ui/Dialog";
import { Field, Select } from "../../ui/layout";
import { Failure, Notice } from "../../ui/states";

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
  const [asset, setAsset] = useState(given);
  const [change, setChange] = useState<Change>("comment");
  const [key, setKey] = useState("");
  const [value, setValue] = useState("");
  const navigate = useNavigate();
  const bodies: Record<Change, Schemas["NewDrafts"]> = {
    comment: { comment: value },
    owner: { owner: value },
    tag: { tags: { [key]: value } },
    untag: { untag: [key] },
  };
  const draft = useEdit(() => api.POST("/api/v1/drafts", { body: { asset, ...bodies[change] } }));
  function showDrafts(drafts: unknown[]) {
    if (!drafts.length) return;
    onClose();
    void navigate("/estate?tab=drafts");
  }
  return (
    <Dialog title="Draft a change" onClose={onClose}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          draft.mutate(null, { onSuccess: showDrafts });
        }}
      >
        <Field label="Asset" hint="The full name of a catalog, schema, table, view, volume or column.">
          <input required value={asset} onChange={(event) => setAsset(event.target.value)} />
        </Field>
        <Select<Change> label="Change" options={CHANGES} value={change} onChange={setChange} />
        {(change === "tag" || change === "untag") && (
          <Field label="Key">
            <input required value={key} onChange={(event) => setKey(event.target.value)} />
          </Field>
        )}
        {change !== "untag" && (
          <Field label="New value" hint="Nothing is written until the draft is published.">
            <input
              required={change === "owner"}
              value={value}
              onChange={(event) => setValue(event.target.value)}
            />
          </Field>
        )}
        <Failure error={draft.error} />
        {draft.data?.length === 0 && <Notice>The last scan saw that value already.</Notice>}
        <button className="primary" disabled={draft.isPending}>
          Preview the SQL
        </button>
      </form>
    </Dialog>
  );
}
