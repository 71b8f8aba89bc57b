import * as icons from "./kindIcons";
import ontology from "./ontology.json";

export type Family = "namespace" | "data" | "work" | "compute" | "consumer" | "ai" | "sharing";

/** Each type shares a colour with its family. One that a plug-in adds is shown among the consumers. */
export function familyOf(type: string): Family {
  return (ontology.groups as Record<string, Family | undefined>)[type] ?? "consumer";
}

export function KindIcon({ type, size = 15 }: { type: string; size?: number }) {
  const Icon = type in icons ? icons[type as keyof typeof icons] : icons.OutsideAsset;
  return (
    <Icon size={size} className="kind-icon" color={`var(--${familyOf(type)})`} role="img" aria-label={type} />
  );
}
