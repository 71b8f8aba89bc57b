import { X } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";

/** Open for as long as it is rendered. It focuses its first field, and Escape closes it. */
export function Dialog({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose: () => void;
  children: ReactNode;
}) {
  const element = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    element.current?.showModal();
    element.current?.querySelector<HTMLElement>("input, textarea, select")?.focus();
  }, []);
  return (
    <dialog ref={element} aria-label={title} onClose={onClose}>
      <header className="card-head">
        <h2>{title}</h2>
        <button type="button" className="quiet" aria-label="Close" onClick={() => element.current?.close()}>
          <X size={16} />
        </button>
      </header>
      {children}
    </dialog>
  );
}
