import { sql } from "kysely";
import type { Db } from "../db.ts";

/** The queued runs of one script that ask for one pin or set of labels. */
export interface PlacedQueue {
  placement: string;
  script_id: string;
  /** When the first of them may start. */
  ready_at: number;
}

/** It steps through the index from one queue to the next, so its cost doesn't grow with the runs that wait. */
export function placedQueues(db: Db): Promise<PlacedQueue[]> {
  const runs = sql.raw(`${db.dialect.ddl.schema}live_runs`);
  const first = (where: string) => sql`(
    select id from ${runs} where placement is not null and ready_at is not null ${sql.raw(where)}
    order by placement, script_id, ready_at limit 1)`;
  return db.all(sql<PlacedQueue>`
    with recursive heads (placement, script_id, ready_at) as (
      select placement, script_id, ready_at from ${runs} where id = ${first("")}
      union all
      select head.placement, head.script_id, head.ready_at from heads join ${runs} head on head.id = coalesce(
        ${first("and placement = heads.placement and script_id > heads.script_id")},
        ${first("and placement > heads.placement")}))
    select * from heads`);
}
