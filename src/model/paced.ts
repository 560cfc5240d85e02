import { setImmediate as breathe } from "node:timers/promises";
import { chunks } from "./lists.ts";

/** So many schedules take a few milliseconds to read, compare or write. */
export const BATCH = 200;

/** Gives a list in batches, and lets timers run between them. SQLite never waits, so nothing else would. */
export async function* paced<T>(items: readonly T[], size = BATCH): AsyncGenerator<T[]> {
  for (const batch of chunks(items, size)) {
    yield batch;
    if (items.length > size) await breathe();
  }
}
