import { once } from "node:events";
import { createServer, request } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { freePort } from "../support/ports.ts";
import { startServer } from "../support/server.ts";
import { button, expectAccessible, FAR, field, heading, openConsole, openPage, pick, see, signIn } from "./browser.ts";

const PASSWORD = "correct horse";

test("the first admin is made from the printed link, and can then sign in by password", async () => {
  const server = await startServer();
  const page = await openPage({ failures: /401|422/ });
  await page.goto(server.url);
  await see(page, "Nobody has an account yet");

  await page.goto(String(/http\S+\/setup#[\w-]+/.exec(server.output())));
  await heading(page, "Welcome to Tickwell");
  await signIn(page, "admin", "short");
  await field(page, "Password").and(page.locator("[aria-invalid=true]")).waitFor();
  expect(await field(page, "User name").inputValue()).toBe("admin");
  await expectAccessible(page);
  await signIn(page, "admin", PASSWORD);
  await see(page, "No schedules yet");
  expect(page.url()).toBe(`${server.url}/`);

  await page.getByRole("button", { name: "Account: admin" }).click();
  await Promise.all([page.waitForEvent("load"), page.getByRole("menuitem", { name: "Sign out" }).click()]);
  await page.goto(`${server.url}/instances`);
  await signIn(page, "admin", "not the password");
  await page.getByRole("alert").waitFor();
  await expectAccessible(page);
  await signIn(page, "admin", PASSWORD);
  await heading(page, "Instances");
});

test("a viewer is offered no action, and loses the page when removed", async () => {
  const { api, url } = await startServer({ env: { TZ: "UTC" } });
  await api("/users", { name: "viewer", password: PASSWORD, role: "viewer" });
  await api("/scripts", { id: "hello", type: "shell", command: "echo secret-command" });
  await api("/schedules", { key: "shown", script_id: "hello", ...FAR });
  await api("/schedules", { key: "gone", command: "echo secret-command", ...FAR });
  await api("/schedules/gone", undefined, "DELETE");
  const run = await api("/schedules/shown/run", {});
  const page = await openPage({ failures: /401|net::ERR/ });
  await page.goto(url);
  await signIn(page, "viewer", PASSWORD);
  await heading(page, "Overview");
  expect(await page.getByRole("navigation").getByRole("link").allInnerTexts()).toEqual([
    "Overview",
    "Schedules",
    "Runs",
    "Scripts",
    "Instances",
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
    await page.goto(url + path);
    const main = page.getByRole("main");
    await see(main, text);
    expect(await main.getByRole("button").allInnerTexts(), path).toEqual(buttons);
    const others = main.getByRole("checkbox").or(main.getByRole("switch", { name: /switched on/ }));
    expect(await others.or(main.getByRole("link", { name: /^(New|Edit)/ })).count(), path).toBe(0);
    if (!path.startsWith("/runs")) expect(await main.innerText()).not.toContain("secret-command");
  }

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
  await field(dialog, "Name").fill("monitor");
  await button(dialog, "Create").click();
  const headers = { authorization: `Bearer ${await dialog.getByRole("code").innerText()}` };
  const status = async () => (await fetch(`${url}/api/v1/session`, { headers })).status;
  expect(await status()).toBe(200);
  await button(dialog, "Copy").click();
  await button(dialog, "Close").click();
  await pick(page, "Actions for monitor", "Delete");
  await button(dialog, "Delete").click();
  await expect.poll(status).toBe(401);
});

test("it works under a sub-path, deep links included", async () => {
  const port = await freePort();
  const proxy = createServer((incoming, outgoing) => {
    const { method, headers, url = "" } = incoming;
    if (!url.startsWith("/ops/")) return void outgoing.writeHead(404).end();
    const onward = request({ host: "127.0.0.1", port, method, headers, path: url.slice("/ops".length) }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    incoming.pipe(onward.on("error", () => outgoing.destroy()));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => proxy.close().closeAllConnections());
  const base = `http://127.0.0.1:${proxy.address().port}/ops`;
  const token = "a-token-that-is-long-enough-for-the-server";
  await startServer({ args: ["--port", String(port), "--public-url", base], env: { TICKWELL_TOKEN: token } });
  const link = await fetch(`${base}/api/v1/session/link`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
  });

  const page = await openPage();
  await page.goto((await link.json()).url);
  await page.getByRole("link", { name: "Schedules", exact: true }).click();
  await page.getByRole("link", { name: "Clean up history" }).click();
  await heading(page, "Clean up history");
  expect(page.url()).toBe(`${base}/schedules/1`);
  await page.reload();
  await heading(page, "Clean up history");
});
