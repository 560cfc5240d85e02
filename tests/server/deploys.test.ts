import { expect, test } from "vitest";
import { UNNAMED } from "../../src/service/files/ownership.ts";
import { applyFiles } from "../../src/service/files/served.ts";
import { rollbackIsDue } from "../../src/service/files/standing.ts";
import { queryPostgres, scratch } from "../support/databases.ts";
import { openInstance, yamlOf } from "./support.ts";

const [OLD, NEW] = [{ a: "0 * * * *" }, { a: "30 * * * *", b: "0 0 * * *" }];
const CRONTAB = { "shop.crontab": "0 3 * * * /bin/true\n" };

test("new content wins, and an old pod that restarts undoes no deploy", async () => {
  const old = await openInstance("postgres");
  await old.serveYaml(yamlOf(OLD));
  const fresh = await old.peer("b");
  await fresh.serveYaml(yamlOf(NEW));
  expect(await old.crons()).toEqual(NEW);
  expect(await rollbackIsDue(old.engine)).toBe(false);

  await old.stop();
  // Even from another folder: where a pod keeps its files is no part of their content.
  const restarted = await fresh.peer("a", scratch());
  expect((await restarted.serveYaml(yamlOf(OLD))).waiting).toEqual(["shop"]);
  expect(await fresh.crons()).toEqual(NEW);
});

test("a rollback lands when the last new pod has gone", async () => {
  const first = await openInstance("postgres");
  await first.serveYaml(yamlOf(OLD));
  await first.serveYaml(yamlOf(NEW));
  const [second, back] = [await first.peer("b"), await first.peer("c")];
  await second.serveYaml(yamlOf(NEW));
  await back.serveYaml(yamlOf(OLD));

  await first.stop();
  expect(await rollbackIsDue(back.engine)).toBe(false);
  await second.stop();
  expect(await rollbackIsDue(back.engine)).toBe(true);
  await back.serveYaml(yamlOf(OLD));
  expect(await back.crons()).toEqual(OLD);
  expect(await rollbackIsDue(back.engine)).toBe(false);
});

test("an instance whose lease has lapsed holds no content in force", async () => {
  const old = await openInstance("postgres");
  await old.serveYaml(yamlOf(OLD));
  await (await old.peer("b")).serveYaml(yamlOf(NEW));
  await queryPostgres(old.database, "update tickwell.leases set expires_at = 0 where name = 'b'");
  expect(await rollbackIsDue(old.engine)).toBe(true);
});

test("an instance alone can go back to any content at once", async () => {
  const app = await openInstance("postgres");
  for (const crons of [OLD, NEW, OLD, NEW]) {
    await app.serveYaml(yamlOf(crons));
    expect(await app.crons()).toEqual(crons);
  }
});

test("the same files in two folders don't take turns, and the survivor's paths are the ones in force", async () => {
  const file = 'name: shop\nschedules:\n  a: { cron: "0 0 * * *", command: "true" }\n';
  const first = await openInstance("postgres");
  const second = await first.peer("b", scratch());
  for (const app of [first, second, first, second]) await app.serveYaml(file);
  expect(await first.schedules.get("a")).toMatchObject({ version: 1, cwd: first.folder });
  await first.stop();
  expect(await rollbackIsDue(second.engine)).toBe(true);
  await second.serveYaml(file);
  expect((await second.schedules.get("a")).cwd).toBe(second.folder);
});

test("pods that start together store one set", async () => {
  const first = await openInstance("postgres");
  const pods = [first, await first.peer("b", scratch()), await first.peer("c", scratch())];
  const applied = await Promise.all(pods.map((pod) => pod.serveYaml(yamlOf(NEW))));
  expect(applied.map((each) => each.created).sort()).toEqual([0, 0, 2]);
  expect((await first.owned()).map((each) => each.version)).toEqual([1, 1]);
});

test("sets with different names live side by side, and can't take each other's keys", async () => {
  const shop = await openInstance("postgres");
  const billing = await shop.peer("b", scratch());
  await expect(shop.serveYaml(yamlOf(OLD, ""))).rejects.toThrow(/tickwell\.yaml: With PostgreSQL .* --name/);
  await shop.serveYaml(yamlOf(OLD));
  await expect(billing.serveYaml(yamlOf(OLD, "name: billing"))).rejects.toThrow(/:3: "a" belongs to "shop"/);
  await billing.serveYaml(yamlOf({ c: "0 1 * * *" }, "name: billing"));
  await applyFiles(billing.engine, []);
  expect(Object.keys(await shop.crons())).toEqual(["a", "c"]);
});

test("each host's crontab is its own, and is no part of the shared content", async () => {
  const including = { "tickwell.yaml": yamlOf(OLD, "name: shop\ninclude: shop.crontab"), ...CRONTAB };
  const a = await openInstance("postgres");
  const b = await a.peer("b");
  await a.serve(including);
  expect((await b.serve({ ...including, "shop.crontab": "0 4 * * * /bin/true\n" })).waiting).toEqual([]);
  const outline = async () => (await a.owned()).map(({ key, owner, instance }) => [key, owner, instance]);
  expect(await outline()).toEqual([
    ["a", "shop", null],
    ["shop-true@a", "shop@a", "a"],
    ["shop-true@b", "shop@b", "b"],
  ]);
  await b.serveYaml(yamlOf(OLD));
  expect((await outline()).map(([key]) => key)).toEqual(["a", "shop-true@a"]);
});

test("what was served with no name on SQLite passes to its owner in PostgreSQL, with no twins", async () => {
  const app = await openInstance("postgres");
  const copied = await app.schedule([
    { key: "a", cron: "0 * * * *", script_id: "job" },
    { key: "shop-true", cron: "0 3 * * *", command: "/bin/true" },
  ]);
  await queryPostgres(app.database, "update tickwell.schedules set owner = $1 where key <> 'cleanup'", [UNNAMED]);
  await app.serve({ "tickwell.yaml": yamlOf(OLD, "name: shop\ninclude: shop.crontab"), ...CRONTAB });
  expect(await app.owned()).toMatchObject([
    { id: copied[0].id, key: "a", owner: "shop" },
    { id: copied[1].id, key: "shop-true@a", owner: "shop@a", instance: "a" },
  ]);
});

test("an instance that serves another name never lends its scripts/ folder", async () => {
  const project = (name: string) => ({
    "tickwell.yaml": `name: ${name}
scripts: { ${name}-steps: { type: steps, steps: [{ run: report }] } }
schedules:
  ${name}-direct: { cron: "0 * * * *", script_id: report }
  ${name}-nested: { cron: "0 * * * *", script_id: ${name}-steps }
  ${name}-anywhere: { cron: "0 * * * *", command: "true" }`,
    "scripts/report.sh": "#!/bin/sh\n",
  });
  const shop = await openInstance("postgres");
  const billing = await shop.peer("b", scratch());
  await shop.serve(project("shop"));
  await billing.serve(project("billing"));
  await shop.stop();
  await billing.schedules.run("shop-direct");
  await billing.clock.advance("61m");
  const ran = async (key: string) =>
    (await billing.history({ schedule_id: key, status: "success" })).map((run) => run.instance);
  expect(
    await Promise.all(["billing-direct", "billing-nested", "shop-anywhere", "shop-direct", "shop-nested"].map(ran)),
  ).toEqual([["b"], ["b"], ["b"], [], []]);
  expect(JSON.stringify(await billing.schedules.why("shop-nested"))).toContain('serves \\"shop\\"');

  // A worker that serves no name lends its folder to all.
  await (await billing.peer("c", scratch())).serve({
    "tickwell.yaml": "# Only scripts.",
    "scripts/report.sh": "#!/bin/sh\n",
  });
  await billing.clock.advance("1m");
  expect(await ran("shop-direct")).toContain("c");
});

test("a served external job needs no scripts folder, so an instance of another set watches it too", async () => {
  const shop = await openInstance("postgres");
  const billing = await shop.peer("b", scratch());
  await shop.serveYaml('name: shop\nschedules:\n  nas: { cron: "1 11 * * *", external: true }\n');
  await billing.serveYaml(yamlOf({ other: "0 1 * * *" }, "name: billing"));
  await shop.stop();
  await billing.clock.advance("2m");
  expect(await billing.outline({ schedule_id: "nas" })).toEqual(["11:01:00 awaiting"]);
});
