import type { Digest } from "../../model/alerts/spells.ts";
import type { Db, Tx } from "../db.ts";

// How much each rule has lately been sent, and what waits for its next summary.

export interface Channel extends Digest {
  name: string;
}

/** All of them, or those of the given names. */
export async function getChannels(db: Db, names?: string[]): Promise<Channel[]> {
  const query = db.q.selectFrom("alert_channels").selectAll();
  const rows = await db.all(names ? query.where(db.among("name", names)) : query);
  return rows.map(({ details, ...row }) => {
    const { began = [], ended = [] } = JSON.parse(details);
    return { ...row, began: { count: row.began, names: began }, ended: { count: row.ended, names: ended } };
  });
}

export const putChannels = (tx: Tx, channels: Channel[]): Promise<void> =>
  tx.insertMany(
    "alert_channels",
    channels.map(({ began, ended, ...row }) => {
      return {
        ...row,
        began: began.count,
        ended: ended.count,
        details: JSON.stringify({ began: began.names, ended: ended.names }),
      };
    }),
    `on conflict (name) do update set spent_until = excluded.spent_until, summary_at = excluded.summary_at,
       began = excluded.began, ended = excluded.ended, details = excluded.details`,
  );

export async function deleteChannel(tx: Tx, name: string): Promise<void> {
  await tx.run(tx.q.deleteFrom("alert_channels").where("name", "=", name));
}
