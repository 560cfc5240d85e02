import { expect, test } from "vitest";
import { createScheduler } from "../../src/index.ts";
import { cliAt } from "../cli/support.ts";
import { ENGINES, freshDatabase } from "../support/databases.ts";
import { startHttp } from "../support/http.ts";
import { openScheduler } from "../support/scheduler.ts";
import { startServer } from "../support/server.ts";

const ID = "1234567890123456789";
const SUM = "12345678901234567.89";
const DATA = `{"id":${ID},"sum":${SUM}}`;

test.each(ENGINES)("every digit goes through the API, steps, commands, modules and export (%s)", async (engine) => {
  const service = await startHttp((response) => response.end(DATA));
  const server = await startServer({
    database: await freshDatabase(engine),
    args: ["--public-url", "http://127.0.0.1"],
  });
  const headers = { authorization: `Bearer ${server.token}` };
  const send = async (path: string, body?: string) => {
    const response = await fetch(`${server.url}/api/v2${path}`, { method: body ? "POST" : "GET", headers, body });
    const text = await response.text();
    expect(response.ok, text).toBe(true);
    return text;
  };
  const from = "steps.find.result.body";
  const scripts = {
    find: { type: "http", url: service.url },
    drop: { type: "http", method: "DELETE", url: `${service.url}/items/\${{ params.id }}` },
    sh: { type: "shell", command: 'echo "[$PARAM_ID,$PARAM_SUM,$TICKWELL_PARAMS]" > "$TICKWELL_RESULT"' },
    mod: { type: "module", source: "export default ({ params }) => ({ next: params.id + 1n, sum: params.sum })" },
    all: {
      type: "steps",
      steps: [
        { run: "find", params: { id: "${{ params.id }}", sum: "${{ params.sum }}" } },
        ...["drop", "sh", "mod"].map((run) => ({
          run,
          params: { id: `\${{ ${from}.id }}`, sum: `\${{ ${from}.sum }}` },
        })),
      ],
    },
    later: { type: "http", url: service.url, async: true },
  };
  for (const [id, script] of Object.entries(scripts)) await server.api("/scripts", { id, ...script });
  expect(await send("/schedules", `{"key":"k","script_id":"all","cron":"0 0 29 2 *","params":${DATA}}`)).toContain(
    DATA,
  );

  const cli = cliAt(server.folder, server.env);
  const shown = (await cli.out("run", "k", "--wait", "--json")).replace(/\s/g, "");
  expect(service.requests).toMatchObject([{ body: DATA }, { url: `/items/${ID}`, body: DATA }]);
  expect(shown).toContain(`"params":${DATA}`);
  expect(shown).toContain(`"result":[${ID},${SUM},${DATA}]`);
  expect(shown).toContain(`"result":{"next":1234567890123456790,"sum":"${SUM}"}`);

  await server.api("/schedules", { key: "later", script_id: "later", cron: "0 0 29 2 *" });
  await cli.out("run", "later");
  await expect.poll(() => service.requests.length).toBe(3);
  const { "tickwell-status-url": url, "tickwell-status-token": token } = service.requests[2]?.headers ?? {};
  await fetch(server.url + new URL(String(url)).pathname, {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
    body: `{"status":"success","result":${DATA}}`,
  });
  await expect
    .poll(() => send(`/runs/${service.requests[2]?.headers["idempotency-key"]}`))
    .toContain(`"result":${DATA}`);

  await cli.out("edit", "k", "--param", `ids=[${ID}]`);
  const exported = await cli.out("export");
  expect(exported).toContain(`id: !!int ${ID}`);
  expect((await cli.out("export", "--json")).replace(/\s/g, "")).toContain(`"id":${ID},"sum":${SUM},"ids":[${ID}]`);

  const other = await createScheduler({ database: ":memory:", public_url: server.url });
  await other.schedules.import({ content: exported, name: "tickwell.yaml", activate: true });
  expect(await other.schedules.export()).toContain(exported.slice(exported.indexOf("    params:\n      id: !!int")));
  await other.stop();
});

test.each(ENGINES)("a function gets a BigInt and may return one (%s)", async (engine) => {
  const scheduler = await createScheduler({ database: await freshDatabase(engine) });
  scheduler.script<{ id: bigint }>("next", ({ params }) => ({ id: params.id + 1n, small: 1n }));
  const { id } = await scheduler.enqueue({ script_id: "next", params: { id: BigInt(ID) } });
  await scheduler.start();
  await expect.poll(() => scheduler.runs.get(id)).toMatchObject({ result: { id: BigInt(ID) + 1n, small: 1 } });
  await scheduler.stop();
});

test("an alert rule keeps a wide number in its params", async () => {
  const scheduler = await openScheduler("sqlite");
  scheduler.script("tell", () => {});
  const { id } = await scheduler.alerts.create({ on: ["failed"], run: "tell", params: { chat: BigInt(ID) } });
  expect(await scheduler.alerts.get(id)).toMatchObject({ params: { chat: BigInt(ID) } });
});
