import { type LockedSchedule, lockSchedules } from "../engine/schedules/revision.ts";
import { nearest } from "../language/nearest.ts";
import { text } from "../language/text.ts";
import { type Actor, authorize, knowsOf, type Permission, SOMEWHERE, scopeOf } from "../model/access/access.ts";
import { conflict, didYouMean, notFound, type TickwellError } from "../model/errors.ts";
import { type Reference, reference } from "../model/requests.ts";
import { type Run, runIdIn, runUuid } from "../model/runs/run.ts";
import { type Schedule, UUID } from "../model/schedules/schedule.ts";
import { validate } from "../model/validate.ts";
import type { Db, Tx } from "../store/db.ts";
import { type Backfill, getBackfill } from "../store/runs/backfills.ts";
import { getRuns } from "../store/runs/history.ts";
import { findSchedule, scheduleValues } from "../store/schedules/schedules.ts";

// Looking things up for someone. Each lookup takes who asks and what they want to do, and authorizes it.

const KEYS_TO_SUGGEST_FROM = 5000;

export async function scheduleAt(db: Db, given: Reference, actor: Actor, action: Permission): Promise<Schedule> {
  authorize(actor, action, SOMEWHERE);
  const name = validate(reference, given);
  const schedule = await findSchedule(db, name);
  if (schedule && knowsOf(actor, action, schedule.definition)) {
    authorize(actor, action, schedule.definition);
    return schedule;
  }
  const hint = didYouMean(nearest(name, await scheduleValues(db, scopeOf(actor, action), "key", KEYS_TO_SUGGEST_FROM)));
  throw notFound(text(`There is no schedule "${name}".${hint.en}`, `Расписания «${name}» нет.${hint.ru}`));
}

/** Changes to keys, stored scripts and alert rules take turns. */
export const lockDefinitions = (tx: Tx): Promise<void> => tx.dialect.lockNames(tx, "definitions", [""]);

export async function lockAny(tx: Tx, given: Reference, actor: Actor, action: Permission): Promise<LockedSchedule> {
  const [locked] = await lockSchedules(tx, [(await scheduleAt(tx, given, actor, action)).id]);
  // It may have changed teams while we waited for the lock.
  authorize(actor, action, (locked as LockedSchedule).schedule.definition);
  return locked as LockedSchedule;
}

/** Locks a schedule that is to be changed or run, which a deleted one can't be. */
export async function lockExisting(
  tx: Tx,
  given: Reference,
  actor: Actor,
  action: Permission,
): Promise<LockedSchedule> {
  const locked = await lockAny(tx, given, actor, action);
  if (locked.schedule.deleted_at !== null) throw deleted(locked.schedule);
  return locked;
}

const deleted = ({ definition: { name } }: Schedule): TickwellError =>
  conflict("deleted", text(`"${name}" is deleted. Restore it first.`, `«${name}» удалено. Сначала восстановите его.`));

export async function findRun(db: Db, given: Reference): Promise<Run | undefined> {
  const name = validate(reference, given).toLowerCase();
  const id = UUID.test(name) ? runIdIn(name) : /^\d{1,15}$/.test(name) ? Number(name) : 0;
  const run = (await getRuns(db, [id])).get(id);
  return run && (!UUID.test(name) || runUuid(run) === name) ? run : undefined;
}

export async function runAt(db: Db, given: Reference, actor: Actor, action: Permission): Promise<Run> {
  authorize(actor, action, SOMEWHERE);
  const run = await findRun(db, given);
  if (!run || !knowsOf(actor, action, run)) throw notFound(text(`There is no run ${given}.`, `Запуска ${given} нет.`));
  authorize(actor, action, run);
  return run;
}

export async function backfillAt(db: Db, id: number, actor: Actor, action: Permission): Promise<Backfill> {
  const backfill = await getBackfill(db, id);
  const schedule = backfill && (await findSchedule(db, String(backfill.schedule_id)));
  if (!backfill || !schedule || !knowsOf(actor, action, schedule.definition))
    throw notFound(text(`There is no backfill ${id}.`, `Запуска за прошлый период с номером ${id} нет.`));
  return backfill;
}
