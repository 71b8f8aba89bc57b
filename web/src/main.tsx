import "@fontsource-variable/inter";
import "./ui/tokens.css";
import "./ui/elements.css";
import "./ui/parts.css";

import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { BrowserRouter } from "react-router";

import { Shell } from "./shell/Shell";

// An answer holds until the graph changes, which the shell watches for.
const cache = new QueryClient({
  defaultOptions: {
    queries: { staleTime: Infinity, retry: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={cache}>
      {/* The address holds what is chosen and filtered, so the next key press must find it drawn. */}
      <BrowserRouter useTransitions={false}>
        <Shell />
      </BrowserRouter>
    </QueryClientProvider>
  </StrictMode>,
);
