import { expect, test } from "vitest";
import { byKey, definitions, like, listed, read, readGood, sample, ticks } from "./support.ts";

const FILE = "a.properties";
const task = (...lines: string[]) => ["class=A", ...lines].map((line) => `scheduler.task.1.${line}`).join("\n");
const only = async (content: string, options = {}) => definitions(await readGood(FILE, content, options))[0];

test("the sample", async () => {
  const set = await readGood(FILE, sample("bgerp.properties"));
  const tasks = byKey(set);
  expect(Object.keys(tasks)).toEqual(["task-1", "task-unlucky", "task-n1", "task-n2", "task-clean"]);
  expect(tasks["task-1"].params).toEqual({
    "batch.size": "200",
    folder: "C:\\new\\reports",
    subject: "Сводка за день",
  });
  expect(ticks(tasks["task-unlucky"], 1)).toEqual(["2027-08-13 03:10:00"]);
  expect(ticks(tasks["task-n1"], 2)).toEqual(["2027-01-01 03:01:00", "2027-01-01 03:02:00"]);
  expect(tasks["task-n2"]).toMatchObject({ is_active: false, script_id: "Poller", group: "Poller", grace_seconds: 60 });
  expect(tasks["task-clean"]).toMatchObject({ script_id: "tickwell/cleanup", params: { days: 365 } });
  expect(set.settings).toEqual({ concurrency: 5 });
  expect(JSON.stringify(set)).not.toMatch(/not-a-real-password|DEFINED_ELSEWHERE/);
  expect(listed(set.warnings)).toEqual(expect.arrayContaining(like(/^15: .*seconds/, /^23: .*both dm and dw/)));
});

test.each([
  ["0", "7"],
  ["0,3", "3,7"],
  ["0-2", "1,2,7"],
  ["0-6/2", "2,4,6,7"],
  ["5-0", "5-7"],
])("dw=%s has Sunday", async (dw, weekdays) => {
  expect((await only(task(`dw=${dw}`))).preset).toEqual({ weekdays });
});

test("a later key wins, the first = splits, and blocks span lines", async () => {
  const { params } = await only(task("a=1", "a = 2", "url=x?y=z", "sql=<<END\n select 1\n# kept\nEND", "b+=x"));
  expect(params).toEqual({ a: "2", url: "x?y=z", sql: "select 1\n# kept", b: "x" });
});

test("the fallback script gets the class, and classes still take turns", async () => {
  expect(await only(task(), { fallback_script: "java" })).toMatchObject({
    script_id: "java",
    params: { class: "A" },
    group: "A",
  });
});

test("settings are carried over, and what has no equivalent is reported", async () => {
  const head =
    "scheduler.start=0\nscheduler.claim.lease.sec=60\nserver.instance.id=n1\ninclude.7=1\nscheduler.pool.sise=2";
  const set = await readGood(FILE, `${head}\n${task("minute=5", "enable=OFF")}`);
  expect(set.settings).toEqual({ scheduling: false, lease_seconds: 60, instance_id: "n1" });
  expect(definitions(set)[0].is_active).toBe(false);
  expect(listed(set.warnings)).toEqual(
    expect.arrayContaining(like(/^1: .*NOTHING/, /^4: include/, /^5: .*pool\.size"\?/, /^7: .*"minutes"\?/)),
  );
});

test.each([
  [task("hours=25"), /^2: scheduler\.task\.1\.hours: .*25/],
  [task("class=B"), /^2: .*already has a class, at a\.properties:1/],
  [task("hours={@NIGHT}"), /^2: .*\{@NIGHT\}/],
  ["scheduler.task.1.hours=1", /^1: .*no class/],
  [`x=<<END\n${task()}`, /^1: .*no closing END/],
  [`${task()}\nscheduler.task.1.hours: 3`, /^2: Expected key=value/],
  [`${task()}\nscheduler.pool.size=many`, /^2: scheduler\.pool\.size: /],
])("%j is refused", async (content, error) => {
  expect(listed((await read(FILE, content)).errors)).toEqual(like(error));
});

test("another subsystem's password is shown nowhere, whatever refers to it and whichever reader is used", async () => {
  const head =
    "db.pswd=hunter2\ndb.url=mysql://u:hunter2@db\nalias={@db.pswd}\nodd=hunter2\nhunter2\nk=<<END\nhunter2\nEND";
  const uses = task("a={@db.pswd}", "b={@db.url}", "c={@alias}", "hours={@odd}", "dm={@db.pswd}");
  const content = `${head}\n${uses}\nscheduler.pool.size={@odd}`;
  for (const format of ["bgerp", "crontab", "yaml", "workflow-xml"] as const) {
    const set = await read(FILE, content, { format });
    expect(set.errors).not.toEqual([]);
    expect(JSON.stringify(set)).not.toContain("hunter2");
  }
});

test("references that double each time stay small, and matter only to a task that uses them", async () => {
  const bomb = ["v0=boom", ...Array.from({ length: 200 }, (_, n) => `v${n + 1}={@v${n}}{@v${n}}`)].join("\n");
  expect(await only(`${bomb}\n${task()}`)).toMatchObject({ key: "task-1" });
  expect((await read(FILE, `${bomb}\n${task("hours={@v200}")}`)).errors).not.toEqual([]);
});
