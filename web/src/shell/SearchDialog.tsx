import { keepPreviousData } from "@tanstack/react-query";
import { type KeyboardEvent, useEffect, useState } from "react";
import { useNavigate } from "react-router";

import { type Schemas, api, useApi } from "../api/client";
import { Dialog } from "../ui/Dialog";
import { count, some, words } from "../ui/format";
import { KindIcon } from "../ui/kinds";
import { Empty, Failure } from "../ui/states";
import { assetUrl } from "../ui/url";

type Hit = Schemas["Hit"];

export function SearchDialog({ onClose }: { onClose: () => void }) {
  const [text, setText] = useState("");
  const [place, setPlace] = useState(0);
  const navigate = useNavigate();
  const hasWord = /[\p{L}\p{N}]/u.test(text);
  const ask = () => api.GET("/api/v1/search", { params: { query: { q: text } } });
  const found = useApi(["search", text], ask, { enabled: hasWord, placeholderData: keepPreviousData });
  const hits = hasWord ? (found.data?.hits ?? []).flatMap(withColumn) : [];

  useEffect(() => {
    document.getElementById(`hit-${place}`)?.scrollIntoView({ block: "nearest" });
  }, [place]);

  function open(hit: Hit | undefined) {
    if (!hit) return;
    onClose();
    void navigate(assetUrl(hit.ref));
  }

  async function onKey(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && hits.length) {
      event.preventDefault();
      setPlace((place + step + hits.length) % hits.length);
    } else if (event.key === "Enter" && hasWord) {
      event.preventDefault();
      // What is listed may still be the hits of fewer letters.
      open(found.isPlaceholderData || !found.data ? (await ask()).data?.hits[0] : hits[place]);
    }
  }

  return (
    <Dialog title="Search" onClose={onClose}>
      <input
        role="combobox"
        aria-label="Search assets"
        aria-expanded={hits.length > 0}
        aria-controls="hits"
        aria-activedescendant={hits.length ? `hit-${place}` : undefined}
        placeholder="A name, id, column, owner or tag, or a question"
        value={text}
        onChange={(event) => {
          setText(event.target.value);
          setPlace(0);
        }}
        onKeyDown={(event) => void onKey(event)}
      />
      <Failure error={found.error} />
      {hasWord && found.data?.total === 0 && <Empty title="No asset has all of these words." />}
      <ul id="hits" className="hits" role="listbox" aria-label="Hits" hidden={!hits.length}>
        {hits.map((hit, index) => (
          <li
            key={index}
            id={`hit-${index}`}
            role="option"
            aria-selected={index === place}
            onMouseMove={() => setPlace(index)}
            onClick={() => open(hit)}
          >
            <span className="asset-link">
              <KindIcon type={hit.type} /> {hit.fqn ?? hit.name}
            </span>
            <span className="muted small">{detail(hit)}</span>
          </li>
        ))}
      </ul>
      {found.data && hits.length > 0 && found.data.total > found.data.hits.length && (
        <p className="muted small">
          The best {found.data.hits.length} of {count(found.data.total)}. Add a word to narrow it.
        </p>
      )}
    </Dialog>
  );
}

/** A table that was found by a column is followed by that column. */
function withColumn(hit: Hit, index: number, all: Hit[]): Hit[] {
  const fqn = `${hit.fqn}.${hit.columns[0]?.toLowerCase()}`;
  if (
    !hit.columns.length ||
    hit.matched.includes("name") ||
    all.slice(0, index).some((each) => each.fqn === fqn)
  )
    return [hit];
  return [hit, { ...hit, type: "Column", fqn, ref: fqn, matched: ["name"], owner: null, reads_30d: null }];
}

function detail(hit: Hit): string {
  const where = hit.matched.includes("name")
    ? ""
    : `found in ${hit.columns.join(", ") || hit.matched.map(words).join(", ").toLowerCase()}`;
  const reads = hit.reads_30d === null ? "" : `${some(hit.reads_30d, "read")} in 30 days`;
  return [words(hit.type), hit.stub && "only mentioned", hit.owner, reads, where].filter(Boolean).join(" · ");
}
