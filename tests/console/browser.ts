import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { afterAll, expect, onTestFinished, vi } from "vitest";
import { program } from "../support/debian.ts";
import { type ServerOptions, startServer } from "../support/server.ts";

const PATIENCE_MS = Number(process.env.BROWSER_PATIENCE_MS ?? 60_000);
const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

/** A timing whose tick no test meets. */
export const FAR = { kind: "once", preset: { at: "2099-01-01T00:00:00Z" } };

// Limits for a hang: a browser on a loaded machine is very slow.
vi.setConfig({ testTimeout: 600_000, hookTimeout: 600_000 });

let launched: Promise<Browser> | undefined;
afterAll(async () => (await launched)?.close());

export interface PageOptions extends BrowserContextOptions {
  /** Chromium reports each failed request as a console error. These are the ones that the test means to cause. */
  failures?: RegExp;
}

/** A page that fails its test on any console error, and on any request that leaves loopback. */
export async function openPage({ failures, ...options }: PageOptions = {}) {
  launched ??= chromium.launch({
    executablePath: program("chromium-headless-shell", "chromium-headless-shell"),
    args: ["--disable-background-networking", "--disable-component-update", "--disable-sync"],
  });
  const context = await (await launched).newContext({
    viewport: { width: 1360, height: 900 },
    locale: "en-US",
    timezoneId: "UTC",
    reducedMotion: "reduce",
    ...options,
  });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const errors: string[] = [];
  page.on("pageerror", (error) => errors.push(String(error.stack)));
  page.on("console", (message) => {
    const expected = message.text().startsWith("Failed to load resource") && failures?.test(message.text());
    if (message.type() === "error" && !expected) errors.push(`${message.text()} ${message.location().url}`);
  });
  page.on(
    "request",
    (request) => ["127.0.0.1", "localhost"].includes(new URL(request.url()).hostname) || errors.push(request.url()),
  );
  onTestFinished(async () => {
    const seen = [...errors];
    await context.close();
    expect(seen).toEqual([]);
  });
  return page;
}

/** A server of its own, and a page that is signed in to it as the admin. */
export async function openConsole(options: PageOptions = {}, serverOptions: ServerOptions = {}) {
  const server = await startServer({
    ...serverOptions,
    env: { TZ: "UTC", TICKWELL_TIMEZONE: "UTC", ...serverOptions.env },
  });
  const page = await openPage(options);
  await page.goto((await server.api("/session/link", {})).url);
  await page.getByRole("heading", { level: 1 }).waitFor();
  return { ...server, page, visit: (path: string) => page.goto(server.url + path) };
}

type Scope = Page | Locator;
export const button = (scope: Scope, name: string) => scope.getByRole("button", { name, exact: true });
export const field = (scope: Scope, name: string) =>
  scope.getByLabel(name, { exact: true }).and(scope.locator("input, textarea, select"));
export const heading = (page: Page, name: string) => page.getByRole("heading", { name, exact: true }).waitFor();
export const row = (page: Page, name: string) =>
  page.getByRole("listitem").filter({ has: page.getByRole("link", { name, exact: true }) });

/** Waits until the text is on the screen. */
export const see = (scope: Scope, text: string | RegExp) =>
  scope.getByText(text).filter({ visible: true }).first().waitFor();

export async function pick(page: Page, menu: string | RegExp, item: string) {
  await page.getByRole("button", { name: menu }).click();
  await page.getByRole("menuitem", { name: item, exact: true }).click();
  await page.getByRole("menu").waitFor({ state: "detached" });
}

export async function signIn(page: Page, name: string, password: string) {
  await field(page, "User name").fill(name);
  await field(page, "Password").fill(password);
  await page.keyboard.press("Enter");
}

/** Checks what is on the screen with axe, in both themes. */
export async function expectAccessible(page: Page) {
  if (!(await page.evaluate(`"axe" in window`))) await page.evaluate(AXE);
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    await page.locator(`html[data-mantine-color-scheme=${colorScheme}]`).waitFor();
    // Live updates and colour transitions can move things under a check; a true finding stays.
    const findings = () =>
      page.evaluate(`axe.run({ resultTypes: ["violations"] }).then(({ violations }) => violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .flatMap(({ nodes }) => nodes.slice(0, 3).map((node) => node.html.slice(0, 200) + " " + node.failureSummary)))`);
    await expect.poll(findings, { message: `${page.url()} in ${colorScheme}` }).toEqual([]);
  }
}

/** Replaces a field's text one key at a time, as a person does. */
export async function typeIn(input: Locator, text: string) {
  await input.selectText();
  await input.pressSequentially(text);
}

export const fold = (scope: Scope, title: string) => scope.locator("summary", { hasText: title }).click();
export const editor = (scope: Scope, name: string) => scope.getByRole("textbox", { name, exact: true });

/** Goes to a page as a link does, which is far quicker than loading the console again. */
export async function go(page: Page, path: string) {
  await page.evaluate(`history.pushState(null, "", new URL(${JSON.stringify(`.${path}`)}, document.baseURI))`);
}

/** Pairs of texts that are printed over each other, and a page that is wider than its window. */
export const overlaps = (page: Page): Promise<string[]> =>
  page.evaluate(`(() => {
    const boxes = [];
    const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const node = walker.currentNode;
      const holder = node.parentElement;
      const floating = ".form-foot, .toast, .mantine-VisuallyHidden-root, .cm-gutters, select";
      if (!node.data.trim() || !holder.checkVisibility({ visibilityProperty: true }) || holder.closest(floating)) continue;
      const range = document.createRange();
      range.selectNodeContents(node);
      for (let { left, right, top, bottom } of range.getClientRects()) {
        for (let box = holder; box !== document.body; box = box.parentElement) {
          if (getComputedStyle(box).overflowX === "visible") continue;
          const edge = box.getBoundingClientRect();
          [left, right] = [Math.max(left, edge.left), Math.min(right, edge.right)];
          [top, bottom] = [Math.max(top, edge.top), Math.min(bottom, edge.bottom)];
        }
        if (right - left > 1 && bottom - top > 1) boxes.push({ left, right, top, bottom, node });
      }
    }
    const shared = (a, b, from, to) => Math.min(a[to], b[to]) - Math.max(a[from], b[from]);
    const found = boxes.flatMap((a, at) => boxes.slice(at + 1)
      .filter((b) => a.node !== b.node && shared(a, b, "left", "right") > 1 && shared(a, b, "top", "bottom") > 4)
      .map((b) => a.node.data + " over " + b.node.data));
    if (document.documentElement.scrollWidth > innerWidth) found.push("the page is wider than the window");
    return found;
  })()`);
