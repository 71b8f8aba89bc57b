import { Coins } from "lucide-react";
import { useMemo } from "react";

import { Flag } from "./Flag";
import { failingText, unreadText } from "./marks";
import type { Drawn } from "./useDrawn";
import { type View, useChange } from "./view";

/** The first questions, each with its answer. Pressing one leaves only its assets in the picture. */
export function Highlights({ drawn: { view, whole } }: { drawn: Drawn }) {
  const change = useChange();
  const [unread, failing] = useMemo(() => [unreadText(whole.assets), failingText(whole.assets)], [whole]);
  const toggle = (only: View["only"]) => ({
    "aria-pressed": view.only === only,
    onClick: () => change({ only: view.only === only ? null : (only ?? null) }, true),
  });
  return (
    <div className="row highlights" role="group" aria-label="Highlights">
      {unread && (
        <button type="button" {...toggle("unread")}>
          <span aria-hidden>
            <Flag flag="orphan" />
          </span>{" "}
          Nobody reads: <strong>{unread}</strong>
        </button>
      )}
      {failing && (
        <button type="button" {...toggle("failing")}>
          <span aria-hidden>
            <Flag flag="failing" />
          </span>{" "}
          Failing jobs: <strong>{failing}</strong>
        </button>
      )}
      <button
        type="button"
        aria-pressed={view.cost}
        onClick={() => change({ cost: view.cost ? null : "on", dbus: null })}
      >
        <Coins size={13} aria-hidden /> Cost
      </button>
    </div>
  );
}
