import { describe, expect, test } from "vitest";
import { ENGINES } from "../support/databases.ts";
import { peerOf, serve } from "../support/http-api.ts";
import { openScheduler } from "../support/scheduler.ts";

const keyed = (key: string) => ({ "idempotency-key": key });
const DAILY = { name: "report", cron: "0 9 * * *", script_id: "job" };

describe.each(ENGINES)("on %s", (kind) => {
  test("repeats at once and later, on two instances, create one thing and get one answer", async () => {
    const first = await serve(await openScheduler(kind));
    const second = await peerOf(first);
    await first.ok("POST /schedules", { ...DAILY, key: "old" });
    const requests = {
      "POST /schedules": DAILY,
      "POST //api/v2/schedules": { ...DAILY, key: "unique" },
      "POST /runs": '{"script_id": "job", "params": {"id": 1234567890123456789}}',
      "POST /schedules/old/backfill": { from: "2027-01-13T00:00:00Z", to: "2027-01-15T00:00:00Z" },
      "POST /tokens": { name: "ci", permissions: ["view"] },
    };
    for (const [line, body] of Object.entries(requests)) {
      const answers = await Promise.all([first, second, first, second].map((api) => api.send(line, body, keyed(line))));
      answers.push(await second.send(line, body, keyed(line)));
      expect(answers[0].status, line).toBeLessThan(300);
      expect(answers[0].body.id, line).toBeDefined();
      for (const { status, body } of answers)
        expect([status, body], line).toEqual([answers[0].status, answers[0].body]);
      expect(answers.filter(({ headers }) => !headers.has("idempotent-replayed"))).toHaveLength(1);
    }
    const count = async (list: string) => (await first.ok(`GET /${list}`)).items.length;
    expect([await count("schedules"), await count("runs"), await count("tokens")]).toEqual([3, 3, 1]);
  });

  test("a key belongs to one request of one caller, a refusal frees it, and no answer is stored in the clear", async () => {
    const api = await serve(await openScheduler(kind));
    const key = keyed("1");
    expect(await api.outcome("POST /schedules", { ...DAILY, cron: "never" }, key)).toBe("422 cron");
    expect(await api.outcome("POST /schedules/absent/run", {}, key)).toBe("404 not_found");
    const { id } = await api.ok("POST /schedules", DAILY, key);
    expect(await api.outcome("POST /schedules", { ...DAILY, name: "other" }, key)).toBe("422 Idempotency-Key");
    expect(await api.outcome("POST /schedules", DAILY, keyed("k".repeat(256)))).toBe("422 Idempotency-Key");
    expect((await (await api.holding("create")).ok("POST /schedules", DAILY, key)).id).not.toBe(id);

    const { token } = await api.ok("POST /tokens", { name: "ci", permissions: ["view"] }, keyed("2"));
    const { store } = api.scheduler.cluster;
    const rows = await store.all(store.q.selectFrom("keyed_requests").selectAll());
    expect(rows).toHaveLength(3);
    for (const { answer } of rows) expect(answer + Buffer.from(answer, "base64").toString()).not.toContain(token);
  });
});

test("a request whose server died between its commit and its answer is not carried out again", async () => {
  const api = await serve(await openScheduler("sqlite"));
  await api.ok("POST /schedules", DAILY, keyed("1"));
  const { store } = api.scheduler.cluster;
  await store.run(store.q.updateTable("keyed_requests").set({ answer: null }));
  expect(await api.outcome("POST /schedules", DAILY, keyed("1"))).toBe("409 no_answer_yet");
  expect((await api.ok("GET /schedules")).total).toBe(1);
});
