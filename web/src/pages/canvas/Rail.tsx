import { Star } from "lucide-react";
import { type ReactNode, useMemo, useOptimistic, startTransition } from "react";

import { count, some, words } from "../../ui/format";
import { Select } from "../../ui/layout";
import { TypeIcon } from "./AssetCard";
import { type Asset, type Estate, fullName, linkWords } from "./estate";
import { BOOKMARK } from "./marks";
import { byType } from "./placing";
import type { SavedViews } from "./saved";
import { SavedList } from "./SavedList";
import { tagsOf } from "./scene";
import type { Drawn } from "./useDrawn";
import { FOLDS, toggled, useChange } from "./view";

const SPANS = { 0: "Off", 7: "7d", 30: "30d", 90: "90d", 365: "1y" };

interface Props {
  estate: Estate;
  drawn: Drawn;
  saved: SavedViews;
  onChoose: (asset: Asset) => void;
}

/** The filters and overlays, and the places to come back to. */
export function Rail({ estate, drawn, saved, onChoose }: Props) {
  const change = useChange();
  const { view, whole, marks } = drawn;
  const types = useMemo(() => byType(whole.assets), [whole]);
  const kinds = useMemo(() => [...new Set(whole.links.map(({ kind }) => kind))].sort(), [whole]);
  const hasContains = drawn.drawing === "cards" && !kinds.includes("contains") && !drawn.impact;
  const tags = useMemo(() => {
    const counts = new Map<string, number>();
    for (const asset of whole.assets) {
      for (const tag of tagsOf(asset, marks.said)) counts.set(tag, (counts.get(tag) ?? 0) + 1);
    }
    return counts;
  }, [whole, marks.said]);
  const bookmarks = [...marks.said].flatMap(
    ([iri, said]) => (said.tags.includes(BOOKMARK) && estate.find(iri)) || [],
  );
  const [days, showDays] = useOptimistic(view.days);
  const setDays = (number: number) =>
    startTransition(() => {
      showDays(number);
      change({ days: number ? `${number}` : null });
    });
  return (
    <aside className="rail" aria-label="Filters">
      <Group title="Activity">
        <div className="segments">
          {Object.entries(SPANS).map(([span, label]) => (
            <button key={span} type="button" aria-pressed={days === +span} onClick={() => setDays(+span)}>
              {label}
            </button>
          ))}
        </div>
        <input
          type="range"
          aria-label="Days of activity"
          max={365}
          value={days}
          onChange={({ target }) => setDays(+target.value)}
        />
        {days > 0 && (
          <p className="muted small">Dims what was not read, written or run for {some(days, "day")}.</p>
        )}
      </Group>
      <Group title="Show">
        <Tick isOn={view.heat} onFlip={() => change({ heat: view.heat ? "off" : null })}>
          Heat dots
        </Tick>
        <Tick isOn={marks.dbus} onFlip={() => change({ dbus: marks.dbus ? "off" : "on", cost: null })}>
          DBU badges
        </Tick>
        <Tick isOn={view.cost} onFlip={() => change({ cost: view.cost ? null : "on" })}>
          Cost overlay
        </Tick>
      </Group>
      <Group title="Collapse">
        <Select
          label="Collapse"
          options={{ "": "As much as needed", ...FOLDS }}
          value={view.fold ?? ""}
          onChange={(fold) => change({ fold, open: null, close: null })}
        />
      </Group>
      <Group title="Tag">
        <select aria-label="Tag" value={view.tag} onChange={({ target }) => change({ tag: target.value })}>
          <option value="">Any</option>
          {[...new Set([...tags.keys(), view.tag])].sort().map(
            (tag) =>
              tag && (
                <option key={tag} value={tag}>
                  {tag} ({count(tags.get(tag) ?? 0)})
                </option>
              ),
          )}
        </select>
      </Group>
      {bookmarks.length > 0 && (
        <Group title="Bookmarks">
          {bookmarks.map((asset) => (
            <button
              key={asset.iri}
              type="button"
              className="quiet entry"
              title={fullName(asset)}
              onClick={() => onChoose(asset)}
            >
              <Star size={13} className="annotated" fill="currentColor" aria-hidden />{" "}
              <span>{asset.name}</span>
            </button>
          ))}
        </Group>
      )}
      {(saved.views.length > 0 || saved.deleted) && (
        <Group title="Saved views">
          <SavedList estate={estate} saved={saved} />
        </Group>
      )}
      <Group
        title="Types"
        action={
          <button
            type="button"
            className="quiet"
            onClick={() => change({ hide: view.hiddenTypes.length ? null : types.map(([type]) => type) })}
          >
            {view.hiddenTypes.length ? "Show all" : "Hide all"}
          </button>
        }
      >
        {types.map(([type, assets]) => (
          <Tick
            key={type}
            isOn={!view.hiddenTypes.includes(type)}
            onFlip={() => change({ hide: toggled(listed("hide"), type) })}
          >
            <span aria-hidden>
              <TypeIcon type={type} />
            </span>
            {words(type)} <span className="muted small push">{count(assets.length)}</span>
          </Tick>
        ))}
      </Group>
      <Group title="Edges">
        {[...(hasContains ? ["contains"] : []), ...kinds].map((kind) => (
          <Tick
            key={kind}
            isOn={!view.hiddenLinks.includes(kind)}
            onFlip={() => change({ unlink: toggled(listed("unlink"), kind) })}
          >
            {words(linkWords(kind))}
          </Tick>
        ))}
      </Group>
    </aside>
  );
}

/** From the address bar, which is ahead of the picture when clicks come fast. */
function listed(name: string): string[] {
  return new URLSearchParams(window.location.search).getAll(name);
}

function Group({ title, action, children }: { title: string; action?: ReactNode; children: ReactNode }) {
  return (
    <div role="group" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {action}
      </header>
      {children}
    </div>
  );
}

/** It flips at once, while a large picture takes a moment to follow. */
function Tick({ isOn, onFlip, children }: { isOn: boolean; onFlip: () => void; children: ReactNode }) {
  const [isShownOn, show] = useOptimistic(isOn);
  const flip = () =>
    startTransition(() => {
      show(!isShownOn);
      onFlip();
    });
  return (
    <label>
      <input type="checkbox" checked={isShownOn} onChange={flip} />
      {children}
    </label>
  );
}
