import { describe, expect, test } from "vitest";
import { ENGINES } from "../support/databases.ts";
import { START } from "../support/scheduler.ts";
import { SOON, withFlow } from "./support.ts";

const FREEZE = { name: "audit", from: START, to: "2027-01-15T12:00:00Z", tags: ["books"], note: "Books are open" };
const needing = (key: string) => ({ cron: "2 11 * * *", needs: [key], start_deadline_seconds: 120 });

describe.each(ENGINES)("needs that are frozen or paused, on %s", (kind) => {
  test("`why` names the freeze as the first cause, while the tick waits and once it is skipped", async () => {
    const { s, reaches, why } = await withFlow(kind, {
      dump: { ...SOON, tags: ["books"] },
      upload: { after: ["dump"] },
      free: SOON,
      report: { after: ["free"], tags: ["books"] },
      billing: needing("dump"),
      mail: needing("upload"),
      print: needing("report"),
    });
    await s.freezes.create(FREEZE);
    await s.clock.advance("3m");
    const dropped = '"dump", whose tick at 2027-01-15 11:01 was dropped by the freeze "audit": Books are open.';
    expect((await why("billing"))[0]).toContain(`waits for ${dropped} To go on despite the freeze, start "dump"`);
    expect((await why("mail"))[0]).toContain(`waits for "upload", whose flows begin with ${dropped}`);
    expect((await why("print"))[0]).toMatch(/waits for "report", whose run .* was skipped in the freeze "audit"/);

    await s.clock.advance("2m");
    await s.freezes.delete("audit");
    await reaches({ billing: "skipped upstream" }, { schedule_id: "billing" });
    expect((await why("billing", "2027-01-15T11:02:00Z"))[0]).toContain(`was skipped for ${dropped}`);
  });

  test("a paused backfill doesn't expire, and is judged afresh when it is resumed", async () => {
    const waits = { cron: "2 11 * * *", needs: ["dump"] };
    const schedules = { met: waits, edited: waits, unmet: needing("never"), never: SOON };
    const { s, reaches } = await withFlow(kind, { dump: SOON, ...schedules });
    const yesterday = { from: "2027-01-14T00:00:00Z", to: "2027-01-15T00:00:00Z" };
    for (const key of ["met", "edited", "unmet"]) await s.schedules.backfill(key, yesterday);
    await s.schedules.pauseMany({ all: true });
    await s.clock.advance("5m");
    await reaches({ met: "queued", edited: "queued", unmet: "queued" });

    await s.schedules.update("edited", { needs: [] });
    await s.schedules.resume("edited");
    await reaches({ met: "queued", edited: "success", unmet: "queued" });
    await s.schedules.backfill("dump", yesterday);
    await s.schedules.resumeMany({ all: true });
    await s.clock.advance("1m");
    await reaches({ dump: "success", met: "success", edited: "success", unmet: "queued" });
    await s.clock.advance("61s");
    await reaches({ unmet: "skipped upstream" }, { schedule_id: "unmet" });
  });
});
