import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { commitTicks } from "../../src/engine/ticks/commit.ts";
import { begin, succeed } from "../../src/model/runs/lifecycle.ts";
import { newRun, runIdIn, runUuid } from "../../src/model/runs/run.ts";
import { plan } from "../../src/model/ticks/plan.ts";
import { claimMeta, getMeta, setMeta } from "../../src/store/cluster/meta.ts";
import { getRuns, insertEndedRuns, recentRuns, reviveRun } from "../../src/store/runs/history.ts";
import { listRuns } from "../../src/store/runs/list.ts";
import { insertLiveRuns, lockOwnAttempts, updateLiveRuns } from "../../src/store/runs/live.ts";
import { listLines, lockQueued } from "../../src/store/runs/queue.ts";
import { insertEvents, listEvents } from "../../src/store/schedules/events.ts";
import { getSchedules } from "../../src/store/schedules/schedules.ts";
import { openStore } from "../../src/store/store.ts";
import { getCursors, insertCursors } from "../../src/store/ticks/cursors.ts";
import { ENGINES, freshDatabase, scratch } from "../support/databases.ts";
import { freePort } from "../support/ports.ts";
import { openScheduler } from "../support/scheduler.ts";

const AWKWARD = [
  "it's",
  'a "quote"',
  "back\\slash",
  "{1,2}",
  "NULL",
  "",
  " ",
  "%_",
  "Ёж 🦔",
  "line\nbreak",
  "007",
  "$1 ?",
];
const run = (id, fields = {}) => ({
  ...newRun({ script_id: "job", trigger: "enqueue", due_at: id, params: null }, 1),
  id,
  ...fields,
});
const cursor = (schedule_id) => ({
  schedule_id,
  version: 1,
  next_at: 1000,
  settled_at: 0,
  wake_at: null,
  script_id: "job",
  placement: null,
});

describe.each(ENGINES)("the store on %s", (kind) => {
  async function open(database?: string) {
    const store = await openStore(database ?? (await freshDatabase(kind)));
    onTestFinished(() => store.driver.close());
    return store;
  }

  test("keeps what was committed through a reopening, and nothing that was not", async () => {
    const database = await freshDatabase(kind);
    const first = await openStore(database);
    let announced = 0;
    const write = (key, fails) =>
      first.transaction(async (tx) => {
        await setMeta(tx, key, "yes");
        tx.afterCommit(() => announced++);
        if (fails) throw new Error("no");
      });
    await Promise.allSettled([write("kept", false), write("undone", true)]);
    await first.driver.close();
    const store = await open(database);
    expect([await getMeta(store, "kept"), await getMeta(store, "undone"), announced]).toEqual(["yes", null, 1]);
    expect(await claimMeta(store, "kept", "other")).toBe("yes");
  });

  test("runs on a newer schema unless that is marked as breaking", async () => {
    const database = await freshDatabase(kind);
    for (const breaking of [0, 1] as const) {
      const store = await openStore(database);
      await store.insertMany("migrations", [{ version: 100 + breaking, breaking }]);
      await store.driver.close();
    }
    await expect(openStore(database)).rejects.toMatchObject({ code: "newer_database" });
  });

  test("text stays as it is through batches, alone or mixed with nulls", async () => {
    const store = await open();
    const runs = [...AWKWARD, null].map((text, index) =>
      run(index + 1, { group_name: text, params: "same", expires_at: 2 ** 52 }),
    );
    const ids = runs.map(({ id }) => id);
    await store.transaction((tx) => insertLiveRuns(tx, runs));
    expect([...(await getRuns(store, ids)).values()]).toEqual(runs);

    const changed = runs.map((each, index) => ({
      ...each,
      group_name: runs.at(index - 1).group_name,
      expires_at: null,
    }));
    await store.transaction((tx) => updateLiveRuns(tx, changed));
    expect([...(await getRuns(store, ids)).values()]).toEqual(changed);
    const select = store.q.selectFrom("live_runs").select("group_name");
    for (const text of AWKWARD)
      expect(await store.all(select.where(store.among("group_name", [text])))).toEqual([{ group_name: text }]);
    expect(await store.all(select.where(store.contains("group_name", "%")))).toEqual([{ group_name: "%_" }]);
    expect(await store.all(select.where(store.contains("group_name", "null")))).toEqual([]);
  });

  test("a plan is committed once, and only while its cursor, its version and its time are right", async () => {
    const s = await openScheduler(kind, { scheduling: false });
    const { cluster } = s;
    const { store } = cluster;
    s.script("job", () => {});
    const { id } = await s.schedule({ key: "job", script_id: "job", every: "10s", overlap_policy: "allow" });
    await s.start();
    await s.settle();
    const nextAt = async () => (await getCursors(store, [id])).get(id).next_at;
    const prepare = async () => {
      const [schedule, at] = [(await getSchedules(store, [id])).get(id), await nextAt()];
      return {
        schedule,
        cursor: (await getCursors(store, [id])).get(id),
        at,
        plan: plan(schedule, at, at),
        deferred: false,
        freezes: cluster.catalog.freezes,
      };
    };
    const commit = async (prepared) => (await store.transaction((tx) => commitTicks(cluster, tx, [prepared]))).good;

    expect(await commit(await prepare())).toBe(0);
    await s.clock.advance("10s");
    const rivals = await Promise.all(Array.from({ length: 6 }, prepare));
    // A schedule that the database has forgotten may have had the same id, version and next tick.
    const forgotten = { ...rivals[0].cursor, settled_at: rivals[0].cursor.settled_at - 1 };
    expect(await commit({ ...rivals[0], cursor: forgotten })).toBe(0);
    expect((await Promise.all(rivals.map(commit))).sort()).toEqual([0, 0, 0, 0, 0, 1]);
    expect(await nextAt()).toBe(rivals[0].at + 10_000);

    await s.clock.advance("10s");
    const current = await prepare();
    const stale = { ...current, cursor: { ...current.cursor, version: current.cursor.version - 1 } };
    expect([await commit(stale), await commit(current)]).toEqual([0, 1]);
    expect((await s.history()).map(({ due_at }) => due_at.slice(11, 19))).toEqual(["11:00:10", "11:00:20"]);
  });

  test("a batch of any size is stored in order", async () => {
    const store = await open();
    const events = Array.from({ length: 123 }, (_, count) => ({
      schedule_id: 1,
      type: "missed",
      at: 5,
      reason: null,
      count,
    }));
    await store.transaction((tx) => insertEvents(tx, events));
    expect((await listEvents(store, 1, { limit: 1000 })).reverse()).toMatchObject(events);
  });

  test("ids ascend and are never given twice", async () => {
    const store = await open();
    const batches = await Promise.all(
      [3, 0, 5, 2].map((count) => store.transaction((tx) => tx.dialect.nextIds(tx, "run", count))),
    );
    for (const ids of batches) expect(ids).toEqual(ids.toSorted((a, b) => a - b));
    expect(new Set(batches.flat()).size).toBe(10);
  });

  test("the fence passes only the instance of that very attempt", async () => {
    const store = await open();
    const running = begin(run(1), "token", "a", 50);
    await store.transaction((tx) => insertLiveRuns(tx, [running]));
    const impostors = [{ instance: "other" }, { attempt: 2 }, { started_at: 51 }, { id: 2 }].map((fields) => ({
      ...running,
      ...fields,
    }));
    const held = await store.transaction((tx) => lockOwnAttempts(tx, [...impostors, running]));
    expect([...held.keys()]).toEqual([running]);
  });

  test("the queue gives due runs in order, in a line for each script and placement", async () => {
    const store = await open();
    const far = Date.now() + 3_600_000;
    const fields = [
      { ready_at: 9 },
      { ready_at: 0 },
      { ready_at: null },
      { ready_at: far },
      { script_id: "absent" },
      { placement: "p" },
      { placement: "q" },
    ];
    await store.transaction((tx) =>
      insertLiveRuns(
        tx,
        fields.map((each, index) => run(index + 1, each)),
      ),
    );
    const lines = (await listLines(store)).filter((line) => line.script_id !== "absent" && line.placement !== "p");
    const ready = await store.transaction((tx) =>
      Promise.all(lines.map((line) => lockQueued(tx, line, [{ bucket: "", count: 10 }]))),
    );
    expect(ready.map((runs) => runs.map(({ id }) => id))).toEqual([[2, 1], [7]]);
  });

  test("pages through unfinished and ended runs as one list, and revives an ended one once", async () => {
    const store = await open();
    const runs = Array.from({ length: 9 }, (_, index) => run(index + 1, { due_at: index % 3, schedule_id: 1 }));
    await store.transaction(async (tx) => {
      await insertCursors(tx, [cursor(1)]);
      await insertLiveRuns(tx, runs.slice(0, 4));
      await insertEndedRuns(
        tx,
        runs.slice(4).map((each) => succeed(each, {}, 10)),
      );
    });
    const ids = [];
    for (let after: [string | number, number] | null | undefined; after !== null; ) {
      const page = await listRuns(store, { scope: "everything" }, { limit: 2, after });
      ids.push(...page.items.map(({ id }) => id));
      after = page.next;
    }
    expect(ids).toEqual([9, 6, 3, 8, 5, 2, 7, 4, 1]);
    expect((await recentRuns(store, [1], 2)).map(({ id }) => id)).toEqual([9, 6]);
    const revived = await Promise.all([1, 2].map(() => store.transaction((tx) => reviveRun(tx, 9))));
    expect(revived.filter(Boolean)).toHaveLength(1);
  });
});

describe("opening", () => {
  test("a SQLite file is private, durable, and serves one process at a time", async () => {
    const path = join(scratch(), "new", "tickwell.db");
    const store = await openStore(path);
    expect(statSync(path).mode & 0o777).toBe(0o600);
    const pragma = async (name) => (await store.connection.query(`pragma ${name}`, [])).rows;
    expect([await pragma("journal_mode"), await pragma("synchronous")]).toEqual([
      [{ journal_mode: "wal" }],
      [{ synchronous: 2 }],
    ]);
    await expect(openStore(path)).rejects.toMatchObject({ code: "database_locked" });
    await store.driver.close();
    await (await openStore(path)).driver.close();
  });

  test("what is no database gets a message, without its password", async () => {
    const junk = join(scratch(), "notes.txt");
    writeFileSync(junk, "These are my notes, and no database at all.".repeat(10));
    const urls = [
      `postgres://me:hunter2@127.0.0.1:${await freePort()}/db`,
      "postgres://me:hunter2@[bad/db",
      "mysql://me:hunter2@127.0.0.1/db",
    ];
    for (const database of [junk, ...urls])
      await expect(openStore(database)).rejects.toMatchObject({
        kind: "unavailable",
        message: expect.not.stringContaining("hunter2"),
      });
  });
});

test("a PostgreSQL database that can't hold all text is refused", async () => {
  const database = await freshDatabase("postgres", "template template0 encoding 'WIN1251' locale 'C'");
  await expect(openStore(database)).rejects.toThrow(/encoding is WIN1251.*UTF8/);
});

test("a run's UUID is a valid version 7 that leads back to it", () => {
  const uuid = runUuid({ id: 2 ** 40 + 5, salt: 2 ** 26 - 1, created_at: Date.UTC(2027, 0, 1) });
  expect(uuid).toMatch(/^[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/);
  expect(runIdIn(uuid)).toBe(2 ** 40 + 5);
});
