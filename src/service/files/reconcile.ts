// This folder makes the database say what a set of definitions says. Served files (served.ts), `apply`, `sync` and
// `import` all come through `reconcile`: plan.ts compares, kinds/ knows each kind of thing, and write.ts stores.

import { spreadCalendars } from "../../engine/calendars/upkeep.ts";
import { text } from "../../language/text.ts";
import { conflict } from "../../model/errors.ts";
import { oneAtATime } from "../../model/semaphore.ts";
import { updateOffer } from "../../store/cluster/leases.ts";
import type { Driver, Tx } from "../../store/db.ts";
import type { Services } from "../context.ts";
import { nameOfSet, type WantedSet } from "./ownership.ts";
import { type ChangePlan, makePlan, markInForce, stillHolds } from "./plan.ts";
import { createTeams } from "./teams.ts";
import { type Author, finishJournal, Overtaken, writePlan } from "./write.ts";

const MAX_TRIES = 10;

export interface Reconciling<R> extends Author {
  sets: WantedSet[];
  dry_run?: boolean;
  /** Sees the plan before anything is written, and may throw to refuse it. It gives the result. */
  review(plan: ChangePlan): R | Promise<R>;
}

/** One process's changes take turns, so that none is planned from the middle of another. */
const inTurn = oneAtATime<Driver>();

/** All or nothing. If someone else gets in between the plan and its writing, it is planned and reviewed again. */
export function reconcile<R>(services: Services, request: Reconciling<R>): Promise<R> {
  return inTurn(services.cluster.store.driver, () => attempt(services, request));
}

async function attempt<R>(services: Services, { sets, dry_run, review, ...author }: Reconciling<R>): Promise<R> {
  const { cluster, local } = services;
  await finishJournal(cluster);
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const plan = await makePlan(services, sets);
    const result = await review(plan);
    if (dry_run) return result;
    const decide = async (tx: Tx): Promise<void> => {
      if (!(await stillHolds(services, tx, plan))) throw new Overtaken();
      await markInForce(tx, plan);
      for (const { set, new_teams } of plan.sets)
        await createTeams(cluster, tx, author.actor, new_teams, nameOfSet(set));
    };
    // The offer is stored in the same commit as the content. Otherwise an old instance might find for a moment that
    // nobody serves it. It is written last, because heartbeats wait for that row.
    const close = async (tx: Tx): Promise<void> => {
      if (!sets.some(({ hash }) => hash)) return;
      await updateOffer(tx, local.token, cluster.catalog.offer());
      cluster.catalog.touch(tx);
    };
    try {
      await writePlan(cluster, plan, author, { decide, close });
      if (sets.some(({ calendars }) => calendars.length > 0)) await spreadCalendars(cluster);
      return result;
    } catch (error) {
      if (!(error instanceof Overtaken)) throw error;
    }
  }
  throw conflict(
    "set_changed",
    text(
      "Others keep changing these schedules, so nothing was stored. Try again.",
      "Эти расписания всё время кто-то меняет, поэтому ничего не сохранено. Повторите попытку.",
    ),
  );
}
