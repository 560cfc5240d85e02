import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { apiFor } from "../../src/library/api.ts";
import { openTestScheduler, type TestSchedulerOptions } from "../../src/library/test-scheduler.ts";
import type { Permission } from "../../src/model/access/access.ts";
import { type Engine, migratedDatabase } from "./databases.ts";

/** A Friday. */
export const START = "2027-01-15T11:00:00Z";

/** A scheduler on a moved clock, not yet started, and stopped when the test ends. A loop's failure fails the test. */
export async function openScheduler(kind: Engine, options: TestSchedulerOptions = {}) {
  const database = options.database ?? (await migratedDatabase(kind));
  const { scheduler, engine } = await openTestScheduler({
    now: START,
    instance_id: "a",
    kill_grace_seconds: 1,
    ...options,
    database,
  });
  /** A test that provokes failures empties this. */
  const failures: unknown[] = [];
  engine.cluster.signals.on("failure", (_loop, error) => failures.push(error));
  let crashed = false;
  onTestFinished(async () => {
    const [failure] = failures;
    engine.hurry();
    if (!crashed) await scheduler.stop();
    if (failure) throw failure;
  });

  const history = async (query = {}) => (await scheduler.runs.list({ limit: 1000, ...query })).items.reverse();
  return {
    ...scheduler,
    engine,
    cluster: engine.cluster,
    local: engine,
    database,
    failures,
    /** Runs, oldest first. */
    history,
    /** Runs as "11:05:00 success", oldest first. */
    outline: async (query = {}) =>
      (await history(query)).map((run) => [run.due_at.slice(11, 19), run.status, run.reason ?? []].flat().join(" ")),
    /** The log of a run, whole. */
    log: async (run: number | string, query = {}) => text(Readable.from(await scheduler.runs.log(run, query))),
    /** Lets the engine catch up with what the test has done, leaving running scripts be. */
    settle: () => scheduler.clock.settle({ wait: false }),
    /** Ends as a killed process would: nothing more is written, and the lease stays. */
    async crash() {
      crashed = true;
      engine.state = "stopping";
      await Promise.all(engine.loops.map((loop) => loop.stop()));
      engine.worker.membership.retire();
      engine.worker.slots.giveUp(engine.worker.toStop(false));
      await Promise.all([engine.executors.close(), engine.cluster.store.driver.close()]);
    },
    /** Another instance, or this one restarted: the same database and clock. */
    another: (more: TestSchedulerOptions = {}) =>
      openScheduler(kind, { ...options, database, clock: scheduler.clock, ...more }),
    as: (...permissions: Permission[]) =>
      apiFor({
        cluster: engine.cluster,
        local: engine,
        actor: { kind: "user", name: "someone", permissions },
        language: "en",
      }),
  };
}

export type Opened = Awaited<ReturnType<typeof openScheduler>>;

/** For `clock.advance` while a script is meant to go on running. */
export const HANGING = { wait: false };

/** A script that runs until the test lets it go, or it is told to stop. */
export function gate() {
  const waiting: (() => void)[] = [];
  return {
    run: ({ signal }: { signal: AbortSignal }) =>
      new Promise<void>((resolve) => {
        waiting.push(resolve);
        signal.addEventListener("abort", () => resolve());
      }),
    /** Lets the oldest calls return. */
    open(count = waiting.length) {
      for (const resolve of waiting.splice(0, count)) resolve();
    },
  };
}
