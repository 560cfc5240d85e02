import { describe, expect, test } from "vitest";
import { setDraining } from "../../src/store/cluster/leases.ts";
import { setMeta } from "../../src/store/cluster/meta.ts";
import { extendBackoffs } from "../../src/store/runs/backoffs.ts";
import { listStoredScripts, putScripts } from "../../src/store/scripts/scripts.ts";
import { ENGINES, type Engine } from "../support/databases.ts";
import { openScheduler, START } from "../support/scheduler.ts";

/** `s` runs schedules, and hears of no change: it gets no hint, and its regular look at the catalog never comes. */
async function deaf(kind: Engine) {
  const s = await openScheduler(kind);
  const calls: string[] = [];
  for (const id of ["old", "new"]) s.script(id, () => void calls.push(id));
  await s.start();
  await s.settle();
  // A SQLite database serves one process, which makes all changes itself.
  const admin = kind === "sqlite" ? s : await s.another({ instance_id: "admin" });
  admin.cluster.store.driver.hint = () => {};
  await admin.scripts.create({ id: "job", type: "steps", steps: [{ run: "old" }] });
  await admin.schedules.create({ key: "job", cron: "* * * * *", script_id: "job" });
  await s.clock.advance("59s");
  await s.engine.loops.find((loop) => loop.name === "news")?.stop();
  /** Makes a change just before a tick, and gives the scripts that then ran. */
  async function tickAfter(change: () => Promise<unknown>) {
    await s.clock.advance(59_750 - (s.clock.now() % 60_000));
    await change();
    await s.clock.advance(250);
    return calls.splice(0);
  }
  return { s, admin, tickAfter };
}

describe.each(ENGINES)("with no hints, on %s", (kind) => {
  test("a change that was acknowledged 250 ms before a tick decides that tick", async () => {
    const { s, admin, tickAfter } = await deaf(kind);
    expect(await tickAfter(async () => {})).toEqual(["old"]);
    const freeze = { name: "audit", from: START, to: "2027-01-16T00:00:00Z" };
    expect(await tickAfter(() => admin.freezes.create(freeze))).toEqual([]);
    expect(await tickAfter(() => admin.freezes.delete("audit"))).toEqual(["old"]);
    expect(await tickAfter(() => admin.scripts.update("job", { steps: [{ run: "new" }] }))).toEqual(["new"]);

    const limited = async () => {
      await admin.scripts.update("job", { rate_limit: { max: 1, per_seconds: 30 } });
      await admin.enqueue({ script_id: "job", start_at: "2027-01-15T11:05:00Z" });
    };
    expect(await tickAfter(limited)).toEqual(["new"]);
    await admin.runs.cancelMany({ status: "queued" });
    expect(await tickAfter(() => admin.instances.drain("a"))).toEqual([]);
    expect(await s.outline({ schedule_id: "job" })).toEqual(
      ["01", "03", "04", "05"].map((minute) => `11:${minute}:00 success`),
    );
  });

  test("a stream of changes stops no start, and hides no edit, backoff, drain or freeze", async () => {
    const { s, admin, tickAfter } = await deaf(kind);
    const { catalog, store } = s.cluster;
    const refresh = catalog.refresh.bind(catalog);
    /** Every claim finds the catalog changed. The change that matters comes just before the fourth claim. */
    const amidChanges = async (change: () => Promise<unknown>) => {
      let reads = 0;
      const stir = () => store.transaction((tx) => setMeta(tx, "catalog", `${s.clock.now()} ${reads}`));
      catalog.refresh = async () => {
        await refresh();
        if (++reads === 3) await change();
        await stir();
      };
      const ran = await tickAfter(stir);
      catalog.refresh = refresh;
      expect(reads).toBeGreaterThanOrEqual(3);
      return ran;
    };
    const edit = () =>
      store.transaction(async (tx) => {
        const job = (await listStoredScripts(tx)).get("job");
        const definition = { ...job.definition, steps: [{ ...job.definition.steps[0], run: "new" }] };
        await putScripts(tx, [{ ...job, definition, version: job.version + 1 }]);
      });
    expect(await amidChanges(async () => {})).toEqual(["old"]);
    expect(await amidChanges(edit)).toEqual(["new"]);
    const backOff = (id: string) => () => store.transaction((tx) => extendBackoffs(tx, [[id, tx.now + 30_000]]));
    expect(await amidChanges(backOff("another"))).toEqual(["new"]);
    expect.soft(await amidChanges(backOff("job"))).toEqual([]);
    expect(await tickAfter(async () => {})).toEqual(["new", "new"]);
    const drain = () => store.transaction((tx) => setDraining(tx, [s.engine.token], tx.now));
    expect.soft(await amidChanges(drain)).toEqual([]);
    await s.instances.undrain("a");
    expect(await tickAfter(async () => {})).toEqual(["new", "new"]);
    const freeze = { name: "audit", from: START, to: "2027-01-16T00:00:00Z" };
    if (admin !== s) expect(await amidChanges(() => admin.freezes.create(freeze))).toEqual([]);
  });
});
