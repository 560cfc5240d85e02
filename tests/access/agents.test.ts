import { expect, test } from "vitest";
import { startAgent } from "../agents/support.ts";
import { scratch } from "../support/databases.ts";
import { client } from "../support/http-api.ts";
import { startServer, writeFiles } from "../support/server.ts";

const NEVER = { cron: "0 0 29 2 *", timezone: "UTC" };

test("a team's code runs on its own agents, which run nothing else", async () => {
  const { api, url } = await startServer();
  async function team(name: string) {
    await api("/teams", { name });
    const permissions = ["view", "create", "run", "scripts", "admin"];
    const own = client(url, {
      authorization: `Bearer ${(await api("/tokens", { name, team: name, permissions })).token}`,
    });
    const { token } = await own.ok("POST /tokens", { name, agent: { instances: "*", labels: ["app"] } });
    const folder = writeFiles(scratch(), {
      "scripts/backup.mjs": `export default () => "${name}";`,
      "scripts/notify.mjs": 'export default () => "not the shared one";',
    });
    await startAgent({ url, token, folder, name: `${name}-1`, args: ["--labels", "app"] });
    return own;
  }
  await api("/scripts", { id: "notify", type: "shell", command: "true", shared: true });
  const [billing, sales] = [await team("billing"), await team("sales")];
  async function start(asker, key: string, fields: object) {
    await asker.ok("POST /schedules", { key, ...NEVER, ...fields });
    const { id } = await asker.ok(`POST /schedules/${key}/run`);
    return () => api(`/runs/${id}`);
  }

  const admin = { ok: (line: string, body = {}) => api(line.slice("POST ".length), body) };
  const strangers = [
    await start(admin, "teamless", { command: "true", labels: ["app"] }),
    await start(sales, "pinned-across", { command: "true", instance: "billing-1" }),
    await start(billing, "shared", { script_id: "notify", labels: ["app"] }),
  ];
  const breaker = { key: "crm", failures: 1 };
  await billing.ok("POST /scripts", { id: "call", type: "http", url: "http://127.0.0.1:1/", breaker });
  const ran = [
    [await start(billing, "command", { command: "true" }), { status: "success", instance: "billing-1" }],
    [await start(billing, "stored", { script_id: "call" }), { status: "error", instance: "billing-1" }],
    [await start(billing, "own", { script_id: "backup", labels: ["app"] }), { result: "billing" }],
    [await start(sales, "namesake", { script_id: "backup", labels: ["app"] }), { result: "sales" }],
  ];
  for (const [run, expected] of ran) await expect.poll(run).toMatchObject(expected);
  for (const run of strangers) expect(await run()).toMatchObject({ status: "queued", waiting_for: "instance" });
  expect((await api("/breakers")).items).toMatchObject([{ target: "billing › crm" }]);

  const seen = ["instances", "scripts", "breakers", "schedules/pinned-across/why"].map((path) =>
    sales.ok(`GET /${path}`),
  );
  const told = JSON.stringify(await Promise.all(seen));
  expect(told.replace('\\"billing-1\\", which has never been seen', "")).not.toContain("billing");
  expect(told).toContain("backup");

  await api("/instances/billing-1/drain", {});
  for (const key of ["command", "stored"])
    expect(JSON.stringify(await billing.ok(`GET /schedules/${key}/why`))).toContain('billing-1\\" is drained');
});
