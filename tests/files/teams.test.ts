import { describe, expect, test } from "vitest";
import { apiFor } from "../../src/library/api.ts";
import { PERMISSIONS } from "../../src/model/access/access.ts";
import { openInstance } from "../server/support.ts";
import { ENGINES } from "../support/databases.ts";

const fileOf = (name: string, id = name) => `name: ${name}
settings: { timezone: UTC }
scripts:
  ${id}-tell: { type: shell, command: ./${id} }
  ${id}-all: { type: steps, steps: [{ run: ${id}-tell }] }
schedules:
  ${id}-a: { every: 9d, script_id: ${id}-all }
  ${id}-b: { every: 9d, command: ./${id} }
alerts: [{ on: [failed], run: ${id}-tell }]
`;

async function twoTeams(kind) {
  const app = await openInstance(kind);
  const [shop, bi] = ["shop", "bi"].map((team) => {
    const actor = { kind: "token", name: team, permissions: [], teams: new Map([[team, PERMISSIONS]]) } as const;
    return apiFor({ cluster: app.cluster, local: app.local, actor, language: "en" }).schedules;
  });
  for (const name of ["shop", "bi"]) await app.teams.create({ name });
  await shop.apply({ content: fileOf("secret-set", "shop") });
  return { app, shop, bi };
}

describe.each(ENGINES)("teams in files on %s", (kind) => {
  test("a file's team is that of all it holds and includes, and is created", async () => {
    const app = await openInstance(kind);
    const files = { "tickwell.yaml": `team: ops\ninclude: jobs.crontab\n${fileOf("a")}`, "jobs.crontab": "@yearly x" };
    expect((await app.serve(files)).warnings.join()).toContain('There is no team "ops" yet');
    const things = [...(await app.owned()), await app.scripts.get("a-tell"), ...(await app.alerts.list()).items];
    expect(things.map((each) => `${each.team} ${each.confined === true}`)).toEqual(Array(5).fill("ops false"));
    expect((await app.teams.list()).items).toMatchObject([{ name: "ops" }]);
    await app.serveYaml(`team: ops\n${fileOf("a").replace("shell,", "shell, confined: true,")}`);
    expect((await app.scripts.get("a-tell")).confined).toBe(true);
    await expect(app.serveYaml(`team: OPS\n${fileOf("a")}`)).rejects.toMatchObject({ problems: [{}] });
    await expect(app.serveYaml(`team: ops\n${fileOf("a").replace("9d,", "9d, team: bi,")}`)).rejects.toThrow(
      /:8: team:/,
    );
  });

  test("what a team's token applies is the team's, is confined, and applies again unchanged", async () => {
    const { app, shop } = await twoTeams(kind);
    for (const thing of [await app.schedules.get("shop-b"), await app.scripts.get("shop-tell")])
      expect(thing).toMatchObject({ team: "shop", confined: true });
    expect((await shop.apply({ content: fileOf("secret-set", "shop") })).differences).toEqual([]);
    expect((await shop.apply({ name: "secret-set", content: await shop.export() })).differences).toEqual([]);
    const content = fileOf("secret-set", "shop").replaceAll("./shop }", "./other, confined: false }");
    await shop.apply({ content });
    for (const thing of [await app.schedules.get("shop-b"), await app.scripts.get("shop-tell")])
      expect(thing.confined).toBe(true);
    expect(await shop.adopt("shop-a")).toMatchObject({ owner: null });
  });

  test("another team can neither change nor learn anything through a file", async () => {
    const { app, shop, bi } = await twoTeams(kind);
    await shop.import({ name: "crontab", content: "@yearly ./shop", activate: true });
    await shop.import({ name: "a.yaml", content: "alerts: [{ on: [missed], run: shop-tell }]" });
    await shop.apply({ content: fileOf("secret-set", "shop").replace(/ {2}shop-b.*\n/, "") });
    const before = await shop.export();
    const entry = (text: string) => `name: bi\nschedules: { ${text}, every: 9d, timezone: UTC } }`;
    for (const content of [
      "name: secret-set",
      fileOf("secret-set", "bi"),
      `team: shop\n${fileOf("bi")}`,
      entry("shop-a: { command: x"),
      entry("shop-b: { command: x"),
      entry("mine: { renamed_from: shop-a, command: x"),
      entry("mine: { script_id: shop-tell"),
      "name: bi\nscripts: { shop-tell: { type: shell, command: x } }",
      "name: bi\nalerts: [{ on: [failed], run: shop-tell }]",
    ])
      for (const dry_run of [true, false]) {
        const { message } = await bi
          .apply({ content, dry_run, take_over: true, allow_removals: true })
          .catch((error) => error);
        expect(message, content).toMatch(/is taken|There is no (team|script)/);
        if (!content.includes("secret-set")) expect(message).not.toContain("secret-set");
      }
    await bi.import({ name: "crontab", content: "@yearly ./bi", activate: true });
    await bi.import({ name: "a.yaml", content: fileOf("bi").replace("name: bi", "") });
    expect(await shop.export()).toBe(before);
    expect(await bi.export()).not.toContain("shop");
    expect((await app.alerts.list()).items).toHaveLength(3);
  });
});
