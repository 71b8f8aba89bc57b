/** Every control that changes something. It fires once, shows that it works, and is offered only to who may use it. */

import { useQueryClient } from "@tanstack/react-query";
import { LoaderCircle } from "lucide-react";
import { type ButtonHTMLAttributes, type ReactNode, useRef, useState } from "react";

import { ApiError, type Reply, askAgain, unwrap } from "../api/client";
import { useCan } from "../api/status";
import type { Draft } from "./draft";
import { Failure } from "./states";

type Role = "anyone" | "editor" | "admin";

interface Sending<T> {
  send: () => Reply<T>;
  /** Once the screen shows the change. */
  onDone?: (answer: T) => void;
  onError?: (error: Error) => void;
  /** What the outcome is about. When this changes, the outcome is no longer shown. */
  about?: unknown;
  /** By default, editors. */
  needs?: Role;
  /** The button's words while it works. */
  busy?: string;
}

function useSending<T>({ send, onDone, onError, about }: Sending<T>) {
  const cache = useQueryClient();
  const isRunning = useRef(false);
  const [isPending, setPending] = useState(false);
  const [outcome, setOutcome] = useState<{ about: string; error?: Error }>();
  const now = JSON.stringify(about ?? null);
  if (outcome && outcome.about !== now) setOutcome(undefined);

  async function run() {
    if (isRunning.current) return;
    isRunning.current = true;
    setPending(true);
    setOutcome(undefined);
    try {
      const answer = await unwrap(send());
      await askAgain(cache);
      onDone?.(answer);
      setOutcome({ about: now });
    } catch (error) {
      // The screen was out of date.
      if (error instanceof ApiError && [404, 409].includes(error.status)) await askAgain(cache);
      setOutcome({ about: now, error: error as Error });
      onError?.(error as Error);
    } finally {
      isRunning.current = false;
      setPending(false);
    }
  }
  const forget = () => setOutcome(undefined);
  return { run, forget, isPending, error: outcome?.error ?? null, isDone: outcome && !outcome.error };
}

export function Allowed({ needs = "editor", children }: { needs?: Role; children: ReactNode }) {
  return needs === "anyone" ? children : <WithRole needs={needs}>{children}</WithRole>;
}

function WithRole({ needs, children }: { needs: "editor" | "admin"; children: ReactNode }) {
  return useCan(needs) && children;
}

type ButtonProps = Omit<ButtonHTMLAttributes<HTMLButtonElement>, "about" | "onError">;

/** It keeps the focus while it works, which a disabled button would drop. */
export function Once({
  isPending,
  busy,
  onClick,
  children,
  ...button
}: ButtonProps & { isPending?: boolean; busy?: string }) {
  return (
    <button
      type="button"
      aria-disabled={isPending || undefined}
      {...button}
      // By the second click of a pair, another row's button may lie under the pointer.
      onClick={(event) => (isPending || event.detail > 1 ? event.preventDefault() : onClick?.(event))}
    >
      {isPending && <LoaderCircle size={14} className="spin" aria-hidden />}
      {(isPending && busy) || children}
    </button>
  );
}

export function Action<T>({ send, onDone, onError, about, needs, ...button }: Sending<T> & ButtonProps) {
  const { run, isPending, error } = useSending({ send, onDone, onError, about });
  return (
    <Allowed needs={needs}>
      <Once {...button} isPending={isPending} onClick={() => void run()} />
      {!onError && <Failure error={error} />}
    </Allowed>
  );
}

interface FormProps<T> extends Sending<T> {
  button: string;
  drafts?: Pick<Draft<unknown>, "isChanged" | "discard" | "settle">[];
  isEmpty?: boolean;
  /** Shown after it was sent, until something is changed. */
  done?: string;
  /** Shown while there is nothing else to say. */
  hint?: string;
  /** More buttons. */
  beside?: ReactNode;
  children: ReactNode;
}

export function Form<T>({
  button,
  drafts = [],
  isEmpty,
  done,
  hint,
  beside,
  children,
  ...sending
}: FormProps<T>) {
  const { run, forget, isPending, error, isDone } = useSending({
    ...sending,
    onDone(answer: T) {
      drafts.forEach((draft) => draft.settle());
      sending.onDone?.(answer);
    },
  });
  const isChanged = drafts.some((draft) => draft.isChanged);
  return (
    <Allowed needs={sending.needs}>
      <form
        className="stack"
        onChange={forget}
        onSubmit={(event) => {
          event.preventDefault();
          if (!isEmpty) void run();
        }}
      >
        {children}
        <Failure error={error} />
        <div className="row">
          <Once
            type="submit"
            className="primary"
            aria-disabled={isPending || isEmpty}
            isPending={isPending}
            busy={sending.busy}
          >
            {button}
          </Once>
          {beside}
          {isChanged && !isPending && (
            <button
              type="button"
              className="quiet"
              onClick={() => {
                drafts.forEach((draft) => draft.discard());
                forget();
              }}
            >
              Undo my changes
            </button>
          )}
          <span className="muted small" role="status">
            {isChanged ? "Not saved yet. This browser keeps it." : (isDone && done) || hint}
          </span>
        </div>
      </form>
    </Allowed>
  );
}
