import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { isAlive } from "../executors/harness.ts";
import { ENGINES, freshDatabase, scratch } from "../support/databases.ts";
import { startHttp } from "../support/http.ts";
import { startNginx } from "../support/nginx.ts";
import { freePort } from "../support/ports.ts";
import { startRelay } from "../support/relay.ts";
import { startServer, writeFiles } from "../support/server.ts";
import { agentToken, runOnce, spawnAgent, startAgent, until } from "./support.ts";

/** Two agents behind nginx, in front of two servers on PostgreSQL or one on SQLite. The first has a link that can fail. */
async function fleet(kind: (typeof ENGINES)[number], lease_seconds: number) {
  const database = await freshDatabase(kind);
  const ports = await Promise.all((kind === "postgres" ? [0, 1] : [0]).map(freePort));
  const options = ports.map((port, index) => ({
    database,
    folder: scratch(),
    env: { TICKWELL_TOKEN: "the-admin-token-of-this-test" },
    args: [
      "--port",
      `${port}`,
      `--instance-id=server-${index}`,
      `--lease-seconds=${lease_seconds}`,
      "--kill-grace-seconds=1",
    ],
  }));
  const startServers = () => Promise.all(options.map(startServer));
  const [servers, nginx] = await Promise.all([startServers(), startNginx(ports)]);
  const relay = await startRelay(nginx.url);
  onTestFinished(() => void relay.close());
  onTestFinished(nginx.close);
  const token = await agentToken(servers[0]);
  const files = { "scripts/own.ts": "export default ({ params }) => params.n + 1;" };
  const web1 = {
    url: relay.url,
    token,
    name: "web-1",
    args: ["--labels", "app"],
    folder: writeFiles(scratch(), files),
  };
  const web2 = { url: nginx.url, token, name: "web-2", args: ["--labels", "app"] };
  return { ...servers[0], servers, startServers, relay, web1, web2 };
}

const slow = (name: string) => `echo $$ >> ${name}; echo before; ${until(`${name}.go`)}; echo after`;

describe.each(ENGINES)("agents on %s", (kind) => {
  test("do what any instance does, although the first answer to each kind of request is lost", async () => {
    const f = await fleet(kind, 300);
    const { api } = f;
    const lost = new Set<string>();
    f.relay.loses = (operation, answer) =>
      !(operation === "claim" && answer.includes('"jobs":[]')) && !lost.has(operation) && Boolean(lost.add(operation));
    const [one, two] = await Promise.all([startAgent(f.web1), startAgent(f.web2)]);
    expect((await api("/instances")).items.filter((each) => each.agent)).toMatchObject([
      { name: "web-1", status: "up", labels: ["app"], dedicated: true },
      { name: "web-2", status: "up" },
    ]);

    const watched = await runOnce(f, "watched", { instance: "web-1", command: slow("watched") });
    await expect.poll(() => api(`${watched}/log`)).toBe("before\n");
    await api(`${watched}/cancel`, {});
    await expect.poll(() => api(watched)).toMatchObject({ status: "cancelled", instance: "web-1", attempt: 1 });
    expect(one.lines("watched").map(Number).map(isAlive)).toEqual([false]);

    // A stored script, the agent's own, a call through a breaker, a retry, and more log than nginx takes at once.
    const { url } = await startHttp((response) => response.writeHead(503).end());
    await api("/scripts", { id: "loud", type: "shell", command: "echo once >> loud; seq 400000" });
    await api("/scripts", { id: "call", type: "http", url, breaker: { failures: 2, cooldown_seconds: 3600 } });
    await api("/scripts", {
      id: "all",
      type: "steps",
      steps: [{ run: "loud" }, { run: "own", params: { n: 1 } }, { run: "call" }],
    });
    const steps = await runOnce(f, "steps", {
      instance: "web-1",
      script_id: "all",
      retry_limit: 5,
      retry_delay_seconds: 1,
    });
    await expect
      .poll(() => api(steps))
      .toMatchObject({ status: "paused", steps: [{ status: "success" }, { result: 2 }, {}] });
    expect(one.lines("loud")).toEqual(["once"]);
    expect(await api(`${steps}/log?attempt=1`)).toMatch(/^1\n2\n[\s\S]{1000000,}\n400000\n$/);
    expect([...lost]).toEqual(expect.arrayContaining(["heartbeat", "wait", "claim", "log", "steps", "finish"]));

    const tick = { every: "1s", timezone: "UTC", command: "echo $TICKWELL_DUE_AT >> $TICKWELL_SCHEDULE" };
    await api("/schedules", { ...tick, key: "labelled", labels: ["app"] });
    await api("/schedules", { ...tick, key: "anywhere", command: "true" });
    await api("/schedules", { ...tick, key: "each", labels: ["app"], run_on: "each" });
    const ticks = () => [...one.lines("labelled"), ...two.lines("labelled")];
    await expect.poll(() => ticks().length).toBeGreaterThan(1);
    await expect.poll(() => one.lines("each").filter((due) => two.lines("each").includes(due))).not.toEqual([]);
    const started = ticks();
    expect(started).toEqual([...new Set(started)]);
    const anywhere = async () =>
      (await api("/runs?schedule_id=anywhere&status=success")).items.map((run) => run.instance);
    await expect.poll(anywhere).not.toEqual([]);
    expect((await anywhere()).filter((name) => name.startsWith("web"))).toEqual([]);
  });

  test("keep pinned work through a cut link, a restart and servers that are away for longer than the lease", async () => {
    const f = await fleet(kind, 5);
    const { api } = f;
    const first = await startAgent(f.web1);
    const start = async (key: string, fields: object = { instance: "web-1" }) => {
      const path = await runOnce(f, key, { command: slow(key), ...fields });
      await expect.poll(() => first.lines(key)).toHaveLength(1);
      return { path, alive: () => isAlive(Number(first.lines(key)[0])) };
    };
    const shared = await start("shared", {
      labels: ["app"],
      retry_on: ["lost"],
      retry_limit: 1,
      retry_delay_seconds: 1,
    });
    const [short, long, unwanted] = [await start("short"), await start("long"), await start("unwanted")];
    const two = await startAgent(f.web2);

    // Work that another could take is dead before the other starts it. Pinned work goes on.
    f.relay.cut();
    await expect.poll(() => two.lines("shared")).toHaveLength(1);
    expect([shared, short, long, unwanted].map((each) => each.alive())).toEqual([false, true, true, true]);
    writeFiles(two.folder, { "shared.go": "" });
    expect(await api(long.path)).toMatchObject({ status: "running", instance_silent: true });
    expect((await api("/schedules/long/why")).reasons.map((each) => each.message).join()).toContain(
      "can start nowhere else",
    );
    await api(`${unwanted.path}/cancel`, {});
    await expect.poll(() => api(unwanted.path)).toMatchObject({ status: "cancelled" });

    // A result waits on disk, through a crash of the agent and a start with no server to be reached.
    writeFiles(first.folder, { "short.go": "" });
    const kept = () => readdirSync(join(first.folder, ".tickwell-agent/kept")).filter((name) => name.endsWith(".json"));
    await expect.poll(kept).toHaveLength(2);
    await first.kill("SIGKILL");
    const second = spawnAgent(f.web1);
    await expect.poll(second.output).toContain("Still trying");
    f.relay.state = "open";
    await expect.poll(() => api(short.path)).toMatchObject({ status: "success", attempt: 1 });
    await expect.poll(unwanted.alive).toBe(false);
    expect(await api(long.path)).toMatchObject({ status: "running", instance_silent: false });

    await expect.poll(() => api(shared.path)).toMatchObject({ status: "success", instance: "web-2", attempt: 2 });
    const leased = await runOnce(f, "leased", { labels: ["app"], command: slow("leased") });
    const leasedPids = () => [...first.lines("leased"), ...two.lines("leased")].map(Number);
    await expect.poll(leasedPids).toHaveLength(1);
    await Promise.all(f.servers.map((server) => server.kill("SIGKILL")));
    await expect.poll(() => leasedPids().some(isAlive)).toBe(false);
    await new Promise((lapsed) => setTimeout(lapsed, 2000));
    writeFiles(first.folder, { "long.go": "" });
    await expect.poll(long.alive).toBe(false);
    const back = Date.now();
    await f.startServers();
    await expect.poll(() => api(long.path)).toMatchObject({ status: "success", attempt: 1 });
    expect(Date.parse((await api(long.path)).ended_at)).toBeLessThan(back + 100);
    await expect.poll(() => api(leased)).toMatchObject({ failure_class: "lost" });
    for (const { path } of [short, long]) expect(await api(`${path}/log`)).toBe("before\nafter\n");
    await expect.poll(kept).toEqual([]);
    expect(second.output().match(/Still trying/g)?.length).toBeLessThanOrEqual(2);
  });
});
