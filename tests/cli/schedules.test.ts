import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/databases.ts";
import { startServer, writeFiles } from "../support/server.ts";
import { cliAt, LATER, sharedServer } from "./support.ts";

const connect = sharedServer({
  "tickwell.yaml": "schedules:\n  filed: {cron: '0 0 29 2 *', command: 'true'}\n",
  "scripts/params": '#!/bin/sh\necho "$TICKWELL_PARAMS"\n',
});

test("add keeps arguments intact, and gives a single one with shell syntax to a shell", async () => {
  const { cli } = await connect();
  writeFiles(cli.folder, { "my job.sh": "#!/bin/sh\n" });
  const commandOf = async (key: string, ...words: string[]) =>
    (await cli.json("add", key, ...LATER, "--", ...words)).command;
  expect(await commandOf("a1", "echo", "$HOME", "", "--lang", "ru")).toEqual(["echo", "$HOME", "", "--lang", "ru"]);
  expect(await commandOf("a2", "echo a | wc -l")).toBe("echo a | wc -l");
  expect(await commandOf("a3", "./my job.sh")).toEqual(["./my job.sh"]);
});

test("add says what is missing or wrong", async () => {
  const { cli } = await connect();
  expect(await cli.badUsage("add", "x", "--", "true")).toContain("Say when it runs");
  expect(await cli.badUsage("add", "x", ...LATER)).toContain("Say what it runs");
  expect(await cli.badUsage("add", "x", ...LATER, "ls", "-l")).toContain("go after --");
  expect(await cli.badUsage("add", "x", "--cron", "61 * * * *", "--", "true")).toContain("cron: Expected minutes");
  expect(await cli.failure("add", "filed", ...LATER, "--", "true")).toContain("filed");
});

test("add warns of a program that isn't there", async () => {
  const { cli } = await connect();
  const remarks = async (key: string) => (await cli.exits(0, ["add", key, ...LATER, "--", "./job.sh"])).err;
  expect(await remarks("absent")).toMatch(/There is no file .*job\.sh/);
  writeFiles(cli.folder, { "job.sh": "#!/bin/sh\n" });
  expect(await remarks("present")).toBe("");
});

test("list tells of a refused file, and of answering for a server other than this folder's", async () => {
  const server = await startServer({ folder: writeFiles(scratch(), { "tickwell.yaml": "name: shop\n" }) });
  const remarks = async (folder: string) => (await cliAt(folder, server.env).exits(0, ["list"])).err;
  const stopped = writeFiles(scratch(), { ".tickwell/server.lock": "" });
  expect(await remarks(stopped)).toContain(`This folder's server is not running. Using the one at ${server.url}`);
  expect(await cliAt(stopped, server.env).failure("pause", "--all")).toContain("Nothing was done");
  const twin = await startServer({ env: { HOME: server.folder } });
  expect(await remarks(server.folder)).toContain(`Using the server at ${server.url} (${server.data_dir}).`);
  await twin.kill();

  writeFiles(server.folder, { "tickwell.yaml": "name: shop\nshedules: {}\n" });
  await expect.poll(server.output).toContain("The change was refused");
  await expect.poll(() => remarks(server.folder)).toMatch(/^! .*tickwell\.yaml:2: shedules: [^\n]*\n$/);
});

test("edit merges params, variables and tags, and sets any field", async () => {
  const { cli } = await connect();
  await cli.out(
    "add",
    "e",
    "--inactive",
    "--daily",
    "9:00",
    "-p",
    "a=1",
    "-e",
    "A=1",
    "--tag",
    "x",
    "--comment",
    "c",
    "--",
    "true",
  );
  const sets = ["preset.time=10:15", "comment=null", "params.a=null", "queue_limit=3"].flatMap((set) => ["--set", set]);
  const edited = await cli.json(
    "edit",
    "e",
    "-p",
    "b=two",
    "-e",
    "B=2",
    "--tag",
    "y",
    "--retries",
    "2",
    ...sets,
    "--",
    "false",
  );
  expect(edited).toMatchObject({
    preset: { time: "10:15" },
    comment: null,
    queue_limit: 3,
    retry_limit: 2,
    tags: ["x", "y"],
  });
  expect([edited.params, edited.env, edited.command]).toEqual([{ b: "two" }, { A: "1", B: "2" }, ["false"]]);
  expect(await cli.json("edit", "e", "--retries", "0")).toMatchObject({ retry_policy: "never", retry_limit: null });
  expect(await cli.out("edit", "e", "--tag", "x")).toBe("Nothing changed.\n");
  expect(await cli.badUsage("edit", "e", "--set", "coment=x")).toContain('Did you mean "comment"?');
  expect(await cli.badUsage("edit", "e")).toContain("Say what to change");
});

test("pause, resume, disable, and why says which it is", async () => {
  const { cli } = await connect();
  await cli.out("add", "отчёт/1", ...LATER, "-z", "Asia/Tokyo", "--", "true");
  const { pause } = await cli.json("pause", "отчёт/1", "--until", "2998-01-01 09:00", "--note", "audit");
  expect(pause).toMatchObject({ until: "2998-01-01T00:00:00.000Z", note: "audit" });
  expect(await cli.out("why", "отчёт/1")).toMatch(/paused/i);
  expect((await cli.json("resume", "отчёт/1")).state).toBe("active");
  expect((await cli.json("disable", "отчёт/1")).state).toBe("inactive");
  const past = await cli.json("why", "отчёт/1", "--at", "2020-01-15 02:30");
  expect(past).toMatchObject({ at: "2020-01-14T17:30:00.000Z", reasons: [{ code: "not_created" }] });
  expect(await cli.failure("restore", "отчёт/1")).toContain("is not deleted");
  expect(await cli.out("changes")).toMatch(/disable +отчёт\/1/);
});

test("why answers about a time that the clock skips, not about the one after the gap", async () => {
  const { cli } = await connect();
  await cli.out("add", "spring", "--cron", "30 2 * 3 *", "-z", "Europe/Berlin", "--", "true");
  const answer = await cli.out("why", "spring", "--at", "29.03.2099 02:30");
  expect(answer).toContain(
    "There is no 2099-03-29 02:30; the first tick after the gap is at 2099-03-29 03:00 (Europe/Berlin).",
  );
});

test("a file's schedule is edited only after it is adopted", async () => {
  const { cli } = await connect();
  expect(await cli.failure("edit", "filed", "--comment", "x")).toContain("tickwell.yaml");
  await cli.out("adopt", "filed");
  expect((await cli.json("edit", "filed", "--comment", "x")).owner).toBe(null);
});

test("users' text can't control the terminal", async () => {
  const { cli } = await connect();
  await cli.out("add", "t\x1b[2J", ...LATER, "--comment", "\x1b]0;x\x07", "--tag", "escapes", "--", "true");
  const shown = (await cli.out("list", "--tag", "escapes")) + (await cli.out("show", "t\x1b[2J"));
  expect(shown).toContain("t\\u001b[2J");
  expect(shown.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
});

test("import shows its plan, is safe to repeat, and export gives it back", async () => {
  const { cli } = await connect();
  writeFiles(cli.folder, { shop: "0 3 29 2 * report.sh\n", bad: "61 * * * * x\n" });
  expect(await cli.out("import", "shop", "--dry-run", "-z", "Asia/Tokyo")).toMatch(
    /\(new, inactive\).*Command +report\.sh.*Asia\/Tokyo.*Next +\w+ \d+-02-29 03:00/s,
  );
  expect((await cli.json("list", "shop")).items).toEqual([]);
  expect(await cli.out("import", "shop", "--activate")).toMatch(/new +active/);
  expect((await cli.json("import", "shop")).schedules).toMatchObject([{ action: "unchanged" }]);
  writeFiles(cli.folder, { "off.yaml": "schedules: {idle: {every: 1d, command: x, is_active: false}}" });
  expect((await cli.exits(0, ["import", "off.yaml"])).err).toContain("--activate");
  expect((await cli.exits(0, ["import", "off.yaml", "--activate"])).err).not.toContain("--activate");
  expect(await cli.failure("import", "bad")).toContain("bad:1: ");

  writeFileSync(join(cli.folder, "all.yaml"), await cli.out("export"));
  expect((await cli.json("check", "all.yaml")).schedules).toContainEqual(
    expect.objectContaining({ command: "report.sh" }),
  );
  expect(JSON.stringify((await cli.json("export")).schedules)).toContain("report.sh");
});

test("list follows the cursors to the end, unless limited", async () => {
  const { cli } = await connect();
  const lines = Array.from(
    { length: 1005 },
    (_, index) => `  many-${index}: {every: 1d, script_id: params, tags: [many]}\n`,
  );
  writeFiles(cli.folder, { "many.yaml": `schedules:\n${lines.join("")}` });
  await cli.out("import", "many.yaml");
  const { items, next_cursor } = await cli.json("list", "--tag", "many");
  expect([new Set(items.map((item: { id: number }) => item.id)).size, next_cursor]).toEqual([1005, null]);
  const few = await cli.exits(0, ["list", "many", "-n", "2"]);
  expect([few.out.trim().split("\n").length, few.err]).toEqual([3, "There are more: raise --limit.\n"]);
});

test("scripts are listed and shown", async () => {
  const { cli } = await connect();
  expect(await cli.out("scripts")).toMatch(/^params +shell/m);
  expect(await cli.out("scripts", "params")).toMatch(/From +.*scripts\/params/);
});
