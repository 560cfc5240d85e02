// Runs that are claimed ahead of the slots are reserved, so that a crash loses only the few that were about to start.
// store/runs/reservations.ts explains the mark, and worker/ahead.ts moves it.

import type { Run } from "../../model/runs/run.ts";
import type { Tx } from "../../store/db.ts";
import { clearReserved, insertReservation, takeReservations } from "../../store/runs/reservations.ts";
import type { Store } from "../../store/store.ts";
import { thisBoot } from "../../worker/boot.ts";
import type { Assignment, Reservation } from "../../worker/link.ts";

let boot: string | null | undefined;

/**
 * A mark that was written without waiting for the disk may be undone by a power cut, so it holds for one boot only.
 * Null if marks need no such care, or must wait for the disk because the system doesn't name its boots.
 */
function bootOf(store: Store): string | null {
  if (!store.driver.unsynced) return null;
  try {
    if (boot === undefined) boot = thisBoot().id;
  } catch {
    boot = null;
  }
  return boot;
}

/** Call in the claim's transaction. An `idempotent` script is repeated after a crash anyway, and is spared the marks. */
export async function reserve(store: Store, tx: Tx, lease_token: string, ahead: Assignment[]): Promise<void> {
  const [first] = ahead;
  if (!first || ahead.every(({ script }) => script?.idempotent)) return;
  const [first_id, claimed_at] = [first.run.id, tx.now];
  const reservation: Reservation = { first_id, claimed_at, size: ahead.length, cleared: 0 };
  const ids = ahead.map((assignment, place) => {
    assignment.reservation = reservation;
    assignment.place = place;
    return assignment.run.id;
  });
  const run_ids = JSON.stringify(ids);
  await insertReservation(tx, { first_id, claimed_at, lease_token, run_ids, cleared: 0, boot: bootOf(store) });
}

export const clearToStart = (store: Store, reservation: Reservation, count: number): Promise<boolean> =>
  clearReserved(store, reservation, count < reservation.size ? count : null, bootOf(store) !== null);

/** Ends the reservations of these leases. Gives a test of whether an attempt under them is known not to have started. */
export async function endReservations(store: Store, tx: Tx, tokens: string[]): Promise<(run: Run) => boolean> {
  const rows = (await takeReservations(tx, tokens)).filter((row) => row.boot === null || row.boot === bootOf(store));
  // A run that was handed back may have been claimed again since, so the time of the claim counts too.
  const unstarted = new Set(
    rows.flatMap(({ run_ids, cleared, claimed_at }) =>
      (JSON.parse(run_ids) as number[]).slice(cleared).map((id) => `${id} ${claimed_at}`),
    ),
  );
  return (run) => unstarted.has(`${run.id} ${run.started_at}`);
}
