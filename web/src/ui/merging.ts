/** Laying one's own changes over what someone else saved meanwhile. */

export function tagsIn(typed: string): string[] {
  return typed
    .split(",")
    .map((tag) => tag.trim().toLowerCase().replace(/\s+/g, "-"))
    .filter(Boolean);
}

export function tagChanges(base: string, typed: string): { tags: string[]; untag: string[] } {
  const [before, after] = [tagsIn(base), tagsIn(typed)];
  return {
    tags: after.filter((tag) => !before.includes(tag)),
    untag: before.filter((tag) => !after.includes(tag)),
  };
}

/** What is saved, with the fields that were changed from `base`. */
export function mergedFields<T extends object>(base: T, typed: T, saved: T): T {
  const changed = Object.entries(typed).filter(
    ([name, value]) => JSON.stringify(value) !== JSON.stringify(base[name as keyof T]),
  );
  return { ...saved, ...Object.fromEntries(changed) };
}
