import { expect, test } from "vitest";
import { ROUTES } from "../../src/http/routes/index.ts";
import type { Engine } from "../support/databases.ts";
import { serve } from "../support/http-api.ts";
import { openScheduler } from "../support/scheduler.ts";
import { generator } from "./generate.ts";
import { nameOf, sampler, TESTED_ELSEWHERE } from "./samples.ts";
import { dumpOf } from "./things.ts";

const SEED = 2027;

/** It is never started, so nothing that the requests define is ever executed. */
async function furnished(kind: Engine) {
  const scheduler = await openScheduler(kind, { secrets_key: "k".repeat(32) });
  scheduler.script("job", () => {});
  await scheduler.scripts.create({ id: "stored", type: "shell", command: "true" });
  await scheduler.schedule([
    { key: "named", script_id: "job", cron: "* * * * *" },
    { key: "inline", command: "true", every: "5m" },
    { key: "gone", script_id: "job", cron: "@daily" },
  ]);
  await scheduler.schedules.delete("gone");
  await scheduler.enqueue([{ script_id: "job" }, { script_id: "job" }]);
  await scheduler.alerts.create({ on: ["failed"], run: "job" });
  await scheduler.roles.create({ name: "custom", permissions: ["view"] });
  await scheduler.users.create({ name: "ann", role: "viewer", password: "long enough" });
  return { ...(await serve(scheduler)), dump: () => dumpOf(scheduler), sampleOf: sampler(scheduler) };
}

test("generated requests get no 500, both databases answer alike, and a refusal changes nothing", async () => {
  const apis = [await furnished("sqlite"), await furnished("postgres")] as const;
  const { paths, components } = await apis[0].ok("GET //api/openapi.json");
  const generate = generator(SEED, components.schemas);
  const seen = new Set<number>();
  const routes = ROUTES.filter((route) => route.produces !== "text/event-stream");

  // A route that refuses everything would pass all the checks below, so each must first accept its sample. All samples
  // are made before any generated request, which may leave a freeze or a rule behind that would stand in their way.
  const sampled = routes.filter((route) => !TESTED_ELSEWHERE[nameOf(route)]);
  for (const route of sampled)
    for (const api of apis) {
      const { line, body } = await api.sampleOf(route);
      const answer = await api.send(line, body);
      const advice = `${line} refuses its sample in tests/http/samples.ts: ${JSON.stringify(answer.body)}`;
      expect(answer.status, advice).toBeLessThan(300);
      if (route.response && !route.produces) expect(route.response.parse(answer.body), line).toEqual(answer.body);
    }
  const prepared = new Map<unknown, Parameters<typeof generate>[2][]>();
  for (const route of sampled) prepared.set(route, await Promise.all(apis.map((api) => api.sampleOf(route))));
  /** What each database holds, for as long as no request has changed it. */
  const dumps: (string | undefined)[] = [];

  // Deletions come last, so that the others have something to work on.
  for (const route of routes.sort((a, b) => Number(a.method === "DELETE") - Number(b.method === "DELETE"))) {
    const { method, path, root, response, produces } = route;
    const operation = paths[root ? path : `/api/v1${path}`][method.toLowerCase()];
    const size = JSON.stringify([operation.parameters, operation.requestBody]).length;
    const samples = prepared.get(route) ?? [];
    for (let round = 0; round < Math.min(40, 2 + size / 50); round++) {
      const { target, body } = generate(path, operation, samples[0]);
      const line = `${method} ${root ? "/" : ""}${target}`;
      const label = `${line} ${body?.slice(0, 600)}`;
      const answers = await Promise.all(
        apis.map(async (api, index) => {
          if (method !== "GET") dumps[index] ??= await api.dump();
          const before = method === "GET" ? null : dumps[index];
          // PostgreSQL uses up ids in a transaction that is rolled back, so its sample may have others.
          const own = samples[0] ? line.replace(`${samples[0].path}?`, `${samples[index].path}?`) : line;
          const answer = await api.send(own, body);
          expect(api.scheduler.failures, label).toEqual([]);
          if (path !== "/readyz") expect(answer.status, label).toBeLessThan(500);
          if (answer.status >= 400 && before) expect(await api.dump(), label).toBe(before);
          else if (before) dumps[index] = undefined;
          // Parsing drops what the schema doesn't describe.
          if (answer.status < 300 && response && !produces)
            expect(response.parse(answer.body), label).toEqual(answer.body);
          seen.add(answer.status);
          return [answer.status, answer.body.code, answer.body.errors];
        }),
      );
      if (method === "GET" && !root && !produces)
        expect(JSON.stringify((await apis[0].send(`GET //api/v2${target}`)).body), label).not.toMatch(
          /"(schedule|run)_id":\d/,
        );
      expect(answers[1], label).toEqual(answers[0]);
    }
  }
  expect([...seen]).toEqual(expect.arrayContaining([200, 201, 202, 204, 404, 409, 422]));
}, 600_000);
