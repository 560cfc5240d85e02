import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { afterAll, beforeAll, expect, test } from "vitest";
import { expectAccessible, heading, openPage, see } from "./browser.ts";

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
    ["/runs?tab=failed", ".error-text"],
    [await firstRun("script_id=catalog/stock&status=error"), ".log [data-index]"],
    [await firstRun("script_id=reports/build-and-send&status=success"), ".log [data-index]"],
    ["/scripts?id=examples/greet", ".cm-line"],
    ["/instances", "td"],
    ["/import", "textarea"],
    ["/alerts", "td"],
    ["/access", "td"],
    ["/nowhere", ".empty strong"],
  ];
  async function tour(check) {
    for (const [path, loaded] of pages) {
      await page.goto(url + path);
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

test("no page is wider than a phone, even in Russian", async () => {
  const { page, tour } = await asAdmin({ locale: "ru-RU", viewport: { width: 360, height: 740 } });
  await tour(async (path) => expect(await page.evaluate("document.documentElement.scrollWidth"), path).toBe(360));
  await page.getByRole("button", { name: "Меню" }).click();
  await page.getByRole("link", { name: "Запуски" }).click();
  await heading(page, "Запуски");
});

test("the keyboard alone reaches a schedule, its dialog and its chart", async () => {
  const { page } = await asAdmin();
  const focused = () =>
    page.evaluate("document.activeElement.getAttribute('aria-label') ?? document.activeElement.innerText");
  async function tabTo(name) {
    for (let presses = 0; presses < 40 && (await focused()) !== name; presses++) await page.keyboard.press("Tab");
    expect(await focused()).toBe(name);
  }
  await page.goto(`${url}/schedules?q=Tax`);
  await see(page, "Tax report");
  for (const name of ["Skip to the content", "Tax report"]) {
    await tabTo(name);
    await page.keyboard.press("Enter");
  }
  await heading(page, "Tax report");
  await tabTo("Pause");
  await page.keyboard.press("Enter");
  await page.locator("[role=dialog] input:focus").waitFor();
  await page.keyboard.press("Escape");
  await expect.poll(focused).toBe("Pause");

  await page.goto(`${url}/schedules/churn-report`);
  await page.getByRole("slider").waitFor({ state: "attached" });
  await tabTo("Duration of recent runs");
  for (const key of ["ArrowRight", "Enter"]) await page.keyboard.press(key);
  await page.getByRole("heading", { name: /^Run #/ }).waitFor();
});
