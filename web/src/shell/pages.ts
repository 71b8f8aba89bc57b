import {
  Archive,
  Boxes,
  Coins,
  Gauge,
  HeartPulse,
  History,
  House,
  Network,
  Settings,
  SquareTerminal,
} from "lucide-react";
import { lazy } from "react";

/** Those with an icon are in the sidebar. */
export const PAGES = [
  { path: "/", title: "Overview", Icon: House, Page: lazy(() => import("../pages/overview/OverviewPage")) },
  { path: "/canvas", title: "Canvas", Icon: Network, Page: lazy(() => import("../pages/canvas/CanvasPage")) },
  { path: "/estate", title: "Estate", Icon: Boxes, Page: lazy(() => import("../pages/estate/EstatePage")) },
  {
    path: "/health",
    title: "Health",
    Icon: HeartPulse,
    Page: lazy(() => import("../pages/health/HealthPage")),
  },
  {
    path: "/scorecard",
    title: "Scorecard",
    Icon: Gauge,
    Page: lazy(() => import("../pages/scorecard/ScorecardPage")),
  },
  { path: "/cost", title: "Cost", Icon: Coins, Page: lazy(() => import("../pages/cost/CostPage")) },
  { path: "/retire", title: "Retire", Icon: Archive, Page: lazy(() => import("../pages/retire/RetirePage")) },
  {
    path: "/history",
    title: "History",
    Icon: History,
    Page: lazy(() => import("../pages/history/HistoryPage")),
  },
  {
    path: "/query",
    title: "SPARQL",
    Icon: SquareTerminal,
    Page: lazy(() => import("../pages/query/QueryPage")),
  },
  {
    path: "/settings",
    title: "Settings",
    Icon: Settings,
    Page: lazy(() => import("../pages/settings/SettingsPage")),
  },
  { path: "/asset", title: "Asset", Page: lazy(() => import("../pages/asset/AssetPage")) },
];
