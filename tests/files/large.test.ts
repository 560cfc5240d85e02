import { describe, expect, test, vi } from "vitest";
import { openInstance, yamlOf } from "../server/support.ts";
import { ENGINES } from "../support/databases.ts";
import { fileOf, many } from "./support.ts";

const COUNT = 1000;
const total = async (app) => (await app.schedules.list({ limit: 1 })).total;

/** Makes the nth statement that inserts into a table fail, as a full disk or a lost connection would. */
function failInsert({ cluster: { store } }, table: string, nth: number) {
  const transaction = store.driver.transaction;
  let seen = 0;
  const failing = (connection) =>
    Object.assign(Object.create(connection), {
      query: (...args) => connection.query(...args),
      update: (...args) => connection.update(...args),
      insert: (into, ...rest) =>
        into === table && ++seen === nth ? Promise.reject(new Error("broken")) : connection.insert(into, ...rest),
    });
  vi.spyOn(store.driver, "transaction").mockImplementation((work, limit) =>
    transaction.call(store.driver, (connection, now) => work(failing(connection), now), limit),
  );
}

test("on SQLite, others get their turn all through a large apply, reload and export", async () => {
  const app = await openInstance("sqlite");
  /** What a reader sees at each turn of the event loop that the work lets it have. */
  async function seenDuring(work: Promise<unknown>) {
    const seen: number[] = [];
    let done = false;
    const finished = work.finally(() => {
      done = true;
    });
    while (!done) seen.push(await new Promise((resolve) => setImmediate(resolve)).then(() => total(app)));
    await finished;
    return seen;
  }
  await app.serveYaml(yamlOf({}));
  const loading = await seenDuring(app.serveYaml(yamlOf(many(COUNT))));
  expect([...new Set(loading)]).toEqual([0, 200, 400, 600, 800, 1000]);
  expect((await seenDuring(app.schedules.export())).length).toBeGreaterThanOrEqual(10);

  const written = vi.spyOn(app.cluster.store.driver, "transaction");
  expect(await app.serveYaml(yamlOf({ ...many(COUNT), "job-7": "0 0 2 1 *" }))).toMatchObject({ updated: 1 });
  expect(written.mock.calls.length).toBeLessThan(10);
});

describe.each(ENGINES)("a large apply on %s", (kind) => {
  test("that breaks before it is decided changes nothing", async () => {
    const app = await openInstance(kind);
    failInsert(app, kind === "sqlite" ? "meta" : "schedules", 3);
    const file = fileOf(many(COUNT), "scripts: { tell: { type: shell, command: x } }");
    await expect(app.schedules.apply(file)).rejects.toThrow("broken");
    await app.schedules.apply({ ...fileOf(many(450)), name: "other" });
    expect([await total(app), app.cluster.catalog.stored.size]).toEqual([450, 0]);
  });
});

test("on SQLite, one that breaks after it is decided is finished by the next start", async () => {
  const app = await openInstance("sqlite");
  failInsert(app, "schedules", 3);
  await expect(app.schedules.apply({ ...fileOf(many(COUNT)), note: "big" })).rejects.toThrow(/accepted.*broken/);
  await app.crash();
  const next = await app.another();
  expect(await total(next)).toBe(COUNT);
  expect((await next.schedules.changes("job-999")).items).toMatchObject([{ action: "create", note: "big" }]);
});
