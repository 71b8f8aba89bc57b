import * as icons from "./kindIcons";

export type Family = "namespace" | "data" | "work" | "compute" | "consumer" | "ai" | "sharing";

/** Each type of asset has an icon of its own, and shares a colour with its family. */
const FAMILIES: Record<Family, string[]> = {
  namespace: ["Catalog", "ForeignCatalog", "Schema"],
  data: [
    "Table",
    "View",
    "StreamingTable",
    "MaterializedView",
    "Volume",
    "StoragePath",
    "Function",
    "Column",
  ],
  work: ["Job", "Pipeline", "Notebook", "Monitor"],
  compute: ["Warehouse", "Serverless", "Cluster", "Database"],
  consumer: ["Dashboard", "App", "GenieSpace", "Alert", "SavedQuery", "OutsideAsset"],
  ai: ["Model", "ServingEndpoint", "VectorSearchIndex"],
  sharing: ["Connection", "Share", "Recipient"],
};

export function familyOf(type: string): Family {
  return (Object.keys(FAMILIES) as Family[]).find((family) => FAMILIES[family].includes(type)) ?? "data";
}

export function KindIcon({ type, size = 15 }: { type: string; size?: number }) {
  const Icon = type in icons ? icons[type as keyof typeof icons] : icons.Table;
  return (
    <Icon size={size} className="kind-icon" color={`var(--${familyOf(type)})`} role="img" aria-label={type} />
  );
}
