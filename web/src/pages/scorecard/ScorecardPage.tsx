import { keepPreviousData } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useState } from "react";

import { useBriefScorecard } from "../../api/answers";
import { type Schemas, api, useApi, useEdit } from "../../api/client";
import { useCan } from "../../api/status";
import { Badge } from "../../ui/Badge";
import { Bars } from "../../ui/charts";
import { count, moment, some } from "../../ui/format";
import { Gaps, basisText } from "../../ui/Gaps";
import { Card, Page, Select } from "../../ui/layout";
import { ScoreHeadline, ScoreTrend } from "../../ui/Score";
import { Answer, Empty, Failure } from "../../ui/states";
import { useParam } from "../../ui/url";
import { Offenders } from "./Offenders";

type Scorecard = Schemas["Scorecard"];
const FILES = { CSV: "csv", Markdown: "md", JSON: "json" };

export default function ScorecardPage() {
  const [off, setOff] = useParam("without");
  const [catalog, setCatalog] = useParam("catalog");
  const without = off.split(",").filter(Boolean);
  const whole = useBriefScorecard();
  const answer = useApi(
    ["scorecard", off, catalog],
    () => api.GET("/api/v1/scorecard", { params: { query: { without, catalog: catalog || null } } }),
    {
      placeholderData: keepPreviousData,
    },
  );
  const choice = new URLSearchParams([
    ...without.map((key) => ["without", key]),
    ...(catalog ? [["catalog", catalog]] : []),
  ]);
  const catalogs = Object.fromEntries(
    (whole.data?.by_catalog ?? []).map(({ catalog_name: name }) => [name, name]),
  );
  const toggle = (key: string) =>
    setOff((without.includes(key) ? without.filter((other) => other !== key) : [...without, key]).join(","));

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
                  onChange={() => onToggle(each.key)}
                />
                {each.name}
              </label>
              <span className="muted small">
                {"score" in each
                  ? `${count(each.percent)}% pass · weight ${each.weight * 100}%${each.not_evaluated ? ` · ${count(each.not_evaluated)} not evaluated` : ""}`
                  : each.reason}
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
            {details.map((detail) => detail.schema ?? detail.catalog).join(", ")}
          </p>
        </div>
      ))}
    </Card>
  );
}

function Notes({ card }: { card: Scorecard }) {
  const [typed, setTyped] = useState<string>();
  const save = useEdit((text: string) => api.PUT("/api/v1/scorecard/notes", { body: { text } }));
  return (
    <Card title="Notes">
      <textarea
        aria-label="Notes on the scorecard"
        rows={3}
        readOnly={!useCan("editor")}
        value={typed ?? card.notes}
        onChange={(event) => setTyped(event.target.value)}
        onBlur={() =>
          typed !== undefined &&
          save.mutate(typed, { onSuccess: () => setTyped((now) => (now === typed ? undefined : now)) })
        }
      />
      <Failure error={save.error} />
      <p className="muted small" role="status">
        {card.notes_updated_at && typed === undefined
          ? `Saved at ${moment(card.notes_updated_at)}.`
          : "They are saved when you leave the box, and are in each export."}
      </p>
    </Card>
  );
}
