import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { scratch } from "../support/databases.ts";
import { isRoot } from "../support/debian.ts";
import { startHttp } from "../support/http.ts";
import { writeFiles } from "../support/server.ts";
import { failure, isAlive, setEnv, setup, shell } from "./harness.ts";

const SERVER = fileURLToPath(new URL("fixtures/server.mjs", import.meta.url));
/** A command's parent is the spawner, whose parent is the runner. */
const RUNNER = "$(cut -d' ' -f4 /proc/$PPID/stat)";
const stubbornUnder = (above: string) => shell(`trap '' TERM HUP; sleep 300 & echo ${above} $$ $!; wait`);
const STUBBORN = stubbornUnder(RUNNER);
const BUSY = {
  type: "module",
  source:
    "export default () => { console.log(process.ppid, process.pid, process.pid); for (const end = Date.now() + 1e5; Date.now() < end; ); }",
};
/** `timeout` moves itself and its command into a process group of their own. */
const REGROUPED = shell(`timeout 200 sh -c "trap '' TERM; echo ${RUNNER} $$ \\$\\$; exec sleep 100"; echo after`);
const PIDS = /(\d+) (\d+) (\d+)\n/;

function startServer(settings: object, through: string[] = []) {
  const server = spawn("env", [...through, process.execPath, SERVER, JSON.stringify(settings)], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void server.kill("SIGKILL"));
  let output = "";
  server.stdout.on("data", (bytes) => {
    output += bytes;
  });
  const closed = once(server, "close");
  return {
    server,
    async pids() {
      await expect.poll(() => output).toMatch(PIDS);
      return (PIDS.exec(output) ?? []).slice(1).map(Number) as [number, ...number[]];
    },
    // The program never closes its executors: it ends only if nothing idle holds it.
    outcome: () => closed.then(() => JSON.parse(output.trimEnd().split("\n").at(-1) ?? "")),
  };
}

test.each([
  ["the server", STUBBORN, true, false],
  ["the runner", STUBBORN, false, true],
  ["both", STUBBORN, true, true],
  ["the spawner and the server", stubbornUnder("$PPID"), true, true],
  ["the runner, over a job with several process groups", REGROUPED, false, true],
  ["both, under a busy module", BUSY, true, true],
])("nothing survives kill -9 of %s", async (_, script, killServer, killRunner) => {
  const { server, pids } = startServer({ script });
  const started = await pids();
  if (killRunner) process.kill(started[0], "SIGKILL");
  if (killServer) server.kill("SIGKILL");
  await expect.poll(() => started.filter(isAlive)).toEqual([]);
});

test("when the runner or the spawner dies its attempts are lost, and it starts again", async () => {
  const { start, run } = setup();
  for (const script of [STUBBORN, stubbornUnder("$PPID")]) {
    const { done, printed } = start(script);
    const pids = await printed(PIDS);
    process.kill(Number(pids[0]), "SIGKILL");
    expect(await done).toMatchObject(failure("lost", "runner"));
    await expect.poll(() => pids.filter(isAlive)).toEqual([]);
  }
  expect(await run(shell("echo again"))).toMatchObject({ status: "success", log: "again\n" });
});

test.each(["tickwell-spawner", "runner/main"])("a command starts alike from %s", async (parent) => {
  const folder = scratch();
  writeFileSync(join(folder, "perl"), "#!/bin/sh\n", { mode: 0o755 });
  if (parent !== "tickwell-spawner") setEnv({ PATH: `${folder}:${process.env.PATH}` });
  const { start, run } = setup();
  expect((await run(shell("cat /proc/$PPID/cmdline"))).log).toContain(parent);

  const signals = await run(shell(["grep", "^Sig[BI]", "/proc/self/status"]));
  expect(signals.log).toBe("SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
  // `ls` has 3 itself. One with a high number may come from whatever started the tests.
  expect((await run(shell(["ls", "/proc/self/fd"]))).log.match(/^\d\d?$/gm)).toEqual(["0", "1", "2", "3"]);
  const { log } = await run(shell("cat /proc/$$/stat /proc/self/oom_score_adj"));
  const [, pid, group, session, score] = /^(\d+) \S+ \S \d+ (\d+) (\d+) .*\n(\d+)/.exec(log) ?? [];
  expect([group, session]).toEqual([pid, pid]);
  expect(Number(score)).toBe(Math.min(Number(readFileSync("/proc/self/oom_score_adj", "utf8")) + 500, 1000));

  const own = await run(shell("sleep 0.05; cat /proc/$PPID/oom_score_adj"));
  expect(own.log).toBe(readFileSync("/proc/self/oom_score_adj", "utf8"));

  const words = ["", "$(exit 1) `exit 1` @{[ exit ]}", "две\nстроки", "0"];
  const print = ["/bin/sh", "-c", 'printf "%s|" "$@" "$PARAM_A" "$PWD"; cat /dev/stdin >/dev/stderr', "sh", ...words];
  expect((await run(shell(print, { cwd: folder, stdin: "in" }), { params: { a: words.join() } })).log).toBe(
    [...words, words.join(), folder, "in"].join("|"),
  );
  expect(await run(shell("kill -ABRT $$", { cwd: folder }))).toMatchObject(failure("unknown", "SIGABRT"));
  expect(await run(shell(["/no/such/program"]))).toMatchObject(failure("unknown", "code 127"));
  expect(await run(shell(["echo", "x".repeat(200_000)]))).toMatchObject(failure("permanent", "too large"));

  // Each is stopped at a later moment of its start.
  for (let turns = 0; turns < 20; turns++) {
    const { abort, done } = start(shell("exec sleep 300"));
    for (let turn = 0; turn < turns ** 2; turn++) await setImmediate();
    abort();
    expect(await done).toMatchObject({ status: "error" });
  }
});

test("commands start although the `perl` on the path never answers", async () => {
  const folder = scratch();
  writeFileSync(join(folder, "perl"), "#!/bin/sh\nsleep 60\n", { mode: 0o755 });
  const { outcome } = startServer({ script: shell("true") }, [`PATH=${folder}:${process.env.PATH}`]);
  expect(await outcome()).toMatchObject({ status: "success" });
});

test.runIf(isRoot)("a root that may not open other users' files still runs their commands", async () => {
  const script = shell("id >/dev/stdout", { user: "nobody", cwd: "/" });
  const { outcome } = startServer({ script }, ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]);
  expect(await outcome()).toMatchObject({ status: "success" });
});

test("a stop ends every process group of the job's session", async () => {
  const polite = setup().start(shell("echo hi; timeout 200 sh -c 'echo $$; exec sleep 100'; echo after"));
  const stubborn = setup({ kill_grace_seconds: 0.1 }).start(REGROUPED);
  const pids = [...(await polite.printed(/(\d+)\n/)), ...(await stubborn.printed(PIDS)).slice(1)];
  polite.abort();
  stubborn.abort();
  await Promise.all([polite.done, stubborn.done]);
  expect(pids.filter(isAlive)).toEqual([]);
});

test("a frozen server's children end with its lease", async () => {
  const { server, pids, outcome } = startServer({ script: STUBBORN, lease_ms: 100 });
  const [, ...children] = await pids();
  await expect.poll(() => children.filter(isAlive)).toEqual([]);
  const thawing = setInterval(() => server.kill("SIGCONT"), 20);
  expect(await outcome().finally(() => clearInterval(thawing))).toMatchObject({
    failure_class: "lost",
    error: { code: "lease_killed" },
  });
});

test("nothing starts on a lapsed lease, until it is renewed or lifted", async () => {
  const { run, executors } = setup();
  for (const renewal of [10 ** 12, null]) {
    executors.keepAlive(0);
    expect(await run(shell("echo ran"))).toMatchObject({ failure_class: "lost", log: "" });
    executors.keepAlive(renewal);
    expect(await run(shell("echo ran"))).toMatchObject({ status: "success" });
  }
});

test("close kills at once, and leaves no files", async () => {
  const { start, run, executors } = setup();
  executors.warm();
  const workspace = dirname((await run(shell('printf %s "$TICKWELL_RESULT"'))).log);
  const { done, printed } = start(STUBBORN);
  const pids = await printed(PIDS);
  expect(existsSync(workspace)).toBe(true);
  await executors.close();
  expect(await done).toMatchObject({ failure_class: "lost" });
  expect(existsSync(workspace)).toBe(false);
  await expect.poll(() => pids.filter(isAlive)).toEqual([]);
});

test("a burst's files are made before it, each for one job, and what is removed meanwhile is not missed", async () => {
  const { run, executors } = setup();
  const workspace = dirname((await run(shell('printf %s "$TICKWELL_RESULT"'))).log);
  const before = readdirSync(workspace);
  const made = () => readdirSync(workspace).filter((name) => !before.includes(name));
  executors.expect(60);
  await expect.poll(() => made().length).toBe(120);
  const stock = made().map((name) => join(workspace, name));
  const burst = (size) => {
    const command = 'ls -A "$TICKWELL_FILES"; echo $TICKWELL_FILES $TICKWELL_RESULT $PARAM_N >>"$TICKWELL_RESULT"';
    return Promise.all(Array.from({ length: size }, (_, n) => run(shell(command), { params: { n } })));
  };
  const used = (await burst(50)).flatMap(({ result, log }, n) => {
    const [folder, file, ...rest] = String(result).trim().split(" ");
    expect([log, rest]).toEqual(["", [String(n)]]);
    return [folder, file];
  });
  expect(new Set(used.filter((path) => stock.includes(path))).size).toBe(100);
  rmSync(workspace, { recursive: true });
  expect(await burst(1)).toMatchObject([{ status: "success", log: "" }]);
  expect(statSync(workspace).mode & 0o777).toBe(0o711);
});

test("floods cost the server little memory", async () => {
  const { url } = await startHttp((response, request) =>
    Readable.from(
      Array(request.url === "/huge" ? 1024 : 1).fill(Buffer.alloc(request.url === "/huge" ? 2 ** 20 : 1, "x")),
    ).pipe(response),
  );
  const connections = { default: join(writeFiles(scratch(), { "rows.db": "" }), "rows.db") };
  const rows =
    "with recursive n(i) as (select 1 union all select i + 1 from n limit 300) select zeroblob(1000000) from n";
  for (const [warm_up, script] of [
    [shell("true"), shell("head -c 1000000000 /dev/zero")],
    [
      { type: "http", url },
      { type: "http", url: `${url}/huge` },
    ],
    [shell("true"), { type: "sql", sql: rows }],
  ]) {
    const { status, grown_mb } = await startServer({ script, warm_up, connections }).outcome();
    expect(status).toBe("success");
    expect(grown_mb).toBeLessThan(50);
  }
});

test("a quiet job ends among floods, which the runner reads within a bound", async () => {
  const { start, run } = setup();
  const runner = Number((await run(shell(`echo ${RUNNER}`))).log);
  const peak_mb = () => Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${runner}/status`, "utf8"))?.[1]) / 1024;
  const before = peak_mb();
  const sizes = Array<number>(100).fill(0);
  const floods = sizes.map((_, n) =>
    start(shell("timeout 60 yes"), {
      write(text) {
        sizes[n] = (sizes[n] ?? 0) + text.length;
      },
    }),
  );
  expect(await run(shell("echo quiet"))).toMatchObject({ status: "success", log: "quiet\n" });
  await expect.poll(() => Math.min(...sizes)).toBeGreaterThanOrEqual(512 * 1024);
  expect((await run(shell("seq 50000"))).log).toHaveLength(288_894);
  for (const flood of floods) flood.abort();
  await Promise.all(floods.map(({ done }) => done));
  expect(peak_mb() - before).toBeLessThan(150);
});
