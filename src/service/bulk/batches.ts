// Acting on all the runs or schedules that a list's filters match. The work goes in short transactions, so a call that
// is broken off leaves some changed and some not, and can be repeated.

import { setTimeout as sleep } from "node:timers/promises";
import type { BulkView } from "../../model/bulk.ts";
import type { Page, PageRequest } from "../../store/page.ts";

/** On SQLite a batch holds up the whole process, so it must take a few milliseconds. */
const BATCH = 200;

export type Tally = Omit<BulkView, "dry_run">;

/** Between two batches it rests as long as it has worked, which leaves the process and the database to the ticks. */
export async function inBatches<T>(
  read: (page: PageRequest) => Promise<Page<T>>,
  act: (items: T[]) => Promise<Tally>,
): Promise<Tally> {
  const total = { count: 0, refused: 0 };
  for (let after: PageRequest["after"]; ; ) {
    const began = performance.now();
    const { items, next } = await read({ limit: BATCH, after });
    if (items.length > 0) {
      const { count, refused } = await act(items);
      total.count += count;
      total.refused += refused;
    }
    if (!next) return total;
    after = next;
    await sleep(performance.now() - began);
  }
}
