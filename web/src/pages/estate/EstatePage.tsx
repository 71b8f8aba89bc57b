import "./estate.css";

import { Suspense, lazy } from "react";

import { Page } from "../../ui/layout";
import { Sections } from "../../ui/Sections";
import { Loading } from "../../ui/states";
import { Drafts } from "./Drafts";
import { Insights } from "./Insights";
import { Inventory } from "./Inventory";

const Erd = lazy(() => import("./Erd"));

export default function EstatePage() {
  return (
    <Page title="Estate" lead="What the tables are, how they relate, and what could be said of them.">
      <Sections
        of={{
          inventory: ["Inventory", <Inventory />],
          erd: [
            "Diagram",
            <Suspense fallback={<Loading />}>
              <Erd />
            </Suspense>,
          ],
          insights: ["Insights", <Insights />],
          drafts: ["Write-back", <Drafts />],
        }}
      />
    </Page>
  );
}
