import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { expect, test } from "vitest";
import { buildProgram } from "../../src/cli/program.ts";
import { settingsInput } from "../../src/model/cluster/settings.ts";
import { scratch } from "../support/databases.ts";
import { writeFiles } from "../support/server.ts";
import { cliAt } from "./support.ts";

test("every command's help has an example, and every example's flags exist", async () => {
  const walk = (command: Command): Command[] => [command, ...command.commands.flatMap(walk)];
  const commands = walk(await buildProgram());
  expect(commands.length).toBeGreaterThan(40);
  for (const command of commands) {
    const pieces: string[] = [];
    command.configureOutput({ writeOut: (text) => pieces.push(text) }).outputHelp();
    const examples = pieces.join("").match(/^ {2}\$ tickwell .*/gm) ?? [];
    expect(examples.length, command.name()).toBeGreaterThan(0);
    if (command.commands.length > 0 || ["serve", "agent"].includes(command.name())) continue;
    const used = examples.flatMap((line) => line.replace(/ -- .*/, "").match(/(?<= )--?[a-z][a-z-]*/g) ?? []);
    expect(command.options.flatMap((option) => [option.long, option.short])).toEqual(expect.arrayContaining(used));
  }
});

test("serve has a flag for every setting, and refuses a bad value", async () => {
  const cli = cliAt();
  const help = await cli.out("help", "serve", "--all");
  for (const name of settingsInput.keyof().options)
    expect(help).toMatch(new RegExp(`--(no-)?${name.replaceAll("_", "-")} `));
  expect(await cli.badUsage("serve", "--port", "http")).toContain("port: Expected a number");
  expect(await cli.failure("serve", "nothing.yaml")).toContain("nothing.yaml: There is no such file");
});

test("typos get a suggestion", async () => {
  const cli = cliAt();
  expect(await cli.badUsage("lsit")).toContain("Did you mean list?");
  expect(await cli.badUsage("runs", "--stauts", "error")).toContain("Did you mean --status?");
  expect(await cli.badUsage("preview", "5m", "-z", "Europe/Berln")).toContain('Did you mean "Europe/Berlin"?');
});

test("init writes files that check accepts, and never overwrites", async () => {
  const cli = cliAt(writeFiles(scratch(), { "scripts/hello.ts": "mine" }));
  expect(await cli.out("init")).toBe("Created tickwell.yaml.\nKept scripts/hello.ts, which was already there.\n");
  expect(readFileSync(join(cli.folder, "scripts/hello.ts"), "utf8")).toBe("mine");
  expect(await cli.out("check")).toMatch(/Timing +Every minute \(UTC\).*No errors\. Schedules: 2/s);
});

test("preview points out a clock change", async () => {
  const shown = await cliAt().out("preview", "30 2 * * *", "-z", "Europe/Berlin", "--from", "2027-03-27", "-n", "2");
  expect(shown.split("\n")).toEqual([
    "Every day at 02:30 (Europe/Berlin)",
    "",
    "LOCAL TIME                      WHEN       UTC                  NOTE",
    "Sat 2027-03-27 02:30:00 +01:00  in 2h 30m  2027-03-27 01:30:00",
    "Sun 2027-03-28 03:00:00 +02:00  in 1d 2h   2027-03-28 01:00:00  Moved from 02:30: clocks go forward from 02:00 to 03:00.",
    "",
  ]);
});

test.each([
  [["90s"], "2027-01-15T00:01:30"],
  [["--daily", "9:00"], "2027-01-15T09:00:00"],
  [["--weekly", "sat-mon,wed 09:00"], "2027-01-16T09:00:00"],
  [["--monthly", "1,last 09:00"], "2027-01-31T09:00:00"],
  [["--mask", "hours=9-18/2 minutes=5", "--window", "10:00-12:00"], "2027-01-15T11:05:00"],
  [["--once", "2027-02-01 08:00"], "2027-02-01T08:00:00"],
])("preview %j", async (timing, first) => {
  expect((await cliAt().json("preview", ...timing, "--from", "2027-01-15")).preview[0]).toBe(`${first}.000Z`);
});

test("preview plays a downtime, warns, and refuses what can't tick", async () => {
  const cli = cliAt();
  const played = await cli.json(
    "preview",
    "5m",
    "--missed",
    "last",
    "--last-tick",
    "11:00",
    "--from",
    "2027-01-15 11:28",
  );
  expect(played.catch_up).toEqual(["2027-01-15T11:25:00.000Z"]);
  expect((await cli.exits(0, ["preview", "* 2 * * *"])).err).toContain("ticks every minute");
  expect(await cli.badUsage("preview", "0 0 30 2 *")).toContain("never ticks");
  expect(await cli.badUsage("preview")).toContain("Give one timing");
});

test("the language follows LANG, and --lang wins", async () => {
  const cli = cliAt().with({ LANG: "ru_RU.UTF-8" });
  expect(await cli.out("preview", "5m")).toMatch(/^Каждые 5 мин.*через/s);
  expect(await cli.out("preview", "5m", "--lang", "en")).toMatch(/^Every 5 min/);
});

test("check gives each schedule's fields and ticks, in the zone asked for", async () => {
  const cli = cliAt(writeFiles(scratch(), { jobs: "30 2 * * * backup.sh\n" }));
  const checked = await cli.json("check", "jobs", "--timezone", "Asia/Tokyo", "--from", "2027-01-15T00:00:00Z");
  expect(checked).toMatchObject({
    schedules: [{ command: "backup.sh", preset: { cron: "30 2 * * *" }, timezone: "Asia/Tokyo", line: 1 }],
    scripts: [],
  });
  expect(checked.schedules[0].preview[0]).toBe("2027-01-15T17:30:00.000Z");
  expect(checked.warnings).toContainEqual({ file: "jobs", line: null, message: expect.stringContaining("Asia/Tokyo") });
});

test("check lists every error with its line, a clash with the scripts folder too", async () => {
  const files = {
    jobs: "61 * * * * a\n* 25 * * * b\n",
    "t.yaml": "scripts:\n  a: {type: shell, command: x}\n",
    "scripts/a.js": "",
  };
  const cli = cliAt(writeFiles(scratch(), files));
  expect(await cli.failure("check", "jobs")).toMatch(/^jobs:1: .*\njobs:2: .*\nerror: Errors found: 2/);
  expect(JSON.parse((await cli.exits(1, ["check", "t.yaml", "--json"])).out).errors).toHaveLength(1);
});

test("check warns of a mistyped script, and of one that can't be executed", async () => {
  const files = {
    "tickwell.yaml": "schedules:\n  a: {every: 1h, script_id: helo}\n  b: {every: 1h, script_id: tickwell/cleanup}\n",
    "scripts/hello.js": "",
    "scripts/plain.sh": "true\n",
  };
  expect((await cliAt(writeFiles(scratch(), files)).json("check")).warnings).toMatchObject([
    { file: expect.stringContaining("plain.sh"), message: expect.stringContaining("chmod +x") },
    { file: "tickwell.yaml", line: 2, message: expect.stringMatching(/"helo".*Did you mean "hello"/) },
  ]);
});

test("check warns once of a mistyped connection", async () => {
  const query = "{kind: query, preset: {connection: shpo, sql: x}, command: x}";
  const yaml = `connections: {shop: a.db}
scripts: {tidy: {type: sql, sql: x}, fine: {type: sql, connection: shop, sql: x}}
schedules: {a: ${query}, b: ${query}}`;
  expect((await cliAt(writeFiles(scratch(), { "tickwell.yaml": yaml })).json("check")).warnings).toMatchObject([
    { line: 3, message: expect.stringMatching(/"shpo".*Did you mean "shop"/) },
    { line: 2, message: expect.stringContaining('"default"') },
  ]);
});

test("a closed pipe ends a command quietly", async () => {
  const { child, ended } = cliAt().start("preview", "1s", "-n", "1000");
  child.stdout.destroy();
  expect(await ended).toMatchObject({ code: 0, err: "" });
});

test("a terminal gets colour unless NO_COLOR is set, and lines that fit", async () => {
  const cli = cliAt();
  const args = ["preview", "5m", "-z", "Europe/Berlin"];
  expect((await cli.terminal(args).ended).out).toContain("\x1b[1mEvery 5 min");
  const { out } = await cli.terminal(args, { NO_COLOR: "1" }).ended;
  expect(out).not.toContain("\x1b");
  expect(Math.max(...out.split("\r\n").map((line) => line.length))).toBeLessThanOrEqual(60);
});
