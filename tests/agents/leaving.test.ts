import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { agentOfToken, answerAgent } from "../../src/service/cluster/agents.ts";
import { openAlerting } from "../alerts/support.ts";
import { ENGINES } from "../support/databases.ts";
import { HANGING } from "../support/scheduler.ts";

/** A server, and agents that the test speaks for. */
async function fleet(kind) {
  const s = await openAlerting(kind, { on: ["instance_lost"] }, { lease_seconds: 60 });
  await s.start();
  async function join(
    name: string,
    { dedicated = true, any_work = false, dead = [] as string[], unsure = false } = {},
  ) {
    const { id, token } = await s.tokens.create({ name, agent: { instances: "web-*", labels: ["app"], any_work } });
    const lease = randomUUID();
    const post = async (operation, body) =>
      answerAgent(s, await agentOfToken(s, token), operation, { lease, ...body }, new AbortController().signal);
    const about = { name, version: "1", labels: ["app"], scheduling: true, dedicated, keeps_jobs: true };
    await post("heartbeat", {
      joining: { dead, unsure, lapsed: null, held: [], draining: false, boot: { host: name, id: "1" } },
      about: { ...about, concurrency: 5, running: 0 },
      duration_ms: 60_000,
      offer: null,
    });
    return { id, lease, post, claim: () => post("claim", { held: [], executing: [] }) };
  }
  const statuses = async () => (await s.instances.list()).items.map((each) => `${each.name} ${each.status}`);
  return { s, join, statuses };
}

const EACH = { key: "rotate", command: "true", cron: "0 0 29 2 *", run_on: "each" } as const;
const described = (hosts) => hosts.map((host) => host.description);

describe.each(ENGINES)("agents on %s", (kind) => {
  test("are called just before a tick, and get it from its own commit unless they are drained meanwhile", async () => {
    const { s, join } = await fleet(kind);
    const agent = await join("web-1");
    await s.schedule({ key: "tick", command: "true", every: "10s", instance: "web-1", overlap_policy: "allow" });
    const { guests, waiting } = s.local.agents.ticks;
    async function meet(meanwhile = async () => {}) {
      const called = agent.post("wait", { room: ["ticks"], cancelled: [] });
      await expect.poll(() => waiting.empty).toBe(false);
      await s.clock.advance(9970, HANGING);
      expect(await called).toMatchObject({ work: true });
      const claimed = agent.claim();
      await expect.poll(() => guests.size).toBe(1);
      await meanwhile();
      await s.clock.advance(30, HANGING);
      return claimed;
    }
    const { jobs, more } = await meet();
    expect([jobs.length, more, jobs[0].run.started_at]).toEqual([1, false, jobs[0].run.due_at]);
    await agent.post("finish", { results: [{ run: jobs[0].run, ending: { status: "success" }, at: s.clock.now() }] });

    expect(await meet(() => s.instances.drain("web-1"))).toMatchObject({ jobs: [], more: true });
    expect(await agent.claim()).toMatchObject({ jobs: [] });
    expect(await s.outline({ schedule_id: "tick" })).toEqual(["11:00:10 success", "11:00:20 queued"]);
  });

  test("take any work only if their token allows it, and a schedule for each host names those it leaves out", async () => {
    const { s, join } = await fleet(kind);
    await expect(join("web-1", { dedicated: false })).rejects.toThrow("--any-work");
    await join("web-1", { dedicated: false, any_work: true });
    await join("web-2");
    const { hosts, warnings } = await s.schedules.create(EACH);
    expect(described(hosts)).toEqual(["a", "web-1", "web-2 (dedicated)"]);
    expect(warnings).toContainEqual(expect.stringContaining("leaves out the dedicated instances: web-2"));
  });

  test("pass their waiting runs to no other host when a schedule stops running on each", async () => {
    const { s, join } = await fleet(kind);
    await join("web-1", { dedicated: false, any_work: true });
    await s.schedules.create(EACH);
    await s.schedules.run("rotate");
    await s.clock.settle();
    await s.schedules.update("rotate", { run_on: "one" });
    await s.clock.advance("2s");
    expect((await s.history()).map((run) => `${run.instance} ${run.status}`)).toEqual(["a success", "web-1 cancelled"]);
  });

  test("are revoked at once and with no alarm, and can be forgotten once they are gone", async () => {
    const { s, join, statuses } = await fleet(kind);
    const [busy, idle] = [await join("web-1"), await join("web-2")];
    await s.schedules.create({ ...EACH, labels: ["app"] });
    await s.schedules.run("rotate");
    await busy.claim();
    await expect(s.instances.forget("web-1")).rejects.toMatchObject({ code: "instance_up" });
    for (const { id } of [busy, idle]) await s.tokens.delete(id);
    expect(await statuses()).toEqual(["a up", "web-1 revoked", "web-2 revoked"]);
    await expect(s.instances.forget("web-1")).rejects.toMatchObject({ code: "instance_busy" });
    await s.instances.forget("web-2");
    expect(await s.outline()).toEqual(["11:00:00 running", "11:00:00 skipped instance_down"]);

    await s.clock.advance("90s");
    expect(await statuses()).toEqual(["a up", "web-1 revoked"]);
    expect([s.subjects(), (await s.overview()).attention.totals.instance_lost]).toEqual([[], 0]);
    await s.instances.forget("web-1");
    expect(await statuses()).toEqual(["a up"]);
    expect(await s.history({ instance: "web-1" })).toMatchObject([{ status: "error", failure_class: "lost" }]);
  });

  test("whose data folder may be a copy close no lease that is being renewed", async () => {
    const { s, join, statuses } = await fleet(kind);
    const original = await join("web-1");
    await s.schedules.create({ ...EACH, labels: ["app"] });
    await s.schedules.run("rotate");
    await original.claim();
    const copy = { dead: [original.lease], unsure: true };
    await join("web-2", copy);
    await expect(join("web-1", copy)).rejects.toMatchObject({ code: "name_held" });
    expect([await statuses(), await s.outline()]).toEqual([["a up", "web-1 up", "web-2 up"], ["11:00:00 running"]]);
    // The same host after a reboot.
    await s.clock.advance("31s");
    await join("web-1", copy);
    expect(await s.history({ instance: "web-1" })).toMatchObject([{ failure_class: "lost" }]);
  });
});
