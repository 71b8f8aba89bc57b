import { keepPreviousData } from "@tanstack/react-query";
import { Download } from "lucide-react";

import { useBriefScorecard } from "../../api/answers";
import { type Schemas, api, useApi } from "../../api/client";
import { useCan } from "../../api/status";
import { Action, Form } from "../../ui/Action";
import { AssetLine } from "../../ui/AssetLink";
import { Badge } from "../../ui/Badge";
import { Bars } from "../../ui/charts";
import { useDraft } from "../../ui/draft";
import { count, moment, some } from "../../ui/format";
import { Gaps, basisText } from "../../ui/Gaps";
import { Card, Page, Select } from "../../ui/layout";
import { NoteField } from "../../ui/NoteField";
import { ScoreHeadline, ScoreTrend } from "../../ui/Score";
import { Answer, Empty, Notice } from "../../ui/states";
import { useParam } from "../../ui/url";
import { briefly } from "../../ui/wording";
import { Offenders } from "./Offenders";

type Scorecard = Schemas["Scorecard"];
const FILES = { CSV: "csv", Markdown: "md", JSON: "json" };

export default function ScorecardPage() {
  const [linked, setLinked] = useParam("without");
  const unsaved = useDraft("dimensions left out", "");
  const off = linked || unsaved.value;
  const setOff = (keys: string) => {
    unsaved.set(keys);
    setLinked(keys);
  };
  const [catalog, setCatalog] = useParam("catalog");
  // The address may try another choice than the workspace's, which is all that a viewer can do.
  const tried = off.split(",").filter(Boolean);
  const whole = useBriefScorecard();
  const answer = useApi(
    ["scorecard", off, catalog],
    () => api.GET("/api/v1/scorecard", { params: { query: { without: tried, catalog: catalog || null } } }),
    {
      placeholderData: keepPreviousData,
    },
  );
  const choice = new URLSearchParams([
    ...tried.map((key) => ["without", key]),
    ...(catalog ? [["catalog", catalog]] : []),
  ]);
  const catalogs = Object.fromEntries(
    (whole.data?.by_catalog ?? []).map(({ catalog_name: name }) => [name, name]),
  );
  const without = (tried.length ? tried : (answer.data?.without ?? [])).filter((key) => key !== "none");
  const toggle = (key: string) =>
    setOff(
      (without.includes(key) ? without.filter((other) => other !== key) : [...without, key]).join(",") ||
        "none",
    );
  const isTried = tried.length > 0 && whole.data && `${without.toSorted()}` !== `${whole.data.without}`;
  const keeping = (
    <Action
      className="primary"
      about={without}
      send={() => api.PUT("/api/v1/scorecard/dimensions", { body: { without } })}
      onDone={() => setOff("")}
    >
      Save for everyone
    </Action>
  );

  const actions = (
    <>
      <Select
        label="Catalog"
        value={catalog}
        onChange={setCatalog}
        options={{ "": "All catalogs", ...catalogs }}
      />
      {Object.entries(FILES).map(([name, ending]) => (
        <a
          key={name}
          className="button"
          download={`scorecard.${ending}`}
          href={
            name === "JSON"
              ? `/api/v1/scorecard?${choice}`
              : `/api/v1/scorecard/export?format=${name.toLowerCase()}&${choice}`
          }
        >
          <Download size={14} aria-hidden /> {name}
        </a>
      ))}
    </>
  );
  return (
    <Page title="Scorecard" lead={answer.data && basisText(answer.data.basis)} actions={actions}>
      {(isTried || (off && answer.error)) && (
        <Notice>
          <div className="row">
            This is not the workspace's choice of dimensions. {!answer.error && keeping}
            <button type="button" onClick={() => setOff("")}>
              Back to the saved choice
            </button>
          </div>
        </Notice>
      )}
      <Answer of={answer}>
        {(card) => (
          <>
            <Gaps gaps={card.gaps} notes={card.caveats} />
            <div className="columns">
              <Card title="Score">
                {card.score ? (
                  <ScoreHeadline score={card.score} />
                ) : (
                  <Empty title="There is no score.">{card.reason}</Empty>
                )}
                <ScoreTrend trend={card.trend} />
                {card.fixes.length > 0 && <h3>What would raise it most</h3>}
                <ul className="stack tight">
                  {card.fixes.map((fix) => (
                    <li key={fix.dimension}>
                      <Badge tone="good">+{count(fix.points)}</Badge> {fix.action} (
                      {some(fix.assets, "asset")})
                    </li>
                  ))}
                </ul>
              </Card>
              <Dimensions card={card} without={without} onToggle={toggle} />
            </div>
            <Offenders groups={card.offenders} />
            <div className="columns">
              {card.by_catalog.length > 0 && (
                <Card title="By catalog">
                  <Bars
                    max={100}
                    bars={card.by_catalog.map((each) => ({
                      label: `${each.catalog_name} (${some(each.table_count, "table")})`,
                      value: each.composite,
                      text: `${each.composite} · ${each.grade}`,
                      colour: colourOf(each.composite),
                    }))}
                  />
                </Card>
              )}
              <Structure observations={card.workspace_structure} />
            </div>
            <Notes card={card} />
          </>
        )}
      </Answer>
    </Page>
  );
}

function colourOf(score: number): string {
  return score >= 65 ? "var(--consumer)" : score >= 35 ? "var(--work)" : "var(--bad)";
}

function Dimensions({
  card,
  without,
  onToggle,
}: {
  card: Scorecard;
  without: string[];
  onToggle: (key: string) => void;
}) {
  const all = [...card.dimensions, ...card.left_out].sort((a, b) => a.name.localeCompare(b.name));
  return (
    <Card title="Dimensions">
      <Bars
        max={100}
        bars={all.map((each) => ({
          label: (
            <>
              <label className="row">
                <input
                  type="checkbox"
                  checked={!without.includes(each.key)}
                  disabled={!without.includes(each.key) && without.length >= all.length - 1}
                  onChange={() => onToggle(each.key)}
                />
                {each.name}
              </label>
              <span className="muted small">
                {"score" in each
                  ? `${count(each.percent)}% pass · weight ${each.weight * 100}%${each.not_evaluated ? ` · ${count(each.not_evaluated)} not evaluated` : ""}`
                  : briefly(each.reason)}
              </span>
            </>
          ),
          value: "score" in each ? each.score : 0,
          text: "score" in each ? `${each.score}` : each.counts_as_zero ? "unknown" : "left out",
          colour: colourOf("score" in each ? each.score : 0),
        }))}
      />
    </Card>
  );
}

function Structure({ observations }: { observations: Scorecard["workspace_structure"] }) {
  if (!observations.length) return null;
  return (
    <Card title="Structure">
      {observations.map(({ observation, severity, message, details }) => (
        <div key={observation}>
          <Badge tone={severity === "warning" ? "warn" : severity === "info" ? "info" : "good"}>
            {severity}
          </Badge>{" "}
          {message}
          <p className="muted small prose">
            <AssetLine between=", " assets={details.map((detail) => `${detail.schema ?? detail.catalog}`)} />
          </p>
        </div>
      ))}
    </Card>
  );
}

function Notes({ card }: { card: Scorecard }) {
  const note = useDraft("note on the scorecard", card.notes);
  const isEditor = useCan("editor");
  const when = card.notes_updated_at && `Saved at ${moment(card.notes_updated_at)}.`;
  if (!isEditor && !card.notes) return null;
  return (
    <Card title="Notes">
      {!isEditor && <p className="prose">{card.notes}</p>}
      <Form
        button="Save the note"
        drafts={[note]}
        isEmpty={!note.isChanged}
        hint={when ?? "It is in each export."}
        send={() => api.PUT("/api/v1/scorecard/notes", { body: { text: note.value, replaces: card.notes } })}
      >
        <NoteField label="Notes on the scorecard" draft={note} saved={card.notes} />
      </Form>
    </Card>
  );
}
