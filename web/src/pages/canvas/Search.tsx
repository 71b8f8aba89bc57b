import { type KeyboardEvent, startTransition, useEffect, useMemo, useRef, useState } from "react";

import { count, words } from "../../ui/format";
import { TypeIcon } from "./AssetCard";
import { type Asset, fullName } from "./estate";

const MOST_LISTED = 8;

interface Props {
  search: string;
  matches: Asset[];
  onSearch: (text: string) => void;
  onChoose: (asset: Asset) => void;
}

/** It filters the picture, and lists the best matches to go to. */
export function Search({ search, matches, onSearch, onChoose }: Props) {
  // Keys show at once, while a large picture takes a moment to follow.
  const [typed, setTyped] = useState<string | null>(null);
  const [place, setPlace] = useState(0);
  const [isOpen, setOpen] = useState(false);
  const isEnterWaiting = useRef(false);
  const isCaughtUp = typed === null || typed.trim() === search;
  const listed = useMemo(() => (search ? best(matches, search.toLowerCase()) : []), [matches, search]);
  const isListing = isOpen && listed.length > 0;

  function choose(asset: Asset | undefined) {
    setOpen(false);
    if (asset) onChoose(asset);
  }
  useEffect(() => {
    if (!isCaughtUp || !isEnterWaiting.current) return;
    isEnterWaiting.current = false;
    if (listed[0]) onChoose(listed[0]);
  });
  function press(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      if (isListing) setPlace((place + step + listed.length) % listed.length);
      setOpen(true);
    } else if (event.key === "Enter") {
      isEnterWaiting.current = !isCaughtUp;
      choose(isCaughtUp ? listed[place] : undefined);
    } else if (event.key === "Escape" && isListing) {
      event.preventDefault();
      setOpen(false);
    }
  }

  return (
    <div className="canvas-search">
      <input
        type="search"
        role="combobox"
        aria-label="Search the canvas"
        placeholder="Name, owner, comment or tag"
        aria-expanded={isListing}
        aria-controls="canvas-hits"
        aria-activedescendant={isListing ? `canvas-hit-${place}` : undefined}
        value={typed ?? search}
        onChange={({ target }) => {
          setTyped(target.value);
          setPlace(0);
          setOpen(true);
          startTransition(() => onSearch(target.value.trim()));
        }}
        onBlur={() => {
          setTyped(null);
          setOpen(false);
        }}
        onKeyDown={press}
      />
      <div className="found" hidden={!isListing} onMouseDown={(event) => event.preventDefault()}>
        <ul id="canvas-hits" role="listbox" aria-label="Matches">
          {listed.map((asset, number) => (
            <li
              key={asset.iri}
              id={`canvas-hit-${number}`}
              role="option"
              aria-selected={number === place}
              onClick={() => choose(asset)}
            >
              <TypeIcon type={asset.type} />
              <span>{fullName(asset)}</span>
              <span className="muted small push nowrap">{words(asset.type)}</span>
            </li>
          ))}
        </ul>
        {matches.length > listed.length && (
          <p className="muted small">and {count(matches.length - listed.length)} more in the picture</p>
        )}
      </div>
    </div>
  );
}

/** The whole name first, then part of the name, then the rest. */
function best(matches: Asset[], text: string): Asset[] {
  const ranks: Asset[][] = [[], [], []];
  for (const asset of matches) {
    const name = asset.name.toLowerCase();
    const rank = ranks[name === text || asset.ref === text ? 0 : name.includes(text) ? 1 : 2] as Asset[];
    if (asset.ref && rank.length < MOST_LISTED) rank.push(asset);
  }
  return ranks.flat().slice(0, MOST_LISTED);
}
