import "./cards.css";
import "./canvas.css";

import { Columns2, PanelLeft } from "lucide-react";
import { type KeyboardEvent, useEffect, useMemo, useRef, useState } from "react";
import { useNavigate, useSearchParams } from "react-router";

import { Once } from "../../ui/Action";
import { count } from "../../ui/format";
import { Page, Select, Switcher } from "../../ui/layout";
import { Answer, Failure, Loading, Notice } from "../../ui/states";
import { Banner } from "./Banner";
import { type Annotations, type Asset, type Estate, useAnnotations, useEstate } from "./estate";
import { Legend } from "./Legend";
import { Pane } from "./Pane";
import { Panel } from "./Panel";
import type { Moved, Picture } from "./placing";
import { Rail } from "./Rail";
import { type SavedView, useSavedViews } from "./saved";
import { SavedPane } from "./SavedPane";
import { Search } from "./Search";
import { useDrawn } from "./useDrawn";
import { DRAWINGS, LAYOUTS, NO_FILTERS, PARTS, centredOn, pictureQuery, useChange, viewOf } from "./view";

const UNMOVED: Moved = {};
// Each is named in the URL.
const MOST_CHOSEN = 100;

export default function CanvasPage() {
  const estate = useEstate();
  // Until the annotations come, a filter by one of their tags would say that nothing matches.
  const { said, error, isFetched } = useAnnotations();
  if (estate.data && isFetched)
    return <Canvas estate={estate.data} said={said} error={estate.error ?? error} />;
  return (
    <Page title="Canvas">
      <Answer of={estate}>{() => <Loading />}</Answer>
    </Page>
  );
}

function Canvas({ estate, said, error }: { estate: Estate; said: Annotations; error: Error | null }) {
  const [params] = useSearchParams();
  const [change, navigate, saved] = [useChange(), useNavigate(), useSavedViews()];
  const query = pictureQuery(params);
  const view = useMemo(() => viewOf(query), [query]);
  const drawn = useDrawn(estate, view, said);
  const { scene, whole, matches, arrangement } = drawn;
  const picture = useRef<Picture>(null);
  const [hasRail, setRail] = useState(() => innerWidth >= 1400);
  const [hasLegend, setLegend] = useState(false);
  const [dragged, setDragged] = useState<Record<string, Moved>>({});
  const moved = dragged[arrangement] ?? UNMOVED;

  const chosen = params.getAll("asset").join("\n");
  const references = useMemo(() => chosen.split("\n").filter(Boolean), [chosen]);
  const selected = useMemo(
    () =>
      references.flatMap((ref) => estate.find(ref) ?? whole.assets.find((asset) => asset.ref === ref) ?? []),
    [references, estate, whole],
  );
  const select = (assets: Asset[]) => change({ asset: assets.map(({ ref }) => ref) });

  // The picture goes to an asset once that is drawn, which may be after its schema has opened.
  const wanted = useRef<Asset>(null);
  useEffect(() => {
    if (!wanted.current || !scene.assets.includes(wanted.current) || selected[0] !== wanted.current) return;
    picture.current?.goTo(wanted.current);
    wanted.current = null;
  });
  function goTo(asset: Asset) {
    wanted.current = asset;
    const homes = [asset.parent, asset.parent?.parent].flatMap((home) => home?.ref ?? []);
    change({
      asset: asset.ref,
      ...(!whole.assets.includes(asset) && { focus: null, impact: null, part: null }),
      ...(!matches.includes(asset) && NO_FILTERS),
      ...(!scene.assets.includes(asset) && folding(homes, false)),
    });
  }
  function folding(refs: string[], isClosing: boolean) {
    const others = (list: string[]) => list.filter((ref) => !refs.includes(ref));
    const [open, close] = [others(view.opened), others(view.closed)];
    return isClosing ? { open, close: [...close, ...refs] } : { open: [...open, ...refs], close };
  }
  const fold = (container: Asset) => change(folding([container.ref], !drawn.isClosed(container)));
  function open(asset: Asset) {
    if (drawn.canFold(asset)) fold(asset);
    else change(centredOn("focus", asset.ref), true);
  }

  // It is a saved view's id, or after a "?" the query of one that only the address holds.
  const beside = params.get("beside") ?? "";
  const [unsaved, setUnsaved] = useState<SavedView>();
  const besideView =
    [unsaved, ...saved.views].find((each) => each && (each.id || `?${each.query}`) === beside) ??
    (beside.startsWith("?")
      ? { id: "", name: "", query: beside.slice(1), moved: UNMOVED, camera: null }
      : undefined);
  function save() {
    const now = { id: "", name: "", query, moved, camera: picture.current?.camera() ?? null };
    if (saved.canSave) return saved.save.mutate(now, { onSuccess: ({ id }) => change({ beside: id }) });
    setUnsaved(now);
    change({ beside: `?${query}` });
  }
  function restore(its: string, { moved, query }: SavedView) {
    setDragged({ ...dragged, [its]: moved });
    void navigate(`/canvas?${query}`);
  }
  function reset() {
    setDragged({ ...dragged, [arrangement]: UNMOVED });
    change({ reflow: null });
    picture.current?.fit();
  }
  function escape({ key, target }: KeyboardEvent) {
    if (key !== "Escape" || (target as Element).closest("input, textarea, select, dialog")) return;
    if (hasLegend) setLegend(false);
    else select([]);
  }

  const isFiltered = drawn.kept !== whole;
  const choosable = matches.length <= MOST_CHOSEN ? matches.filter(({ ref }) => ref) : [];
  const clear = isFiltered && (
    <button type="button" onClick={() => change(NO_FILTERS)}>
      Clear the filters
    </button>
  );
  const actions = scene.assets.length > 0 && (
    <div className="row picture-actions">
      {isFiltered && !drawn.isReflowed && (
        <button type="button" onClick={() => change({ reflow: "on" })}>
          Reflow the matches
        </button>
      )}
      {(view.reflow || moved !== UNMOVED) && (
        <button type="button" onClick={reset}>
          Reset the layout
        </button>
      )}
      {isFiltered && choosable.length > 1 && (
        <button type="button" onClick={() => select(choosable)}>
          Choose all {count(choosable.length)}
        </button>
      )}
      {clear}
    </div>
  );
  return (
    <div className="canvas-page" onKeyDown={escape}>
      <title>Canvas · lakegraph</title>
      <header className="row toolbar">
        <h1>Canvas</h1>
        <button type="button" aria-expanded={hasRail} onClick={() => setRail(!hasRail)}>
          <PanelLeft size={15} aria-hidden /> Filters
        </button>
        <Search search={view.search} matches={matches} onSearch={(q) => change({ q })} onChoose={goTo} />
        <Switcher
          label="Part of the estate"
          options={PARTS}
          value={view.focus || view.impact ? "" : view.part}
          onChange={(part) => change({ part: part === "all" ? null : part, focus: null, impact: null }, true)}
        />
        <Switcher
          label="Drawing"
          options={DRAWINGS}
          value={drawn.drawing}
          onChange={(as) => change({ as }, true)}
        />
        {drawn.drawing !== "flow" && (
          <Select
            label="Layout"
            options={LAYOUTS}
            value={drawn.layout}
            onChange={(layout) => change({ layout, as: drawn.drawing })}
          />
        )}
        <button
          type="button"
          className="push"
          aria-expanded={hasLegend}
          onClick={() => setLegend(!hasLegend)}
        >
          Legend
        </button>
        <Once disabled={!scene.assets.length} isPending={saved.save.isPending} onClick={save}>
          <Columns2 size={14} aria-hidden /> {saved.canSave ? "Save view" : "Compare"}
        </Once>
      </header>
      <Failure error={error ?? saved.error} />
      {beside && !besideView && saved.isListed && <Notice>That saved view is no longer there.</Notice>}
      <div className="canvas-body">
        {hasRail && <Rail estate={estate} drawn={drawn} saved={saved} onChoose={goTo} />}
        <Pane
          title="Live view"
          {...{ estate, drawn, picture, moved, selected }}
          head={<Banner estate={estate} drawn={drawn} actions={actions} />}
          remedy={clear}
          aside={
            references.length > 0 && (
              <Panel references={references} selected={selected} drawn={drawn} onFold={fold} />
            )
          }
          onMove={(places) =>
            setDragged((all) => ({ ...all, [arrangement]: { ...all[arrangement], ...places } }))
          }
          onSelect={select}
          onOpen={open}
          onFold={fold}
        >
          {hasLegend && <Legend estate={estate} />}
        </Pane>
        {besideView && (
          <SavedPane
            key={beside}
            {...{ estate, said }}
            saved={besideView}
            onRestore={(its) => restore(its, besideView)}
            onRename={
              saved.canSave && besideView.author
                ? (name) => saved.save.mutate({ ...besideView, name })
                : undefined
            }
          />
        )}
      </div>
    </div>
  );
}
