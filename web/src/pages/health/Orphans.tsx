import { useOrphans } from "../../api/answers";
import type { Schemas } from "../../api/client";
import { useCan } from "../../api/status";
import { AssetLine, AssetLink, AssetLinks, Mentions } from "../../ui/AssetLink";
import { StateBadge } from "../../ui/Badge";
import { SplitBar } from "../../ui/charts";
import { amount, asset, date, fact, reason, size } from "../../ui/columns";
import { DataTable } from "../../ui/DataTable";
import { useDraft } from "../../ui/draft";
import { count, money, some } from "../../ui/format";
import { Gaps, basisText } from "../../ui/Gaps";
import { Card } from "../../ui/layout";
import { Answer, Empty } from "../../ui/states";
import { Steps } from "../../ui/Steps";
import { PlanButton } from "../retire/forms";

type Orphan = Schemas["Orphan"];
const STATES = [
  ["in-use", "In use", "var(--data)"],
  ["orphan", "Orphans", "var(--work)"],
  ["too-new", "Too new to judge", "var(--compute)"],
  ["unknown", "Unknown", "var(--line-strong)"],
] as const;

export function Orphans() {
  return (
    <Answer of={useOrphans()}>
      {(answer) => (
        <>
          <Gaps gaps={answer.gaps} notes={answer.notes} />
          <Use {...answer} />
          <Proven {...answer} />
          {answer.settle.length > 0 && <Settlements {...answer} />}
          <Card title="Could not be judged">
            <DataTable
              name="unjudged"
              rows={answer.unknown}
              pageSize={15}
              empty="Every table could be judged."
              columns={[
                asset("Table"),
                fact("Owner", "owner"),
                amount("Cost", "cost", answer.currency),
                reason("Reason", "reason"),
              ]}
            />
          </Card>
        </>
      )}
    </Answer>
  );
}

function Use({ counts, basis }: Schemas["Orphans"]) {
  return (
    <Card title="Use of tables and views">
      {counts.unknown && STATES.every(([key]) => key === "unknown" || !counts[key]) ? (
        <Empty title="The use of every table is unknown." />
      ) : (
        <SplitBar
          parts={STATES.map(([key, label, colour]) => ({
            label,
            colour,
            value: counts[key] ?? 0,
            text: count(counts[key] ?? 0),
          }))}
        />
      )}
      <p className="muted small">{basisText(basis)}</p>
    </Card>
  );
}

function Proven({ orphans, holds, savings, storage, currency, basis }: Schemas["Orphans"]) {
  const { value: ticked, set: setTicked, discard } = useDraft<string[]>("orphans to retire", []);
  const isEditor = useCan("editor");
  const kept = new Set(holds.map(({ fqn }) => fqn));
  const free = orphans.map(({ fqn }) => fqn).filter((fqn) => !kept.has(fqn));
  const wanted = new Set(ticked);
  const selected = new Set(free.filter((fqn) => wanted.has(fqn)));
  const isAll = selected.size === free.length;
  const actions = isEditor && free.length > 0 && (
    <>
      <button type="button" onClick={() => setTicked(isAll ? [] : free)}>
        {isAll ? "Select none" : `Select all ${count(free.length)}`}
      </button>
      <PlanButton tables={[...selected]} onDone={discard} />
    </>
  );

  function selectable({ fqn, ...orphan }: Orphan) {
    return (
      <div className="decide">
        {isEditor && (
          <input
            type="checkbox"
            aria-label={`Select ${fqn}`}
            disabled={kept.has(fqn)}
            checked={selected.has(fqn)}
            onChange={({ target }) =>
              setTicked(target.checked ? [...ticked, fqn] : ticked.filter((each) => each !== fqn))
            }
          />
        )}
        <AssetLink asset={{ fqn, ...orphan }} />
        {kept.has(fqn) && <StateBadge state="kept" />}
      </div>
    );
  }

  return (
    <Card title="Shown to be unused" actions={actions}>
      {orphans.length > 0 && (
        <p>
          {savings === null ? (
            "What retiring them would save is not known."
          ) : (
            <>
              Retiring all of them would save <strong>{money(savings, currency)}</strong> in{" "}
              {basis.window_days} days.
            </>
          )}
        </p>
      )}
      <DataTable<Orphan>
        name="orphans"
        rows={orphans}
        pageSize={10}
        empty="No table is known to be unused."
        columns={[
          { ...asset("Table"), render: selectable },
          fact("Owner", "owner"),
          amount("Cost", "cost", currency),
          amount("Would save", "savings", currency),
          size("Size", "size_bytes"),
          ...(storage === null ? [] : [amount<Schemas["Orphan"]>("Storage, estimated", "storage", currency)]),
          date("Last read", "last_read", "none seen"),
          date("Last write", "last_write"),
          {
            title: "Evidence",
            isBelow: true,
            value: ({ evidence }) => evidence.join(" "),
            render: (orphan) => <Evidence key={orphan.iri} {...orphan} />,
          },
        ]}
      />
    </Card>
  );
}

function Evidence({ evidence, checked, writers, dead_chain }: Orphan) {
  return (
    <>
      <div className="row">
        <p className="muted prose">
          <Mentions text={evidence.filter((line) => !checked.includes(line)).join(" ")} />
        </p>
        {writers.map((writer) => (
          <AssetLink key={writer.iri} asset={writer} />
        ))}
      </div>
      {dead_chain.length > 0 && (
        <details>
          <summary className="muted small">The unused tables that it feeds</summary>
          <AssetLine assets={dead_chain} between=", " />
        </details>
      )}
      <details>
        <summary className="muted small">{some(checked.length, "way")} of use checked</summary>
        <ul className="stack tight small">
          {checked.map((line) => (
            <li key={line} className="prose">
              {line}
            </li>
          ))}
        </ul>
      </details>
    </>
  );
}

function Settlements({ settle, currency }: Schemas["Orphans"]) {
  return (
    <Card title="To settle the unknown tables" anchor="settle">
      <DataTable<Schemas["Settlement"]>
        name="steps"
        rows={settle}
        pageSize={10}
        empty=""
        columns={[
          { ...fact("Step", "step"), render: ({ step }) => <Steps steps={[step]} /> },
          {
            title: "Tables",
            value: ({ tables }) => tables.join(" "),
            render: ({ step, tables }) => <AssetLinks key={step} assets={tables} />,
          },
          amount("Cost", "cost", currency),
        ]}
      />
    </Card>
  );
}
