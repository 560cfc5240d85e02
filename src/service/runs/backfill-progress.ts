import { authorize, SOMEWHERE } from "../../model/access/access.ts";
import { iso } from "../../model/fields.ts";
import type { Reference } from "../../model/requests.ts";
import { isFailure } from "../../model/runs/run.ts";
import type { BackfillProgress } from "../../model/views/backfills.ts";
import type { List } from "../../model/views/common.ts";
import { countByStatus, unfinishedBackfills } from "../../store/runs/backfills.ts";
import type { Context } from "../context.ts";
import { scheduleAt } from "../find.ts";

/** A schedule's backfills that still have runs to do, and how far each has come. */
export async function listBackfills(context: Context, reference: Reference): Promise<List<BackfillProgress>> {
  const { store } = context.cluster;
  authorize(context.actor, "view", SOMEWHERE);
  const schedule = await scheduleAt(store, reference, context.actor, "view");
  const items: BackfillProgress[] = [];
  for (const backfill of await unfinishedBackfills(store, schedule.id)) {
    const counts = await countByStatus(store, backfill);
    const sum = (wanted: (count: (typeof counts)[number]) => boolean): number =>
      counts.filter(wanted).reduce((total, { runs }) => total + runs, 0);
    items.push({
      id: backfill.id,
      from: iso(backfill.first_due_at),
      to: iso(backfill.last_due_at),
      runs: sum(() => true),
      ended: sum(({ ended }) => ended === 1),
      failed: sum(({ status }) => isFailure(status)),
    });
  }
  return { items, next_cursor: null };
}
