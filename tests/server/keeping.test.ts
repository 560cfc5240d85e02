import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { followedClock } from "../../src/model/cluster/clock.ts";
import { isAlive } from "../executors/harness.ts";
import { ENGINES, freshDatabase, scratch } from "../support/databases.ts";
import { startHttp } from "../support/http.ts";
import { keepersIn, MAIN, type Server, spawnServer, startServer, writeFiles } from "../support/server.ts";

const until = (file: string) => `for i in $(seq 2400); do [ -e ${file} ] && break; sleep 0.05; done`;
const job = (name: string) => `echo $$ > ${name}.pid; echo before; ${until("go")}; echo after`;

const files = (url: string) => ({
  "tickwell.yaml": `name: shop
settings: { kill_grace_seconds: 1 }
scripts:
  first: { type: shell, command: '${job("steps")}' }
  call: { type: http, url: "${url}", expect: response.status == 200 }
  all: { type: steps, steps: [{ run: first }, { run: call }, { run: sum }] }
schedules:
  command: { cron: "0 0 29 2 *", command: '${job("command")}; exit 3' }
  module: { cron: "0 0 29 2 *", script_id: wait }
  steps: { cron: "0 0 29 2 *", script_id: all }
  endless: { cron: "0 0 29 2 *", command: 'echo $$ > endless.pid; ${until("never")}' }
  limited: { cron: "0 0 29 2 *", timeout_seconds: 2, command: 'echo $$ > limited.pid; ${until("never")}' }
  daemon: { kind: on_start, command: 'echo $$ >> daemon.pid; ${until("go")}' }
`,
  "scripts/sum.ts": "export default () => 1 + 2;",
  "scripts/wait.ts": `import { existsSync, writeFileSync } from "node:fs";
export default async ({ log }) => {
  writeFileSync("module.pid", String(process.pid));
  log("before");
  for (let i = 0; i < 2400 && !existsSync("go"); i++) await new Promise((done) => setTimeout(done, 50));
  log("after");
  return "done";
};`,
});

/** Runs schedules by hand, and waits until their processes have begun. */
async function begin(server: Server, ...keys: string[]) {
  const runs: Record<string, { path: string; pid: number }> = {};
  for (const key of keys) {
    const { id } = await server.api(`/schedules/${key}/run`, {});
    const pid = () => Number(readFileSync(join(server.folder, `${key}.pid`), "utf8"));
    await expect.poll(pid).toBeGreaterThan(0);
    runs[key] = { path: `/runs/${id}`, pid: pid() };
  }
  return runs;
}

/** A copy of the package, as npm would install it. */
function install(folder: string) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  cpSync(join(MAIN, "../.."), join(folder, "dist"), {
    recursive: true,
    filter: (path) => !/console$|\.d\.ts$|\.map$/.test(path),
  });
  cpSync(join(MAIN, "../../../package.json"), join(folder, "package.json"));
  symlinkSync(join(MAIN, "../../../node_modules"), join(folder, "node_modules"));
  return join(folder, "dist/cli/main.js");
}

describe.each(ENGINES)("on %s", (kind) => {
  test("jobs go on through SIGTERM, an upgrade and kill -9, with one attempt and a whole log", async () => {
    let calls = 0;
    const { url } = await startHttp((response) => response.end(String(++calls)));
    const installed = join(scratch(), "tickwell");
    // A socket's address can't be this long.
    const folder = writeFiles(join(scratch(), "deep".repeat(25)), files(url));
    const options = { folder, main: install(installed), database: await freshDatabase(kind) };
    const first = await startServer(options);
    const { command, module, steps, endless, limited } = await begin(
      first,
      "command",
      "module",
      "steps",
      "endless",
      "limited",
    );

    expect(await first.kill("SIGTERM")).toBe(0);
    const [keeper] = keepersIn(folder);
    expect(first.output().trim().split("\n").at(-1)).toMatch(
      new RegExp(`still going: .*command #\\d+.*kill ${keeper}"`),
    );
    await expect.poll(() => isAlive(limited.pid)).toBe(false);

    install(installed);
    const second = await startServer(options);
    expect(await second.api("/schedules/command/run", {})).toMatchObject({ status: "skipped" });
    await second.api(`${endless.path}/cancel`, {});
    await expect.poll(() => second.api(endless.path)).toMatchObject({ status: "cancelled" });
    expect(isAlive(endless.pid)).toBe(false);
    await expect.poll(() => second.api(limited.path)).toMatchObject({ status: "timeout", attempt: 1 });
    expect(second.output()).not.toContain("was lost");
    expect(readFileSync(join(folder, "daemon.pid"), "utf8")).toMatch(/^\d+\n$/);

    // All of them end while no server runs, and then no process is left.
    await second.kill("SIGKILL");
    writeFiles(folder, { go: "" });
    await expect.poll(() => keepersIn(folder)).toEqual([]);
    const away_until = Date.now();
    const third = await startServer(options);
    const ended = await Promise.all([command, module, steps].map(({ path }) => third.api(path)));
    expect(ended.map((run) => [run.status, run.attempts.length])).toEqual([
      ["error", 1],
      ["success", 1],
      ["success", 1],
    ]);
    expect(ended[0].attempts[0].error).toContain("code 3");
    expect(ended[1].result).toBe("done");
    expect(ended[2].steps).toMatchObject([{ status: "success" }, { status: "success" }, { result: 3 }]);
    expect(calls).toBe(1);
    for (const run of ended) {
      expect(Date.parse(run.ended_at)).toBeLessThanOrEqual(away_until);
      expect(await third.api(`/runs/${run.id}/log`)).toBe("before\nafter\n");
    }
    await expect.poll(async () => (await third.api("/runs?status=queued,running")).items).toEqual([]);
    expect(await third.kill("SIGTERM")).toBe(0);
    await expect.poll(() => keepersIn(folder)).toEqual([]);
    expect(readdirSync(join(third.data_dir, "kept"))).toEqual([]);
  });
});

describe.each(ENGINES)("a data folder, on %s", (kind) => {
  test("that is renamed or moved across a restart keeps its jobs, and a copy refuses to start beside them", async () => {
    const folder = writeFiles(scratch(), files("http://127.0.0.1:1"));
    const database = await freshDatabase(kind);
    const at = (name: string) => ({ folder, database, data_dir: join(folder, name) });
    const first = await startServer(at("one"));
    const { endless, module } = await begin(first, "endless", "module");
    await first.kill("SIGTERM");

    // This leaves sockets out, and a move to another disk leaves them dead.
    const copy = (from: string, to: string) =>
      cpSync(join(folder, from), join(folder, to), { recursive: true, filter: (path) => !path.endsWith(".sock") });
    copy("one", "two");
    const refused = spawnServer(at("two"));
    expect([await refused.exited, refused.output()]).toEqual([
      1,
      expect.stringContaining("whose jobs are still running"),
    ]);
    rmSync(join(folder, "one"), { recursive: true });
    const second = await startServer(at("two"));
    await second.api(`${endless.path}/cancel`, {});
    await expect.poll(() => second.api(endless.path)).toMatchObject({ status: "cancelled" });
    expect(isAlive(endless.pid)).toBe(false);
    await second.kill("SIGKILL");

    renameSync(join(folder, "two"), join(folder, "three"));
    writeFiles(folder, { go: "" });
    await expect.poll(() => keepersIn(folder)).toEqual([]);
    const third = await startServer(at("three"));
    expect(await third.api(module.path)).toMatchObject({ status: "success", attempt: 1, result: "done" });
    expect(await third.api(`${module.path}/log`)).toBe("before\nafter\n");
  });
});

test("a running server's copied data folder takes nothing from it, under another name or its own", async () => {
  const folder = writeFiles(scratch(), files("http://127.0.0.1:1"));
  const options = { folder, database: await freshDatabase("postgres") };
  const original = await startServer({ ...options, args: ["--instance-id=a"] });
  const { module } = await begin(original, "module");
  const clones = ["a", "b"].map((name) => {
    execFileSync("cp", ["-a", original.data_dir, join(folder, name)]);
    return startServer({ ...options, data_dir: join(folder, name), args: [`--instance-id=${name}`] });
  });
  await Promise.all(clones);
  expect((await original.api("/instances")).items.map((each) => each.status)).toEqual(["up", "up", "up"]);
  writeFiles(folder, { go: "" });
  await expect.poll(() => original.api(module.path)).toMatchObject({ status: "success", attempt: 1 });
});

test("while the package's files are gone or broken a run waits, and /readyz says why", async () => {
  const installed = join(scratch(), "tickwell");
  const server = await startServer({ main: install(installed) });
  const ready = async () => (await fetch(`${server.url}/readyz`)).json();
  await server.api("/schedules", { key: "job", cron: "0 0 29 2 *", command: "true" });
  for (const [part, cause] of [
    ["dist/commonjs/server-keeper-main.cjs", "Cannot find module"],
    ["dist", "files of the Tickwell package are gone"],
  ]) {
    renameSync(join(installed, part), join(installed, "away"));
    const path = `/runs/${(await server.api("/schedules/job/run", {})).id}`;
    await expect.poll(ready).toMatchObject({ ready: false, keeper_problem: expect.stringContaining(cause) });
    await expect.poll(() => server.api(path)).toMatchObject({ status: "queued", attempts: [] });
    renameSync(join(installed, "away"), join(installed, part));
    await expect.poll(() => server.api(path)).toMatchObject({ status: "success", attempt: 1 });
    expect(await ready()).toMatchObject({ ready: true });
  }
});

test("the database's time goes on in a keeper or an agent when the host's clock is set back, or the host sleeps", () => {
  vi.useFakeTimers({ toFake: ["Date", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const [clock, HOUR] = [followedClock(), 3_600_000];
  clock.set(1000);
  vi.setSystemTime(Date.now() - 2 * HOUR);
  vi.advanceTimersByTime(500);
  expect(clock.now()).toBe(1500);
  clock.set(2000);
  vi.setSystemTime(Date.now() + HOUR);
  expect(clock.now()).toBe(2000 + HOUR);
});

test("the process that the last line names stops the work, and a keeper that dies takes its jobs with it", async () => {
  const options = { folder: writeFiles(scratch(), files("http://127.0.0.1:1")) };
  const first = await startServer(options);
  const { endless } = await begin(first, "endless");
  await first.kill("SIGTERM");
  process.kill(Number(/kill (\d+)/.exec(first.output())?.[1]), "SIGTERM");
  await expect.poll(() => keepersIn(options.folder)).toEqual([]);
  expect(isAlive(endless.pid)).toBe(false);

  const second = await startServer(options);
  expect((await second.api(endless.path)).attempts).toMatchObject([{ failure_class: "lost" }]);
  const { command } = await begin(second, "command");
  process.kill(keepersIn(options.folder)[0], "SIGKILL");
  await expect.poll(() => second.api(command.path)).toMatchObject({ attempts: [{ failure_class: "lost" }] });
  expect(isAlive(command.pid)).toBe(false);
  writeFiles(options.folder, { go: "" });
  const { steps } = await begin(second, "steps");
  await expect.poll(() => second.api(`${steps.path}/log`)).toBe("before\nafter\n");
});

test("large logs take turns on their way from the keeper, and each arrives with its head and its tail", async () => {
  const { api } = await startServer();
  const manual = { kind: "manual", timezone: "UTC" };
  await api("/schedules", { ...manual, key: "quiet", command: "true" });
  const floods = Array.from({ length: 30 }, (_, n) => `flood-${n}`);
  for (const key of floods) await api("/schedules", { ...manual, key, command: "seq 300000; echo last" });
  const ids = await Promise.all([...floods, "quiet"].map(async (key) => (await api(`/schedules/${key}/run`, {})).id));
  await expect.poll(async () => (await api("/runs?status=queued,running")).items).toEqual([]);
  const logs = await Promise.all(ids.slice(0, -1).map((id) => api(`/runs/${id}/log`)));
  expect(logs.map((log) => log.slice(0, 4) + log.slice(-12))).toEqual(floods.map(() => "1\n2\n300000\nlast\n"));
  expect(await api(`/runs/${ids.at(-1)}`)).toMatchObject({ status: "success" });
});
