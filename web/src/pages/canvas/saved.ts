/** Saved views: the server's, which everyone sees, and a browser's own, which stay private until they are shared. */

import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";

import { type Schemas, api, unwrap } from "../../api/client";
import { useCan, useStatus } from "../../api/status";
import { forget, keptInBrowser } from "./browserViews";
import { useChange } from "./view";

/** One that only this browser has is without an author. */
export type SavedView = Omit<Schemas["SavedView"], "author" | "updated_at"> & { author?: string };
export type SavedViews = ReturnType<typeof useSavedViews>;

const post = async ({ name, query, moved, camera }: Omit<SavedView, "id">) =>
  unwrap(api.POST("/api/v1/views", { body: { name, query, moved, camera } }));

export function useSavedViews() {
  const [cache, canSave, workspace] = [useQueryClient(), useCan("editor"), useStatus().data?.workspace ?? ""];
  const change = useChange();
  const listed = useQuery({
    queryKey: ["views"],
    queryFn: () => unwrap(api.GET("/api/v1/views")),
    refetchOnWindowFocus: "always",
    refetchOnMount: "always",
  });
  const onSettled = () => cache.invalidateQueries({ queryKey: ["views"] });
  const save = useMutation({ mutationFn: post, onSettled });
  const remove = useMutation({
    mutationFn: async ({ id, author }: SavedView) =>
      author === undefined
        ? forget(localStorage, workspace, id)
        : unwrap(api.DELETE("/api/v1/views/{id}", { params: { path: { id } } })),
    onSettled,
  });
  const undo = useMutation({ mutationFn: post, onSuccess: () => remove.reset(), onSettled });
  const share = useMutation({
    mutationFn: (view: SavedView) => post(view),
    async onSuccess(shared, { id }) {
      forget(localStorage, workspace, id);
      await onSettled();
      change({ beside: shared.id });
    },
  });
  return {
    views: [...(listed.data ?? []), ...keptInBrowser(localStorage, workspace)] as SavedView[],
    /** The last that was deleted from the server, which may have been someone else's. */
    deleted: remove.isSuccess && remove.variables.author !== undefined ? remove.variables : undefined,
    isListed: listed.isFetched,
    error: save.error ?? share.error ?? remove.error ?? undo.error ?? listed.error,
    ...{ canSave, save, share, remove, undo },
  };
}
