import { expect, test } from "vitest";
import { openCompany } from "../access/support.ts";
import { agentToken, startAgent } from "../agents/support.ts";
import { startServer } from "../support/server.ts";

test("`upstream` reaches a command in a keeper and one on an agent", async () => {
  const server = await startServer();
  const { api, url } = server;
  await startAgent({ url, token: await agentToken(server), name: "web-1" });
  const command = 'echo "$TICKWELL_UPSTREAM" > "$TICKWELL_RESULT"';
  await api("/schedules", { key: "dump", kind: "manual", command: 'echo 7 > "$TICKWELL_RESULT"' });
  await api("/schedules", { key: "here", after: "dump", command });
  await api("/schedules", { key: "there", after: "dump", command, instance: "web-1" });
  const { id, uuid } = await api("/schedules/dump/run", {});
  await expect.poll(async () => (await api(`/runs/${id}/flow`)).finished).toBe(true);
  const result = { dump: { status: "success", result: 7, run_id: uuid } };
  const { items } = await api(`/runs?flow=${id}`);
  expect(items).toMatchObject([{ instance: "web-1", result }, { result }, { id }]);
});

test("a team names only what it can view, and then sees that schedule's key and status alone", async () => {
  const api = await openCompany("sqlite");
  const { scheduler } = api;
  const [sales, billing] = [await api.tokenOf("sales"), await api.tokenOf("billing")];
  await scheduler.schedule([
    { key: "secret-first", kind: "manual", script_id: "fail", team: "billing" },
    { key: "invoices", name: "Secret name", after: "secret-first", script_id: "job", team: "billing" },
    { key: "commission", after: "invoices", script_id: "job", team: "sales" },
  ]);
  const refused = await sales.send("POST /schedules", { key: "mine", after: "invoices", script_id: "job" });
  expect(refused.body.errors).toMatchObject([{ message: 'There is no schedule "invoices".' }]);
  await sales.ok("PATCH /schedules/commission", { after: ["invoices"], comment: "Still allowed" });
  expect(JSON.stringify((await billing.send("DELETE /schedules/invoices")).body)).toContain("another team's schedule");

  await scheduler.start();
  await scheduler.schedules.run("secret-first");
  await scheduler.clock.advance("1s");
  const [run] = (await sales.ok("GET /runs")).items;
  const paths = [
    "/schedules/commission/graph",
    "/schedules/commission/why",
    `/runs/${run.id}/flow`,
    `/runs?flow=${run.id}`,
  ];
  const [graph, why, flow, runs] = await Promise.all(paths.map((path) => sales.ok(`GET ${path}`)));
  expect(JSON.stringify([graph, why, flow, runs])).not.toMatch(/secret|No\./i);
  for (const nodes of [graph.nodes, flow.members])
    expect(nodes).toMatchObject([{ key: "invoices", restricted: true, status: "skipped" }, { key: "commission" }]);
  expect(why.reasons[0].message).toContain('"invoices", whose run has the status skipped');
  expect(JSON.stringify(await billing.ok("GET /schedules/invoices/graph"))).not.toContain("commission");
});
