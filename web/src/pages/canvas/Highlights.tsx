import { Coins } from "lucide-react";
import { useMemo } from "react";

import { some } from "../../ui/format";
import type { Estate } from "./estate";
import { Flag } from "./Flag";
import { failingText, unreadText } from "./marks";
import type { Drawn } from "./useDrawn";
import { useChange } from "./view";

const QUESTIONS = [
  { only: "unread", flag: "orphan", title: "Nobody reads", answer: unreadText },
  { only: "failing", flag: "failing", title: "Failing jobs", answer: failingText },
] as const;

/** The first questions, each with its answer. Pressing one leaves only its assets in the picture. */
export function Highlights({ estate, drawn: { view, whole } }: { estate: Estate; drawn: Drawn }) {
  const change = useChange();
  const { assets, gaps, basis } = estate;
  const answered = useMemo(
    () => QUESTIONS.map((each) => ({ ...each, text: each.answer(whole.assets, gaps) })),
    [whole, gaps],
  );
  // An overlay without amounts would look as if all were free.
  const period = assets.some(({ cost }) => cost != null)
    ? ` in ${some(basis.window_days, "day")}`
    : ": unknown";
  return (
    <div className="row highlights" role="group" aria-label="Highlights">
      {answered.map(
        ({ only, flag, title, text }) =>
          text && (
            <button
              key={only}
              type="button"
              aria-pressed={view.only === only}
              onClick={() => change({ only: view.only === only ? null : only }, true)}
            >
              <span aria-hidden>
                <Flag flag={flag} />
              </span>{" "}
              {title}: <strong>{text}</strong>
            </button>
          ),
      )}
      <button
        type="button"
        aria-pressed={view.cost}
        onClick={() => change({ cost: view.cost ? null : "on", dbus: null })}
      >
        <Coins size={13} aria-hidden /> Cost{view.cost && period}
      </button>
    </div>
  );
}
