import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cliAt } from "../cli/support.ts";
import { button, expectAccessible, field, openConsole, pick, see } from "../console/browser.ts";

test("secrets are set from the command line and the console, and no file or output holds a value", async () => {
  const { page, visit, env, folder, data_dir, api, output } = await openConsole();
  const cli = cliAt(folder, env);
  const command = 'printf %s "$K" | wc -c; echo "$K"';
  await api("/schedules", { key: "job", cron: "0 0 29 2 *", command, env: { K: "${{ secrets.KEY }}" } });
  const run = async () => (await cli.out("run", "job", "--wait")).replaceAll(" ", "");

  expect(await cli.out("why", "job")).toContain('secret "KEY"');
  const set = await cli.exits(0, ["secret", "set", "KEY"], "\uFEFFhunter2\r\nline\r\n");
  expect(set.out + set.err).toContain("Used by: job");
  expect(await run()).toContain("13\n***\n");
  expect((await cli.exits(2, ["secret", "set", "KEY"], "\n")).err).toContain("empty");
  expect(await cli.out("secret", "list")).toMatch(/^SECRET +SET +BY +USED BY\nKEY .* admin +job\n$/);

  await visit("/secrets");
  await pick(page, "Actions for KEY", "Set a new value");
  await field(page, "Value").fill("hunter2-again-and-again");
  await button(page, "Save").click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await button(page, "New secret").click();
  await field(page, "Name").fill("KEY");
  await see(page, "Saving replaces its value");
  await field(page, "Name").fill("SECOND");
  await field(page, "Value").fill("hunter2-second");
  await expectAccessible(page);
  await button(page, "Save").click();
  await see(page.getByRole("table"), "SECOND");

  const { out, err } = await cli.exits(0, ["secret", "rekey"]);
  expect(out + err).toContain(join(data_dir, "secrets-key"));
  expect(await run()).toContain("23\n***\n");
  expect((await cli.exits(0, ["db", "backup", "copy.db"])).err).toContain("secrets-key");
  await cli.out("secret", "rm", "SECOND");
  expect((await api("/secrets")).items).toMatchObject([{ name: "KEY" }]);

  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((each) => each.isFile());
  for (const { parentPath, name } of files)
    expect(readFileSync(join(parentPath, name)).includes("hunter2"), name).toBe(false);
  expect(output()).not.toContain("hunter2");
});
