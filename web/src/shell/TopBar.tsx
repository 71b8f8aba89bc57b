import { LoaderCircle, LogOut, Moon, RefreshCw, Search, Sun } from "lucide-react";
import { useEffect, useState } from "react";
import { useNavigate } from "react-router";

import { useWorkspaces } from "../api/answers";
import { api, useEdit } from "../api/client";
import { type Status, isRunning, useCan } from "../api/status";
import { Action } from "../ui/Action";
import { Badge } from "../ui/Badge";
import { Dialog } from "../ui/Dialog";
import { Select } from "../ui/layout";
import { Failure } from "../ui/states";
import { setTheme, useTheme } from "../ui/theme";
import { ScanProgress, phaseText } from "./ScanProgress";
import { SearchDialog } from "./SearchDialog";

export function TopBar({ status }: { status: Status }) {
  const [isSearching, setSearching] = useState(false);
  const navigate = useNavigate();
  const other = useTheme() === "dark" ? "light" : "dark";

  useEffect(() => {
    function onKey(event: KeyboardEvent) {
      const isTyping = (event.target as Element).closest(
        "input, textarea, select, dialog, [contenteditable]",
      );
      if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key === "/") {
        event.preventDefault();
        setSearching(true);
      } else if (event.key.toLowerCase() === "g") void navigate("/scorecard");
    }
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, [navigate]);

  return (
    <header className="topbar row">
      <button
        type="button"
        className="search-button"
        disabled={!status.snapshot}
        onClick={() => setSearching(true)}
      >
        <Search size={15} aria-hidden /> Search assets, columns and owners <kbd className="push">/</kbd>
      </button>
      <span className="push" role="status">
        {status.is_judging && <Badge tone="info">Updating findings</Badge>}
      </span>
      <ScanButton status={status} />
      <WorkspaceSwitcher active={status.workspace} />
      <button
        type="button"
        className="quiet"
        aria-label={`Use the ${other} theme`}
        onClick={() => setTheme(other)}
      >
        {other === "dark" ? <Moon size={17} /> : <Sun size={17} />}
      </button>
      {status.caller.name.endsWith(" token") && (
        <button
          type="button"
          className="quiet"
          aria-label="Log out"
          onClick={() => void api.DELETE("/api/v1/session").then(() => location.reload())}
        >
          <LogOut size={17} />
        </button>
      )}
      {isSearching && <SearchDialog onClose={() => setSearching(false)} />}
    </header>
  );
}

function ScanButton({ status: { job, can_scan } }: { status: Status }) {
  const [isOpen, setOpen] = useState(false);
  const [refusal, setRefusal] = useState<Error>();
  return (
    <>
      {job?.state === "failed" && (
        <button type="button" className="quiet" onClick={() => setOpen(true)}>
          <Badge tone="bad">The last scan failed</Badge>
        </button>
      )}
      {job?.warning && (
        <button type="button" className="quiet" onClick={() => setOpen(true)}>
          <Badge tone="warn">Many assets are unseen</Badge>
        </button>
      )}
      {job && isRunning(job) ? (
        <button type="button" onClick={() => setOpen(true)}>
          <LoaderCircle size={14} className="spin" aria-hidden /> {phaseText(job)}
        </button>
      ) : (
        can_scan && (
          <Action needs="admin" send={() => api.POST("/api/v1/scan-jobs")} onError={setRefusal}>
            <RefreshCw size={14} aria-hidden /> Scan now
          </Action>
        )
      )}
      {refusal && (
        <Dialog title="Scan" onClose={() => setRefusal(undefined)}>
          <Failure error={refusal} />
        </Dialog>
      )}
      {isOpen && (
        <Dialog title="Scan" onClose={() => setOpen(false)}>
          {job && <ScanProgress job={job} />}
        </Dialog>
      )}
    </>
  );
}

function WorkspaceSwitcher({ active }: { active: string }) {
  const workspaces = useWorkspaces();
  const activate = useEdit((name: string) =>
    api.POST("/api/v1/workspaces/{name}/activate", { params: { path: { name } } }),
  );
  const names = [...new Set([active, ...(workspaces.data ?? []).map(({ name }) => name)])].sort();
  if (!useCan("admin") || names.length === 1) return <Badge>{active}</Badge>;
  return (
    <>
      <Select
        label="Workspace"
        value={active}
        options={Object.fromEntries(names.map((name) => [name, name]))}
        onChange={activate.mutate}
      />
      <Failure error={activate.error} />
    </>
  );
}
