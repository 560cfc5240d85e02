import { type SqlBool, sql } from "kysely";
import { readJson, writeJson } from "../../model/json.ts";
import type { Cursor } from "../../model/ticks/cursor.ts";
import type { Db, Tx } from "../db.ts";

// What the cluster has already said, so that it says nothing twice.

export interface Spell<Data> {
  kind: string;
  /** For a schedule's spell, its id. */
  subject: string;
  since: number;
  data: Data;
}

/** All of those kinds, or only of the given subjects. */
export async function getSpells<Data>(db: Db, kinds: string[], subjects?: string[]): Promise<Spell<Data>[]> {
  const query = db.q.selectFrom("spells").selectAll().where("kind", "in", kinds);
  const rows = await db.all(subjects ? query.where(db.among("subject", subjects)) : query);
  return rows.map((row) => ({ ...row, data: readJson(row.data) }));
}

export const putSpells = (tx: Tx, spells: Spell<unknown>[]): Promise<void> =>
  tx.insertMany(
    "spells",
    spells.map((spell) => ({ ...spell, data: writeJson(spell.data) })),
    "on conflict (kind, subject) do update set since = excluded.since, data = excluded.data",
  );

/** All of those kinds, or only of the given subjects. */
export async function deleteSpells(tx: Tx, kinds: string[], subjects?: string[]): Promise<void> {
  if (kinds.length === 0 || subjects?.length === 0) return;
  const query = tx.q.deleteFrom("spells").where("kind", "in", kinds);
  await tx.run(subjects ? query.where(tx.among("subject", subjects)) : query);
}

export type Need = Pick<Cursor, "script_id" | "placement">;
export type WaitingTick = Need & { schedule_id: number; next_at: number };

const waitingIn = (db: Db, after: number, until: number) =>
  db.q.selectFrom("cursors").where("next_at", ">", after).where("next_at", "<=", until);

/** What it would take to serve the ticks of that time which are still waiting. */
export const needsOfTicks = (db: Db, after: number, until: number): Promise<Need[]> =>
  db.all(waitingIn(db, after, until).select(["script_id", "placement"]).distinct());

/** The waiting ticks of that time and those scripts that no `refused` spell covers. Such a spell begins at its tick. */
export function unexplainedTicks(
  db: Db,
  after: number,
  until: number,
  scripts: string[],
  limit: number,
): Promise<WaitingTick[]> {
  const spell = db.q
    .selectFrom("spells")
    .select("since")
    .where("kind", "=", "refused")
    .where(sql<SqlBool>`subject = cast(cursors.schedule_id as text) and since = cursors.next_at`);
  const query = waitingIn(db, after, until)
    .select(["schedule_id", "next_at", "script_id", "placement"])
    .where(db.among("script_id", scripts))
    .where((eb) => eb.not(eb.exists(spell)));
  return db.all(query.limit(limit).$castTo<WaitingTick>());
}
