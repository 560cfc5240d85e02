import { createHmac } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readExport } from "../../src/formats/yaml/export.ts";
import { githubFault, standardFault, standardKey } from "../../src/model/triggers/signature.ts";
import { deliveryRequest, parseBody } from "../../src/model/triggers/webhook.ts";
import { deliverTo, webhookAt } from "../../src/service/triggers/webhooks.ts";
import { ENGINES, scratch } from "../support/databases.ts";
import { openScheduler } from "../support/scheduler.ts";
import { codes, why } from "../why/asking.ts";

const delivery = (body, headers = {}) => deliveryRequest.parse({ body, headers });

test("the published examples of GitHub and of Standard Webhooks pass, and nothing else does", () => {
  const key = Buffer.from("It's a Secret to Everybody");
  const github = { "X-Hub-Signature-256": "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17" };
  expect(githubFault(delivery("Hello, World!", github), key)).toBeNull();
  expect(githubFault(delivery("Hello, World?", github), key).en).toContain("signature is wrong");
  expect(githubFault(delivery("Hello, World!"), key).en).toContain("no X-Hub-Signature-256");

  const standard = {
    "webhook-id": "msg_p5jXN8AQM9LWM0D4loKWxJek",
    "webhook-timestamp": "1614265330",
    "webhook-signature": "v1,b2xk v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
  };
  const fault = (seconds, changed = {}) =>
    standardFault(
      delivery('{"test": 2432232314}', { ...standard, ...changed }),
      standardKey("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"),
      (1614265330 + seconds) * 1000,
    )?.en;
  expect([fault(0), fault(300), fault(-300)]).toEqual([undefined, undefined, undefined]);
  for (const seconds of [301, -301]) expect(fault(seconds)).toContain("more than 5 minutes");
  expect(fault(0, { "webhook-id": "msg_other" })).toContain("signature is wrong");
});

test.each([
  ['\uFEFF{"id": 12345678901234567890}', "Application/vnd.api+JSON; charset=utf-8", { id: 12345678901234567890n }],
  ['{"a": 1}', "application/x-www-form-urlencoded", { a: 1 }],
  ["a=1&b=x+y&b=%D1%8F", "application/x-www-form-urlencoded", { a: "1", b: ["x y", "я"] }],
  ["payload=%7B%22ref%22%3A1%7D", "application/x-www-form-urlencoded", { ref: 1 }],
  ["<a/>", "text/xml", "<a/>"],
  ["", "application/json", {}],
])("the body %j, sent as %s", (body, type, expected) => {
  expect(parseBody(delivery(body, { "content-type": type }), { verify: "github" })).toEqual(expected);
});

const SIGNED = { verify: "github", secret: "${{ secrets.HOOK }}" };

/** The webhook "job", on a scheduler that listens. Its script keeps each event. */
async function hooked(kind, fields = {}) {
  const s = await openScheduler(kind, { secrets_key: "ab".repeat(32) });
  const events = [];
  s.script("job", ({ event }) => void events.push(event));
  await s.secrets.set("HOOK", { value: "a long shared secret" });
  await s.listen({ port: 0 });
  const script = "command" in fields ? {} : { script_id: "job" };
  const { webhook_url } = await s.schedule({ key: "job", kind: "webhook", ...script, ...fields });
  await s.start();
  async function post(id, value = { n: id }, more = {}) {
    const body = typeof value === "string" ? value : JSON.stringify(value);
    const signature = `sha256=${createHmac("sha256", "a long shared secret").update(body).digest("hex")}`;
    const headers = { "content-type": "application/json", "x-github-delivery": id, "x-hub-signature-256": signature };
    const response = await fetch(webhook_url, { method: "POST", body, headers: { ...headers, ...more } });
    const answer = await response.json();
    return [response.status, answer.code ?? answer.run_id];
  }
  return { ...s, events, post, webhook_url };
}

describe.each(ENGINES)("webhooks on %s", (kind) => {
  test("a delivery is one run for a week, and each other fate has its answer and its reason", async () => {
    const s = await hooked(kind, { preset: { ...SIGNED, if: "event.body.n != 'no'" } });
    const credentials = { authorization: "Basic eDp5", "x-api-key": "k", "x-original-uri": s.webhook_url };
    expect(await Promise.all([s.post("a", { n: 1 }, credentials), s.post("a", { n: 1 }, credentials)])).toEqual([
      [202, 1],
      [202, 1],
    ]);
    expect([
      await s.post("no"),
      await s.post("no", { n: 2 }),
      await s.post("ping", { zen: "…" }),
      await s.post("b", "{not json"),
      await s.post("c", "x".repeat(2 ** 20 + 1)),
      await s.post("a", { n: 1 }, { "x-hub-signature-256": "sha256=00" }),
    ]).toEqual([
      [200, null],
      [200, null],
      [200, null],
      [400, "bad_body"],
      [413, "too_large"],
      [401, "bad_signature"],
    ]);
    expect((await fetch(s.webhook_url)).status).toBe(405);
    await s.clock.settle();
    expect(s.events).toMatchObject([{ body: { n: 1 }, headers: { "x-github-delivery": "a" } }]);
    expect(JSON.stringify(s.events)).not.toMatch(/authorization|api-key|original-uri|signature/);
    expect(await s.runs.get(1)).toMatchObject({ trigger: "webhook", status: "success", event: s.events[0] });

    const { turned_away } = await s.schedules.get("job");
    expect(turned_away.map(({ reason, delivery }) => `${reason} ${delivery}`)).toEqual([
      "bad_signature a",
      "too_large null",
      "bad_body b",
      "turned_down ping",
      "turned_down no",
    ]);
    expect((await why(s))[1]).toMatch(
      /^turned_away: A delivery at 2027-01-15 11:00 .* refused. Its signature is wrong/,
    );

    await s.clock.jump("6d");
    expect(await s.post("a")).toEqual([202, 1]);
    await s.clock.jump("1d");
    expect(await s.post("a")).toEqual([202, 2]);
    await s.clock.settle();
    expect(await codes(s)).toEqual(["webhook"]);
    expect((await s.secrets.list()).items).toMatchObject([{ schedules: ["job"] }]);
    await s.secrets.delete("HOOK");
    const refusing = "The secret HOOK is not set. Every delivery is refused until that is put right.";
    expect((await why(s))[0]).toBe(`script_missing: ${refusing}`);
    const told = [];
    s.script("tell", ({ params }) => void told.push(`${params.kind}: ${params.text}`));
    await s.alerts.create({ on: ["failed", "recovered"], run: "tell" });
    expect(await s.post("d")).toEqual([503, "no_secret"]);
    await s.clock.advance("30s");
    expect(told).toEqual([expect.stringMatching(/^no_secret: Deliveries refused: job\s+The secret HOOK is not set/)]);
    const attention = async () => (await s.overview()).attention.items;
    expect(await attention()).toMatchObject([{ kind: "script_missing", title: "job", message: refusing }]);
    await s.secrets.set("HOOK", { value: "another" });
    expect(await attention()).toEqual([]);
    await s.clock.advance("10s");
    expect(told.slice(1)).toEqual([expect.stringMatching(/^recovered: Deliveries taken again: job/)]);
    await s.schedules.renewWebhookUrl("job");
    expect(await s.post("d")).toEqual([404, "not_found"]);
  });

  test("what was accepted runs in order through a pause, a freeze and a switch; the rest is refused", async () => {
    const s = await hooked(kind, { queue_limit: 4 });
    await s.schedules.pause("job");
    for (const id of ["a", "b"]) await s.post(id);
    await s.schedules.update("job", { is_active: false });
    expect([await s.post("off"), await s.post("a")]).toEqual([
      [503, "inactive"],
      [202, 1],
    ]);
    await s.clock.advance("1m");
    expect((await s.history()).map((run) => run.waiting_for)).toEqual(["pause", "pause"]);

    await s.freezes.create({ name: "release", from: "2027-01-15T11:00:00Z", to: "2027-01-15T12:00:00Z" });
    await s.schedules.update("job", { is_active: true });
    await s.schedules.resume("job");
    for (const id of ["c", "d"]) await s.post(id);
    expect([await s.post("e"), await codes(s)]).toEqual([[429, "queue_full"], expect.arrayContaining(["frozen"])]);
    await s.clock.advance("1h");
    await s.post("e");
    await s.clock.settle();
    expect(s.events.map(({ body }) => body.n)).toEqual(["a", "b", "c", "d", "e"]);
  });
});

test("a flood is refused at once, and costs one note", async () => {
  const s = await hooked("sqlite");
  await s.schedules.pause("job");
  const schedule = await webhookAt(s.cluster, s.webhook_url.split("/").at(-1));
  const answers = await Promise.allSettled(Array.from({ length: 150 }, () => deliverTo(s.cluster, schedule, {})));
  const refused = answers.filter(({ reason }) => reason?.code === "flood");
  expect([refused.length, (await s.history()).length]).toEqual([50, 100]);
  expect((await s.schedules.get("job")).turned_away).toMatchObject([{ reason: "flood" }]);
});

test("a command gets the event as a file and through templates, on a retry too", async () => {
  const env = { REF: "${{ event.body.ref }}" };
  const s = await hooked("sqlite", { command: 'echo "$REF"; cat "$TICKWELL_EVENT"; false', env });
  await s.post("a", { ref: "$(echo no)" });
  await s.clock.settle();
  await s.runs.retry(1);
  await s.clock.settle();
  expect(await s.log(1, { attempt: 2 })).toContain('$(echo no)\n{"body":{"ref":"$(echo no)"}');
});

test("its fields are checked, guarded and exported", async () => {
  const s = await hooked("sqlite", { overlap_policy: "skip" });
  const create = (fields, by = s) => by.schedules.create({ name: "x", kind: "webhook", script_id: "job", ...fields });
  await expect(create({ preset: { verify: "github", secret: "hunter2" } })).rejects.toThrow("preset.secret: Name the");
  await expect(create({ preset: { secret: SIGNED.secret } })).rejects.toThrow("preset.verify");
  await expect(create({ preset: { if: "event.body.ref ==" } })).rejects.toThrow("preset.if");
  await expect(create({ approval: { if: "has(event.body)" } })).rejects.toThrow("params alone");
  await expect(create({ preset: SIGNED }, s.as("create", "view"))).rejects.toThrow("scripts");
  expect((await s.as("view").schedules.get("job")).webhook_url).toBeUndefined();

  await create({ key: "timed", kind: "manual" });
  expect(await s.schedules.update("timed", { kind: "webhook" })).toMatchObject({
    overlap_policy: "queue",
    queue_limit: 1000,
  });
  const { schedules } = readExport(await s.schedules.export());
  expect([schedules.job.overlap_policy, schedules.timed.overlap_policy]).toEqual(["skip", undefined]);

  await s.teams.create({ name: "north" });
  await create({ key: "theirs", team: "north", script_id: undefined, command: "true", preset: SIGNED });
  await expect(s.schedules.deliver("theirs")).rejects.toThrow("The secret HOOK is not set.");
});

test("a server that alone lacks a webhook's secret is named, once it has refused a delivery", async () => {
  const s = await openScheduler("postgres", { secrets_dir: scratch() });
  const good = await s.another({ instance_id: "b", secrets_dir: scratch() });
  writeFileSync(join(good.cluster.settings.secrets_dir, "HOOK"), "a long shared secret");
  await s.schedule({ key: "job", kind: "webhook", command: "true", preset: SIGNED });
  for (const each of [s, good]) await each.listen({ port: 0 }).then(() => each.start());
  await expect(s.schedules.deliver("job", { body: "{}" })).rejects.toMatchObject({ code: "no_secret" });
  for (const each of [s, good])
    expect((await each.overview()).attention.items).toMatchObject([
      { message: expect.stringContaining('"a" lacks the secret HOOK') },
    ]);
});
