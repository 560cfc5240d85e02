import { expect } from "vitest";
import type { ScheduleInput } from "../../src/index.ts";
import type { ScriptContext } from "../../src/model/scripts/script.ts";
import type { Engine } from "../support/databases.ts";
import { gate, type Opened, openScheduler } from "../support/scheduler.ts";

/** The clock starts at 11:00, so this ticks a minute later. */
export const SOON = { cron: "1 11 * * *" };

/** A started scheduler whose schedules all run one script. It fails for the keys in `broken`, and hangs for those in `slow`. */
export async function withFlow(kind: Engine, schedules: Record<string, ScheduleInput>, options = {}) {
  const s = await openScheduler(kind, options);
  const [calls, broken, slow, held] = [[] as ScriptContext[], new Set<string>(), new Set<string>(), gate()];
  const join = async (each: Opened) => {
    each.script("job", async (context: ScriptContext) => {
      const key = String(context.schedule_key);
      calls.push(context);
      if (slow.has(key)) await held.run(context);
      if (broken.has(key)) throw new Error("disk full");
      context.signal.throwIfAborted();
      return { from: key };
    });
    await each.start();
    return each;
  };
  await join(s);
  await s.schedule(
    Object.entries(schedules).map(([key, fields]) => ({
      key,
      ...(fields.command ? {} : { script_id: "job" }),
      ...fields,
    })),
  );
  const runsOf = (key: string) => s.history({ schedule_id: key });
  /** By key, its runs as "skipped upstream", with commas. */
  async function states(query = {}) {
    const all: Record<string, string> = {};
    for (const { schedule_key, status, reason } of await s.history(query))
      all[String(schedule_key)] = [all[String(schedule_key)] ?? [], [status, reason ?? []].flat().join(" ")]
        .flat()
        .join(", ");
    return all;
  }
  return {
    s,
    calls,
    broken,
    slow,
    held,
    join,
    runsOf,
    states,
    started: () => calls.map((call) => call.schedule_key),
    lastOf: async (key: string) => (await runsOf(key)).at(-1) as Awaited<ReturnType<typeof runsOf>>[number],
    /** Waits until the runs stand so, without moving the clock. */
    reaches: (wanted: object, query = {}) => expect.poll(() => s.settle().then(() => states(query))).toEqual(wanted),
    why: async (key: string, at?: string) =>
      (await s.schedules.why(key, { at })).reasons.map(({ code, message }) => `${code}: ${message}`),
  };
}
