// This folder stores the graph of schedules (links.ts), each flow's members, and the ends of runs that others wait for.

import { type SqlBool, sql } from "kysely";
import type { FlowLink } from "../../model/flows/graph.ts";
import type { Db, Tx } from "../db.ts";

// Links repeat the `after` and `needs` of the schedules that are not deleted, so that the graph can be searched.

export async function replaceLinks(tx: Tx, schedule_ids: number[], links: FlowLink[]): Promise<void> {
  if (schedule_ids.length === 0) return;
  await tx.run(tx.q.deleteFrom("links").where(tx.among("schedule_id", schedule_ids)));
  await tx.insertMany("links", links);
}

const COLUMNS = ["schedule_id", "key", "upstream", "kind"] as const;

/** The links that name these keys. */
export const linksTo = (db: Db, keys: string[]): Promise<FlowLink[]> => db.byKeys("links", COLUMNS, "upstream", keys);

export const linksOfSchedules = async (db: Db, ids: number[]): Promise<FlowLink[]> =>
  (await db.byKeys("links", COLUMNS, "schedule_id", ids)).sort((a, b) => a.schedule_id - b.schedule_id);

/** Which of these keys are named, and how. */
export async function linkKindsTo(db: Db, keys: string[]): Promise<Pick<FlowLink, "upstream" | "kind">[]> {
  if (keys.length === 0) return [];
  return db.all(db.q.selectFrom("links").select(["upstream", "kind"]).distinct().where(db.among("upstream", keys)));
}

/** Every link that can be reached from these keys in one direction: by `after` alone, or by `needs` too. */
export async function linksFrom(db: Db, keys: string[], way: "up" | "down", by: "after" | "both"): Promise<FlowLink[]> {
  if (keys.length === 0) return [];
  const [near, far] = way === "down" ? (["upstream", "key"] as const) : (["key", "upstream"] as const);
  const links = sql`${sql.raw(db.dialect.ddl.schema)}links`;
  const kind = by === "after" ? sql<SqlBool>`links.kind <> 'needs'` : sql<SqlBool>`1 = 1`;
  const onward = sql`reached cross join ${links} where ${sql.ref(`links.${near}`)} = reached.name and ${kind}`;
  return db.all(sql<FlowLink>`
    with recursive reached (name) as (
      select ${sql.ref(near)} from ${links} where ${db.among(near, keys)}
      union select ${sql.ref(`links.${far}`)} from ${onward})
    select links.* from ${onward} order by links.schedule_id`);
}
