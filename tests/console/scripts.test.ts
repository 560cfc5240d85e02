import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { scratch } from "../support/databases.ts";
import { freePort } from "../support/ports.ts";
import { startServer, writeFiles } from "../support/server.ts";
import { startSmtp } from "../support/smtp.ts";
import { button, editor, expectAccessible, field, fold, go, heading, openConsole, see } from "./browser.ts";

test("SQL, e-mail, module and steps scripts are written and run", async () => {
  const smtp = await startSmtp();
  const connections = { default: "sqlite:shop.db", mail: smtp.url };
  const folder = writeFiles(scratch(), { "tickwell.yaml": JSON.stringify({ connections }) });
  new Database(join(folder, "shop.db")).exec("create table orders (n); insert into orders values (4), (9)").close();
  const { page, api } = await openConsole({ failures: /422/ }, { folder });
  async function write(id, type, fill) {
    await page.getByRole("link", { name: "New script" }).click();
    await field(page, "Id").fill(id);
    await field(page, type).check();
    await fill();
    await button(page, "Create").click();
    await heading(page, id);
  }

  await go(page, "/scripts");
  await write("count", "SQL", async () => {
    await editor(page, "SQL").fill("select n from orders where n > :least");
    await fold(page, "Params");
    await button(page, "Add a param").click();
    await field(page, "Param").fill("least");
    await page.locator(".param select").selectOption("integer");
    await field(page, "Required").check();
    await expectAccessible(page);
  });
  const params = { type: "object", properties: { least: { type: "integer" } }, required: ["least"] };
  expect((await api("/scripts/count")).params).toEqual(params);
  await write("tell", "E-mail", async () => {
    const mail = { Connection: "mail", To: "ops@example.com", Subject: "Orders", Text: "Found ${{ params.n }}" };
    for (const [name, text] of Object.entries(mail)) await field(page, name).fill(text);
  });
  await write("double", "Module", async () => {
    await editor(page, "Source").fill("const a = 1;\nexport default (;");
    await button(page, "Create").click();
    await see(page, "Syntax error at line 2");
    await editor(page, "Source").fill(
      'import { z } from "zod";\nexport default ({ params }) => z.number().parse(params.n) * 2;',
    );
  });
  await write("all", "Steps", async () => {
    await editor(page, "Steps").fill("- [");
    await button(page, "Create").click();
    await page.locator("[data-unreadable] :focus").waitFor();
    await editor(page, "Steps").fill(`- { id: a, run: count, params: { least: 5 } }
- { id: b, run: double, params: { n: "\${{ steps.a.result.rows[0].n }}" } }
- { run: tell, params: { n: "\${{ steps.b.result }}", wide: 12345678901234567891 } }`);
  });
  await see(editor(page, "Steps"), "wide: 12345678901234567891");

  await button(page, "Run once").click();
  await button(page.getByRole("dialog"), "Run").click();
  await see(page.getByRole("region", { name: "Steps" }).getByRole("row", { name: "tell" }), "Succeeded");
  expect(smtp.mails).toMatchObject([{ to: ["ops@example.com"], raw: expect.stringContaining("Found 18") }]);
});

test("schedules with a SQL timing and with an on-start one, made in the form, really run", async () => {
  const folder = writeFiles(scratch(), { "tickwell.yaml": "connections: {default: 'sqlite:times.db'}" });
  const times = new Database(join(folder, "times.db"));
  times
    .exec(`create table times (Second); insert into times values ${Array.from({ length: 60 }, (_, at) => `(${at})`)}`)
    .close();
  const options = { folder, args: ["--port", String(await freePort())], env: { TICKWELL_TIMEZONE: "UTC" } };
  const { page, kill } = await openConsole({ failures: /net::ERR|503/ }, options);
  async function create(kind, fill = () => {}) {
    await go(page, "/schedules/new");
    await field(page, "Name").fill(kind);
    await field(page, "A command").check();
    await field(page, "Command").fill("true");
    await button(page, "More…").click();
    await field(page, kind).check();
    await fill();
    await button(page, "Create schedule").click();
    await heading(page, kind);
  }
  await create("SQL query", () => field(page, "SQL").fill("select null as Hour, null as Minute, Second from times"));
  await see(page.getByRole("table"), "Succeeded");
  await create("On start");
  await see(page, "No runs yet");
  await kill();
  await startServer(options);
  await see(page.getByRole("row", { name: "On start" }), "Succeeded");
});
