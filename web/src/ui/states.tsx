import type { UseQueryResult } from "@tanstack/react-query";
import { Inbox } from "lucide-react";
import type { ReactNode } from "react";

import { TONE_ICONS, type Tone } from "./Badge";
import { errorText, plainly } from "./wording";

export function Notice({ tone = "info", children }: { tone?: Exclude<Tone, "plain">; children: ReactNode }) {
  const Icon = TONE_ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : "note"}>
      <Icon size={16} aria-hidden />
      <div>{children}</div>
    </div>
  );
}

export function Failure({ error }: { error: Error | string | null | undefined }) {
  if (!error) return null;
  return <Notice tone="bad">{typeof error === "string" ? plainly(error) : errorText(error)}</Notice>;
}

export function Loading() {
  return (
    <div className="skeleton" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <Inbox size={22} aria-hidden />
      <strong>{title}</strong>
      {children && <div className="muted">{children}</div>}
    </div>
  );
}

/** An answer, or else that it is coming or why it failed. An earlier one stays, with what was typed into it. */
export function Answer<T>({ of, children }: { of: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  return (
    <>
      {of.error && (
        <div className="stack start">
          <Failure error={of.error} />
          {of.data !== undefined && <p className="muted">What follows is an earlier answer.</p>}
          <button type="button" onClick={() => void of.refetch()}>
            Try again
          </button>
        </div>
      )}
      {of.data === undefined ? !of.error && <Loading /> : children(of.data)}
    </>
  );
}
