import { describe, expect, test } from "vitest";
import { ENGINES } from "../support/databases.ts";
import { HANGING } from "../support/scheduler.ts";
import { SOON, withFlow } from "./support.ts";

const NIGHTLY = {
  dump: SOON,
  load: { after: ["dump"] },
  index: { after: ["load"] },
  archive: { after: ["dump"] },
  summary: { after: ["index", "archive"], when: "ended" as const },
  rescue: { after: ["load"], when: "failed" as const },
  billing: { cron: "2 11 * * *", needs: ["index"] },
};
const [OK, SKIPPED] = ["success", "skipped upstream"];
const ALL_WELL = { dump: OK, load: OK, index: OK, archive: OK, summary: OK, rescue: SKIPPED, billing: OK };
const keysOf = (items) => items.map(({ key, reason }) => [key, reason ?? []].flat().join(" "));

describe.each(ENGINES)("running a flow again from the middle, on %s", (kind) => {
  async function afterANight() {
    const flow = await withFlow(kind, NIGHTLY);
    await flow.s.clock.advance("3m");
    await flow.reaches(ALL_WELL);
    flow.calls.length = 0;
    return flow;
  }

  test("all that follows the run runs once more, in order, and a tick that needs it is named", async () => {
    const { s, slow, held, started, reaches, lastOf, why } = await afterANight();
    const load = await lastOf("load");
    const preview = await s.runs.downstream(load.id);
    expect([keysOf(preview.followers), keysOf(preview.left_alone)]).toEqual([
      ["index", "rescue", "summary"],
      ["billing needs"],
    ]);
    slow.add("index");
    expect((await s.runs.retry(load.id, { downstream: true })).downstream).toEqual(preview);
    await s.clock.advance("1m", HANGING);
    await reaches({ ...ALL_WELL, index: "running", summary: "queued" });
    expect(await lastOf("summary")).toMatchObject({ waiting_for: "upstream", requested_by: "library" });
    expect((await why("summary")).join()).toContain("will run again once the runs before it");
    expect((await why("summary", load.due_at)).join()).toContain("will run again once the runs before it");
    expect((await s.overview()).attention.total).toBe(0);
    await expect(s.runs.retry(load.id, { downstream: true })).rejects.toMatchObject({ code: "not_ended" });

    held.open();
    await reaches(ALL_WELL);
    expect(started()).toEqual(["load", "index", "summary"]);
    expect((await lastOf("summary")).attempts.map(({ status }) => status)).toEqual([OK, OK]);
  });

  test("after a failure the old successes below it are skipped, and come back with a plain retry", async () => {
    const { s, broken, calls, started, reaches, lastOf, why } = await afterANight();
    const { id, due_at } = await lastOf("load");
    broken.add("load");
    await s.runs.retry(id, { downstream: true });
    await reaches({ ...ALL_WELL, load: "error", index: SKIPPED, rescue: OK });
    expect(calls.find(({ schedule_key }) => schedule_key === "summary").upstream.index.result).toBeNull();
    expect((await why("index", due_at)).join()).toContain("and succeeded. Its retry was skipped: the upstream run");
    broken.clear();
    await s.runs.retry(id);
    await reaches({ ...ALL_WELL, rescue: OK });
    expect(started().sort()).toEqual(["index", "load", "load", "rescue", "summary"]);
    expect((await lastOf("index")).attempts.map(({ number }) => number)).toEqual([1, 2]);
  });

  test("a paused follower keeps its result, and a flow that was cancelled can run again", async () => {
    const { s, slow, started, reaches, lastOf } = await afterANight();
    const { id } = await lastOf("dump");
    await s.schedules.pause("index");
    slow.add("dump");
    const { downstream } = await s.runs.retry(id, { downstream: true });
    expect(keysOf(downstream.left_alone)).toEqual(["index paused", "summary upstream"]);
    await reaches({ ...ALL_WELL, dump: "running", load: "queued", archive: "queued", rescue: "queued" });
    await s.runs.cancelMany({ flow: id });
    await reaches({ ...ALL_WELL, dump: "cancelled", rescue: "cancelled" });
    expect(await lastOf("load")).toMatchObject({ status: OK, attempt: 1, retry_stopped: true });

    slow.clear();
    await s.schedules.resume("index");
    await s.runs.retry(id, { downstream: true });
    await reaches(ALL_WELL);
    expect(started().sort()).toEqual(["archive", "dump", "dump", "index", "load", "summary"]);
  });

  test.each(["cancelled", "failed"])("a retry that is called off starts nothing in a flow that had %s", async (end) => {
    const { s, slow, broken, started, states, reaches, lastOf } = await withFlow(kind, {
      dump: SOON,
      load: { after: ["dump"] },
      summary: { after: ["load"], when: "ended" },
    });
    (end === "failed" ? broken : slow).add("dump");
    await s.clock.advance("1m", HANGING);
    const { id } = await lastOf("dump");
    if (end === "cancelled") await s.runs.cancelMany({ flow: id });
    const before =
      end === "failed" ? { dump: "error", load: SKIPPED, summary: OK } : { dump: end, load: end, summary: end };
    await reaches(before);
    const calls = started();
    await s.instances.drain("a");
    await s.runs.retry(id, { downstream: true });
    await s.runs.cancel(id);
    await s.instances.undrain("a");
    await s.clock.advance("10s");
    expect([await states(), started()]).toEqual([before, calls]);
  });
});
