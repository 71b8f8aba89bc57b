import { useState } from "react";

import { type Schemas, api, useApi, useEdit } from "../../api/client";
import { useCan, useStatus } from "../../api/status";
import { moment } from "../../ui/format";
import { Field, Switcher } from "../../ui/layout";
import { Answer, Failure, Notice } from "../../ui/states";

type Preferences = Schemas["WorkspaceSettings"];

const CAPS = {
  catalog_limit: "Catalogs",
  schema_limit: "Schemas of each catalog",
  table_limit: "Tables of each schema",
  lineage_query_limit: "Lineage edges",
  lineage_backfill_jobs: "Jobs fetched by name",
  lineage_backfill_tables: "Tables fetched by name",
};
type Cap = keyof typeof CAPS;
const NO_CAPS = Object.fromEntries(Object.keys(CAPS).map((cap) => [cap, null])) as Record<Cap, null>;
const PRESETS = {
  full: { ...NO_CAPS, shallow: null },
  shallow: { ...NO_CAPS, shallow: true },
  sample: { ...NO_CAPS, shallow: true, catalog_limit: 20, schema_limit: 20, table_limit: 50 },
};
const PRESET_NAMES = { full: "Everything", shallow: "No Delta details", sample: "A quick sample" };

export function ScanSettings({ submit = "Save", onSaved }: { submit?: string; onSaved?: () => void }) {
  const saved = useApi(["settings"], () => api.GET("/api/v1/settings"));
  return (
    <Answer of={saved}>{(initial) => <Form initial={initial} submit={submit} onSaved={onSaved} />}</Answer>
  );
}

function Form({ initial, submit, onSaved }: { initial: Preferences; submit: string; onSaved?: () => void }) {
  const [chosen, setChosen] = useState(initial);
  const [scopes, setScopes] = useState(initial.catalogs?.join(", ") ?? "");
  const [exclude, setExclude] = useState(initial.exclude?.join(", ") ?? "");
  const status = useStatus().data;
  const isAdmin = useCan("admin");
  const offered = useApi(["choices"], () => api.GET("/api/v1/settings/choices"), {
    enabled: isAdmin && Boolean(status?.can_scan),
  });
  const body = { ...chosen, catalogs: list(scopes).length ? list(scopes) : null, exclude: list(exclude) };
  const save = useEdit((settings: Preferences) => api.PUT("/api/v1/settings", { body: settings }));
  const change = (changes: Partial<Preferences>) => setChosen({ ...chosen, ...changes });
  const preset = Object.entries(PRESETS).find(([, values]) =>
    Object.entries(values).every(([key, value]) => (chosen[key as Cap] ?? null) === value),
  );

  return (
    <form action={() => save.mutate(body, { onSuccess: onSaved })}>
      <fieldset className="stack" disabled={!isAdmin}>
        <Field
          label="Scope"
          hint="Catalogs or catalog.schema, separated by commas. * is all. Empty is what was scanned so far, or all at first."
        >
          <input value={scopes} onChange={(event) => setScopes(event.target.value)} />
        </Field>
        {offered.data?.catalogs && (
          <CatalogPicker
            names={offered.data.catalogs}
            chosen={list(scopes)}
            onChange={(names) => setScopes(names.join(", "))}
          />
        )}
        {offered.data?.error && <Notice tone="warn">{offered.data.error}</Notice>}
        <div className="stats">
          <Field label="Leave out" hint="Patterns such as tmp_* or dev.*">
            <input value={exclude} onChange={(event) => setExclude(event.target.value)} />
          </Field>
          <Field label="SQL warehouse" hint="Without one, use, lineage and cost are unknown.">
            <select
              value={chosen.warehouse_id ?? ""}
              onChange={(event) => change({ warehouse_id: event.target.value || null })}
            >
              <option value="">
                {!offered.data
                  ? "That of the profile, if it has one"
                  : offered.data.default_warehouse_id
                    ? "That of the profile"
                    : "None"}
              </option>
              {(
                offered.data?.warehouses ??
                (chosen.warehouse_id
                  ? [{ id: chosen.warehouse_id, name: chosen.warehouse_id, state: "" }]
                  : [])
              ).map(({ id, name, state }) => (
                <option key={id} value={id}>
                  {name} {state && `(${state.toLowerCase()})`}
                </option>
              ))}
            </select>
          </Field>
          <Field
            label="Schedule"
            hint={
              status?.next_scan
                ? `Next at ${moment(status.next_scan)}`
                : "Such as 6h, 02:00 or 0 2 * * 1-5, in UTC"
            }
          >
            <input
              value={chosen.schedule ?? ""}
              onChange={(event) => change({ schedule: event.target.value || null })}
            />
          </Field>
        </div>
        <div className="row">
          <h3>Limits</h3>
          <Switcher
            label="Presets"
            options={PRESET_NAMES}
            value={preset?.[0] ?? ""}
            onChange={(name: keyof typeof PRESETS) => change(PRESETS[name])}
          />
        </div>
        <details open={!preset || preset[0] === "sample"}>
          <summary className="muted">
            A limit that is reached makes the scan partial, and more answers unknown.
          </summary>
          <div className="stats">
            {(Object.keys(CAPS) as Cap[]).map((cap) => (
              <Field key={cap} label={CAPS[cap]}>
                <input
                  type="number"
                  min={0}
                  placeholder="no limit"
                  value={chosen[cap] ?? ""}
                  onChange={({ target }) => change({ [cap]: target.value ? target.valueAsNumber : null })}
                />
              </Field>
            ))}
          </div>
        </details>
        <Failure error={save.error} />
        <div className="row">
          <button className="primary">{submit}</button>
          <span role="status" className="muted">
            {save.isSuccess &&
              JSON.stringify(save.variables) === JSON.stringify(body) &&
              "Saved. It holds from the next scan on."}
          </span>
        </div>
      </fieldset>
    </form>
  );
}

const MOST_OFFERED = 24;

function CatalogPicker({
  names,
  chosen,
  onChange,
}: {
  names: string[];
  chosen: string[];
  onChange: (names: string[]) => void;
}) {
  const [filter, setFilter] = useState("");
  return (
    <div className="row" role="group" aria-label="Catalogs">
      {names.length > MOST_OFFERED && (
        <input
          type="search"
          aria-label="Find a catalog"
          placeholder={`Find among ${names.length} catalogs`}
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
        />
      )}
      {names
        .filter((name) => name.includes(filter.toLowerCase()))
        .slice(0, MOST_OFFERED)
        .map((name) => (
          <label key={name} className="button">
            <input
              type="checkbox"
              checked={chosen.includes(name)}
              onChange={({ target }) =>
                onChange(target.checked ? [...chosen, name] : chosen.filter((other) => other !== name))
              }
            />
            {name}
          </label>
        ))}
    </div>
  );
}

function list(text: string): string[] {
  return text.split(/[\s,;]+/).filter(Boolean);
}
