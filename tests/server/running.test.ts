import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ENGINES, freshDatabase, scratch } from "../support/databases.ts";
import { startServer, writeFiles } from "../support/server.ts";
import { samplePath } from "./support.ts";

/** `slow` notes its process and its child's, and waits for the file `go`. */
const FILES = {
  "tickwell.yaml": `name: shop
include: old.crontab
settings: { shutdown_seconds: 3600, kill_grace_seconds: 1 }
schedules:
  shell: { every: 1s, command: 'echo "$TICKWELL_DUE_AT" >> ticks' }
  typed: { every: 1s, script_id: reports/sum, params: { a: 2 } }
  slow:
    cron: "0 0 29 2 *"
    command: sleep 300 & echo $$ $! > pids.new; mv pids.new pids; until [ -e go ]; do sleep 0.05; done; kill $!
`,
  "old.crontab": "@reboot echo booted\n",
  "scripts/reports/sum.ts": "export default ({ params }: { params: { a: number } }): number => params.a + 1;",
};

/** A zombie has ended, whenever its new parent gets round to it. */
const alive = (pids: string[]) =>
  execFileSync("ps", ["-A", "-o", "pid=,stat="], { encoding: "utf8" })
    .split("\n")
    .map((line) => line.trim().split(/\s+/))
    .filter(([pid, state]) => pids.includes(pid) && !state.startsWith("Z"));

describe.each(ENGINES)("a server on %s", (kind) => {
  async function withSlowRun(args = ["--no-keep-jobs"]) {
    const options = { args, folder: writeFiles(scratch(), FILES), database: await freshDatabase(kind) };
    const server = await startServer(options);
    const { id } = await server.api("/schedules/slow/run", {});
    await expect.poll(() => existsSync(join(options.folder, "pids"))).toBe(true);
    const pids = readFileSync(join(options.folder, "pids"), "utf8").trim().split(" ");
    return { ...server, run: `/runs/${id}`, pids, restart: () => startServer(options) };
  }

  test("loads a real crontab as ten schedules", async () => {
    const args = [samplePath("shop.crontab"), "--no-scheduling", "--timezone", "Europe/Moscow"];
    const { api, output } = await startServer({ args, database: await freshDatabase(kind) });
    expect((await api("/schedules")).items.filter((each) => each.owner)).toHaveLength(10);
    expect(output()).toContain("Times are read in Europe/Moscow");
    expect((await api("/runs")).items).toEqual([]);
  });

  test("runs its jobs; with keep_jobs off, after kill -9 no child survives, the run is lost, and no tick starts twice", async () => {
    const first = await withSlowRun();
    // Where cron has run in this boot, the @reboot line doesn't start by itself.
    const reboot = (await first.api("/schedules")).items.find(({ kind }) => kind === "on_start");
    await first.api(`/schedules/${reboot.id}/run`, {});
    for (const name of ["shell", "typed", "old-echo\\S+"])
      await expect.poll(first.output).toMatch(new RegExp(`${name} #\\d+ succeeded`));
    const successes = async ({ api }) => (await api("/runs?script_id=reports/sum&status=success&limit=1000")).items;
    await expect.poll(() => successes(first)).not.toEqual([]);
    const [kept] = await successes(first);
    expect(alive(first.pids)).toHaveLength(2);
    await first.kill("SIGKILL");
    await expect.poll(() => alive(first.pids)).toEqual([]);

    const second = await first.restart();
    expect(await second.api(first.run)).toMatchObject({ status: "error", attempts: [{ failure_class: "lost" }] });
    expect(await second.api(`/runs/${kept.id}`)).toMatchObject({ status: "success", result: 3 });
    await expect.poll(second.output).toMatch(/shell #\d+ succeeded/);
    const ticks = readFileSync(join(first.folder, "ticks"), "utf8").trim().split("\n");
    expect(ticks).toEqual([...new Set(ticks)]);
  });

  test("with keep_jobs off, lets running work finish on SIGTERM, answering meanwhile, and gives up its lease", async () => {
    const server = await withSlowRun();
    server.kill("SIGTERM");
    await expect.poll(server.output).toContain("Stopping. Waiting up to 3600 s");
    expect((await server.api(server.run)).status).toBe("running");
    writeFiles(server.folder, { go: "" });
    expect(await server.exited).toBe(0);

    const next = await server.restart();
    expect((await next.api(server.run)).status).toBe("success");
    expect(next.output()).not.toContain("was lost");
  });

  test("stops the rest as lost on a second signal", async () => {
    const server = await withSlowRun([]);
    server.kill("SIGINT");
    await expect.poll(server.output).toContain("Stopping.");
    expect(await server.kill("SIGTERM")).toBe(0);
    await expect.poll(() => alive(server.pids)).toEqual([]);
    expect((await (await server.restart()).api(server.run)).attempts).toMatchObject([{ failure_class: "lost" }]);
  });
});
