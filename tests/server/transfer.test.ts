import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { importRequestFor } from "../../src/server/import-request.ts";
import { ENGINES, scratch } from "../support/databases.ts";
import { writeFiles } from "../support/server.ts";
import { openInstance, sample, samplePath, yamlOf } from "./support.ts";

const FILE = { name: "jobs.yaml", content: yamlOf({ a: "0 * * * *", b: "0 0 * * *" }) };
const outline = ({ schedules }) => schedules.map(({ key, action, is_active }) => `${key} ${action} ${is_active}`);

describe.each(ENGINES)("import on %s", (kind) => {
  test("is inactive unless activated, and safe to repeat", async () => {
    const app = await openInstance(kind, { timezone: "Asia/Tokyo" });
    const first = await app.schedules.import(FILE);
    expect(outline(first)).toEqual(["a create false", "b create false"]);
    expect(first.schedules[1]).toMatchObject({ timezone: "Asia/Tokyo", preview: { 0: "2027-01-15T15:00:00.000Z" } });
    await app.schedules.update("a", { is_active: true });
    expect(outline(await app.schedules.import(FILE))).toEqual(["a unchanged true", "b unchanged false"]);
    expect(outline(await app.schedules.import({ ...FILE, activate: true }))).toEqual([
      "a unchanged true",
      "b update true",
    ]);
  });

  test("changes nothing in a dry run", async () => {
    const app = await openInstance(kind);
    const before = [await app.changes.list(), await app.scripts.list(), await app.schedules.list()];
    const request = { name: "workflow.xml", content: sample("workflow.xml"), activate: true, dry_run: true };
    const { schedules, scripts, warnings } = await app.schedules.import(request);
    expect([schedules.length, scripts.length]).toEqual([6, 6]);
    expect(warnings.map((each) => each.message)).toContain('No instance has the script "CloseBooks".');
    expect([await app.changes.list(), await app.scripts.list(), await app.schedules.list()]).toEqual(before);
  });

  test("gives each error its file and line, and takes no part of a bad file", async () => {
    const app = await openInstance(kind);
    const fieldsOf = (request) => app.schedules.import(request).catch(({ errors }) => errors.map((each) => each.field));
    expect(await fieldsOf({ name: "x.crontab", content: "0 0 * * * a\n61 0 * * * b\nnonsense\n" })).toEqual([
      "x.crontab:2",
      "x.crontab:3",
    ]);
    await app.serveYaml(yamlOf({ b: "0 0 * * *" }));
    expect(await fieldsOf(FILE)).toEqual(["jobs.yaml:4"]);
    const entry = {
      file: "sent",
      line: 7,
      host_bound: false,
      definition: { key: "a", cron: "never", script_id: "job" },
    };
    expect(await fieldsOf({ definitions: { schedules: [entry], scripts: [], alerts: [] } })).toEqual(["sent:7"]);
    expect(await fieldsOf({})).toEqual(["content"]);
    await expect(app.schedules.get("a")).rejects.toMatchObject({ kind: "not_found" });
  });

  test("needs the permissions for what the file holds", async () => {
    const app = await openInstance(kind);
    const refused = (permissions, request) => expect(app.as(...permissions).schedules.import(request)).rejects;
    await refused(["create", "edit"], FILE).toThrow('"scripts"');
    await refused(["scripts"], { ...FILE, activate: true }).toThrow('"toggle"');
    for (const content of [
      "alerts: [{ on: [failed], run: job }]",
      "schedules: { a: { every: 1d, script_id: tickwell/cleanup } }",
      "scripts: { wipe: { type: steps, steps: [{ run: tickwell/cleanup }] } }",
    ])
      await refused(["scripts"], { ...FILE, content }).toThrow('"admin"');
    await expect(app.as("view").schedules.export()).rejects.toThrow('"scripts"');
  });

  test("takes includes and other encodings from the client's side, and reports what stays behind", async () => {
    const app = await openInstance(kind);
    const folder = writeFiles(scratch(), {
      "all.yaml": "settings: { concurrency: 3 }\ninclude: [old.xml, shop.crontab]\n",
      "old.xml": Buffer.from(`\uFEFF${sample("workflow.xml").replace("utf-8", "utf-16")}`, "utf16le"),
      "shop.crontab": sample("shop.crontab"),
    });
    const { body, warnings } = await importRequestFor([join(folder, "all.yaml")], { timezone: "Europe/Moscow" });
    expect(warnings.at(-1)?.text.en).toContain("Not imported: settings.concurrency.");
    const { schedules } = await app.schedules.import(JSON.parse(JSON.stringify(body)));
    expect(schedules).toHaveLength(16);
    expect(schedules.map((each) => each.key)).toContain("Годовщина");
    expect(await app.schedules.get(schedules[15].key)).toMatchObject(
      kind === "postgres" ? { key: expect.stringMatching(/@a$/), instance: "a" } : { instance: null },
    );
  });

  test.each([
    [1000, 0, 1],
    [0, 1000, 0],
  ])("by user %i into a server of user %i gives %i warnings about root", async (client, server, count) => {
    const app = await openInstance(kind);
    const uid = vi.spyOn(process, "getuid").mockReturnValue(client);
    onTestFinished(() => uid.mockRestore());
    const { body, warnings } = await importRequestFor([samplePath("shop.crontab")], {});
    uid.mockReturnValue(server);
    const answer = await app.schedules.import(body);
    const said = [...warnings.map(({ text }) => text.en), ...answer.warnings.map(({ message }) => message)];
    expect(said.filter((each) => each.includes("as root"))).toHaveLength(count);
  });

  test("warns of a query timing whose connection no instance has", async () => {
    const app = await openInstance(kind);
    const request = { name: "workflow.xml", content: sample("workflow.xml"), dry_run: true };
    expect((await app.schedules.import(request)).warnings).toContainEqual(
      expect.objectContaining({ message: expect.stringContaining('The connection "default" must be defined') }),
    );
  });

  test("reads an export back as the same schedules, scripts and alerts", async () => {
    const [from, to] = [await openInstance(kind), await openInstance(kind, { timezone: "Asia/Tokyo" })];
    const paths = ["shop.crontab", "workflow.xml", "bgerp.properties"].map(samplePath);
    await from.schedules.import((await importRequestFor(paths, {})).body);
    await from.alerts.create({ on: ["failed"], run: "job" });
    const content = await from.schedules.export();
    for (const expected of ["create", "unchanged"]) {
      const { schedules } = await to.schedules.import({ name: "export.yaml", content });
      expect(schedules.map((each) => each.action)).toEqual(Array(21).fill(expected));
    }
    expect(await to.schedules.export()).toBe(content);
  });
});
