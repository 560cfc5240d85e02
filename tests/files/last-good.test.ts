import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cliAt } from "../cli/support.ts";
import { scratch } from "../support/databases.ts";
import { spawnServer, startServer, writeFiles } from "../support/server.ts";

const fileOf = (key: string) => `settings: { data_dir: kept, concurrency: 7 }
include: more
schedules: { ${key}: { cron: "0 0 29 2 *", command: "true" } }
`;

test("after a typo and a reboot the last good files run, even if the broken one names the data folder", async () => {
  const folder = writeFiles(scratch(), {
    "tickwell.yaml": fileOf("a"),
    "more/b.yaml": 'schedules: { b: { every: 9d, command: "true" } }',
  });
  const options = { folder, data_dir: null, env: { TICKWELL_TOKEN: "a-token-of-our-own-choosing" } };
  const keysOf = async ({ api }) => (await api("/schedules")).items.flatMap((each) => (each.owner ? each.key : []));
  const errorsOf = async ({ api }) => (await api("/instances")).items[0].file_errors;

  const first = await startServer(options);
  await first.api("/schedules", { key: "mine", every: "9d", command: "true" });
  writeFiles(folder, { "tickwell.yaml": fileOf("c") });
  await expect.poll(() => keysOf(first)).toEqual(["b", "c"]);
  await first.kill("SIGINT");
  const copies = join(folder, "kept/last-good");
  expect(readdirSync(copies).map((name) => statSync(join(copies, name)).mode & 0o777)).toEqual([0o600, 0o600, 0o600]);

  // One that only the database can refuse.
  writeFiles(folder, { "tickwell.yaml": fileOf("mine") });
  const second = await startServer(options);
  expect([await keysOf(second), await errorsOf(second)]).toMatchObject([["b", "c"], [{ line: 3 }]]);
  await second.kill("SIGINT");

  writeFiles(folder, { "tickwell.yaml": "settings: { data_dir: [" });
  expect((await cliAt(folder).terminal(["serve", "--port", "0"]).ended).code).toBe(1);
  expect(await spawnServer({ ...options, args: ["other.yaml"] }).exited).toBe(1);
  const third = await startServer(options);
  expect((await third.api("/instances")).items[0]).toMatchObject({
    concurrency: 7,
    file_errors: [{ file: "tickwell.yaml" }],
  });
  expect([await keysOf(third), (await third.api("/schedules/c")).cwd]).toEqual([["b", "c"], folder]);
  expect(JSON.stringify((await third.api("/overview")).attention)).toContain("tickwell.yaml");

  writeFiles(folder, { "tickwell.yaml": `${fileOf("d")}# Mended.` });
  await expect.poll(async () => [await keysOf(third), await errorsOf(third)]).toEqual([["b", "d"], []]);
});
