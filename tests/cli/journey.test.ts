import { expect, test } from "vitest";
import { scratch } from "../support/databases.ts";
import { startServer, writeFiles } from "../support/server.ts";
import { cliAt, LATER } from "./support.ts";

test("a new user gets from nothing to a job with its history, by commands alone", async () => {
  const home = cliAt();
  expect(await home.failure("list")).toContain("Start one with `tickwell serve`");
  await home.out("init");
  const server = await startServer({ folder: home.folder, data_dir: null });
  await home.out("add", "greet", ...LATER, "--script", "hello", "--param", "name=Ada");
  expect(await home.out("run", "greet", "--wait")).toBe("Hello, Ada!\n");

  const folder = writeFiles(scratch(), { "backup.sh": '#!/bin/sh\necho "$PWD: $1"\n' });
  const cli = cliAt(folder, { ...server.env, TZ: "Europe/Berlin" });
  expect(await cli.out("add", "backup", ...LATER, "--", "./backup.sh", "two words")).toMatch(
    /^Added backup.*Europe\/Berlin/s,
  );
  expect(await cli.out("list")).toMatch(/\d +backup +active/);

  expect(await cli.out("run", "backup", "--wait")).toBe(`${folder}: two words\n`);
  expect(await cli.out("logs", "backup")).toBe(`${folder}: two words\n`);
  expect(await cli.out("runs", "backup")).toMatch(/\d +success .* manual/);

  expect(await cli.out("edit", "backup", "--timeout", "1h")).toMatch(/timeout_seconds +— → 3600/);
  await cli.out("edit", "backup", "--timeout", "2h");
  expect(await cli.out("changes", "backup")).toMatch(/admin +edit +timeout_seconds: 3600 → 7200/);

  await cli.out("rm", "backup");
  expect(await cli.out("list")).not.toContain("backup");
  expect(await cli.out("list", "--state", "deleted")).toContain("backup");
  expect((await cli.exits(0, ["restore", "backup"])).err).toContain("tickwell enable backup");
  await cli.out("enable", "backup");
  expect(await cli.out("show", "backup")).toMatch(/State +active.*success/s);

  await cli.out("edit", "backup", "--every", "1s");
  const ticked = async () => (await server.api("/runs?schedule_id=backup&status=success")).items[0].trigger;
  await expect.poll(ticked).toBe("schedule");
  expect(await server.kill()).toBe(0);
});
