import { describe, expect, test } from "vitest";
import { parseSchedule } from "../../src/model/schedules/input.ts";
import { labelsOf } from "../../src/model/schedules/inputs.ts";
import { secretNames } from "../../src/model/secrets/params.ts";
import { dumpOf } from "../http/things.ts";
import { ENGINES } from "../support/databases.ts";
import { openScheduler } from "../support/scheduler.ts";
import { desk, KEY, REFUND, refusal, SECRET } from "./support.ts";

const SCHEMA = { type: "object", properties: { token: { type: "string", format: "password", minLength: 8 } } };

test("a param is secret if any part or face of its schema is", () => {
  const properties = {
    plain: { type: "string" },
    nullable: { anyOf: [{ type: "string", writeOnly: true }, { type: "null" }] },
    nested: { properties: { logins: { items: { $ref: "#/$defs/word" } } } },
    circle: { $ref: "#/properties/circle" },
  };
  const schema = { properties, allOf: [SCHEMA], $defs: { word: { format: "password" } } };
  expect(secretNames(schema)).toEqual(["nullable", "nested", "token"]);
});

test("a param goes by its title, unless another could be taken for it", () => {
  const inputs = { sum: { title: "Amount" }, site: true, a: { title: "b" } } as const;
  const labels = labelsOf({ sum: 1, site: 1, a: 1, b: 1 }, { inputs }, { properties: { site: { title: "Site" } } });
  expect(labels).toEqual({ sum: "Amount", site: "Site", a: "b (a)", b: "b (b)" });
});

test.each([
  [{ cron: "@daily", inputs: { day: { type: "string" } } }, "inputs.day: Nobody is there to give it"],
  [{ kind: "manual", inputs: { day: { typ: "string" } } }, "inputs.day: Is not a usable JSON Schema"],
  [{ kind: "manual", inputs: { n: { maximum: 5, default: 6 } } }, "inputs.n: Expected at most 5"],
  [{ kind: "manual", inputs: { n: { maximum: 5 } }, params: { n: 6 } }, "params.n: Expected at most 5"],
  [{ kind: "manual", inputs: { pin: { writeOnly: true, default: "1" } } }, "inputs.pin.default: Everyone"],
  [{ kind: "manual", approval: { if: "params.site ==" } }, "approval.if: Can't read"],
  [{ kind: "manual", approval: { if: 'secrets.A == "a"' } }, "approval.if: Expected a condition on params"],
])("%j is refused", (fields, words) => {
  expect(() => parseSchedule({ key: "a", command: "true", ...fields }, { now: 0, timezone: "UTC" })).toThrow(words);
});

describe.each(ENGINES)("%s", (kind) => {
  test("someone who may only run gives the inputs, and the secret reaches the job alone", async () => {
    const { s, calls, clerk } = await desk(kind);
    const { form } = await s.schedules.create({ ...REFUND, params: { currency: "EUR" } });
    expect(form.map(({ name, required, secret }) => [name, required, secret])).toEqual([
      ["site", true, false],
      ["amount", false, false],
      ["api_key", true, true],
    ]);
    const run = (params) => clerk.schedules.run("refund", { params });
    const given = { site: "staging", api_key: SECRET };
    expect(await refusal(run(undefined))).toBe("invalid: params.site: Is required.; params.api_key: Is required.");
    expect(await refusal(run({ ...given, amount: 501 }))).toContain("params.amount: Expected at most 500, got 501.");
    expect(await refusal(run({ ...given, api_key: "short" }))).toContain("got ***.");
    expect(await refusal(run({ ...given, currency: "USD" }))).toContain('needs the "edit" permission');

    await s.instances.drain("a");
    const [good, bad] = [await run(given), await run({ ...given, amount: 13 })];
    expect(good.params).toEqual({ site: "staging", amount: 10, currency: "EUR", api_key: "***" });
    expect(await dumpOf(s)).not.toContain(SECRET);
    await s.instances.undrain("a");
    await s.clock.advance(20_000);
    expect(calls.map(({ api_key }) => api_key)).toEqual([SECRET, SECRET]);
    expect(await s.log(good.id)).toContain("paying with ***");
    expect(await s.runs.get(good.id)).toMatchObject({ result: { used: "***" }, retry_asks_for: ["api_key"] });
    expect((await s.runs.get(bad.id)).error).toContain("*** was refused");
    // Not even the sealed value outlives its run.
    expect(await dumpOf(s)).not.toMatch(new RegExp(`${SECRET}|tickwell-sealed:\\w`));

    expect(await refusal(clerk.runs.retry(bad.id))).toContain("params.api_key: It is a secret");
    expect(await refusal(clerk.runs.retry(bad.id, { params: { amount: 1 } }))).toContain("only the secret params");
    expect(await clerk.runs.retryMany({ ids: [bad.id] })).toMatchObject({ count: 0, refused: 1 });
    await clerk.runs.retry(bad.id, { params: { api_key: "another secret" } });
    await s.clock.advance(1000);
    expect(calls.at(-1)).toMatchObject({ amount: 13, api_key: "another secret" });
    expect(await dumpOf(s)).not.toContain("another secret");
  });

  test("a schedule's own value is never given back, and outlasts edits, an export and a new key", async () => {
    const old = await desk(kind);
    const file = (value) => `name: shop\nsettings: { timezone: UTC }\nschedules:
      refund: { cron: "0 * * * *", script_id: refund, params: { api_key: "${value}" },
        inputs: { api_key: { writeOnly: true, minLength: 8 }, amount: { default: 13 } } }`;
    const apply = async (value) => (await old.s.schedules.apply({ content: file(value) })).differences;
    expect(await refusal(apply("***"))).toContain("none is stored here");
    const { fingerprint } = await old.s.schedules.apply({ content: file("first value"), dry_run: true });
    await old.s.schedules.apply({ content: file("first value"), expect: fingerprint });
    expect(await apply(SECRET)).toMatchObject([{ fields: [{ field: "params.api_key", old: "***", new: "***" }] }]);
    expect([await apply(SECRET), await apply("***")]).toEqual([[], []]);
    const { params } = await old.s.schedules.adopt("refund");
    await old.s.schedules.update("refund", { params: { ...params, more: 1 } });
    const shown = [params, await old.s.schedules.export(), await old.s.changes.list()];
    expect(JSON.stringify(shown)).not.toMatch(new RegExp(`${SECRET}|first value|tickwell-sealed`));
    expect(await dumpOf(old.s)).not.toContain(SECRET);

    const [{ database, clock }, NEW] = [old.s, `next-${KEY}`];
    await old.s.stop();
    const both = await openScheduler(kind, { database, clock, secrets_key: `${NEW},${KEY}` });
    await both.secrets.rekey();
    await both.stop();
    const { s, calls, clerk } = await desk(kind, { database, clock, secrets_key: NEW });
    await s.clock.advance(3_600_000);
    await clerk.runs.retry((await s.history({ schedule_id: "refund" }))[0].id);
    await s.clock.advance(1000);
    expect(calls).toEqual(Array(2).fill({ api_key: SECRET, amount: 13, more: 1 }));
  });

  test("an alert rule's value reaches its script alone, through edits, files and a new key", async () => {
    const s = await openScheduler(kind, { secrets_key: KEY });
    const got = [];
    const run = ({ params }) => void got.push(params.token);
    const told = async (scheduler) => {
      await scheduler.alerts.test();
      await scheduler.clock.settle();
      return got.splice(0);
    };
    // This one is stored before its script marks the param, as all were in 0.2.0.
    s.script("page", run);
    const { id } = await s.alerts.create({ on: ["failed"], run: "page", params: { token: `${SECRET}-1` } });
    await s.stop();
    const next = await s.another();
    next.script("page", { params: SCHEMA, run });
    await next.start();
    await next.clock.settle();
    expect((await next.alerts.update(id, { params: { token: "***", to: "ops" } })).params.token).toBe("***");
    await next.alerts.create({ on: ["late"], run: "page", params: { token: `${SECRET}-2` } });
    const content = `alerts: [{ on: [missed], run: page, params: { token: ${SECRET}-3 } }]`;
    await next.schedules.apply({ name: "shop", content });
    expect((await next.schedules.apply({ name: "shop", content })).differences).toEqual([]);
    const all = [1, 2, 3].map((n) => `${SECRET}-${n}`);
    expect(await told(next)).toEqual(all);
    const seen = [await next.alerts.list(), await next.schedules.export(), await dumpOf(next)];
    expect(JSON.stringify(seen)).not.toContain(SECRET);

    await next.stop();
    const both = await next.another({ secrets_key: `new-${KEY},${KEY}` });
    await both.secrets.rekey();
    await both.stop();
    const last = await both.another({ secrets_key: `new-${KEY}` });
    last.script("page", { params: SCHEMA, run });
    await last.start();
    expect(await told(last)).toEqual(all);
  });

  test("what was stored in the clear is cleared once the script is known to mark it", async () => {
    const { s } = await desk(kind);
    await s.schedules.create({ key: "sync", kind: "manual", script_id: "sync", params: { token: SECRET } });
    await s.runs.cancel((await s.schedules.run("sync", { params: { token: `${SECRET}-2` } })).id);
    await s.enqueue({ script_id: "sync", params: { token: `${SECRET}-3` } });
    expect(await dumpOf(s)).toContain(SECRET);

    const tokens = [];
    s.script("sync", { params: SCHEMA, run: ({ params }) => tokens.push(params.token) && params.token });
    await s.clock.advance(20_000);
    await s.schedules.run("sync");
    await s.enqueue({ script_id: "sync", params: { token: `${SECRET}-4` } });
    await s.clock.advance(1000);
    expect(tokens.sort()).toEqual([SECRET, `${SECRET}-3`, `${SECRET}-4`]);
    expect(await dumpOf(s)).not.toContain(SECRET);
    // Nothing says whether the run by hand had the schedule's value.
    const [first] = await s.history({ schedule_id: "sync" });
    expect(first).toMatchObject({ params: { token: "***" }, retry_asks_for: ["token"] });
  });
});

test("with no key a secret param is refused", async () => {
  const { s } = await desk("postgres", { secrets_key: "" });
  await s.schedules.create(REFUND);
  const asked = s.schedules.run("refund", { params: { site: "staging", api_key: SECRET } });
  expect(await refusal(asked)).toContain("params.api_key: It is a secret. On PostgreSQL, stored secrets need a key.");
});

test("a form that is sent while another run is going waits its turn, unless the schedule says otherwise", async () => {
  const { s, calls, clerk } = await desk("sqlite");
  const { inputs, ...plain } = REFUND;
  const policyAfter = async (patch) => (await s.schedules.update("refund", patch)).overlap_policy;
  expect((await s.schedules.create(plain)).overlap_policy).toBe("skip");
  expect(await policyAfter({ inputs })).toBe("queue");
  await s.instances.drain("a");
  for (const amount of [1, 2])
    await clerk.schedules.run("refund", { params: { site: "staging", api_key: SECRET, amount } });
  await s.instances.undrain("a");
  await s.clock.advance(20_000);
  expect(calls.map(({ amount }) => amount)).toEqual([1, 2]);

  expect(await policyAfter({ inputs: {} })).toBe("skip");
  expect(await policyAfter({ inputs, overlap_policy: "skip" })).toBe("skip");
  expect(await policyAfter({ comment: "one at a time" })).toBe("skip");
});

test("a secret param that is passed to a child stays secret, also inside a longer value", async () => {
  const { s } = await desk("sqlite");
  const got = [];
  const passed = (token) => ({ token, header: `Bearer ${token}`, login: { user: "ann", token }, page: 2 });
  s.script("child", ({ params }) => void got.push(params));
  s.script("parent", {
    params: SCHEMA,
    run: ({ params, children }) => children("all", [{ script_id: "child", params: passed(params.token) }]),
  });
  const { id } = await s.enqueue({ script_id: "parent", params: { token: SECRET } });
  await s.clock.advance(5000);
  expect(got).toEqual([passed(SECRET)]);
  const [child] = await s.history({ parent: id });
  expect(child.params).toEqual({ token: "***", header: "***", login: "***", page: 2 });
  expect(await dumpOf(s)).not.toContain(SECRET);
});

test("so does a named secret, and one in a child's meta or partition is refused", async () => {
  const { s } = await desk("sqlite");
  const got = [];
  s.script("child", ({ params }) => void got.push(params));
  await s.secrets.set("K", { value: SECRET });
  const source = `export default async ({ children }) => {
    const { K } = process.env;
    await children("all", [{ script_id: "child", params: { header: "Bearer " + K, page: 2 }, meta: { page: 2 } }]);
    const refusal = (name, job) => children(name, [{ script_id: "child", ...job }]).catch((error) => error.message);
    return [await refusal("a", { meta: { K } }), await refusal("b", { partition: K })];
  }`;
  await s.scripts.create({ id: "parent", type: "module", source, env: { K: "${{ secrets.K }}" } });
  const { id } = await s.enqueue({ script_id: "parent" });
  await s.clock.advance(5000);
  expect(got).toEqual([{ header: `Bearer ${SECRET}`, page: 2 }]);
  expect(await s.history({ parent: id })).toMatchObject([{ params: { header: "***", page: 2 }, meta: { page: 2 } }]);
  expect((await s.runs.get(id)).result).toEqual(
    ["meta", "partition"].map((field) => expect.stringContaining(`${field} holds a secret`)),
  );
  expect(await dumpOf(s)).not.toContain(SECRET);
});
