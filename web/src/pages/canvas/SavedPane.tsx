import { X } from "lucide-react";
import { useMemo, useRef } from "react";

import type { Annotations, Asset, Estate } from "./estate";
import { Pane } from "./Pane";
import type { Picture } from "./placing";
import type { SavedView } from "./saved";
import { useDrawn } from "./useDrawn";
import { useChange, viewName, viewOf } from "./view";

const NONE: Asset[] = [];

interface Props {
  estate: Estate;
  said: Annotations;
  saved: SavedView;
  onRestore: (arrangement: string) => void;
  onRename?: (name: string) => void;
}

/** It can be panned and zoomed, and nothing that is done to the live view changes it. */
export function SavedPane({ estate, said, saved, onRestore, onRename }: Props) {
  const { id, name, query, moved, author } = saved;
  const change = useChange();
  const picture = useRef<Picture>(null);
  const view = useMemo(() => viewOf(query), [query]);
  const drawn = useDrawn(estate, view, said);
  const title = name || viewName(view, estate);
  const head = (
    <header className="banner saved-head">
      {onRename ? (
        <input
          key={title}
          aria-label="Name of the saved view"
          title={`Saved by ${author}`}
          defaultValue={title}
          maxLength={100}
          onBlur={({ target: { value } }) => value.trim() && value !== title && onRename(value)}
          onKeyDown={({ key, currentTarget }) => key === "Enter" && currentTarget.blur()}
        />
      ) : (
        <h2>{`${id ? "Saved" : "Not saved"}: ${title}`}</h2>
      )}
      <button type="button" onClick={() => onRestore(drawn.arrangement)}>
        Make it live
      </button>
      <button
        type="button"
        className="quiet"
        aria-label="Close the saved view"
        onClick={() => change({ beside: null })}
      >
        <X size={16} />
      </button>
    </header>
  );
  const camera = saved.camera ?? undefined;
  return <Pane title="Saved view" selected={NONE} {...{ estate, drawn, picture, head, moved, camera }} />;
}
