import { CircleHelp, EyeOff, TriangleAlert } from "lucide-react";

import { FLAG_WORDS, type FlagName } from "./marks";

const ICONS = { failing: TriangleAlert, orphan: EyeOff, unjudged: CircleHelp };

export function Flag({ flag }: { flag: FlagName }) {
  const Icon = ICONS[flag];
  return <Icon size={13} className={`flag ${flag}`} role="img" aria-label={FLAG_WORDS[flag]} />;
}
