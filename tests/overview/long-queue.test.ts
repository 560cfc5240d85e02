import { sql } from "kysely";
import { describe, expect, test, vi } from "vitest";
import { queueDepth } from "../../src/store/insight/counts.ts";
import { runsFingerprint } from "../../src/store/insight/fingerprints.ts";
import { SLICE } from "../../src/store/runs/seeks.ts";
import { ENGINES } from "../support/databases.ts";
import { openScheduler } from "../support/scheduler.ts";

/** A queue in which every job has the same time, which is the hardest to page through. */
async function withQueue(kind, length: number) {
  const s = await openScheduler(kind);
  const { store } = s.cluster;
  await s.schedule({ key: "job", script_id: "job", every: "1h" });
  await s.schedules.run("job");
  const [table, now] = [sql.raw(`${store.dialect.ddl.schema}live_runs`), sql.lit(store.clock.now())];
  await store.run(sql`
    with recursive ids (id) as (select 2 union all select id + 1 from ids where id < ${sql.lit(length)})
    insert into ${table} (id, salt, due_at, created_at, attempt, start_at, ready_at, serial, script_id, trigger, status)
    select id, 0, ${now}, ${now}, 0, ${now}, ${now}, 0, 'flood', 'enqueue', 'queued' from ids`);
  return s;
}

describe.each(ENGINES)("a long queue on %s", (kind) => {
  test("is counted exactly, and not again at once", async () => {
    const s = await withQueue(kind, SLICE + 7);
    const { store } = s.cluster;
    expect([(await s.overview()).counts.runs.queued, await queueDepth(store)]).toEqual([SLICE + 7, SLICE + 7]);
    const asked = vi.spyOn(store.connection, "query");
    await queueDepth(store);
    expect(asked).not.toHaveBeenCalled();
    expect(await s.runs.cancelMany({ script_id: "flood", dry_run: true })).toMatchObject({ count: SLICE + 6 });
    const first = await s.runs.list({ limit: 2 });
    const second = await s.runs.list({ limit: 2, cursor: first.next_cursor });
    expect([...first.items, ...second.items].map((run) => run.id - SLICE)).toEqual([7, 6, 5, 4]);
    expect(await s.runs.cancelMany({ script_id: "job" })).toMatchObject({ count: 1 });
  });
});

test("on SQLite no read walks or sorts the queue", async () => {
  const s = await withQueue("sqlite", 100);
  const { store } = s.cluster;
  const asked = vi.spyOn(store.connection, "query");
  const cursor = (await s.runs.list({ limit: 1 })).next_cursor;
  for (const filter of [{}, { status: "queued" }, { script_id: "job" }, { instance: "a" }, { schedule_id: "job" }])
    await s.runs.list({ ...filter, cursor });
  await Promise.all([s.overview(), s.schedules.list(), s.schedules.why("job"), runsFingerprint(store)]);

  const steps = new Set<string>();
  for (const [query, values] of [...asked.mock.calls])
    for (const { detail } of (await store.connection.query(`explain query plan ${query}`, values)).rows)
      if (/^(SCAN|SEARCH) live_runs/.test(detail)) steps.add(detail);
  // The fingerprint reads a bounded number of rows from each end of the table. Executing runs are not the queue.
  expect([...steps].filter((step) => step.startsWith("SCAN") && !step.endsWith("live_runs_executing"))).toEqual([
    "SCAN live_runs",
  ]);
  expect([...steps].filter((step) => step.includes("rowid<"))).toEqual([]);
  for (const [index, column] of [
    ["script", "script_id"],
    ["instance", "instance"],
    ["schedule", "schedule_id"],
  ])
    expect(steps).toContain(
      `SEARCH live_runs USING INDEX live_runs_by_${index} (status=? AND ${column}=? AND due_at=? AND id<?)`,
    );
});
