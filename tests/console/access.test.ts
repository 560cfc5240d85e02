import { expect, test } from "vitest";
import { startServer } from "../support/server.ts";
import {
  button,
  expectAccessible,
  FAR,
  field,
  go,
  heading,
  openConsole,
  openPage,
  pick,
  see,
  signIn,
} from "./browser.ts";

const PASSWORD = "correct horse";

test("the first admin is made from the printed link, and can then sign in by password", async () => {
  const server = await startServer();
  const page = await openPage({ failures: /401|422/ });
  await page.goto(server.url);
  await see(page, "Nobody has an account yet");

  const link = String(/http\S+\/setup#[\w-]+/.exec(server.output()));
  await page.goto(link);
  await heading(page, "Welcome to Tickwell");
  await signIn(page, "admin", "short");
  await field(page, "Password").and(page.locator("[aria-invalid=true]")).waitFor();
  expect(await field(page, "User name").inputValue()).toBe("admin");
  await expectAccessible(page);
  await signIn(page, "admin", PASSWORD);
  await see(page, "No schedules yet");
  expect(page.url()).toBe(`${server.url}/`);
  // The link takes someone who is signed in straight on.
  await page.goto(link);
  await see(page, "No schedules yet");
  expect(page.url()).toBe(`${server.url}/`);

  await page.getByRole("button", { name: "Account: admin" }).click();
  await Promise.all([page.waitForEvent("load"), page.getByRole("menuitem", { name: "Sign out" }).click()]);
  await page.goto(link);
  await see(page, "This set-up link has been used.");
  await page.goto(`${server.url}/instances`);
  await signIn(page, "admin", "not the password");
  await page.getByRole("alert").waitFor();
  await expectAccessible(page);
  await signIn(page, "admin", PASSWORD);
  await heading(page, "Instances");
});

test("a viewer is offered no action, and loses the page when removed", async () => {
  const { api, url } = await startServer({ env: { TICKWELL_TIMEZONE: "UTC" } });
  await api("/users", { name: "viewer", password: PASSWORD, role: "viewer" });
  await api("/scripts", { id: "hello", type: "shell", command: "echo secret-command" });
  await api("/schedules", { key: "shown", script_id: "hello", ...FAR });
  await api("/schedules", { key: "gone", command: "echo secret-command", ...FAR });
  await api("/schedules/gone", undefined, "DELETE");
  const run = await api("/schedules/shown/run", {});
  const page = await openPage({ failures: /401|403|net::ERR/ });
  await page.goto(url);
  await signIn(page, "viewer", PASSWORD);
  await heading(page, "Overview");
  expect(await page.getByRole("navigation").getByRole("link").allInnerTexts()).toEqual([
    "Overview",
    "Schedules",
    "Runs",
    "Scripts",
  ]);

  const filters = ["State", "Last result", "Cadence", "Slower than", "Sort"];
  for (const [path, text, buttons] of [
    ["/schedules", "shown", filters],
    ["/schedules?state=deleted", "gone", ["State: Deleted", ...filters.slice(1, -1), "Clear filters", "Sort"]],
    ["/schedules/shown", "Succeeded", ["Why not at…?"]],
    ["/schedules/gone", "Own command", ["Why not at…?"]],
    [`/runs/${run.id}`, "Succeeded", []],
    ["/scripts?id=hello", "The database", []],
    ...["/schedules/new", "/schedules/shown/edit", "/import", "/alerts", "/access"].map((path) => [
      path,
      "Your role does not allow this",
      [],
    ]),
  ]) {
    await go(page, "/instances");
    await heading(page, "Instances");
    await go(page, path);
    const main = page.getByRole("main");
    await see(main, text);
    expect(await main.getByRole("button").allInnerTexts(), path).toEqual(buttons);
    const others = main.getByRole("checkbox").or(main.getByRole("switch", { name: /switched on/ }));
    expect(await others.or(main.getByRole("link", { name: /^(New|Edit)/ })).count(), path).toBe(0);
    if (!path.startsWith("/runs")) expect(await main.innerText()).not.toContain("secret-command");
  }

  await api("/roles", { name: "blind", permissions: ["run"] });
  await go(page, "/schedules");
  await see(page, "shown");
  await api("/users/viewer", { role: "blind" }, "PATCH");
  await see(page, 'This needs the "view" permission.');
  await page.getByRole("alert").waitFor({ state: "detached" });
  await api("/users/viewer", { role: "viewer" }, "PATCH");
  await see(page, "shown");

  await api("/users/viewer", undefined, "DELETE");
  await heading(page, "Sign in to Tickwell");
});

test("an admin adds a role, a user and a token, which is shown once", async () => {
  const { page, visit, api, url } = await openConsole({ failures: /422/ });
  const dialog = page.getByRole("dialog");
  await visit("/access?tab=roles");
  await button(page, "New role").click();
  await field(dialog, "Name").fill("on-call");
  await dialog.getByLabel("Run and stop").check();
  await expectAccessible(page);
  await button(dialog, "Create").click();
  await see(page.getByRole("row", { name: "on-call" }), "View, Run and stop");

  await page.getByRole("tab", { name: "Users" }).click();
  await button(page, "New user").click();
  await field(dialog, "Role").selectOption("on-call");
  await signIn(page, "night-shift", PASSWORD);
  await see(page.getByRole("row", { name: "night-shift" }), "on-call");
  expect((await api("/users/night-shift")).permissions).toEqual(["view", "run"]);

  await page.getByRole("tab", { name: "Tokens" }).click();
  await button(page, "New token").click();
  // As over plain HTTP.
  await page.evaluate("delete Navigator.prototype.clipboard");
  await field(dialog, "Name").fill("monitor");
  await page.keyboard.press("Enter");
  await dialog.locator("button:focus", { hasText: "Copy" }).waitFor();
  await page.keyboard.press("Escape");
  await button(page, "Go back").click();
  const secret = await dialog.getByRole("code").innerText();
  const headers = { authorization: `Bearer ${secret}` };
  const status = async () => (await fetch(`${url}/api/v1/session`, { headers })).status;
  expect(await status()).toBe(200);
  await button(dialog, "Copy").press("Enter");
  await button(dialog, "Close").click();
  await button(page, "New token").click();
  await field(dialog, "Name").press("Control+V");
  expect(await field(dialog, "Name").inputValue()).toBe(secret);
  await button(dialog, "Cancel").click();
  await pick(page, "Actions for monitor", "Delete");
  await button(dialog, "Delete").click();
  await expect.poll(status).toBe(401);
});
