import type { Selectable } from "kysely";
import { flowOf } from "../../model/flows/follow.ts";
import type { Run } from "../../model/runs/run.ts";
import type { Db, Tx } from "../db.ts";
import type { Tables } from "../tables.ts";

// An outbox. Acting on a run's end takes its followers' cursors, which can't be locked after runs. So the commit that
// ends the run only notes it here, and a later one acts and deletes the note.

export type FlowNews = Selectable<Tables["flow_news"]>;

export const insertNews = (tx: Tx, runs: Run[]): Promise<void> =>
  tx.insertMany(
    "flow_news",
    runs.map((run) => ({ run_id: run.id, flow_id: run.detail.leads ? flowOf(run) : null })),
  );

export const hasNews = async (db: Db): Promise<boolean> =>
  (await db.one(db.q.selectFrom("flow_news").select("id").limit(1))) !== undefined;

export const lockNews = (tx: Tx, limit: number): Promise<FlowNews[]> =>
  tx.lock(tx.q.selectFrom("flow_news").selectAll().orderBy("id").limit(limit), "update skip locked");

export async function deleteNews(tx: Tx, ids: number[]): Promise<void> {
  await tx.run(tx.q.deleteFrom("flow_news").where(tx.among("id", ids)));
}
