import { describe, expect, test } from "vitest";
import { shownChange } from "../../src/model/files/differences.ts";
import { openInstance, yamlOf } from "../server/support.ts";
import { ENGINES, scratch } from "../support/databases.ts";
import { openScheduler } from "../support/scheduler.ts";
import { fileOf, many, outline } from "./support.ts";

const HOURLY = "0 * * * *";

describe.each(ENGINES)("apply on %s", (kind) => {
  test("shows every field and the next tick before and after, and a dry run changes nothing", async () => {
    const app = await openInstance(kind);
    const more = (command: string, failures: number) =>
      `scripts: { tell: { type: shell, command: ${command} } }\nalerts: [{ on: [failed], run: tell, after_failures: ${failures} }]`;
    await app.schedules.apply(fileOf({ a: HOURLY, b: HOURLY }, more("old", 1)));
    const [changes, [rule]] = [await app.changes.list(), (await app.alerts.list()).items];
    const next = fileOf({ a: "30 * * * *", c: HOURLY }, more("new", 2));
    const { differences } = await app.schedules.apply({ ...next, dry_run: true });
    const tick = (time: string) => ({ at: `2027-01-15T${time}:00.000Z`, timezone: "UTC" });
    expect(differences).toMatchObject([
      { kind: "script", id: "tell", fields: [{ field: "command", old: "old", new: "new" }] },
      { kind: "alert", id: "tell", fields: [{ field: "after_failures", old: 1, new: 2 }] },
      {
        id: "a",
        fields: [{ field: "preset", old: { cron: HOURLY }, new: { cron: "30 * * * *" } }],
        next: { old: tick("12:00"), new: tick("11:30") },
      },
      { id: "c", action: "add", next: { old: null, new: tick("12:00") } },
      { id: "b", action: "remove", next: { old: tick("12:00"), new: null } },
    ]);
    expect(await app.changes.list()).toEqual(changes);
    expect((await app.schedules.apply(next)).differences).toEqual(differences);
    expect((await app.alerts.list()).items).toMatchObject([{ id: rule.id, after_failures: 2, editable: false }]);
    expect(await app.schedules.get("a")).toMatchObject({ owner: "shop", owned_via: "apply", source: null });
  });

  test("removes much only when allowed", async () => {
    const app = await openInstance(kind);
    const apply = (count: number, more = {}) => app.schedules.apply({ ...fileOf(many(count)), ...more });
    await apply(20);
    await expect(apply(9)).rejects.toThrow('This removes 11 of 20 from "shop"');
    expect((await apply(9, { dry_run: true })).needs_allow_removals).toContain("--allow-removals");
    for (const count of [10, 5, 1]) await apply(count);
    await expect(apply(0)).rejects.toMatchObject({ code: "removes_too_much" });
    await apply(0, { allow_removals: true });
    expect(await app.owned()).toEqual([]);
  });

  test("names another owner, and takes over only from the console", async () => {
    const app = await openInstance(kind);
    await app.schedules.apply({ ...fileOf({ theirs: HOURLY }), name: "billing" });
    await expect(app.schedules.apply({ ...fileOf({ theirs: HOURLY }), take_over: true })).rejects.toThrow(
      'tickwell.yaml:4: "theirs" belongs to "billing".',
    );
    const made = await app.schedules.create({ name: "No key", every: "1h", timezone: "UTC", script_id: "job" });
    await app.clock.advance("90m");
    const { next_at } = await app.schedules.get(made.id);
    const request = { name: "shop", content: (await app.schedules.export()).replace(/ {2}theirs:\n( {4}.*\n)+/, "") };
    await expect(app.schedules.apply(request)).rejects.toThrow(/belongs to the console.*--take-over/);
    await app.schedules.apply({ ...request, take_over: true });
    expect(await app.schedules.get("no-key")).toMatchObject({ id: made.id, owner: "shop", next_at, last_run: {} });
  });

  test("lives beside served files, and can't have their name", async () => {
    const app = await openInstance(kind);
    await app.schedules.apply(fileOf({ a: HOURLY }, "scripts: { tell: { type: shell, command: x } }"));
    await app.serveYaml(yamlOf({ b: HOURLY }, "name: host"));
    expect(Object.keys(await app.crons())).toEqual(["a", "b"]);
    expect((await app.scripts.get("tell")).origin).toBe("shop");
    await expect(app.serveYaml(yamlOf({ a: HOURLY }, "name: host"))).rejects.toThrow('"a" belongs to "shop"');
    await expect(app.schedules.apply({ ...fileOf({}), name: "host" })).rejects.toThrow("kept by a running instance");
  });

  test("warns, before it is applied, of a script that leaves while others name it", async () => {
    const app = await openInstance(kind);
    await app.schedules.apply(
      fileOf({ a: HOURLY }, "  b: { every: 1d, script_id: tell }\nscripts: { tell: { type: shell, command: x } }"),
    );
    const warnings = async () =>
      (await app.schedules.apply({ ...fileOf({ a: HOURLY }), dry_run: true, allow_removals: true })).warnings;
    expect(await warnings()).toEqual([]);
    await app.schedule({ key: "theirs", every: "1d", script_id: "tell" });
    expect(await warnings()).toMatchObject([{ message: expect.stringContaining("schedules still name it (1)") }]);
  });

  test("leaves an adopted schedule alone until it is taken over", async () => {
    const app = await openInstance(kind);
    await app.schedules.apply(fileOf({ a: HOURLY }));
    await app.schedules.adopt("a");
    const changed = fileOf({ a: "5 * * * *" });
    expect(await app.schedules.apply(changed)).toMatchObject({ differences: [], warnings: [{ line: 4 }] });
    await app.schedules.apply({ ...changed, take_over: true });
    expect([await app.crons(), (await app.schedules.apply(changed)).warnings]).toEqual([{ a: "5 * * * *" }, []]);
  });

  test("needs a name, a zone, and the permission for each change", async () => {
    const app = await openScheduler(kind, { timezone: undefined });
    const content = "schedules:\n  a: { every: 1h, command: x }\n";
    await expect(app.schedules.apply({ content, timezone: "UTC" })).rejects.toThrow("need an owner");
    app.cluster.settings.timezone_is_set = false;
    await expect(app.schedules.apply({ content, name: "shop" })).rejects.toThrow(/:2: This has no time zone/);
    const timeless = (more = "") => ({
      name: "hooks",
      dry_run: true,
      content: `schedules:\n  hook: { kind: webhook, command: "true" }\n  next: { after: hook, command: "true"${more} }`,
    });
    expect((await app.schedules.apply(timeless())).differences).toHaveLength(2);
    const until = ', wait_for: { command: "true", until: "06:00" }';
    await expect(app.schedules.apply(timeless(until))).rejects.toThrow(/:3: This has no time zone/);
    Object.assign(app.cluster.settings, { timezone_is_set: true, timezone: "Asia/Tokyo" });
    await app.as("scripts").schedules.apply({ content, name: "shop", dry_run: true });
    await expect(app.as("scripts").schedules.apply({ content, name: "shop" })).rejects.toThrow('"create"');
    await app.as("scripts", "create").schedules.apply({ content, name: "shop" });
    expect((await app.schedules.get("a")).timezone).toBe("Asia/Tokyo");
    await expect(
      app.as("scripts", "edit").schedules.apply({ content: "name: shop", allow_removals: true }),
    ).rejects.toThrow('"delete"');
  });

  test("stores nothing if the set has changed since it was shown, but lets time and pauses pass", async () => {
    const app = await openInstance(kind);
    await app.schedules.apply(fileOf({ a: HOURLY }));
    const mine = fileOf({ a: "5 * * * *" });
    const show = async () => (await app.schedules.apply({ ...mine, dry_run: true })).fingerprint;
    const stale = await show();
    await app.schedules.apply(fileOf({ a: HOURLY, b: HOURLY }));
    await expect(app.schedules.apply({ ...mine, expect: stale })).rejects.toMatchObject({ code: "set_changed" });
    const fresh = await show();
    await app.clock.advance("2h");
    await app.schedules.pause("a");
    expect(outline(await app.schedules.apply({ ...mine, expect: fresh }))).toEqual(["change a", "remove b"]);
    expect((await app.schedules.get("a")).state).toBe("paused");
  });
});

test("pipelines that race through different instances leave one file's set, never a mix", async () => {
  const first = await openInstance("postgres");
  const apps = [first, await first.peer("b", scratch()), await first.peer("c", scratch())];
  const sets = apps.map((_, index) => ({ shared: `${index} * * * *`, [`own-${index}`]: HOURLY }));
  await Promise.all(apps.map((app, index) => app.schedules.apply(fileOf(sets[index]))));
  expect(sets).toContainEqual(await first.crons());
});

test.each([
  ["env.PGPASSWORD", "hunter2", "***"],
  ["env.STRIPE_KEY", "hunter2", "***"],
  ["params.sort_key", "age", "age"],
  ["env.PUBLIC_KEY_PASSWORD", "hunter2", "***"],
  ["headers.Authorization", "Bearer hunter2", "***"],
  ["headers.Authorization", "Bearer ${{ secrets.CRM }}", "Bearer ${{ secrets.CRM }}"],
  ["signing_secret", "hunter2", "***"],
  ["tls.key", "hunter2", "***"],
  ["url", "https://me:hunter2@crm/x?api_key=hunter2&page=2", "https://me:***@crm/x?api_key=***&page=2"],
  ["url", "https://hooks.slack.com/services/T0/B0/hunter2", "https://hooks.slack.com/services/***"],
  ["command", "PGPASSWORD='hunter 2' pg_dump --token hunter2 db", "PGPASSWORD=*** pg_dump --token *** db"],
  ["command", 'curl -u me:hunter2 -H "Authorization: Bearer hunter2"', 'curl -u me:*** -H "Authorization: Bearer ***"'],
  ["command", "mysqldump -uroot -phunter2 shop", "mysqldump -uroot -p*** shop"],
  ["command", ["sync", "--password", "hunter2", "--all"], ["sync", "--password", "***", "--all"]],
  ["steps", [{ run: "a", params: { token: "hunter2", day: 1 } }], [{ run: "a", params: { token: "***", day: 1 } }]],
  ["key", "rotate-passwords", "rotate-passwords"],
  ["command", "TOKEN=$TOKEN ./bypass", "TOKEN=$TOKEN ./bypass"],
])("a difference in %s shows %j as %j", (field, value, shown) => {
  expect(shownChange({ field, old: value, new: value })).toEqual({ field, old: shown, new: shown });
});
