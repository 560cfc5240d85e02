import { expect, test } from "vitest";
import { button, expectAccessible, field, heading, openConsole, see } from "./browser.ts";

test("a webhook and a watch are made in the form, and their pages follow what happens", async () => {
  const { page, api, visit } = await openConsole();
  async function begin(name, kind) {
    await visit("/schedules/new");
    await field(page, "Name").fill(name);
    await field(page, "A command").check();
    await field(page, "Command").fill("true");
    await button(page, "More…").click();
    await field(page, kind).check();
  }
  async function save(name) {
    await button(page, "Create schedule").click();
    await heading(page, name);
    return api(new URL(page.url()).pathname);
  }

  await begin("Deploy", "Webhook");
  await field(page, "Only if").fill("event.body.go");
  const hook = await save("Deploy");
  expect(hook).toMatchObject({ preset: { if: "event.body.go" }, overlap_policy: "queue", queue_limit: 1000 });
  await see(page, hook.webhook_url);
  await fetch(hook.webhook_url, { method: "POST", body: new URLSearchParams({ stop: "1" }) });
  await see(page, "Deliveries that gave no run");
  await expectAccessible(page);

  await begin("Inbox", "On a condition");
  await field(page, "Check a condition with").selectOption("command");
  await field(page, "Command that checks").fill("false");
  await expectAccessible(page);
  expect(await save("Inbox")).toMatchObject({ kind: "watch", wait_for: { command: "false" } });
  await see(page, "Not yet");
});
