import { randomUUID } from "node:crypto";
import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { matchesName } from "../../src/model/access/agent-grant.ts";
import { PROTOCOL, PROTOCOL_HEADER } from "../../src/worker/agent/protocol.ts";
import { cliAt, sharedServer } from "../cli/support.ts";
import { scratch } from "../support/databases.ts";
import { startHttp } from "../support/http.ts";
import { freePort } from "../support/ports.ts";
import { startServer, writeFiles } from "../support/server.ts";
import { agentToken, runOnce, spawnAgent, startAgent, until } from "./support.ts";

const shared = sharedServer();

test("a name pattern knows only the star", () => {
  const names = ["web-1", "web-", "web", "xweb-1", "web-1-eu", "w.b-1"];
  expect(names.filter((name) => matchesName("web-*", name))).toEqual(["web-1", "web-", "web-1-eu"]);
  expect(names.filter((name) => matchesName("w*-*-eu", name))).toEqual(["web-1-eu"]);
  expect(names.filter((name) => matchesName("w.b-1", name))).toEqual(["w.b-1"]);
  expect(matchesName("ab*ba", "aba")).toBe(false);
});

test("each reason that an agent can't work gets one clear message", async () => {
  const { server, cli } = await shared();
  const { url } = server;
  const token = (await cli.out("token", "create", "refused", "--agent", "db-*", "--labels", "app")).trim();
  expect(await cli.out("token", "list")).toContain("agent db-*, labels app");
  const running = await startAgent({ url, token, name: "db-1" });
  const stranger = await startHttp((response) => response.end("<html>It works!</html>"));
  const cases = [
    [{ name: "web-1" }, 'can\'t join as "web-1"'],
    [{ args: ["--labels", "gpu"] }, 'can\'t claim the label "gpu"'],
    [{ name: "db-1" }, '"db-1" is already running'],
    [{ token: server.token }, "not an agent's"],
    [{ url: `${url}/wrong` }, "Check TICKWELL_URL"],
    [{ url: stranger.url }, "Check TICKWELL_URL"],
  ] as const;
  await Promise.all(
    cases.map(async ([change, message]) => {
      const agent = spawnAgent({ url, token, name: "db-2", ...change });
      expect(await agent.exited).toBe(1);
      expect(agent.output().trim().split("\n").slice(1)).toEqual([expect.stringContaining(message)]);
    }),
  );
  expect(await cliAt().badUsage("agent")).toContain("Set TICKWELL_URL");

  const patient = spawnAgent({ url: `http://127.0.0.1:${await freePort()}`, token, name: "db-3" });
  await expect.poll(patient.output).toContain("Still trying");
  await cli.out("token", "revoke", "refused");
  expect(await running.exited).toBe(1);
  expect(running.output().match(/revoked/g)).toHaveLength(1);
  expect(await patient.kill()).toBe(0);
});

test("its token reads nothing, and reports on no attempt of another", async () => {
  const { server } = await shared();
  const token = await agentToken(server, "peer-*");
  const other = await agentToken(server, "peer-*");
  const post = async (operation: string, body: object, bearer = token, protocol = PROTOCOL) => {
    const headers = { authorization: `Bearer ${bearer}`, [PROTOCOL_HEADER]: String(protocol) };
    const answer = await fetch(`${server.url}/api/v1/agent/${operation}`, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
    });
    return { status: answer.status, ...(await answer.json()) };
  };
  async function join(name: string) {
    const lease = randomUUID();
    const about = {
      name,
      version: "0.2.0",
      labels: [],
      scheduling: true,
      dedicated: true,
      keeps_jobs: true,
      concurrency: 1,
      running: 0,
    };
    const joining = { dead: [], lapsed: null, held: [], draining: false, boot: { host: name, id: "1" } };
    expect(await post("heartbeat", { lease, joining, about, duration_ms: 300_000, offer: null })).toMatchObject({
      status: 200,
    });
    return lease;
  }
  for (const path of ["schedules", "session", "zones", "../../metrics"])
    expect(
      (await fetch(`${server.url}/api/v1/${path}`, { headers: { authorization: `Bearer ${token}` } })).status,
    ).toBe(403);
  expect(await post("claim", {}, token, 0)).toMatchObject({
    status: 426,
    detail: expect.stringContaining("Upgrade it"),
  });
  expect(await post("claim", {}, token, PROTOCOL + 1)).toMatchObject({
    status: 426,
    detail: expect.stringContaining("servers"),
  });

  const [owner, neighbour] = [await join("peer-1"), await join("peer-2")];
  const path = await runOnce(server, "theirs", { instance: "peer-1", command: "true" });
  const nothing = { held: [], executing: [] };
  expect((await post("claim", { lease: neighbour, ...nothing })).jobs).toEqual([]);
  expect(await post("claim", { lease: owner, ...nothing }, other)).toMatchObject({ status: 403 });
  const [{ run }] = (await post("claim", { lease: owner, ...nothing })).jobs;
  const report = async (lease: string, text: string) => {
    await post("log", { lease, writes: [{ run, head_end: 6, tail_start: 0, chunks: [{ position: 0, text }] }] });
    await post("finish", { lease, results: [{ run, ending: { status: "success", result: text }, at: Date.now() }] });
    return [await server.api(`${path}/log`), (await server.api(path)).status];
  };
  expect(await report(neighbour, "others")).toEqual(["", "running"]);
  expect(await report(owner, "my own")).toEqual(["my own", "success"]);
  expect(await report(owner, "second")).toEqual(["my own", "success"]);

  // These agents say that they are of 0.2.0, which would run a delivery's job without its event.
  const hook = await server.api("/schedules", { key: "hook", kind: "webhook", instance: "peer-1", command: "true" });
  await fetch(hook.webhook_url, { method: "POST", body: "{}" });
  const [job] = (await post("claim", { lease: owner, ...nothing })).jobs;
  expect([job.script, job.refusal]).toEqual([undefined, expect.stringContaining("has an event")]);
});

test("--own-scripts-only runs the host's folder and nothing else, and a drain waits for it", async () => {
  const { server, cli } = await shared();
  const folder = writeFiles(scratch(), { "scripts/rotate.sh": `#!/bin/sh\necho ran >> rotated; ${until("go")}\n` });
  const token = await agentToken(server, "safe-*");
  const agent = await startAgent({ url: server.url, token, name: "safe-1", folder, args: ["--own-scripts-only"] });
  await server.api("/scripts", { id: "stored", type: "shell", command: "echo ran >> given" });
  const given = [
    await runOnce(server, "given-command", { instance: "safe-1", command: "echo ran >> given" }),
    await runOnce(server, "given-script", { instance: "safe-1", script_id: "stored" }),
  ];
  const own = await runOnce(server, "own", { instance: "safe-1", script_id: "rotate", overlap_policy: "allow" });
  await expect.poll(() => agent.lines("rotated")).toEqual(["ran"]);
  expect(await cli.out("why", "given-command")).toContain("runs only its own scripts");

  const draining = cli.start("drain", "safe-1", "--wait");
  await expect.poll(() => draining.seen.err).toContain("Waiting for the runs on safe-1: 1.");
  const held = `/runs/${(await server.api("/schedules/own/run", {})).id}`;
  writeFiles(folder, { go: "" });
  expect(await draining.ended).toMatchObject({ code: 0, out: expect.stringContaining("Nothing is running there.") });
  expect(await server.api(own)).toMatchObject({ status: "success" });
  expect(await server.api(held)).toMatchObject({
    status: "queued",
    waiting_for: "instance",
    message: expect.stringContaining("is drained"),
  });
  expect(await cli.out("instances")).toMatch(/safe-1 +drained/);
  await cli.out("undrain", "safe-1");
  await expect.poll(() => server.api(held)).toMatchObject({ status: "success" });
  for (const path of given) expect(await server.api(path)).toMatchObject({ status: "queued", waiting_for: "instance" });
  expect(agent.lines("given")).toEqual([]);
});

test("an agent has connections and secrets of its own, and keeps its token from its jobs", async () => {
  const { server } = await shared();
  const folder = writeFiles(scratch(), {
    "connections.yaml": "connections: { local: empty.db }\nsettings: { secrets_dir: secrets }\n",
    "empty.db": "",
    "secrets/KEY": "only-on-this-host\n",
  });
  await startAgent({
    url: server.url,
    token: await agentToken(server, "db"),
    name: "db",
    folder,
    args: ["connections.yaml"],
  });
  await server.api("/scripts", { id: "count", type: "sql", connection: "local", sql: "select 7 as n" });
  const sql = await runOnce(server, "sql", { instance: "db", script_id: "count" });
  const env = { KEY: "${{ secrets.KEY }}" };
  const shell = await runOnce(server, "secret", {
    instance: "db",
    env,
    command: 'echo "${#KEY} $KEY [$TICKWELL_TOKEN]"',
  });
  await expect.poll(() => server.api(sql)).toMatchObject({ status: "success", result: { rows: [{ n: 7 }] } });
  await expect.poll(() => server.api(`${shell}/log`)).toBe("17 *** []\n");
});

test("a served file's command runs in the agent's folder, where the host lacks the file's, unless it names that", async () => {
  const files = `${scratch()}/files`;
  const job = "kind: manual, labels: [app], run_on: each, command: pwd";
  writeFiles(files, { "tickwell.yaml": `schedules:\n  where: { ${job} }\n  named: { ${job}, cwd: "${files}" }\n` });
  const server = await startServer({ args: [`${files}/tickwell.yaml`] });
  renameSync(files, `${files}-elsewhere`);
  const agent = await startAgent({
    url: server.url,
    token: await agentToken(server),
    name: "web-1",
    args: ["--labels", "app"],
  });
  expect(await cliAt(scratch(), server.env).out("run", "where", "--wait")).toMatch(/success .* web-1/);
  const [{ id }] = (await server.api("/runs?schedule_id=where")).items;
  expect(await server.api(`/runs/${id}/log`)).toBe(`${agent.folder}\n`);
  await server.api("/schedules/named/run", {});
  await expect
    .poll(async () => (await server.api("/runs?schedule_id=named")).items[0].error)
    .toContain(`${files} does not exist`);
});
