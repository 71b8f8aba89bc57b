import type { Draft } from "./draft";
import { Field } from "./layout";
import { Notice } from "./states";

/** A shared note. If someone else saved one meanwhile, theirs is shown beside what is typed. */
export function NoteField({ label, draft, saved }: { label: string; draft: Draft<string>; saved: string }) {
  return (
    <>
      <Field label={label}>
        <textarea rows={3} value={draft.value} onChange={(event) => draft.set(event.target.value)} />
      </Field>
      {draft.isOvertaken && (
        <Notice tone="warn">
          <p className="prose">
            {saved
              ? `Someone changed it meanwhile, and saving replaces that: ${saved}`
              : "It was deleted meanwhile."}
          </p>
          {saved && !draft.value.includes(saved) && (
            <button type="button" onClick={() => draft.set(`${saved}\n${draft.value}`)}>
              Keep both
            </button>
          )}
        </Notice>
      )}
    </>
  );
}
