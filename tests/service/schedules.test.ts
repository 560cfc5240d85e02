import { describe, expect, test } from "vitest";
import { ENGINES } from "../support/databases.ts";
import { gate, openScheduler } from "../support/scheduler.ts";

const JOB = { key: "s", script_id: "job", cron: "0 * * * *" };

describe.each(ENGINES)("on %s", (kind) => {
  test("a schedule's life is audited field by field, and what changes nothing is not", async () => {
    const { schedules, clock } = await openScheduler(kind);
    const created = await schedules.create(JOB);
    expect(created).toMatchObject({ name: "s", version: 1, state: "active", script_missing: true });
    expect(created.preview[0]).toBe("2027-01-15T12:00:00.000Z");
    expect(created.warnings[0]).toContain('No instance has the script "job"');

    const edited = await schedules.update("s", { cron: "30 * * * *", comment: "why", version: 1 });
    expect(edited).toMatchObject({ version: 2, next_at: "2027-01-15T11:30:00.000Z" });
    expect((await schedules.update("s", { comment: "why" })).version).toBe(2);
    await clock.jump("1m");
    for (const _ of [1, 2])
      expect(await schedules.pause("s", { note: "audit" })).toMatchObject({
        state: "paused",
        next_at: null,
        pause: { by: "library", note: "audit", at: "2027-01-15T11:01:00.000Z" },
      });
    for (const _ of [1, 2]) expect((await schedules.resume("s")).next_at).toBe(edited.next_at);
    await schedules.update("s", { is_active: false });
    await schedules.update("s", { is_active: true });
    for (const _ of [1, 2]) expect(await schedules.delete("s")).toMatchObject({ state: "deleted", next_at: null });
    await expect(schedules.run("s")).rejects.toMatchObject({ code: "deleted" });
    expect(await schedules.restore(created.uuid)).toMatchObject({ id: created.id, state: "inactive" });

    const trail = (await schedules.changes("s")).items.reverse();
    expect(trail.map((change) => change.action).join(" ")).toBe(
      "create edit pause resume disable enable delete restore",
    );
    expect(trail[1]?.fields).toEqual(
      expect.arrayContaining([
        { field: "comment", old: null, new: "why" },
        { field: "preset", old: { cron: "0 * * * *" }, new: { cron: "30 * * * *" } },
      ]),
    );
  });

  test("a refused edit changes nothing, and of two based on one version only one is stored", async () => {
    const { schedules } = await openScheduler(kind);
    const before = await schedules.create(JOB);
    await schedules.create({ ...JOB, key: "other" });
    await expect(schedules.create(JOB)).rejects.toMatchObject({ code: "key_taken" });
    await expect(schedules.update("s", { key: "other" })).rejects.toMatchObject({ code: "key_taken" });
    await expect(schedules.update("s", { name: "n", cron: "61 * * * *" })).rejects.toThrow(/^cron: /);
    await expect(schedules.update("s", { script_id: "else" })).rejects.toThrow(/^script_id: /);
    await expect(schedules.pause("s", { until: "2020-01-01T00:00:00Z" })).rejects.toThrow(/^until: /);
    await expect(schedules.get("othr")).rejects.toThrow('Did you mean "other"?');
    expect(await schedules.get("s")).toEqual(before);

    const edits = await Promise.allSettled(["a", "b"].map((name) => schedules.update("s", { name, version: 1 })));
    expect(edits.flatMap((edit) => (edit.status === "rejected" ? edit.reason.code : []))).toEqual(["stale_version"]);
    expect((await schedules.changes("s")).items).toHaveLength(2);
  });

  test("deleting is refused while it runs, cancels what waits, and keeps history", async () => {
    const { schedules, runs, script, start, clock } = await openScheduler(kind);
    const held = gate();
    script("job", held.run);
    await start();
    await schedules.create(JOB);
    await schedules.run("s");
    await clock.settle({ wait: false });
    await expect(schedules.delete("s")).rejects.toMatchObject({ code: "running" });
    held.open();
    await clock.settle();
    await schedules.update("s", { instance: "elsewhere" });
    await schedules.run("s");
    await expect(schedules.run("s")).rejects.toMatchObject({ code: "already_requested" });
    await schedules.delete("s");
    expect((await runs.list({ schedule_id: "s" })).items.map((run) => run.status)).toEqual(["cancelled", "success"]);
  });

  test("the events feed reads the same in pages of any size", async () => {
    const { schedules, script, start, clock } = await openScheduler(kind);
    script("job", () => Promise.reject(new Error("no")));
    await start();
    await schedules.create({ ...JOB, retry_policy: "custom", retry_limit: 1, retry_delay_seconds: 1 });
    await clock.advance("2h");
    await clock.advance("1m");
    await clock.jump("210m");
    await clock.advance("1h");
    const { items } = await schedules.events("s");
    expect(items.map((event) => event.type).join(" ")).toBe("retry started missed retry started retry started");
    expect(items[2]).toMatchObject({ count: 3, due_at: "2027-01-15T14:00:00.000Z" });
    for (const limit of [1, 2, 3]) {
      const paged = [];
      for (let cursor: string | null | undefined; cursor !== null; ) {
        const page = await schedules.events("s", { limit, cursor });
        paged.push(...page.items);
        cursor = page.next_cursor;
      }
      expect(paged).toEqual(items);
    }
  });

  test("scripts are created, patched, replaced and deleted, with a trail", async () => {
    const { scripts, schedules, changes, script } = await openScheduler(kind);
    script("local", () => {});
    const shell = { type: "shell", command: "true" } as const;
    expect(await scripts.create({ id: "job", ...shell, title: "T" })).toMatchObject({ version: 1, editable: true });
    for (const id of ["job", "local"])
      await expect(scripts.create({ id, ...shell })).rejects.toMatchObject({ code: "script_exists" });
    await expect(scripts.create({ id: "tickwell/x", ...shell })).rejects.toThrow("is reserved");
    await expect(scripts.delete("local")).rejects.toMatchObject({ code: "owned_by_file" });

    expect((await scripts.update("job", { title: null, cwd: "/" })).definition).toEqual({ ...shell, cwd: "/" });
    await expect(scripts.update("job", { title: "U", version: 1 })).rejects.toMatchObject({ code: "stale_version" });
    await expect(scripts.update("job", { id: "renamed" })).rejects.toThrow(/^id: /);
    const loop = { type: "steps", steps: [{ run: "job" }] };
    await expect(scripts.update("job", loop, { replace: true })).rejects.toThrow("cycle");
    expect((await scripts.update("job", shell, { replace: true })).definition).toEqual(shell);

    expect((await schedules.create(JOB)).script_missing).toBe(false);
    await scripts.delete("job");
    expect((await schedules.get("s")).script_missing).toBe(true);
    const trail = await changes.list({ entity: "script", entity_id: "job" });
    expect(trail.items.map((change) => change.action)).toEqual(["delete", "edit", "edit", "create"]);
  });
});
