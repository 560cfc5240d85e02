import { expect, test } from "vitest";
import { button, expectAccessible, field, heading, openConsole, pick, see, typeIn } from "./browser.ts";

test("a follower is made in the form, drawn in the graph, and cancelled with its flow", async () => {
  const { api, page, visit } = await openConsole({ failures: /422/ });
  await api("/schedules", { name: "dump", kind: "manual", command: "sleep 600" });
  await visit("/schedules/new");
  await field(page, "Name").fill("Upload");
  await field(page, "A command").check();
  await field(page, "Command").fill("true");
  await button(page, "More…").click();
  await page.getByText("After another", { exact: true }).click();
  await field(page, "After").fill("dmup");
  await page.keyboard.press("Enter");
  await button(page, "Create schedule").click();
  await page.keyboard.press("Escape");
  await see(page, "Choose from the list, or clear this.");
  // Enter comes before the server has searched.
  await typeIn(field(page, "After"), "dum");
  await page.keyboard.press("Enter");
  await see(page.locator(".mantine-Pill-root"), "dump");
  await field(page, "Runs").selectOption("ended");
  await button(page, "Create schedule").click();
  await heading(page, "Upload");
  expect(await api("/schedules/upload")).toMatchObject({ after: ["dump"] });
  await see(page.locator(".aside"), "After dump, however it ends");

  await page.getByRole("region", { name: "Neighbours" }).getByRole("link", { name: /dump/ }).click();
  await heading(page, "dump");
  await expectAccessible(page);
  await api("/schedules/dump", { kind: "once", preset: { at: new Date(Date.now() + 2000).toISOString() } }, "PATCH");
  await page.getByRole("link", { name: /^Running/ }).click();
  const flow = page.getByRole("region", { name: "Flow" });
  await see(flow, "To come");
  const took = () => flow.locator(".flow-took").first().textContent();
  await expect.poll(took, { timeout: 30_000 }).not.toBe(await took());
  await button(flow, "Cancel the flow").click();
  await button(page.getByRole("dialog"), "Cancel the flow").click();
  await expect.poll(() => flow.getByText("Cancelled").count()).toBe(2);

  await visit("/schedules/dump");
  await pick(page, /dump/, "Run without its followers");
  await page.getByRole("heading", { name: /^Run #/ }).waitFor();
  const [alone] = (await api("/runs?schedule_id=dump")).items;
  expect(alone.flow_id).toBeNull();
  await api(`/runs/${alone.id}/cancel`, {});
});
