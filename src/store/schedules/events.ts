import { sql } from "kysely";
import type { ScheduleEvent } from "../../model/schedules/event.ts";
import type { Db, Tx } from "../db.ts";
import { beyond, type PageRequest } from "../page.ts";

export type StoredEvent = Required<ScheduleEvent> & { id: number };

const BLANK = { due_at: null, until: null, count: null, run_id: null, subject: null };

export const insertEvents = (tx: Tx, events: ScheduleEvent[]): Promise<void> =>
  tx.insertMany(
    "events",
    events.map((event) => ({ ...BLANK, ...event })),
  );

/** Newest first, with one to spare. */
export function listEvents(
  db: Db,
  schedule_id: number,
  page: PageRequest,
  type?: ScheduleEvent["type"],
): Promise<StoredEvent[]> {
  const query = db.q.selectFrom("events").selectAll().where("schedule_id", "=", schedule_id);
  const rest = (type ? query.where("type", "=", type) : query).where(beyond(sql.ref("at"), "id", "desc", page.after));
  return db.all(
    rest
      .orderBy("at", "desc")
      .orderBy("id", "desc")
      .limit(page.limit + 1),
  );
}
