import { expect, onTestFinished, test } from "vitest";
import { createScheduler } from "../../src/index.ts";
import { freshDatabase, queryPostgres } from "../support/databases.ts";
import { startPgBouncer } from "../support/pgbouncer.ts";
import { gate } from "../support/scheduler.ts";

test("through PgBouncer instances migrate, tick, share a queue and cancel by polling alone", async () => {
  const bouncer = await startPgBouncer(await freshDatabase("postgres"));
  onTestFinished(bouncer.close);
  const open = (instance_id, scheduling) =>
    createScheduler({ database: bouncer.url, instance_id, scheduling, log_level: "silent" });
  const all = await Promise.all([open("a", true), open("b", true), open("api", false)]);
  onTestFinished(async () => void (await Promise.all(all.map((each) => each.stop()))));
  const api = all[2];

  const ticks = [];
  for (const each of all) {
    each.script("tick", ({ schedule_key, due_at }) => void ticks.push(`${schedule_key} ${due_at}`));
    each.script("slow", { max_concurrency: 1, run: gate().run });
  }
  await Promise.all(all.map((each) => each.start()));
  await api.schedule(["x", "y", "z"].map((key) => ({ key, script_id: "tick", every: "1s" })));
  const { id } = await api.enqueue({ script_id: "slow", dedupe_key: "one" });
  const status = async () => (await api.runs.get(id)).status;
  await expect.poll(status).toBe("running");
  await api.runs.cancel(id);
  await expect.poll(status).toBe("cancelled");

  await expect.poll(() => ticks.length).toBeGreaterThanOrEqual(9);
  expect(new Set(ticks).size).toBe(ticks.length);
  // Nothing of ours is left on a session that others will get.
  const { rows } = await queryPostgres(
    bouncer.url,
    "select current_setting('statement_timeout') as timeout, count(*)::int as prepared from pg_prepared_statements",
  );
  expect(rows).toEqual([{ timeout: "0", prepared: 0 }]);
});
