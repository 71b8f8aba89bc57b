import { type ReactNode, useEffect, useRef } from "react";

interface Titled {
  title: string;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Page({ title, lead, actions, children }: Titled & { lead?: ReactNode }) {
  return (
    <div className="page">
      <title>{`${title} · lakegraph`}</title>
      <header className="page-head">
        <div>
          <h1>{title}</h1>
          {lead && <div className="muted">{lead}</div>}
        </div>
        <div className="row">{actions}</div>
      </header>
      {children}
    </div>
  );
}

/** An address that ends in `#anchor` opens at the card, which may come after the browser has looked for it. */
export function Card({ title, actions, anchor, children }: Titled & { anchor?: string }) {
  const element = useRef<HTMLElement>(null);
  useEffect(() => {
    if (anchor && location.hash === `#${anchor}`) element.current?.scrollIntoView();
  }, [anchor]);
  return (
    <section className="card" aria-label={title} ref={element}>
      <header className="card-head">
        <h2>{title}</h2>
        <div className="row">{actions}</div>
      </header>
      {children}
    </section>
  );
}

export function Stat({ label, value, hint }: { label: string; value: ReactNode; hint?: ReactNode }) {
  return (
    <div className="stat">
      <div className="muted small">{label}</div>
      <div className="stat-value">{value}</div>
      {hint && <div className="muted small">{hint}</div>}
    </div>
  );
}

interface Choice<T> {
  label: string;
  options: Record<T & string, string>;
  value: string;
  onChange: (value: T) => void;
}

/** One of a few. `tabs` is for the sections of a page. */
export function Switcher<T extends string>({
  label,
  options,
  value,
  onChange,
  tabs,
}: Choice<T> & { tabs?: boolean }) {
  return (
    <div className={tabs ? "tabs" : "segments"} role="group" aria-label={label}>
      {(Object.keys(options) as T[]).map((key) => (
        <button key={key} type="button" aria-pressed={key === value} onClick={() => onChange(key)}>
          {options[key]}
        </button>
      ))}
    </div>
  );
}

export function Select<T extends string>({ label, options, value, onChange }: Choice<T>) {
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.target.value as T)}>
      {(Object.keys(options) as T[]).map((key) => (
        <option key={key} value={key}>
          {options[key]}
        </option>
      ))}
    </select>
  );
}

export function Field({ label, hint, children }: { label: string; hint?: string; children: ReactNode }) {
  return (
    <label className="field">
      <span>{label}</span>
      {children}
      {hint && <span className="muted small">{hint}</span>}
    </label>
  );
}
