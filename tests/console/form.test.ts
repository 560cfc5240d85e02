import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { readParams, writeParams } from "../../console/form/params-text.ts";
import { scratch } from "../support/databases.ts";
import { writeFiles } from "../support/server.ts";
import { button, expectAccessible, field, fold, heading, openConsole, see } from "./browser.ts";

const HELLO = { id: "hello", type: "shell", command: "true" };

test("a schedule of each kind is put in words as it is typed, and saved", async () => {
  const folder = writeFiles(scratch(), { "tickwell.yaml": "connections: {default: 'sqlite:times.db'}" });
  new Database(join(folder, "times.db")).close();
  const { page, api } = await openConsole({}, { folder });
  await api("/scripts", HELLO);
  const type = (name, text) => field(page, name).fill(text);
  const check = (name) => field(page, name).check();

  for (const [label, fill, words, saved] of [
    ["Interval", () => type("Every", "20"), "Every 20 min", { kind: "interval", preset: { every_minutes: 20 } }],
    ["Daily", () => type("Time", "2:30"), "Every day at 02:30", { kind: "daily", preset: { time: "02:30" } }],
    ["Weekly", () => check("Fri"), /Mon.*Fri/, { kind: "weekly", preset: { weekdays: [1, 5] } }],
    ["Monthly", () => check("Last"), /last/, { kind: "monthly", preset: { days: [1, "last"] } }],
    [
      "Cron",
      () => type("Cron expression", "*/15 * * * *"),
      /15 min/,
      { kind: "cron", preset: { cron: "*/15 * * * *" } },
    ],
    ["Mask", () => type("Weekdays", "1-5"), /Mon–Fri/, { kind: "mask", preset: { weekdays: "1-5", minutes: "0" } }],
    [
      "Once",
      () => type("Date and time", "2099-05-01T08:00"),
      /2099/,
      { kind: "once", missed_policy: "last", next_at: "2099-05-01T08:00:00.000Z" },
    ],
    [
      "On start",
      () => check("Only once for each boot of the host"),
      /boot/,
      { kind: "on_start", preset: { once_per_boot: true } },
    ],
    [
      "SQL query",
      () => type("SQL", "select 7 as Hour"),
      /07:00/,
      { kind: "query", preset: { sql: "select 7 as Hour" } },
    ],
  ]) {
    await page.getByRole("navigation").getByRole("link", { name: "Schedules" }).click();
    await heading(page, "Schedules");
    await page.getByRole("link", { name: "New schedule" }).click();
    if (label === "Interval") {
      await see(page, "Every day at 09:00");
      // Someone with three cron jobs must not pay for new capabilities with a longer form.
      expect((await page.locator("main").innerText()).split(/\s+/).length).toBeLessThanOrEqual(110);
    }
    await type("Name", `A ${label} job`);
    await type("Script", "hello");
    await page.keyboard.press("Escape");
    await button(page, "More…").click();
    await check(label);
    await fill();
    await see(page.getByRole("region", { name: "Preview" }), words);
    await button(page, "Create schedule").click();
    await heading(page, `A ${label} job`);
    expect(await api(new URL(page.url()).pathname)).toMatchObject({ script_id: "hello", ...saved });
  }
});

test("a bad mask is marked and blocks the save, and a refusal keeps what was typed", async () => {
  const { page, api, visit } = await openConsole({ failures: /422/ });
  await visit("/schedules/new");
  await field(page, "Name").fill("Masked");
  await field(page, "A command").check();
  await field(page, "Command").fill("echo hi");
  expect(await field(page, "Mask").count()).toBe(0);
  await button(page, "More…").click();
  await field(page, "Mask").check();
  await field(page, "Hours").fill("25");
  await see(page, "Expected hours within 0–23");
  expect(await field(page, "Hours").getAttribute("aria-invalid")).toBe("true");
  expect(await button(page, "Create schedule").isDisabled()).toBe(true);
  await field(page, "Hours").press("Enter");
  await expectAccessible(page);
  expect((await api("/schedules?q=Masked")).items).toEqual([]);

  await field(page, "Hours").fill("9-18/3");
  await fold(page, "Params");
  await field(page, "Params").fill("size=200\nzip=007");
  await fold(page, "On failure");
  await field(page, "Retries").fill("500");
  await fold(page, "On failure");
  await button(page, "Create schedule").click();
  await field(page, "Retries").and(page.locator("[aria-invalid=true]:focus")).waitFor();
  await field(page, "Retries").fill("3");
  await see(page, "3 retries, the first after 1 min");
  await button(page, "Create schedule").click();
  await heading(page, "Masked");
  expect((await api("/schedules?q=Masked")).items).toMatchObject([
    {
      command: "echo hi",
      preset: { hours: "9-18/3" },
      params: { size: 200, zip: "007" },
      retry_policy: "custom",
      retry_limit: 3,
    },
  ]);
});

test("the picker groups and searches, a schema becomes a form, and a URL becomes a script", async () => {
  const { page, api, visit, url } = await openConsole({ failures: /422/ });
  const params = { type: "object", properties: { days: { type: "integer", title: "Days back", minimum: 1 } } };
  await api("/scripts", { ...HELLO, id: "reports/daily", title: "Sales summary", params });
  await api("/scripts", { ...HELLO, id: "reports/weekly" });
  await visit("/schedules/new");
  await field(page, "Name").fill("Sales");
  await field(page, "Script").click();
  await page.getByRole("option", { name: "reports 2" }).click();
  await page.getByRole("option", { name: "reports/weekly" }).waitFor();
  await expectAccessible(page);
  await field(page, "Script").fill("SUMM");
  await expect.poll(() => page.getByRole("listbox").locator("mark").allInnerTexts()).toEqual(["summ", "SUMM"]);
  await page.keyboard.press("Enter");
  await field(page, "Days back").fill("0");
  await button(page, "Create schedule").click();
  await field(page, "Days back").and(page.locator("[aria-invalid=true]")).waitFor();
  await field(page, "Days back").fill("7");
  await button(page, "Create schedule").click();
  await heading(page, "Sales");
  expect((await api("/schedules?q=Sales")).items).toMatchObject([{ script_id: "reports/daily", params: { days: 7 } }]);

  await visit("/schedules/new");
  await field(page, "Name").fill("Ping us");
  await field(page, "A URL").check();
  await field(page, "Method").selectOption("GET");
  await field(page, "URL").fill(`${url}/healthz`);
  await button(page, "Create schedule").click();
  await button(page, "Run").click();
  await see(page, "Succeeded");
  expect((await api("/scripts/http%2Fping-us")).definition).toMatchObject({ method: "GET", url: `${url}/healthz` });
});

test.each([
  [
    "a=1\r\n\r\n b = x=y \nflag=true\nzip=007\nv=1.10",
    { params: { a: 1, b: "x=y", flag: true, zip: "007", v: "1.10" } },
  ],
  [' {"a": [1]}', { params: { a: [1] } }],
  ["a=1\noops", { bad_line: 2 }],
  ["=1", { bad_line: 1 }],
  ["{a", { bad_json: expect.any(String) }],
])("params typed as %j", (text, reading) => expect(readParams(text)).toEqual(reading));

test.each([{ a: "1" }, { a: " x" }, { "a=b": 1 }, { a: { b: null } }, { a: "x\ny=2" }, { a: 1, b: "x" }, {}])(
  "params %j read back as they were",
  (params) => expect(readParams(writeParams(params))).toEqual({ params }),
);
