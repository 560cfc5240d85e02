import { expect, test } from "vitest";
import { button, expectAccessible, field, heading, openConsole, see } from "./browser.ts";

test("a second pasted crontab asks for a name, shows what it overwrites, and Enter imports nothing", async () => {
  const { page, api, visit } = await openConsole({ failures: /409/ });
  await api("/import", {
    name: "crontab",
    content: "DB_PASSWORD=old\n0 3 1 1 * ./backup.sh\n0 3 1 1 * ./gone.sh",
    activate: true,
  });
  await visit("/import");
  await field(page, "The file's text").fill("DB_PASSWORD=new\nMODE=full\n0 4 1 1 * ./backup.sh");
  await see(page, "Give this one a file name of its own");
  expect(await page.getByRole("button", { name: /^Import \d/ }).count()).toBe(0);

  await field(page, "File name").fill("crontab");
  await see(page.locator("del"), "0 3 1 1 *");
  await see(page, "A secret changes");
  await see(page, /"crontab-gone-sh".*is switched off/);
  await expectAccessible(page);
  await field(page, "Time zone").press("Enter");
  await field(page, "File name").press("Enter");

  await api("/schedules/crontab-backup-sh", { comment: "Edited meanwhile" }, "PATCH");
  await button(page, "Import 1 schedule").click();
  await see(page, "Something has changed since");
  await see(page.locator("del"), "Edited meanwhile");
  expect((await api("/schedules/crontab-backup-sh")).preset.cron).toBe("0 3 1 1 *");
  await button(page, "Import 1 schedule").click();
  await heading(page, "Schedules");
  expect((await api("/schedules/crontab-backup-sh")).preset.cron).toBe("0 4 1 1 *");

  const content = "name: billing\nschedules: { invoices: { every: 9d, command: x } }";
  await api("/apply", { content, note: "Bill every nine days", commit: "0123456789".repeat(4) });
  await visit("/schedules/invoices");
  await see(page, "billing, applied from a file");
  await page.getByRole("tab", { name: "Changes" }).click();
  await see(page, "Bill every nine days");
  await see(page, /^01234567$/);
});
