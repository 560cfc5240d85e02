import type { Channel } from "../../model/alerts/pace.ts";
import type { Db, Tx } from "../db.ts";

// How much each rule has lately been sent, and what waits for its next summary.

/** All of them, or those of the given names. */
export async function getChannels(db: Db, names?: string[]): Promise<Channel[]> {
  const query = db.q.selectFrom("alert_channels").selectAll();
  const rows = await db.all(names ? query.where(db.among("name", names)) : query);
  return rows.map(({ details, ...row }) => ({ items: [], ...row, ...JSON.parse(details) }));
}

export const putChannels = (tx: Tx, channels: Channel[]): Promise<void> =>
  tx.insertMany(
    "alert_channels",
    channels.map(({ items, origin, ...row }) => ({ ...row, details: JSON.stringify({ items, origin }) })),
    `on conflict (name) do update set spent_until = excluded.spent_until, summary_at = excluded.summary_at,
       began = excluded.began, ended = excluded.ended, details = excluded.details`,
  );

export async function deleteChannel(tx: Tx, name: string): Promise<void> {
  await tx.run(tx.q.deleteFrom("alert_channels").where("name", "=", name));
}
