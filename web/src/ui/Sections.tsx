import type { ReactNode } from "react";

import { Switcher } from "./layout";
import { useParam, useSetParams } from "./url";

/** Tabs, with the chosen one in the URL. The first is the default. */
export function Sections({
  of,
  param = "tab",
}: {
  of: Record<string, [title: string, content: ReactNode]>;
  param?: string;
}) {
  const [wanted] = useParam(param);
  const set = useSetParams();
  const tab = Object.hasOwn(of, wanted) ? wanted : (Object.keys(of)[0] ?? "");
  const titles = Object.fromEntries(Object.entries(of).map(([key, [title]]) => [key, title]));
  return (
    <>
      <Switcher
        tabs
        label="Sections"
        options={titles}
        value={tab}
        onChange={(key) => set({ [param]: key }, false)}
      />
      <div className="sections" key={tab}>
        {of[tab]?.[1]}
      </div>
    </>
  );
}
