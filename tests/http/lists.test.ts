import { describe, expect, test } from "vitest";
import { ENGINES, type Engine } from "../support/databases.ts";
import { openApi } from "../support/http-api.ts";
import { gate } from "../support/scheduler.ts";

// Both databases are held to the same answers. Each schedule's key is one letter.

async function furnished(kind: Engine) {
  const api = await openApi(kind);
  const { schedule, schedules, script, enqueue, clock } = api.scheduler;
  const held = gate();
  script("held", held.run);
  const job = { script_id: "job", tags: ["all"] };
  await schedule([
    { ...job, key: "a", name: "Zebra 100%", cron: "0 3 * * *", tags: ["all", "billing"] },
    { ...job, key: "b", name: "apple_pie", cron: "0 9 * * 1", params: { fail: true }, tags: ["all", "bill"] },
    { ...job, key: "c", name: "Ёлка", cron: "0 9 1 * *", script_id: "held", comment: "Ночной ОТЧЁТ" },
    { ...job, key: "d", name: "apple pie", cron: "* * * * *", is_active: false },
    { ...job, key: "e", name: "Apple pie", cron: "0 12 * * *", script_id: "absent" },
    { ...job, key: "f", name: "paused", cron: "0 13 * * *" },
    { ...job, key: "g", name: "gone", cron: "0 14 * * *" },
    { ...job, key: "h", name: "pinned", cron: "0 15 * * *", instance: "nowhere" },
  ]);
  for (const key of "abgc") {
    await schedules.run(key);
    await clock.settle({ wait: key !== "c" });
    await clock.advance("1m", { wait: false });
  }
  held.open();
  await clock.settle();
  await schedules.pause("f");
  await clock.advance("1m");
  await schedules.delete("g");
  await schedules.run("c");
  await enqueue({ script_id: "job", start_at: "2027-02-01T00:00:00Z" });
  await clock.settle({ wait: false });

  /** Every item, read `limit` at a time. */
  async function all(target: string, limit: number) {
    const items = [];
    for (let cursor = ""; cursor !== null; ) {
      const page = await api.ok(`GET ${target}&limit=${limit}&cursor=${cursor}`);
      expect(page.items.length).toBeLessThanOrEqual(limit);
      items.push(...page.items);
      cursor = page.next_cursor;
    }
    return items;
  }

  async function answers(path: string, field: string, expected: Record<string, string>) {
    for (const limit of [2, 1000]) {
      const got: Record<string, string> = {};
      for (const query of Object.keys(expected))
        got[query] = (await all(`${path}?${query}`, limit))
          .filter((item) => item.script_id !== "tickwell/cleanup")
          .map((item) => item[field] ?? "-")
          .join("");
      expect(got).toEqual(expected);
    }
  }
  return { ...api, all, answers };
}

describe.each(ENGINES)("on %s", (kind) => {
  test("schedules are filtered, sorted and paged", async () => {
    const api = await furnished(kind);
    await api.answers("/schedules", "key", {
      "": "debfhac",
      "q=APPLE": "deb",
      "q=%25": "a",
      "q=_": "b",
      "q=%5C": "",
      "q=елк": "c",
      "q=отчёт": "c",
      "q=absent": "e",
      "state=active": "ebhac",
      "state=inactive": "d",
      "state=paused": "f",
      "state=broken": "eh",
      "state=running": "c",
      "state=deleted": "g",
      "last_status=success": "ac",
      "last_status=error": "b",
      "last_status=never": "defh",
      "min_duration_ms=60000": "c",
      "min_duration_ms=60001": "",
      "cadence=every_minute": "d",
      "cadence=nightly": "a",
      "cadence=weekly": "b",
      "cadence=monthly": "c",
      "tag=bill": "b",
      "script_id=held": "c",
      "q=pie&state=active&last_status=never": "e",
      "sort=-name": "cahfbed",
      "sort=id": "abcdefh",
      "sort=-id": "hfedcba",
      "sort=updated_at": "abcdehf",
      "sort=-updated_at": "fhedcba",
      "sort=next_at": "ehabcdf",
      "sort=-next_at": "fdcbahe",
      "sort=duration": "defhabc",
      "sort=-duration": "cbahfed",
    });
    const page = await api.ok("GET /schedules?tag=all&limit=2");
    expect(page.total).toBe(7);
    expect(await api.outcome(`GET /schedules?sort=id&cursor=${page.next_cursor}`)).toBe("422 cursor");
    expect(await api.outcome("GET /schedules?limit=1001&state=on")).toBe("422 state,limit");
  });

  test("runs are filtered and paged, and so is every other list", async () => {
    const api = await furnished(kind);
    await api.answers("/runs", "schedule_key", {
      "": "-ccgba",
      "schedule_id=c": "cc",
      "schedule_id=g": "g",
      "script_id=job": "-gba",
      "status=success": "cga",
      "status=queued,running,error": "-cb",
      "status=error&status=queued": "-b",
      "instance=a": "ccgba",
      "instance=b": "",
      "since=2027-01-15T11:02:00Z": "-ccg",
      "until=2027-01-15T14:02:00%2B03:00": "ba",
    });
    for (const path of ["/changes", "/schedules/c/changes", "/scripts", "/roles", "/instances"]) {
      const { items } = await api.ok(`GET ${path}`);
      expect(items.length, path).toBeGreaterThan(0);
      expect(await api.all(`${path}?`, 1), path).toEqual(items);
    }
    expect((await api.ok("GET /zones")).items).toContain("Europe/Berlin");
  });
});
