import { Trash2 } from "lucide-react";

import { Once } from "../../ui/Action";
import type { Estate } from "./estate";
import type { SavedView, SavedViews } from "./saved";
import { useChange, viewName, viewOf } from "./view";

export function SavedList({ estate, saved }: { estate: Estate; saved: SavedViews }) {
  const change = useChange();
  const { canSave, share, remove, undo, deleted } = saved;
  const nameOf = ({ name, query }: SavedView) => name || viewName(viewOf(query), estate);
  return (
    <>
      {saved.views.map((each) => {
        const [name, isLocal] = [nameOf(each), each.author === undefined];
        return (
          <div key={each.id}>
            <div className="saved-entry">
              <button
                type="button"
                className="quiet entry"
                title={isLocal ? name : `${name}\nSaved by ${each.author}`}
                onClick={() => change({ beside: each.id })}
              >
                <span>{name}</span>
              </button>
              {(canSave || isLocal) && (
                <Once
                  className="quiet"
                  aria-label={`Delete ${name}`}
                  isPending={remove.isPending && remove.variables.id === each.id}
                  onClick={() => remove.mutate(each)}
                >
                  <Trash2 size={13} />
                </Once>
              )}
            </div>
            {isLocal && <p className="muted small">Only in this browser</p>}
            {isLocal && canSave && (
              <Once
                aria-label={`Share with everyone: ${name}`}
                isPending={share.isPending && share.variables.id === each.id}
                onClick={() => share.mutate(each)}
              >
                Share with everyone
              </Once>
            )}
          </div>
        );
      })}
      {deleted && (
        <p className="muted small" role="status">
          Deleted {nameOf(deleted)} for everyone.{" "}
          <Once isPending={undo.isPending} onClick={() => undo.mutate(deleted)}>
            Undo
          </Once>
        </p>
      )}
    </>
  );
}
