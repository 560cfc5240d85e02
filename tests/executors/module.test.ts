import { chmodSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readScriptsFolder } from "../../src/executors/index.ts";
import { scratch } from "../support/databases.ts";
import { writeFiles } from "../support/server.ts";
import { failure, isAlive, RUN_ID, setup } from "./harness.ts";

const module = (source: string) => ({ type: "module", source });

async function folderWith(files: Record<string, string>) {
  const root = scratch();
  const folder = writeFiles(join(root, "scripts"), files);
  const tools = setup();
  const read = async () => {
    const found = await readScriptsFolder(folder, tools.executors);
    return { ...found, byId: Object.fromEntries(found.scripts.map((script) => [script.id, script])) };
  };
  const runScript = async (script: object, params = {}) => {
    const { id, source_file, ...definition } = script as Record<string, unknown>;
    return tools.run(definition, { params });
  };
  return { root, folder, read, runScript };
}

test("stored TypeScript gets the context and the environment, in a worker that stays warm", async () => {
  const { run } = setup();
  const script = module(`export default async ({ log, signal, ...rest }: { log: Function; signal: AbortSignal }) => {
    log("a %d", 1); console.error("b"); console.log("c");
    return { ...rest, a: process.env.PARAM_A ?? null, pid: process.pid, big: 5n };
  }`);
  const first = await run(script, { params: { a: 1 } });
  const context = { run_id: RUN_ID, schedule_key: "ночной отчёт", due_at: "2027-01-31T09:00:00.000Z", attempt: 1 };
  expect(first).toMatchObject({ log: "a 1\nb\nc\n", result: { ...context, params: { a: 1 }, a: "1", big: 5 } });
  expect((await run(script)).result).toEqual({ ...(first.result as object), params: {}, a: null });
});

test("every way to fail ends that attempt only", async () => {
  const { run } = setup();
  const script = module(`import { PermanentError, SkipRun, TransientError } from "tickwell";
    const ways = {
      transient() { throw new TransientError("later", { cause: new Error("root cause") }); },
      permanent() { throw new PermanentError("never"); },
      skip() { throw new SkipRun("nothing to do"); },
      plain() { throw new Error("oops"); },
      exit() { console.log("x".repeat(200000), "bye"); process.exit(0); },
      stray: () => new Promise(() => setTimeout(() => { throw new Error("stray"); })),
      fine: () => "fine",
    };
    export default ({ params }) => ways[params.way]();`);
  const by = (way: string) => run(script, { params: { way } });
  expect(await by("transient")).toMatchObject(failure("transient", "Caused by: Error: root cause"));
  expect(await by("permanent")).toMatchObject(failure("permanent", "never"));
  expect(await by("skip")).toMatchObject({ status: "skipped", message: "nothing to do" });
  expect(await by("plain")).toMatchObject(failure("unknown", "Error: oops\n    at "));
  expect(await by("exit")).toMatchObject({ ...failure("unknown", "code 0"), log: `${"x".repeat(200000)} bye\n` });
  expect(await by("stray")).toMatchObject(failure("unknown", "stray"));
  expect(await by("fine")).toMatchObject({ status: "success", result: "fine" });
});

test("the JSON Schema in a stored module's source checks its params, and fills in defaults", async () => {
  const { run } = setup();
  const script = module(`import { defineScript } from "tickwell";
    const params = { type: "object", required: ["user"], properties: { days: { default: 3 } } };
    export default defineScript({ params, run: ({ params }) => params });`);
  expect(await run(script)).toMatchObject(failure("permanent", "params.user: Is required."));
  expect((await run(script, { params: { user: 7 } })).result).toEqual({ user: 7, days: 3 });
});

const SPIN = "for (const end = Date.now() + 1e5; Date.now() < end; );";

test.each([
  ["a busy loop, at once", `({ log }) => { log(process.pid); ${SPIN} }`, 3600, ""],
  ["a busy loop that holds the signal, after the grace", `({ log, signal }) => { log(process.pid); ${SPIN} }`, 0.1, ""],
  [
    "a script that winds up by itself",
    '({ log, signal }) => new Promise((done) => { signal.onabort = () => done(log("tidied")); log(process.pid); })',
    3600,
    "tidied\n",
  ],
])("a stop ends %s", async (_, source, kill_grace_seconds, lastWords) => {
  const { abort, done, printed, seen } = setup({ kill_grace_seconds }).start(module(`export default ${source}`));
  const [pid] = await printed(/(\d+)\n/);
  abort();
  await done;
  expect([isAlive(pid), seen.log]).toEqual([false, `${pid}\n${lastWords}`]);
});

test("a module gets Tickwell's zod, unless it has one of its own", async () => {
  const source = 'import { z } from "zod"; export default () => z.own ?? z.coerce.number().parse("7");';
  const { root, read, runScript } = await folderWith({ "own.ts": source });
  writeFiles(root, { "node_modules/zod/index.js": "exports.z = { own: 1 };" });
  expect(await runScript((await read()).byId.own)).toMatchObject({ status: "success", result: 1 });
  expect(await runScript(module(source))).toMatchObject({ status: "success", result: 7 });
});

test("a folder's modules and executables are found, described and run", async () => {
  const { root, read, runScript } = await folderWith({
    "reports/daily.ts": `import { defineScript } from "tickwell";
      import { z } from "zod";
      export default defineScript({ title: "Daily", timeout_seconds: 5,
        params: z.object({ days: z.number().default(7).transform((days) => days * 24) }),
        run: ({ params }) => [params.days, process.cwd()] });`,
    "plain.mjs": 'import { SkipRun } from "tickwell"; await null; export default () => { throw new SkipRun("no"); }',
    "old.js": "module.exports = () => 'common';",
    "backup.sh": "#!/bin/sh\npwd",
    "_helper.ts": "throw new Error()",
    "_lib/more.ts": "",
    ".hidden.ts": "",
    "types.d.ts": "",
    "README.md": "",
  });
  symlinkSync(".", join(root, "scripts/loop"));
  const { byId, problems, duplicates } = await read();
  expect([Object.keys(byId), problems, duplicates]).toEqual([["backup", "old", "plain", "reports/daily"], [], []]);
  const daily = { ...byId["reports/daily"] };
  expect(daily).toMatchObject({
    title: "Daily",
    timeout_seconds: 5,
    params: { properties: { days: { type: "number" } } },
  });
  expect((await runScript(daily)).result).toEqual([168, root]);
  expect(await runScript(daily, { days: "x" })).toMatchObject(failure("permanent", "params.days"));
  expect(await runScript({ ...byId.plain })).toMatchObject({ status: "skipped" });
  expect((await runScript({ ...byId.old })).result).toBe("common");
  expect((await runScript({ ...byId.backup })).log).toBe(`${root}\n`);
});

test("an executable Node program is a command, and reading the folder doesn't run it", async () => {
  const { root, folder, read, runScript } = await folderWith({
    "program.cjs": `#!${process.execPath}\nrequire("node:fs").appendFileSync("ran", "x")`,
    "both.mjs": "#!/usr/bin/env node\nexport default () => 1",
  });
  for (const name of ["program.cjs", "both.mjs"]) chmodSync(join(folder, name), 0o755);
  const { byId, problems } = await read();
  expect([byId.program.type, byId.both.type, problems]).toEqual(["shell", "module", []]);
  expect(await runScript(byId.program)).toMatchObject({ status: "success" });
  expect(readFileSync(join(root, "ran"), "utf8")).toBe("x");
});

test("broken modules stay listed, and duplicates name both files", async () => {
  const { folder, read, runScript } = await folderWith({
    "a.mjs": "export default () => 1",
    "a.sh": "#!/bin/sh",
    "empty.mjs": "export const x = 1",
    "exits.mjs": "process.exit(3)",
    "forgot.sh": "echo",
    "option.mjs": "export default { timeout_second: 5, run() {} }",
    "syntax.ts": "export default (",
  });
  const { byId, problems, duplicates } = await read();
  expect(Object.keys(byId)).toEqual(["a", "empty", "exits", "option", "syntax"]);
  expect(duplicates.map(({ text }) => text.en)).toEqual([expect.stringMatching(/a\.mjs and in .*a\.sh/)]);
  expect(problems.map(({ text }) => text.en)).toEqual(
    ["default export", "code 3", "chmod", '"timeout_seconds"', "Unexpected token"].map((words) =>
      expect.stringContaining(words),
    ),
  );
  expect(await runScript({ ...byId.syntax })).toMatchObject(failure("unknown", "Unexpected token"));
  writeFiles(folder, { "syntax.ts": "export default () => 'mended'" });
  expect((await runScript({ ...byId.syntax })).result).toBe("mended");
});

test("a changed module or helper is picked up by the next run", async () => {
  const main = (n: number) => `import a from "./_a.mjs"; import b from "../b.ts"; export default () => [${n}, a, b]`;
  const { folder, read, runScript } = await folderWith({
    "main.ts": main(1),
    "_a.mjs": "export default 1",
    "../b.ts": "export default 1 as number",
  });
  const { byId } = await read();
  for (const [change, result] of [
    [{}, [1, 1, 1]],
    [{ "main.ts": main(20) }, [20, 1, 1]],
    [{ "_a.mjs": "export default 30" }, [20, 30, 1]],
    [{ "../b.ts": "export default 40" }, [20, 30, 40]],
  ] as const) {
    writeFiles(folder, change);
    expect((await runScript({ ...byId.main })).result).toEqual(result);
  }
});

test("a missing folder is empty", async () => {
  expect(await (await folderWith({})).read()).toMatchObject({ scripts: [], problems: [], duplicates: [] });
});
