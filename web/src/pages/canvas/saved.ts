/** Saved views, which the server keeps for everyone. Those that a browser kept are brought over to it. */

import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect } from "react";

import { type Schemas, api, unwrap } from "../../api/client";
import { useCan, useStatus } from "../../api/status";
import { forget, keptInBrowser } from "./browserViews";

/** One that only this browser has is without an author. */
export type SavedView = Omit<Schemas["SavedView"], "author" | "updated_at"> & { author?: string };

const post = ({ name, query, moved, camera }: Omit<SavedView, "id">) =>
  unwrap(api.POST("/api/v1/views", { body: { name, query, moved, camera } }));

export function useSavedViews() {
  const [cache, canSave, workspace] = [useQueryClient(), useCan("editor"), useStatus().data?.workspace ?? ""];
  const listed = useQuery({
    queryKey: ["views"],
    queryFn: () => unwrap(api.GET("/api/v1/views")),
    refetchOnWindowFocus: "always",
    refetchOnMount: "always",
  });
  const onSettled = () => cache.invalidateQueries({ queryKey: ["views"] });
  const save = useMutation({
    mutationFn: async (view: Omit<SavedView, "id">) => post(view),
    onSettled,
  });
  const remove = useMutation({
    mutationFn: async ({ id, author, query }: SavedView) =>
      author === undefined
        ? forget(localStorage, workspace, query)
        : unwrap(api.DELETE("/api/v1/views/{id}", { params: { path: { id } } })),
    onSettled,
  });
  // The browser lets go of each only when the server has it. One that is refused stays, and is still listed.
  const { mutate: bringOver } = useMutation({
    mutationFn: async () => {
      for (const view of keptInBrowser(localStorage, workspace))
        await post(view).then(
          () => forget(localStorage, workspace, view.query),
          () => undefined,
        );
    },
    onSettled,
  });
  const local = keptInBrowser(localStorage, workspace);
  const hasLocal = local.length > 0;
  useEffect(() => {
    if (canSave && hasLocal) bringOver();
  }, [canSave, hasLocal, bringOver]);
  return {
    views: [...(listed.data ?? []), ...local] as SavedView[],
    isListed: listed.isFetched,
    error: save.error ?? remove.error ?? listed.error,
    canSave,
    save,
    remove,
  };
}
