import { type ReactNode, useState } from "react";

import { type Schemas, api, useApi } from "../../api/client";
import { useCan, useStatus } from "../../api/status";
import { Form } from "../../ui/Action";
import { useDraft } from "../../ui/draft";
import { moment } from "../../ui/format";
import { Field, Switcher } from "../../ui/layout";
import { mergedFields } from "../../ui/merging";
import { Answer, Notice } from "../../ui/states";
import { plainly } from "../../ui/wording";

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

interface Props {
  submit?: string;
  onSaved?: () => void;
  beside?: ReactNode;
}

export function ScanSettings(props: Props) {
  const saved = useApi(["settings"], () => api.GET("/api/v1/settings"));
  const isAdmin = useCan("admin");
  return (
    <Answer of={saved}>
      {(now) => (isAdmin ? <Editing saved={now} {...props} /> : <Listed saved={now} />)}
    </Answer>
  );
}

function Listed({ saved }: { saved: Preferences }) {
  const facts = {
    Scope: saved.catalogs?.join(", ") || "What was scanned so far",
    "Left out": saved.exclude?.join(", ") || "Nothing",
    "SQL warehouse": saved.warehouse_id ?? "That of the profile, if it has one",
    Schedule: saved.schedule ?? "None of its own",
    "Delta details": saved.shallow ? "Not read" : "Read",
    ...Object.fromEntries(
      Object.entries(CAPS).map(([cap, title]) => [title, saved[cap as Cap] ?? "No limit set here"]),
    ),
  };
  return (
    <dl className="facts">
      {Object.entries(facts).map(([title, value]) => (
        <div key={title}>
          <dt>{title}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

function Editing({ saved, submit = "Save", onSaved, beside }: Props & { saved: Preferences }) {
  const asText = {
    ...saved,
    catalogs: saved.catalogs?.join(", ") ?? "",
    exclude: saved.exclude?.join(", ") ?? "",
  };
  const draft = useDraft("scan settings", asText);
  // What another admin changed meanwhile is taken over, in the fields that were not touched here.
  const chosen = mergedFields(draft.base, draft.value, asText);
  const change = (changes: Partial<typeof chosen>) => draft.set({ ...draft.value, ...changes });
  const { catalogs: scopes, exclude } = chosen;
  const status = useStatus().data;
  const offered = useApi(["choices"], () => api.GET("/api/v1/settings/choices"), {
    enabled: Boolean(status?.can_scan),
  });
  const usual = offered.data?.default_warehouse_id;
  const body = { ...chosen, catalogs: list(scopes).length ? list(scopes) : null, exclude: list(exclude) };
  const preset = Object.entries(PRESETS).find(([, values]) =>
    Object.entries(values).every(([key, value]) => (chosen[key as Cap] ?? null) === value),
  );

  return (
    <Form
      needs="admin"
      button={submit}
      drafts={[draft]}
      done="Saved. It holds from the next scan on."
      beside={beside}
      send={() => api.PUT("/api/v1/settings", { body })}
      onDone={onSaved}
    >
      <Field
        label="Scope"
        hint="Catalogs or catalog.schema, separated by commas. * is all. Empty is what was scanned so far, or all at first."
      >
        <input value={scopes} onChange={(event) => change({ catalogs: event.target.value })} />
      </Field>
      {offered.data?.catalogs && (
        <CatalogPicker
          names={offered.data.catalogs}
          chosen={list(scopes)}
          onChange={(names) => change({ catalogs: names.join(", ") })}
        />
      )}
      {offered.data?.error && <Notice tone="warn">{plainly(offered.data.error)}</Notice>}
      <div className="stats">
        <Field label="Leave out" hint="Patterns such as tmp_* or dev.*">
          <input value={exclude} onChange={(event) => change({ exclude: event.target.value })} />
        </Field>
        <Field label="SQL warehouse" hint="Without one, use, lineage and cost are unknown.">
          <select
            value={chosen.warehouse_id ?? ""}
            onChange={(event) => change({ warehouse_id: event.target.value || null })}
          >
            <option value="">
              {!offered.data
                ? "That of the profile, if it has one"
                : usual
                  ? `That of the profile: ${offered.data.warehouses?.find(({ id }) => id === usual)?.name ?? usual}`
                  : "None"}
            </option>
            {(
              offered.data?.warehouses ??
              (chosen.warehouse_id ? [{ id: chosen.warehouse_id, name: chosen.warehouse_id, state: "" }] : [])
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
      {offered.data?.warehouses && !usual && !chosen.warehouse_id && (
        <Notice tone="warn">
          The profile has no SQL warehouse. Choose one, or no table can be called unused.
        </Notice>
      )}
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
    </Form>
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
