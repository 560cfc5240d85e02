import { expect, test } from "vitest";
import {
  button,
  editor,
  expectAccessible,
  field,
  go,
  openConsole,
  openPage,
  overlaps,
  see,
  signIn,
} from "./browser.ts";

const [PASSWORD, SECRET] = ["long enough", "sk-live-4f9a1c77"];

test("support fills in a refund on a phone, a lead approves it, and the job gets the secret", async () => {
  const { api, url, folder, page: lead } = await openConsole();
  await api("/roles", { name: "support", permissions: ["view", "run"] });
  await api("/users", { name: "support", role: "support", password: PASSWORD });
  await api("/schedules", {
    key: "refund",
    kind: "manual",
    command: `test "$PARAM_API_KEY" = "sk-live-"4f9a1c77 && echo "paid with $PARAM_API_KEY"`,
    cwd: folder,
    inputs: {
      site: { enum: ["staging", "production"], title: "Site" },
      day: { type: "string", format: "date", title: "Day" },
      amount: { type: "number", maximum: 500, title: "Amount in euros" },
      api_key: { type: "string", writeOnly: true, title: "Key" },
    },
    approval: { if: 'params.site == "production"' },
  });

  const phone = await openPage({ viewport: { width: 360, height: 740 }, hasTouch: true, failures: /401|422/ });
  await phone.goto(`${url}/schedules/refund`);
  await signIn(phone, "support", PASSWORD);
  await button(phone, "Run").click();
  const form = phone.getByRole("dialog");
  await form.getByLabel("Site").selectOption("production");
  await form.getByLabel("Day").fill("2027-01-14");
  await form.getByLabel("Amount in euros").fill("620");
  await form.locator("input[type=password]").fill(SECRET);
  await button(form, "Run").click();
  await see(form, "Expected at most 500, got 620.");
  await form.getByLabel("Amount in euros").fill("120");
  await button(form, "Run").click();
  await see(phone, "Waits for approval.");
  expect([await button(phone, "Approve").count(), await overlaps(phone)]).toEqual([0, []]);

  await lead.getByRole("link", { name: /Needs approval/ }).click();
  const question = lead.getByRole("region", { name: "Approval" });
  await see(question, "production");
  await see(question, "Amount in euros");
  await expectAccessible(lead);
  await field(question, "Note").fill("ticket 7731");
  await button(question, "Approve").click();
  await see(phone, "ticket 7731");
  await see(phone.getByRole("log"), "paid with ***");

  await button(phone, "Run again").click();
  expect(await form.getByLabel("Day").inputValue()).toBe("2027-01-14");
  expect(await form.locator("input[type=password]").inputValue()).toBe("");

  await go(lead, "/schedules/refund/edit");
  await see(editor(lead, "Inputs"), "writeOnly");
  await field(lead, "Approver's role").fill("lead");
  await button(lead, "Save").click();
  await expect.poll(async () => (await api("/schedules/refund")).approval.role).toBe("lead");
  expect((await api("/schedules/refund")).overlap_policy).toBe("queue");
});
