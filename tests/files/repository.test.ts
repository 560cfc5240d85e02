import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { cliAt, sharedServer } from "../cli/support.ts";
import { scratch } from "../support/databases.ts";
import { program } from "../support/debian.ts";
import { writeFiles } from "../support/server.ts";

const start = sharedServer();
const YEARLY = '{ cron: "0 0 1 1 *", command: ./report.sh }';

/** A git checkout on another machine, whose pipeline has its team's token for the server. */
async function checkout(name: string) {
  const { server } = await start();
  const permissions = ["view", "create", "edit", "toggle", "delete", "scripts"];
  await server.api("/teams", { name });
  const { token } = await server.api("/tokens", { name: `${name}-ci`, permissions, team: name });
  const folder = scratch();
  const cli = cliAt(folder, { HOME: folder, TZ: "Asia/Tokyo", TICKWELL_URL: server.url, TICKWELL_TOKEN: token });
  const git = (...args: string[]) =>
    String(
      execFileSync(program("git", "git"), ["-c", "user.name=ci", "-c", "user.email=ci@example.com", ...args], {
        cwd: folder,
      }),
    ).trim();
  git("init", "-q");
  const fileOf = (schedules: Record<string, string>) =>
    `name: ${name}\nsettings: { timezone: Europe/Berlin }\nschedules:\n${Object.entries(schedules)
      .map(([key, entry]) => `  ${key}: ${entry}\n`)
      .join("")}`;
  function commit(schedules: Record<string, string>) {
    writeFiles(folder, { "tickwell.yaml": fileOf(schedules) });
    git("add", ".");
    git("commit", "-qm", "Change");
    return git("rev-parse", "HEAD");
  }
  const keys = async () =>
    (await server.api("/schedules")).items.flatMap((each) => (each.owner === name ? each.key : []));
  const apply = (...flags: string[]) => cli.out("apply", "tickwell.yaml", "--yes", ...flags);
  return { server, cli, folder, git, fileOf, commit, keys, apply };
}

test("a repository adds, changes, renames, removes and rolls back", async () => {
  const { server, cli, git, commit, keys, apply } = await checkout("shop");
  const first = commit({ report: YEARLY, backup: YEARLY });
  expect((await cli.exits(1, ["diff", "tickwell.yaml"])).out).toMatch(/^\+ schedule report\n[\s\S]*2 new, 0 changed/);
  expect(await cli.badUsage("apply", "tickwell.yaml")).toContain("--yes");
  await apply("--note", "First");
  const report = await server.api("/schedules/report");
  expect(report).toMatchObject({ team: "shop", confined: true });
  expect([report.timezone, report.cwd, report.source]).toEqual(["Europe/Berlin", undefined, null]);
  expect((await server.api("/schedules/report/changes")).items).toMatchObject([{ note: "First", commit: first }]);
  await server.api("/schedules/report/pause", {});

  commit({ sales: '{ renamed_from: report, cron: "0 6 1 1 *", command: ./report.sh, env: { DB_PASSWORD: hunter2 } }' });
  const shown = await apply();
  expect(shown).toMatch(/~ schedule sales\n {4}key: report → sales\n/);
  expect(shown).toMatch(
    /env\.DB_PASSWORD: — → \*\*\*\n[\s\S]*next tick: .* 00:00.* → .* 06:00.* Europe\/Berlin\n- schedule backup/,
  );
  expect(await keys()).toEqual(["sales"]);
  expect(await cli.out("diff", "tickwell.yaml")).toBe('No differences in "shop".\n');

  git("checkout", "-q", first);
  await apply();
  expect(await keys()).toEqual(["backup", "report"]);
  expect(await server.api("/schedules/report")).toMatchObject({
    id: report.id,
    state: "paused",
    preset: report.preset,
  });

  commit({ report: "{ cron: never, command: x }" });
  expect(await cli.badUsage("diff", "tickwell.yaml")).toContain("tickwell.yaml:4");
  commit({});
  expect(await cli.failure("apply", "tickwell.yaml", "--yes")).toContain("--allow-removals");
  await cli.with({ TICKWELL_TOKEN: "wrong" }).exits(2, ["diff", "tickwell.yaml"]);
  expect(await keys()).toEqual(["backup", "report"]);
});

test("on a terminal it asks, and applies nothing if another pipeline was quicker", async () => {
  const { server, cli, fileOf, commit, keys } = await checkout("race");
  commit({ mine: YEARLY });
  async function answer(reply: string, meanwhile?: () => Promise<unknown>) {
    const { child, seen, ended } = cli.terminal(["apply", "tickwell.yaml"]);
    await expect.poll(() => seen.out).toContain("Apply?");
    await meanwhile?.();
    child.stdin.write(`${reply}\n`);
    return ended;
  }
  expect([(await answer("")).code, await keys()]).toEqual([1, []]);
  const raced = await answer("y", () =>
    server.api("/apply", { team: "race", content: fileOf({ mine: YEARLY, theirs: YEARLY }) }),
  );
  expect([raced.code, raced.out, await keys()]).toEqual([
    1,
    expect.stringContaining("has changed"),
    ["mine", "theirs"],
  ]);
  expect([(await answer("y")).code, await keys()]).toEqual([0, ["mine"]]);
});

test.each(["request", "answer"])(
  "a connection that is lost in the middle of the %s applies the file once",
  async (part) => {
    const { server, cli, commit, keys } = await checkout(part);
    commit({ [part]: YEARLY });
    let afterCut: string[] | undefined;
    let connections = 0;
    const relay = createServer((client) => {
      const upstream = connect(Number(new URL(server.url).port), "127.0.0.1");
      for (const socket of [client, upstream]) socket.on("error", () => {});
      if (connections++ > 0) return void client.pipe(upstream).pipe(client);
      const cut = async () => {
        afterCut = await keys();
        client.destroy();
        upstream.destroy();
      };
      if (part === "request") client.once("data", (data) => upstream.end(data.subarray(0, -20), cut));
      else client.pipe(upstream).once("data", cut);
    });
    await once(relay.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void relay.close());
    const remote = cli.with({ TICKWELL_URL: `http://127.0.0.1:${(relay.address() as AddressInfo).port}` });
    expect(await remote.out("apply", "tickwell.yaml", "--yes")).toContain("1 new");
    expect(afterCut).toEqual(part === "request" ? [] : [part]);
    expect((await server.api(`/schedules/${part}/changes`)).items).toHaveLength(1);
  },
);

test("an import stores its folder only for a server on this machine", async () => {
  const { server, cli: local } = await start();
  const files = (key: string) => ({
    "jobs.yaml": "include: more",
    [`more/${key}.yaml`]: `schedules: { ${key}: ${YEARLY} }`,
  });
  const { cli: remote, folder } = await checkout("importer");
  writeFiles(folder, files("far"));
  writeFiles(local.folder, files("near"));
  for (const cli of [remote, local]) await cli.out("import", "jobs.yaml");
  expect((await server.api("/schedules/far")).cwd).toBeUndefined();
  expect((await server.api("/schedules/near")).cwd).toBe(`${local.folder}/more`);
});

test("check --strict fails on a warning, on params that a script refuses, and on nothing to read", async () => {
  const cli = cliAt(
    writeFiles(scratch(), {
      "empty/.keep": "",
      "jobs.crontab": "@daily ./a\n",
      "remote.yaml": "schedules: { a: { every: 1h, script_id: elsewhere } }",
      "params.yaml": "schedules: { a: { every: 1h, script_id: greet, params: { nmae: x } } }",
      "scripts/greet.mjs": 'export default { params: { type: "object", required: ["name"] }, run() {} };',
    }),
  );
  expect(await cli.failure("check", "--strict", "empty")).toContain("Nothing was found to read");
  expect(await cli.failure("check", "--strict", "remote.yaml")).toContain("Warnings found: 1");
  expect(await cli.failure("check", "--strict", "params.yaml")).toMatch(
    /params\.yaml:1: The runs of "a" will fail.*name/,
  );
  await cli.out("check", "--strict", "remote.yaml", "jobs.crontab", "--user", "shop", "--known", "elsewhere");
});

test("calendars and freezes show in the differences, with the ticks that a calendar's file moves", async () => {
  const { server, cli, folder, apply } = await checkout("payroll");
  const year = new Date().getUTCFullYear() + 2;
  const day = (date: string) =>
    `BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:1\nDTSTART;VALUE=DATE:${year}${date}\nEND:VEVENT\nEND:VCALENDAR\n`;
  const fileOf = (until: string) => `name: payroll
settings: { timezone: Europe/Berlin }
calendars: { office: { weekend: [], files: [off.ics] } }
freezes: { close: { from: "2099-12-20 00:00", to: "${until} 00:00" } }
schedules:
  pay: { kind: once, preset: { at: "${year}-06-10 09:00" }, calendar: office, on_day_off: next, command: ./pay }
`;
  writeFiles(folder, { "tickwell.yaml": fileOf("2099-12-27"), "off.ics": day("0101") });
  expect(await apply()).toMatch(/\+ calendar office\n[\s\S]*\+ freeze close\n/);
  await cli.out("diff", "tickwell.yaml");

  writeFiles(folder, { "tickwell.yaml": fileOf("2099-12-31"), "off.ics": day("0610") });
  const shown = await apply();
  expect(shown).toMatch(
    /~ calendar office\n[\s\S]*~ freeze close\n {4}to: .*\n~ schedule pay\n {4}next tick: .*-06-10 .* → .*-06-11 /,
  );
  expect(await server.api("/schedules/pay")).toMatchObject({ team: "payroll", next_at: `${year}-06-11T07:00:00.000Z` });
  await cli.out("diff", "tickwell.yaml");
});
