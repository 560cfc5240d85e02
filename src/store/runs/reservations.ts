import type { Db, Tx } from "../db.ts";
import type { Store } from "../store.ts";
import type { Tables } from "../tables.ts";

// A reservation lists the runs of one claim that had no slot yet, in the order in which they will start. Its worker
// raises `cleared` before it starts any of them, so after a crash those past that mark are known not to have started.
// A missing row says nothing of the kind, so losing one is always safe.

export type ReservationRow = Tables["reservations"];
type Key = Pick<ReservationRow, "first_id" | "claimed_at">;

export const insertReservation = (tx: Tx, row: ReservationRow): Promise<void> =>
  tx.insertMany("reservations", [row], "on conflict do nothing");

/**
 * Raises the mark, or with null clears all the rest. False if the reservation is gone. This is done for every few dozen
 * runs, so it is one statement, and with `unsynced` it doesn't wait for the disk.
 */
export async function clearReserved(
  store: Store,
  key: Key,
  cleared: number | null,
  unsynced: boolean,
): Promise<boolean> {
  const table = `${store.dialect.ddl.schema}reservations`;
  // PostgreSQL answers a statement that has no parameters soonest. SQLite would have to compile each such text anew.
  const inline = store.dialect.engine === "postgres";
  const values = [...(cleared === null ? [] : [cleared, cleared]), key.first_id, key.claimed_at];
  // A write that was given up on may arrive after a later one, and must not lower the mark.
  const write =
    cleared === null
      ? `delete from ${table}`
      : `update ${table} set cleared = case when cleared > ? then cleared else ? end`;
  const statement = `${write} where first_id = ? and claimed_at = ?`;
  const connection = (unsynced && store.driver.unsynced) || store.connection;
  const text = inline ? statement.replaceAll("?", () => String(values.shift())) : statement;
  return (await connection.query(text, values)).count > 0;
}

/** Deletes the reservations of these leases, so that no more of their runs can be cleared. */
export const takeReservations = (db: Db, tokens: string[]): Promise<ReservationRow[]> =>
  db.all(db.q.deleteFrom("reservations").where(db.among("lease_token", tokens)).returningAll());
