import "./shell.css";

import { type Query, useQueryClient } from "@tanstack/react-query";
import { Suspense, useEffect, useRef } from "react";
import { Link, NavLink, Route, Routes, useLocation } from "react-router";

import { ApiError, askAgain, showWorkspace } from "../api/client";
import { type Status, useStatus } from "../api/status";
import logo from "../logo.svg";
import { Wizard } from "../pages/settings/Wizard";
import { Page } from "../ui/layout";
import { Answer, Empty, Failure, Loading } from "../ui/states";
import { CrashBoundary } from "./CrashBoundary";
import { Login } from "./Login";
import { PAGES } from "./pages";
import { TopBar } from "./TopBar";

export function Shell() {
  const status = useStatus();
  if (status.error instanceof ApiError && status.error.status === 401) return <Login />;
  if (status.data) return <Frame status={status.data} error={status.error} />;
  return (
    <main className="page centred">
      <Answer of={status}>{() => null}</Answer>
    </main>
  );
}

function Frame({ status, error }: { status: Status; error: Error | null }) {
  const { pathname } = useLocation();
  useFreshAnswers(status);
  const waiting = (
    <div className="page">
      <Loading />
    </div>
  );
  return (
    <div className="shell">
      <nav className="sidebar" aria-label="Pages">
        <button type="button" className="skip" onClick={() => document.querySelector("main")?.focus()}>
          Skip to the page
        </button>
        <div className="brand">
          <img src={logo} width={26} height={26} alt="" /> lakegraph
        </div>
        {PAGES.map(
          ({ path, title, Icon }) =>
            Icon && (
              <NavLink key={path} to={path} end>
                <Icon size={17} aria-hidden /> {title}
              </NavLink>
            ),
        )}
      </nav>
      <TopBar status={status} />
      <main tabIndex={-1} key={`${status.workspace} ${pathname}`}>
        <Failure error={error} />
        <CrashBoundary>
          <Suspense fallback={waiting}>
            {!status.snapshot && pathname !== "/settings" ? (
              <Wizard status={status} />
            ) : (
              <Routes>
                {PAGES.map(({ path, Page }) => (
                  <Route key={path} path={path} element={<Page />} />
                ))}
                <Route path="*" element={<NotFound />} />
              </Routes>
            )}
          </Suspense>
        </CrashBoundary>
      </main>
    </div>
  );
}

function NotFound() {
  return (
    <Page title="No such page">
      <Empty title="There is nothing at this address.">
        <Link to="/">Go to the overview</Link>
      </Empty>
    </Page>
  );
}

/** After a scan or someone's edit, all is asked for again. Another workspace's answers are not shown meanwhile. */
function useFreshAnswers({ workspace, ...status }: Status) {
  const snapshot = `${status.snapshot} ${status.revision}`;
  const cache = useQueryClient();
  const seen = useRef({ snapshot, workspace });
  useEffect(() => {
    showWorkspace(workspace);
    const isAnswer = (query: Query) => query.queryKey[0] !== "status";
    if (seen.current.workspace !== workspace) void cache.resetQueries({ predicate: isAnswer });
    else if (seen.current.snapshot !== snapshot) void askAgain(cache, isAnswer);
    seen.current = { snapshot, workspace };
  }, [cache, snapshot, workspace]);
}
