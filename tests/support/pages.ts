import type { List } from "../../src/index.ts";

/** Follows a list's cursors to its end. */
export async function everyItem<T>(list: (page: { limit: number; cursor?: string }) => Promise<List<T>>): Promise<T[]> {
  const items: T[] = [];
  let cursor: string | undefined;
  do {
    const page = await list({ limit: 1000, cursor });
    items.push(...page.items);
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return items;
}
