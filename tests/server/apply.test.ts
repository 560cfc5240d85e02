import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ENGINES } from "../support/databases.ts";
import { openInstance, yamlOf } from "./support.ts";

const HOURLY = "0 * * * *";

describe.each(ENGINES)("a served file on %s", (kind) => {
  test("owns its schedules, which can be paused and run but not edited", async () => {
    const app = await openInstance(kind);
    expect(await app.serveYaml(yamlOf({ a: HOURLY }))).toMatchObject({ created: 1, updated: 0, warnings: [] });
    expect(await app.schedules.get("a")).toMatchObject({ owner: "shop", source: join(app.folder, "tickwell.yaml") });
    await expect(app.schedules.update("a", { comment: "mine" })).rejects.toMatchObject({ code: "owned_by_file" });
    await expect(app.schedules.delete("a")).rejects.toMatchObject({ code: "owned_by_file" });

    await app.schedules.pause("a");
    expect(await app.serveYaml(yamlOf({ a: "5 * * * *" }))).toMatchObject({ created: 0, updated: 1 });
    expect(await app.schedules.get("a")).toMatchObject({ state: "paused", preset: { cron: "5 * * * *" } });
    const changes = (await app.schedules.changes("a")).items.map(({ action, actor }) => `${action} by ${actor}`);
    expect(changes).toEqual(["edit by file", "pause by library", "create by file"]);
  });

  test("changes nothing when it is applied again", async () => {
    const app = await openInstance(kind);
    const file = `${yamlOf({ a: HOURLY })}scripts: { tell: { type: shell, command: "true" } }\nalerts: [{ on: [failed], run: tell }]\n`;
    await app.serveYaml(file);
    const before = await app.changes.list();
    expect(await app.serveYaml(`# A comment.\n${file}`)).toMatchObject({ created: 0, updated: 0, removed: [] });
    expect(await app.changes.list()).toEqual(before);

    await app.serveYaml(yamlOf({ a: HOURLY }));
    expect((await app.alerts.list()).items).toEqual([]);
    await expect(app.scripts.get("tell")).rejects.toMatchObject({ kind: "not_found" });
  });

  test("is stored whole when it is larger than a batch", async () => {
    const app = await openInstance(kind);
    const file = yamlOf(Object.fromEntries(Array.from({ length: 2001 }, (_, index) => [`job-${index}`, "0 0 1 1 *"])));
    expect((await app.serveYaml(file)).created).toBe(2001);
    expect((await app.schedules.get("job-2000")).next_at).toBe("2028-01-01T00:00:00.000Z");
  });

  test("soft-deletes what leaves, and gives its history back when it returns", async () => {
    const app = await openInstance(kind);
    await app.serveYaml(yamlOf({ a: HOURLY, b: "0 0 * * *" }));
    await app.clock.advance("1h");
    const { id } = await app.schedules.get("a");
    expect((await app.serveYaml(yamlOf({ b: "0 0 * * *" }))).removed).toMatchObject([{ key: "a" }]);
    expect((await app.schedules.get("a")).state).toBe("deleted");
    await app.clock.advance("2h");

    await app.serveYaml(yamlOf({ a: HOURLY }));
    await app.clock.advance("1h");
    expect(await app.outline({ schedule_id: id })).toEqual(["12:00:00 success", "15:00:00 success"]);
  });

  test("keeps a renamed schedule's history and next tick, and so does going back", async () => {
    const app = await openInstance(kind);
    const file = (entry: string) => `name: shop\nschedules:\n  ${entry}, every: 1h, script_id: job }\n`;
    await app.serveYaml(file("a: { comment: old"));
    await app.clock.advance("90m");
    const { id, next_at } = await app.schedules.get("a");
    for (const [key, entry] of [
      ["b", "b: { renamed_from: a"],
      ["b", "b: { comment: new"],
      ["a", "a: { comment: old"],
    ]) {
      expect(await app.serveYaml(file(entry))).toMatchObject({ created: 0, updated: 1, removed: [] });
      expect(await app.owned()).toMatchObject([{ id, key, next_at, last_run: { status: "success" } }]);
    }
  });

  test("renames onto a deleted key, and refuses to give one history to two entries", async () => {
    const app = await openInstance(kind);
    await app.serveYaml(yamlOf({ a: HOURLY, b: HOURLY }));
    await app.serveYaml(yamlOf({ a: HOURLY }));
    const { id } = await app.schedules.get("a");
    const renamed = (key: string) => `  ${key}: { renamed_from: a, every: 1h, script_id: job }\n`;
    await expect(app.serveYaml(yamlOf({ a: HOURLY }) + renamed("b"))).rejects.toThrow(/:4: renamed_from/);
    await expect(app.serveYaml(yamlOf({}) + renamed("b") + renamed("c"))).rejects.toThrow(/:4: renamed_from/);
    await app.serveYaml(yamlOf({}) + renamed("b"));
    expect(await app.owned()).toMatchObject([{ id, key: "b" }]);
  });

  test("is refused whole, with every line, over what others hold", async () => {
    const app = await openInstance(kind);
    await app.serveYaml(yamlOf({ a: HOURLY }));
    await app.schedule({ key: "theirs", cron: HOURLY, script_id: "job" });
    await app.scripts.create({ id: "stored", type: "shell", command: "true" });
    const file = `${yamlOf({ fresh: HOURLY, theirs: HOURLY })}scripts:\n  stored: { type: shell, command: "false" }\n`;
    const refusal = await app.serveYaml(file).catch((error) => error);
    expect(refusal.message.replaceAll(`${app.folder}/`, "").split("\n")).toEqual([
      'tickwell.yaml:6: "stored" belongs to the console. Delete it there, or choose another name.',
      'tickwell.yaml:4: "theirs" belongs to the console. Delete it there, or choose another name.',
    ]);
    expect(await app.crons()).toEqual({ a: HOURLY });
  });

  test("warns of an unknown script, and of params that a script would refuse", async () => {
    const app = await openInstance(kind);
    const { warnings } = await app.serveYaml(`name: shop
scripts:
  report: { type: shell, command: "true", params: { type: object, required: [day] } }
schedules:
  a: { every: 1h, script_id: reprot }
  b: { every: 1h, script_id: report }
`);
    expect(warnings).toEqual([
      '5: No instance has the script "reprot". Did you mean "report"?',
      expect.stringMatching(/^6: The runs of "b" will fail\. .*day/),
    ]);
  });

  test("names both places of a script that is also in the folder", async () => {
    const app = await openInstance(kind);
    const files = {
      "tickwell.yaml": 'name: shop\nscripts:\n  sync: { type: shell, command: "true" }\n',
      "scripts/sync.sh": "#!/bin/sh\n",
    };
    await expect(app.serve(files)).rejects.toThrow(/scripts\/sync\.sh: .*"sync".*tickwell\.yaml:3/);
    await app.serveYaml("name: shop\n");
    expect(await app.scripts.get("sync")).toMatchObject({ origin: join(app.folder, "scripts/sync.sh") });
  });

  test("is not refused later because of the time of day", async () => {
    const file = (days: string) => `name: shop
schedules:
  a: { kind: mask, preset: { days: "${days}" }, window_start: "09:00", window_end: "12:00", script_id: job }
`;
    const app = await openInstance(kind);
    await app.serveYaml(file("/2"));
    await app.clock.advance("5h");
    await app.serveYaml(`# Restarted in the afternoon.\n${file("/2")}`);
    expect((await app.schedules.get("a")).next_at).toBe("2027-01-17T11:00:00.000Z");
    await expect(app.serveYaml(file("/3"))).rejects.toThrow(/tickwell\.yaml:3: .*never ticks inside the window/);
  });

  test.each(["tidy", "cleanup"])("replaces the built-in cleanup while it has its own, keyed %s", async (key) => {
    const app = await openInstance(kind);
    const builtIn = { key: "cleanup", name: "Clean up history", script_id: "tickwell/cleanup" };
    await app.schedule({ ...builtIn, cron: "17 4 * * *" });
    const active = async () =>
      (await app.schedules.list({ state: "active" })).items.map((each) => `${each.key} ${each.preset.cron}`);

    await app.serveYaml(`name: shop\nschedules:\n  ${key}: { cron: "0 3 * * *", script_id: tickwell/cleanup }\n`);
    expect(await active()).toEqual([`${key} 0 3 * * *`]);
    await app.serveYaml("name: shop\n");
    expect(await active()).toEqual(["cleanup 17 4 * * *"]);
    expect(await app.owned()).toEqual([]);
  });

  test("can have a job of its own named cleanup", async () => {
    const app = await openInstance(kind);
    await app.schedule({ key: "cleanup", script_id: "tickwell/cleanup", cron: "17 4 * * *" });
    await app.serveYaml(yamlOf({ cleanup: HOURLY }));
    expect(await app.crons()).toEqual({ cleanup: HOURLY });
    expect((await app.schedules.get("tickwell-cleanup")).state).toBe("active");
  });
});

describe.each(ENGINES)("adopt on %s", (kind) => {
  const FILE = `name: shop
scripts:
  outer: { type: steps, steps: [{ run: inner }] }
  inner: { type: steps, steps: [{ run: job }] }
  other: { type: steps, steps: [{ run: job }] }
schedules:
  a: { cron: "${HOURLY}", script_id: outer }
`;

  test("keeps the next tick, the history and the scripts, and the file's entry is ignored", async () => {
    const app = await openInstance(kind);
    await app.serveYaml(FILE);
    await app.clock.advance("90m");
    await expect(app.as("edit", "view").schedules.adopt("a")).rejects.toMatchObject({ kind: "forbidden" });
    const { id, next_at } = await app.schedules.get("a");
    expect(await app.schedules.adopt("a")).toMatchObject({ id, next_at, owner: null, source: null });
    await app.schedules.adopt("a");

    const { warnings } = await app.serveYaml(FILE.replace(HOURLY, "* * * * *"));
    expect(warnings.map((line) => line.replace(/ was adopted.*/, ""))).toEqual(['3: "outer"', '4: "inner"', '7: "a"']);
    await app.clock.advance("1h");
    await app.serveYaml("name: shop\n");
    await app.clock.advance("1h");
    expect(await app.outline()).toEqual(["12:00:00 success", "13:00:00 success", "14:00:00 success"]);
    await expect(app.scripts.get("other")).rejects.toMatchObject({ kind: "not_found" });
    expect((await app.serveYaml(FILE)).created).toBe(0);
  });

  test("gives the file's entry no second life when the schedule is renamed or deleted", async () => {
    const app = await openInstance(kind);
    await app.serveYaml(yamlOf({ a: HOURLY, b: HOURLY }));
    for (const key of ["a", "b"]) await app.schedules.adopt(key);
    await app.schedules.update("a", { key: "mine" });
    await app.schedules.delete("b");
    await app.serveYaml(yamlOf({ a: HOURLY, b: HOURLY }));
    expect(await app.owned()).toEqual([]);

    await app.serveYaml("name: shop\n");
    await app.serveYaml(yamlOf({ b: HOURLY }));
    expect(await app.crons()).toEqual({ b: HOURLY });
  });

  test("leaves a script that the file's other schedules use to the file, until it leaves the file", async () => {
    const app = await openInstance(kind);
    const file = (
      command: string,
    ) => `${yamlOf({}).replace("schedules:", "")}scripts: { tell: { type: shell, command: ${command} } }
schedules: { a: { every: 1d, script_id: tell }, b: { every: 1d, script_id: tell } }`;
    await app.serveYaml(file("old"));
    await app.schedules.adopt("a");
    await app.serveYaml(file("new"));
    expect(await app.scripts.get("tell")).toMatchObject({ editable: false, definition: { command: "new" } });
    await app.serveYaml("name: shop\n");
    expect(await app.scripts.get("tell")).toMatchObject({ editable: true, definition: { command: "new" } });
  });

  test("refuses what comes from no file", async () => {
    const app = await openInstance(kind);
    await app.schedule({ key: "a", cron: HOURLY, script_id: "job" });
    await expect(app.schedules.adopt("a")).rejects.toMatchObject({ code: "not_from_file" });
  });
});

test("on SQLite the files are the whole set, whatever name they go by", async () => {
  const app = await openInstance("sqlite");
  await app.serveYaml(yamlOf({ a: HOURLY, b: HOURLY }, ""));
  const { id } = await app.schedules.get("a");
  expect((await app.serve({ "other.yaml": yamlOf({ a: HOURLY }) })).removed).toEqual([
    { key: "b", source: join(app.folder, "tickwell.yaml") },
  ]);
  expect(await app.owned()).toMatchObject([{ id, owner: "shop" }]);
});
