import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { afterAll, beforeAll, expect, test } from "vitest";
import { expectAccessible, field, go, heading, openPage, overlaps, see } from "./browser.ts";

let demo: ChildProcessWithoutNullStreams;
let output = "";
let url: string;

beforeAll(async () => {
  demo = spawn(process.execPath, ["tools/demo/main.mjs"], { env: { ...process.env, TZ: "UTC" } });
  await new Promise((resolve, reject) => {
    demo.on("close", () => reject(new Error(output)));
    for (const stream of [demo.stdout, demo.stderr])
      stream.on("data", (chunk) => {
        output += chunk;
        if (output.includes("Ctrl-C")) resolve(output);
      });
  });
  url = String(/http:\/\/[\d.:]+/.exec(output));
});

afterAll(() => demo.kill() && once(demo, "close"));

async function asAdmin(options = {}) {
  const page = await openPage(options);
  const data = { name: "admin", password: /password (\w+)/.exec(output)?.[1] };
  await page.request.post(`${url}/api/v1/session`, { data, headers: { origin: url } });
  const firstRun = async (filter) =>
    `/runs/${(await (await page.request.get(`${url}/api/v1/runs?${filter}`)).json()).items[0].id}`;
  /** Each page, with something that shows only once it has loaded. */
  const pages = [
    ["/", ".lanes li"],
    ["/schedules", ".schedules li .name"],
    ["/schedules/new", ".preview li"],
    ["/schedules/churn-report/edit", ".preview li"],
    ["/schedules/prices-furniture", ".error-text"],
    ["/schedules/uploads-backup?tab=events", "td .chip"],
    ["/schedules/database-backup?tab=changes", "ins"],
    ["/schedules/backup-summary", ".graph-node"],
    [await firstRun("schedule_id=backup-staging-reports&status=skipped"), ".flow li"],
    ["/runs?tab=failed", ".error-text"],
    [await firstRun("script_id=catalog/stock&status=error"), ".log [data-index]"],
    [await firstRun("script_id=reports/build-and-send&status=success"), ".log [data-index]"],
    ["/scripts?id=examples/greet", ".cm-line"],
    ["/instances", "td"],
    ["/import", "textarea"],
    ["/alerts", "td"],
    ["/secrets", ".toolbar"],
    ["/access", "td"],
    ["/nowhere", ".empty strong"],
  ];
  async function tour(check) {
    await page.goto(`${url}/nowhere`);
    for (const [path, loaded] of pages) {
      await go(page, "/nowhere");
      await page.locator(".empty .lucide-search-x").waitFor();
      await go(page, path);
      await page.locator(loaded).first().waitFor({ state: "attached" });
      await check(path);
    }
  }
  return { page, tour };
}

test("the demo's link opens a month with trouble in it, for at most 350 kB", async () => {
  const page = await openPage({ locale: "ru-RU" });
  const sizes = [];
  page.on("response", (response) => {
    if (!response.url().includes("/api/")) sizes.push(response.request().sizes());
  });
  await page.goto(String(/http\S+#\S+/.exec(output)));
  const attention = page.getByRole("region", { name: "Требует внимания" });
  await see(attention, "Prices: furniture");
  await see(page.locator(".legend"), "Повтор или задержка");
  await page.evaluate("document.fonts.ready");
  const bytes = (await Promise.all(sizes)).reduce((sum, size) => sum + size.responseBodySize, 0);

  expect(bytes).toBeGreaterThan(100_000);
  expect(bytes).toBeLessThanOrEqual(350_000);

  await page.goto(`${url}/schedules/uploads-backup?tab=events`);
  await see(page.getByRole("table"), "Простой");
});

test("no page has a serious accessibility finding in either theme", async () => {
  const { page, tour } = await asAdmin();
  await tour(() => expectAccessible(page));
});

test.each(["en-US", "ru-RU"])("no text is printed over another at any width, in %s", async (locale) => {
  const { page, tour } = await asAdmin({ locale, timezoneId: "America/Los_Angeles" });
  await tour(async (path) => {
    for (const width of [1280, 1010, 780, 360]) {
      await page.setViewportSize({ width, height: 800 });
      // Tables lay themselves out again in the frame after a change of width.
      await page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))");
      expect.soft(await overlaps(page), `${path} at ${width} px`).toEqual([]);
    }
    const low = `[...document.querySelectorAll("main button")].filter((button) => button.checkVisibility())
      .filter((button) => !button.closest(".mantine-Input-wrapper") && button.offsetHeight < 36).map((button) => button.innerText || button.ariaLabel)`;
    expect.soft(await page.evaluate(low), `low buttons in ${path}`).toEqual([]);
  });
  await page.locator(".brand > button").click();
  await page.locator("nav a[href='/runs']").click();
  await page.getByRole("table").waitFor();
});

test("the keyboard alone creates, runs and pauses a schedule, and reaches a chart", async () => {
  const { page } = await asAdmin();
  const focused = () =>
    page.evaluate(
      `(({ ariaLabel, labels, innerText }) => ariaLabel ?? labels?.[0]?.innerText ?? innerText)(document.activeElement)`,
    );
  async function tabTo(name, ...keys) {
    for (let presses = 0; presses < 60 && (await focused()) !== name; presses++) await page.keyboard.press("Tab");
    expect(await focused()).toBe(name);
    for (const key of keys) await page.keyboard.press(key);
  }
  await page.goto(`${url}/schedules?q=Tax`);
  await see(page, "Tax report");
  await tabTo("Skip to the content", "Enter");
  await tabTo("New schedule", "Enter");
  await field(page, "Name").waitFor();
  await page.keyboard.type("By keyboard");
  await tabTo("A script", "ArrowRight", "Tab");
  await page.keyboard.type("echo hello");
  await tabTo("Daily", "ArrowRight");
  await tabTo("Wed", "Space");
  await tabTo("Create schedule", "Enter");
  await heading(page, "By keyboard");
  await see(page.locator(".aside"), /Mon.*Wed/);
  await tabTo("Run", "Enter");
  await see(page.getByRole("table"), "Succeeded");
  await tabTo("Pause", "Enter");
  await page.locator("[role=dialog] input:focus").waitFor();
  await page.keyboard.type("Until Monday\n");
  await expect.poll(focused).toBe("Pause");
  await see(page.locator(".why"), "Until Monday");
  await tabTo("Resume", "Enter");
  await page.getByRole("button", { name: "Resume" }).waitFor({ state: "detached" });

  await page.goto(`${url}/schedules/churn-report`);
  await page.getByRole("slider").waitFor({ state: "attached" });
  await tabTo("Duration of recent runs");
  for (const key of ["ArrowRight", "Enter"]) await page.keyboard.press(key);
  await page.getByRole("heading", { name: /^Run #/ }).waitFor();
});
