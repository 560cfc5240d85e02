import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runOnce, startAgent, until } from "../agents/support.ts";
import { scratch } from "../support/databases.ts";
import { client } from "../support/http-api.ts";
import { startServer, writeFiles } from "../support/server.ts";

test("a team's agent gets its team's secrets and no others, and never writes one to its disk", async () => {
  const server = await startServer({ env: { TICKWELL_SECRET_OF_SERVER: "hunter2-server" } });
  const { api, url } = server;
  await api("/teams", { name: "bi" });
  await api("/secrets/COMMON", { value: "hunter2-common" }, "PUT");
  const member = await api("/tokens", { name: "bi", team: "bi", permissions: ["view", "create", "run", "scripts"] });
  const bi = client(url, { authorization: `Bearer ${member.token}` });
  const asTeam = { api: (path: string, body: unknown) => bi.ok(`POST ${path}`, body) };
  await bi.ok("PUT /secrets/KEY", { value: "hunter2-of-bi" });

  const { token } = await api("/tokens", { name: "agent", team: "bi", agent: { instances: "bi-*" } });
  const secrets_dir = scratch();
  const agent = await startAgent({ url, token, name: "bi-1", env: { TICKWELL_SECRETS_DIR: secrets_dir } });
  const naming = (name: string, command = 'printf %s "$K" | wc -c') =>
    runOnce(asTeam, name, { command, env: { K: `\${{ secrets.${name} }}` } });
  const status = (run: string) => expect.poll(async () => (await api(run)).status);

  const [common, own] = [await naming("COMMON"), await naming("OF_SERVER")];
  const kept = await naming("KEY", `echo "$K \${#K}"; touch begun; ${until("go")}`);
  await expect.poll(() => agent.lines("begun")).toEqual([""]);
  for (const run of [common, own]) expect((await api(run)).status).toBe("queued");
  expect(JSON.stringify(await bi.ok("GET /schedules/COMMON/why"))).toContain("secret set COMMON --team bi");

  writeFiles(secrets_dir, { COMMON: "the agent's" });
  await status(common).toBe("success");
  expect((await api(`${common}/log`)).trim()).toBe("11");

  // With its agent gone, the keeper puts the attempt's report on the disk.
  await agent.kill("SIGKILL");
  writeFiles(agent.folder, { go: "" });
  const disk = () =>
    readdirSync(agent.folder, { recursive: true, withFileTypes: true })
      .flatMap((each) => (each.isFile() ? readFileSync(join(each.parentPath, each.name), "latin1") : []))
      .join();
  await expect.poll(() => Promise.resolve().then(disk).catch(String)).toContain('"ending"');
  expect(disk() + agent.output()).not.toContain("hunter2");
  await startAgent({ url, token, name: "bi-1", folder: agent.folder });
  await status(kept).toBe("success");
  expect(await api(`${kept}/log`)).toBe("*** 13\n");
});
