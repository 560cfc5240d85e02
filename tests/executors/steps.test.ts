import { once } from "node:events";
import { join } from "node:path";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { SkipRun, TransientError } from "../../src/executors/index.ts";
import type { ScriptContext } from "../../src/model/scripts/script.ts";
import { scratch } from "../support/databases.ts";
import { startHttp } from "../support/http.ts";
import { writeFiles } from "../support/server.ts";
import { failure, RUN_ID, setEnv, setup, shell } from "./harness.ts";

const steps = (yaml: string, more = {}) => ({ type: "steps", steps: load(yaml), ...more });
const SCRIPTS = {
  say: { run: ({ params, log }: ScriptContext) => log(params.it) },
  echo: { run: ({ params }: ScriptContext) => params },
  fail: shell("echo broken; exit 1"),
  flaky: { run: ({ attempt }: ScriptContext) => attempt > 1 || Promise.reject(new TransientError("later")) },
  idle: { run: () => Promise.reject(new SkipRun("nothing new")) },
};
const say = (it: string) => `{run: say, params: {it: ${it}}}`;
const states = (records: { path: string; status: string }[]) => records.map(({ path, status }) => `${path} ${status}`);

test("steps branch on earlier results, and each keeps its record", async () => {
  const scripts = { ...SCRIPTS, "count-unpaid": { type: "sql", sql: "select :n as n" } };
  const { run } = setup({
    scripts,
    connections: { default: join(writeFiles(scratch(), { "shop.db": "" }), "shop.db") },
  });
  const script = steps(`
    - {id: unpaid, run: count-unpaid, params: {n: "\${{ params.n }}"}}
    - if: steps.unpaid.result.rows[0].n > 0 && truthy(steps.unpaid.result)
      then: [{run: echo, params: {count: "\${{ steps.unpaid.result.rows[0].n + 1 }}"}}]
      else: [{if: params.notify, then: [${say("paid")}]}]`);
  const some = await run(script, { params: { n: 2 } });
  expect(some).toMatchObject({ status: "success", result: { echo: { status: "success", result: { count: 3 } } } });
  expect(states(some.steps)).toEqual(["1 success", "2.then.1 success"]);
  const none = await run(script, { params: { n: 0, notify: true } });
  expect(none.steps[1]).toMatchObject({
    path: "2.else.1.then.1",
    script_id: "say",
    log: "paid\n",
    ended_at: expect.any(Number),
  });
  expect(await run(script, { params: { n: 0 } })).toMatchObject(failure("unknown", "notify"));
});

test("stop_on_error is inherited, and a run that went on still fails", async () => {
  const { run } = setup({ scripts: SCRIPTS });
  const inner = steps(
    `[{stop_on_error: false, steps: [{steps: [{run: fail}, ${say("a")}]}, ${say("b")}]}, ${say("c")}]`,
  );
  expect(await run(inner)).toMatchObject({ ...failure("unknown", "Step 1.1.1 (fail)"), log: "broken\na\nb\n" });
  const outer = steps(`[{run: fail}, {if: "steps.fail.status == 'error'", then: [${say("a")}]}]`, {
    stop_on_error: false,
  });
  expect(await run(outer)).toMatchObject({ status: "error", log: "broken\na\n" });
  expect(await run(steps(`[{run: idle}, ${say("a")}]`))).toMatchObject({ status: "success", log: "nothing new\na\n" });
});

test("a retry resumes, inside inner scripts too", async () => {
  const { run } = setup({ scripts: { ...SCRIPTS, inner: steps(`[${say("b")}, {run: flaky}]`) } });
  const script = steps(
    `[{run: echo, params: {a: 1}}, ${say("a")}, {run: inner}, ${say('"${{ steps.echo.result.a }}"')}]`,
  );
  const first = await run(script);
  expect(first).toMatchObject({ failure_class: "transient", log: "a\nb\n" });
  const second = await run(script, { attempt: 2, steps: first.steps });
  expect(second).toMatchObject({ status: "success", log: "1\n" });
  expect(second.steps.map(({ path, attempt }) => `${path}:${attempt}`)).toEqual([
    "1:1",
    "2:1",
    "3:2",
    "3.1:1",
    "3.2:2",
    "4:2",
  ]);
});

test("a run pauses at the blocked step, and resumes there", async () => {
  const { url, requests } = await startHttp();
  const { run } = setup({ scripts: { ...SCRIPTS, call: { type: "http", url } } });
  const script = steps(`[{run: fail}, {run: call}, ${say("a")}]`, { stop_on_error: false });
  const paused = await run(script, { admit: async () => null, params: { own: 1 } });
  expect(paused).toMatchObject({ status: "paused", target: url, log: "broken\n" });
  expect(states(paused.steps)).toEqual(["1 error", "2 paused"]);
  expect(await run(script, { steps: paused.steps })).toMatchObject({ ...failure("unknown", "Step 1"), log: "a\n" });
  expect(requests).toMatchObject([{ body: "{}", headers: { "idempotency-key": `${RUN_ID}:2` } }]);
});

test("a step has its script's timeout, and a stop leaves it unfinished", async () => {
  const wait = ({ signal, log }: ScriptContext) => once(signal, "abort", void log("waiting"));
  const { run, start } = setup({
    scripts: { ...SCRIPTS, limited: { run: wait, timeout_seconds: 0.05 }, wait: { run: wait } },
  });
  expect(await run(steps("[{run: limited}]"))).toMatchObject({ failure_class: "timeout" });
  const { abort, done, printed, seen } = start(steps(`[{run: wait}, ${say("a")}]`, { stop_on_error: false }));
  await printed(/waiting/);
  expect(states(seen.steps)).toEqual(["1 running"]);
  abort();
  expect([(await done).status, states(seen.steps)]).toEqual(["error", ["1 error"]]);
});

test("missing, async and circular steps are refused", async () => {
  const later = { type: "http", url: (await startHttp()).url, async: true };
  const { run } = setup({ scripts: { later, a: steps("[{run: b}]"), b: steps("[{run: a}]") } });
  expect(await run(steps("[{run: absent}]"))).toMatchObject(failure("permanent", 'no script "absent"'));
  expect(await run(steps("[{run: later}]"))).toMatchObject(failure("permanent", "is async"));
  expect(await run(steps("[{run: a}]"))).toMatchObject(failure("permanent", "a → b → a"));
});

test("a secret in a step's params is masked everywhere", async () => {
  setEnv({ TICKWELL_SECRET_KEY: "s3cr3t-value" });
  const tell = ({ params, log }: ScriptContext) => Promise.reject(new Error(String(params.it), void log(params)));
  const { run } = setup({ scripts: { ...SCRIPTS, tell: { run: tell }, print: shell("echo $PARAM_IT") } });
  const each = ["echo", "print", "tell"].map((id) => `{run: ${id}, params: {it: "\${{ secrets.KEY }}"}}`);
  const outcome = await run(steps(`[${each}]`));
  expect(outcome).toMatchObject({ log: "***\n{ it: '***' }\n", result: { echo: { result: { it: "***" } } } });
  expect(JSON.stringify(outcome)).not.toContain("s3cr3t");
  const condition = await run(steps("[{if: 'params[secrets.KEY.substring(0, 6)]', then: []}]"));
  expect([condition.status, condition.error?.includes("s3cr3t")]).toEqual(["error", false]);
});
