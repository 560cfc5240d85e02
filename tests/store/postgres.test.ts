import { expect, onTestFinished, test } from "vitest";
import { resolveSettings } from "../../src/model/cluster/settings.ts";
import { getMeta, setMeta } from "../../src/store/cluster/meta.ts";
import { copyDatabase } from "../../src/store/copy.ts";
import { openStore } from "../../src/store/store.ts";
import { freshDatabase, queryPostgres } from "../support/databases.ts";
import { openScheduler } from "../support/scheduler.ts";

async function open(database: string, schema?: string) {
  const store = await openStore(database, { schema });
  onTestFinished(() => store.driver.close());
  return store;
}

function signal() {
  let give = () => {};
  const given = new Promise<void>((resolve) => {
    give = resolve;
  });
  return { give, given };
}

test("the loser of a deadlock is run again, and only its second try counts", async () => {
  const store = await open(await freshDatabase("postgres"));
  const holds = { a: signal(), b: signal() };
  const [tries, announced, won] = [[], [], signal()];
  const cross = (own: "a" | "b", other: "a" | "b") =>
    store.transaction(async (tx) => {
      // A second try that took its row back before the winner woke would deadlock again.
      if (tries.push(own) > 2) await won.given;
      tx.afterCommit(() => announced.push(own));
      tx.afterCommit(won.give);
      await tx.insertMany("meta", [{ key: `once by ${own}`, value: "" }]);
      await setMeta(tx, own, own);
      // A write returns before it is answered. Only the read after it proves that the row is locked.
      await getMeta(tx, own);
      holds[own].give();
      await holds[other].given;
      await setMeta(tx, other, own);
    });
  await Promise.all([cross("a", "b"), cross("b", "a")]);
  const loser = tries[2];
  expect([tries.length, announced.toSorted()]).toEqual([3, ["a", "b"]]);
  expect([await getMeta(store, "a"), await getMeta(store, "b")]).toEqual([loser, loser]);
});

test("a deadlock is given up after five tries, and another error after one", async () => {
  const store = await open(await freshDatabase("postgres"));
  for (const [condition, code, expected] of [
    ["deadlock_detected", "40P01", 5],
    ["unique_violation", "23505", 1],
  ]) {
    let tries = 0;
    const failing = store.transaction((tx) => {
      tries++;
      return tx.connection.query(`do $$ begin raise ${condition}; end $$`, []);
    });
    await expect(failing).rejects.toMatchObject({ code });
    expect(tries).toBe(expected);
  }
});

test("installations in two schemas share no schedule, script, run or instance", async () => {
  // The second name is a reserved word.
  const shop = await openScheduler("postgres", { database: await freshDatabase("postgres"), schema: "shop" });
  const order = await shop.another({ schema: "order", instance_id: "b" });
  for (const [s, name] of [
    [shop, "shop"],
    [order, "order"],
  ] as const) {
    s.script("report", () => name);
    await s.schedule({ key: "report", script_id: "report", every: "10s" });
    await s.start();
  }
  await shop.clock.advance("20s");
  for (const [s, result, instance] of [
    [shop, "shop", "a"],
    [order, "order", "b"],
  ] as const) {
    expect(await s.history()).toMatchObject([{ id: 1 }, { id: 2 }]);
    expect(await s.runs.get(2)).toMatchObject({ result });
    expect((await s.instances.list()).items).toMatchObject([{ name: instance }]);
  }
  expect((await queryPostgres(shop.database, "select from pg_namespace where nspname = 'tickwell'")).rowCount).toBe(0);
});

test("nor do they share locks or hints", async () => {
  const database = await freshDatabase("postgres");
  const [one, peer, other] = [await open(database), await open(database), await open(database, "other")];
  await one.transaction(async (tx) => {
    await tx.dialect.lockNames(tx, "definitions", [""]);
    const locking = (store, ms) => store.transaction((its) => its.dialect.lockNames(its, "definitions", [""]), ms);
    await locking(other, 30_000);
    await expect(locking(peer, 300)).rejects.toThrow(/timeout|PostgreSQL/);
  });

  const heard = { peer: new Set(), other: new Set() };
  peer.driver.onHint((hint) => heard.peer.add(hint));
  other.driver.onHint((hint) => heard.other.add(hint));
  const otherPeer = await open(database, "other");
  const telling = (from, hint, to) => () => {
    from.driver.hint(hint);
    return to.has(hint);
  };
  await expect.poll(telling(one, "queue", heard.peer)).toBe(true);
  // Notifications arrive in order, so the first would have come by the time the second has.
  await expect.poll(telling(otherPeer, "stop", heard.other)).toBe(true);
  expect([...heard.other]).toEqual(["stop"]);
});

test("a copy goes into the schema that is named, and its source is served again only on request", async () => {
  const [path, url] = [await freshDatabase("sqlite"), await freshDatabase("postgres")];
  const source = await openStore(path);
  await source.transaction((tx) => tx.dialect.nextIds(tx, "run", 5));
  await source.driver.close();
  for (const schema of ["order", "again"]) {
    await copyDatabase(path, url, () => {}, schema);
    const copy = await open(url, schema);
    expect([await copy.dialect.nextIds(copy, "run", 1), await getMeta(copy, "moved_at")]).toEqual([[6], null]);
  }
  await expect(openStore(path)).rejects.toThrow(/was moved to PostgreSQL.*--serve-moved/);
  await (await openStore(path, { serve_moved: true })).driver.close();
  await expect(copyDatabase(path, url, () => {}, "missing\0")).rejects.toThrow();
  await open(path);
});

test.each(["public", "pg_x", "Shop", 'a"b', "", "a".repeat(51)])("the schema %j is refused", (schema) => {
  expect(() => resolveSettings({ schema })).toThrow(/^schema: Expected a schema of Tickwell's own/);
});
