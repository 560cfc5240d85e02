import { describe, expect, test } from "vitest";
import { openInstance } from "../server/support.ts";
import { ENGINES } from "../support/databases.ts";
import { fileOf, many, outline } from "./support.ts";

const listOf = (crons: Record<string, string>) =>
  Object.entries(crons).map(([key, cron]) => ({ key, cron, script_id: "job" }));
const [OLD, NEW] = [{ a: "0 * * * *" }, { a: "30 * * * *", ...many(12) }];

describe.each(ENGINES)("sync on %s", (kind) => {
  test("removes what has left the code, keeps a pause, and renames", async () => {
    const app = await openInstance(kind);
    await app.sync("app", listOf({ a: "0 * * * *", b: "0 0 * * *" }));
    const { id } = await app.schedules.pause("a");
    const renamed = [{ ...listOf({ c: "0 * * * *" })[0], renamed_from: "a" }];
    expect(outline(await app.sync("app", renamed, { note: "tidy" }))).toEqual(["change c", "remove b"]);
    expect(await app.owned()).toMatchObject([{ id, key: "c", state: "paused", owner: "app", owned_via: "sync" }]);
    expect((await app.schedules.changes("c")).items[0]).toMatchObject({ actor: "library", note: "tidy" });
    expect(await app.sync("app", renamed)).toEqual({ name: "app", differences: [], waiting: false, warnings: [] });
    await expect(app.sync("app", [])).rejects.toThrow("add allow_removals");
    await expect(app.schedules.apply({ ...fileOf({}), name: "app" })).rejects.toThrow("kept by a running instance");
  });

  test("takes over what `schedule` made only when asked, and names a bad entry", async () => {
    const app = await openInstance(kind);
    const [{ id }] = await app.schedule(listOf(OLD));
    await expect(app.sync("app", listOf(OLD))).rejects.toThrow("use take_over");
    await expect(app.sync("app", listOf({ ...OLD, b: "never" }))).rejects.toMatchObject({
      errors: [{ field: "1.cron" }],
    });
    await app.sync("app", listOf(OLD), { take_over: true });
    expect(await app.owned()).toMatchObject([{ id }]);
  });
});

test("an old process that restarts undoes no deploy, and a rollback lands when the new ones have gone", async () => {
  const old = await openInstance("postgres");
  await old.sync("app", listOf(OLD));
  const fresh = await old.peer("b");
  await fresh.sync("app", listOf(NEW));
  await old.stop();

  const restarted = await fresh.peer("a");
  expect(await restarted.sync("app", listOf(OLD))).toMatchObject({ waiting: true, differences: [] });
  await restarted.clock.advance("5s");
  expect(await restarted.crons()).toEqual(NEW);
  await fresh.stop();
  await restarted.clock.advance("5s");
  expect(await restarted.crons()).toEqual(OLD);
});
