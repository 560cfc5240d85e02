import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { UsageTally } from "../../src/model/runs/resources.ts";
import { parseScript } from "../../src/model/scripts/check.ts";
import { parseEnvFile } from "../../src/model/scripts/env-file.ts";
import { failure, isAlive, setup, shell } from "./harness.ts";

const MIB = 1024 ** 2;
/** It takes 2 MiB more every 20 ms, up to 200 MiB, and leaves by itself. A newer Perl would share a constant string. */
const EATER = `perl -e 'for (1..100) { push @all, chr($_) x 2**21; select undef, undef, undef, 0.02 } sleep 20'`;

function folderWith(files: Record<string, string | Buffer>) {
  const folder = mkdtempSync(join(tmpdir(), "tickwell-env-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

test("a job that goes on allocating is stopped near its limit, and the jobs beside it go on", async () => {
  const { start, run } = setup();
  const neighbour = start(shell("echo $$; exec sleep 30", { limits: { memory: "32M" } }));
  const [neighbourPid] = await neighbour.printed(/(\d+)\n/);
  const source = `export default async () => {
    for (const all = []; all.length < 100; ) await new Promise((go) => setTimeout(go, 20, all.push(Buffer.alloc(2 ** 22, 1))));
    await new Promise((go) => setTimeout(go, 20_000));
  }`;
  const [eater, module] = await Promise.all([
    run(shell(`setsid ${EATER} & echo $!; wait`, { limits: { memory: "32M" } })),
    run({ type: "module", source, limits: { memory: "160M" } }),
  ]);
  expect(eater).toMatchObject(failure("out_of_memory", "its limit is 32 MiB"));
  expect(eater.error).toMatch(/^Stopped for using [\d.]+ MiB/);
  expect(eater.usage?.peak_memory_bytes).toBeGreaterThan(32 * MIB);
  expect(eater.usage?.peak_memory_bytes).toBeLessThan(150 * MIB);
  await expect.poll(() => isAlive(Number(eater.log))).toBe(false);
  expect(module).toMatchObject(failure("out_of_memory", "its limit is 160 MiB"));
  expect(isAlive(neighbourPid)).toBe(true);
});

test("shared pages count once, usage is seen live, and a SIGKILL from elsewhere is explained", async () => {
  const forks = `$| = 1; $all = "x"; $all x= 40 * 2**20; fork; fork; print getpgrp, "\\n"; sleep 30`;
  const { seen, printed, done } = setup().start(shell(["perl", "-e", forks], { limits: { memory: "64M" } }));
  const [group] = await printed(/(\d+)\n/);
  await expect.poll(() => seen.usage?.peak_memory_bytes).toBeGreaterThan(39 * MIB);
  process.kill(-Number(group), "SIGKILL");
  expect(await done).toMatchObject(failure("unknown", "the usual cause is that the host ran out of memory. Its peak"));
  expect(seen.usage?.peak_memory_bytes).toBeLessThan(50 * MIB);
});

test("processor time includes children that have ended, and the shortest job has figures", async () => {
  const { run } = setup();
  const burn = `perl -e '1 until (times)[0] + (times)[1] >= 0.1'`;
  const { usage } = await run(shell(`${burn}; ${burn}; true`));
  expect(usage?.cpu_ms).toBeGreaterThanOrEqual(190);
  expect(usage?.cpu_ms).toBeLessThan(400);
  const short = (await run(shell("true"))).usage;
  expect(short?.cpu_ms).toBeGreaterThan(0);
  expect(short?.peak_memory_bytes).toBeGreaterThan(0);
  expect(short?.peak_memory_bytes).toBeLessThan(10 * 2 ** 20);
});

test("steps add up their time, and their memory only while they overlap", () => {
  const [tally, first, second, third] = [new UsageTally(), {}, {}, {}];
  expect(tally.total).toBeUndefined();
  tally.note(first, { cpu_ms: 10, peak_memory_bytes: 100 }, false);
  tally.note(second, { cpu_ms: null, peak_memory_bytes: 50 }, true);
  tally.note(first, { cpu_ms: 30, peak_memory_bytes: 120 }, true);
  tally.note(third, { cpu_ms: 5, peak_memory_bytes: 140 }, true);
  expect(tally.total).toEqual({ cpu_ms: 35, peak_memory_bytes: 150 });
  const resumed = new UsageTally(tally.total);
  resumed.note(first, { cpu_ms: 5, peak_memory_bytes: 10 }, true);
  expect(resumed.total).toEqual({ cpu_ms: 40, peak_memory_bytes: 150 });
});

test("a job gets its nice, and the kernel kills it before its runner", async () => {
  const { log } = await setup().run(shell("nice; cat /proc/self/oom_score_adj", { limits: { nice: 19 } }));
  const own = Number(readFileSync("/proc/self/oom_score_adj", "utf8"));
  expect(log).toBe(`19\n${Math.min(own + 500, 1000)}\n`);
});

test("limits are read as people write them, and one that can't be enforced is refused", () => {
  const memoryOf = (memory) => parseScript(shell("true", { limits: { memory } })).limits.memory;
  expect(["512M", "512m", "0.5 GiB", "524288KB", 512 * MIB].map(memoryOf)).toEqual(Array(5).fill(512 * MIB));
  for (const bad of [512, "512", "lots", "-1G", "50%"]) expect(() => memoryOf(bad)).toThrow(/limits.memory.*512M/);
  expect(() => parseScript(shell("true", { limits: { cpus: 1 } }))).toThrow(/limits.cpus: Only a container/);
  expect(() => parseScript({ type: "http", url: "http://a", limits: { memory: "1G" } })).toThrow(/limits/);
});

test("an env_file has systemd's syntax", () => {
  const lines = [
    "\uFEFF# a comment",
    "; another",
    "",
    "  PLAIN =  two words # and no comment  ",
    `INNER=say "hi" $HOME`,
    `SINGLE='a \\n "b"`,
    `c'`,
    `DOUBLE="a \\"b\\" \\$c \\n \\`,
    `d" 'e'`,
    "JOINED=a\\",
    "b\\\\\\ ",
    "export EMPTY=",
    "no assignment",
    "a.b=1",
    "LAST=1",
  ];
  for (const end of ["\n", "\r\n"])
    expect(parseEnvFile(lines.join(end))).toEqual({
      variables: {
        PLAIN: "two words # and no comment",
        INNER: 'say "hi" $HOME',
        SINGLE: 'a \\n "b"\nc',
        DOUBLE: 'a "b" $c \\n de',
        JOINED: "ab\\ ",
        EMPTY: "",
        LAST: "1",
      },
      ignored: [13, 14],
    });
});

test("env files are read at each attempt, win over env, and have their passwords masked", async () => {
  const cwd = folderWith({
    a: "A=first\nB=first\nDB_PASSWORD=hunter22\nTOKEN_TTL=60\nURL=pg://me:swordfish@db/x",
    b: "B=second",
    wide: Buffer.from("A=1", "utf16le"),
  });
  const { run } = setup();
  const script = shell("echo $A $B $DB_PASSWORD $TOKEN_TTL $URL", {
    cwd,
    env: { A: "own" },
    env_file: ["a", "-no", "b"],
  });
  expect((await run(script)).log).toBe("first second *** 60 pg://me:***@db/x\n");
  writeFileSync(join(cwd, "b"), "B=third");
  expect((await run(script)).log).toContain("first third");
  expect(await run({ ...script, env_file: "no" })).toMatchObject(failure("permanent", `env_file ${cwd}/no: ENOENT`));
  for (const env_file of ["wide", "."])
    expect(await run({ ...script, env_file })).toMatchObject(failure("permanent", "plain file of UTF-8 text"));
});
