import type { TestSchedulerOptions } from "../../src/library/test-scheduler.ts";
import { ALERT_KINDS } from "../../src/model/alerts/rule.ts";
import { getSpells } from "../../src/store/alerts/spells.ts";
import type { Engine } from "../support/databases.ts";
import { gate, type Opened, openScheduler } from "../support/scheduler.ts";

/** A scheduler with one rule, whose script "tell" keeps what it is told, and a script "job" that does as `job` says. */
export async function openAlerting(kind: Engine, rule = {}, options: TestSchedulerOptions = {}) {
  const s = await openScheduler(kind, { public_url: "https://example.com/cron/", ...options });
  const told = [];
  const job = { fails: false, hangs: false, gate: gate() };
  const equip = (instance: Opened) => {
    instance.script("tell", ({ params }) => void told.push(params));
    instance.script("job", (context) => {
      if (job.fails || context.params.fails) throw new Error("The disk is full");
      return job.hangs ? job.gate.run(context) : undefined;
    });
    return instance;
  };
  equip(s);
  await s.alerts.create({ on: [...ALERT_KINDS], run: "tell", ...rule });
  return {
    ...s,
    told,
    job,
    subjects: () => told.map((alert) => alert.subject),
    spells: async () =>
      (await getSpells(s.engine.cluster.store, [...ALERT_KINDS, "refused"])).map((spell) => spell.kind).sort(),
    /** Starts another instance with the same scripts. */
    async join(instance_id = "b") {
      const other = equip(await s.another({ instance_id }));
      await other.start();
      return other;
    },
  };
}

export const many = (count: number, fields = {}) =>
  Array.from({ length: count }, (_, index) => ({ key: `job-${index}`, script_id: "job", every: "1h", ...fields }));
