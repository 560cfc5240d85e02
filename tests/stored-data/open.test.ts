import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { VERSION } from "../../src/model/version.ts";
import { ENGINES, freshDatabase, queryPostgres } from "../support/databases.ts";
import { openScheduler } from "../support/scheduler.ts";
import { contentsOf, OPTIONS, USER } from "./contents.ts";

const FIXTURES = join(import.meta.dirname, "fixtures");
const versions = readdirSync(FIXTURES);

test("each released version has a fixture; `npm run fixture` makes it", () => {
  const changelog = readFileSync(join(import.meta.dirname, "../../CHANGELOG.md"), "utf8");
  const released = changelog.match(/(?<=^## )[\d.]+$/gm);
  expect(released).toContain("0.1.0");
  expect(versions).toEqual(expect.arrayContaining(released));
});

describe.each(versions.flatMap((version) => ENGINES.map((kind) => [version, kind])))("%s on %s", (version, kind) => {
  const read = (extension: string) => readFileSync(join(FIXTURES, version, `${kind}.${extension}`), "utf8");
  const { now, token, contents } = JSON.parse(read("json"));
  const lapsed = new Date(Date.parse(now) + OPTIONS.lease_seconds * 1000).toISOString();

  async function restore() {
    const database = await freshDatabase(kind);
    if (kind === "sqlite") new Database(database).exec(`begin; ${read("sql")} commit`).close();
    else await queryPostgres(database, read("sql"));
    return database;
  }

  async function open(restored?: string, scripts = {}) {
    const database = restored ?? (await restore());
    // The fixture's process was killed, and an upgrade waits for its lease.
    await (await openScheduler(kind, { ...OPTIONS, database, now: lapsed })).stop();
    const s = await openScheduler(kind, { ...OPTIONS, database, now });
    for (const id of ["note", "hang", "call", "page", "paced", "parent", "nap", "brief"])
      s.script(id, scripts[id] ?? (() => {}));
    return s;
  }

  test("opens whole", async () => {
    expect(await contentsOf(await open())).toMatchObject(contents);
  });

  test("the report counts its history", async () => {
    const s = await open();
    const { items } = await s.runs.list({ status: "success", limit: 1000 });
    const ticks = items.filter(({ trigger }) => ["schedule", "catch_up", "backfill"].includes(trigger));
    const { totals, items: rows } = await s.report();
    const own = rows.filter(({ schedule_id }) => ticks.some((run) => run.schedule_id === schedule_id));
    const succeeded = own.reduce((sum, row) => sum + row.succeeded, 0);
    expect(succeeded).toBe(new Set(ticks.map((run) => run.schedule_id + run.due_at)).size);
    expect(succeeded).toBeGreaterThan(0);
    if (version !== "0.1.0") expect(totals.missed).toBeGreaterThan(0);
  });

  describe.runIf(kind === "postgres" && version !== VERSION)("beside a process of its own version", () => {
    test("it is not upgraded while that holds a lease", async () => {
      const database = await restore();
      await expect(openScheduler(kind, { ...OPTIONS, database, now })).rejects.toMatchObject({
        code: "older_instances",
        message: expect.stringMatching(`one \\(${version}\\).*lapse in 300 s`),
      });
      expect((await queryPostgres(database, "select version from tickwell.migrations")).rowCount).toBe(
        versions.indexOf(version) + 1,
      );
    });

    test("once it is upgraded, that can neither join again nor add a job that would never start", async () => {
      const database = await restore();
      await open(database);
      const joining = `insert into tickwell.leases
          (token, name, version, labels, scheduling, http, concurrency, running, started_at, seen_at, expires_at, offer)
        values ('again', 'one', '${version}', '[]', 1, 0, 50, 0, 0, 0, ${Date.parse(lapsed) + 5000}, '{}')`;
      const start_at = version === "0.1.0" ? "0, 0" : "8640000000000000, null";
      const adding = `insert into tickwell.live_runs
          (id, salt, due_at, created_at, attempt, start_at, ready_at, serial, script_id, trigger, status)
        values (9999, 1, 0, 0, 0, ${start_at}, 0, 'note', 'enqueue', 'queued')`;
      for (const statement of [joining, adding])
        await expect(queryPostgres(database, statement)).rejects.toThrow(`Tickwell ${version} is too old`);
    });
  });

  test("its commands can be searched", async () => {
    expect((await (await open()).schedules.list({ q: "no disk" })).items).toMatchObject([{ key: "failing" }]);
  });

  test("its password and its token still work", async () => {
    const { url } = await (await open()).listen({ port: 0 });
    const session = async (request: RequestInit) => (await fetch(`${url}/api/v1/session`, request)).json();
    expect(await session({ method: "POST", body: JSON.stringify(USER) })).toMatchObject({ role: "deployer" });
    expect(await session({ headers: { authorization: `Bearer ${token}` } })).toMatchObject({ name: "token:monitor" });
  });

  if (!["0.1.0", "0.2.0"].includes(version))
    test("a run's file, a secret param and a step's result can still be read", async () => {
      const seen = [];
      const s = await open(undefined, {
        note: ({ params }) => void seen.push(params.pin),
        parent: ({ step }) => step("when", () => "done again"),
      });
      const [withFile] = await s.history({ schedule_id: "steps" });
      const file = await s.runs.file(withFile.id, "greeting.txt");
      expect(await text(Readable.from(file))).toBe("It's a log: привет\n");

      await s.start();
      await s.runs.approve((await s.history({ schedule_id: "runbook", status: "queued" }))[0].id);
      await s.clock.advance("15m");
      expect(seen).toContain("undecided");
      expect(await s.history({ script_id: "parent" })).toMatchObject([{ result: "2027-01-15T11:15:00Z" }]);
    });

  test("scheduling goes on: no tick is lost or repeated, unfinished runs end, and ids are new", async () => {
    const s = await open();
    await s.start();
    await s.clock.advance("15m");
    const outline = (key: string) => s.outline({ schedule_id: key });
    expect(await outline("interval")).toEqual(["05", "10", "15", "20"].map((minute) => `11:${minute}:00 success`));
    expect(await outline("once")).toEqual(["11:20:00 success"]);
    expect(await outline("retrying")).toEqual(["11:04:00 success"]);
    expect(await outline("held")).toEqual(["11:05:00 success"]);
    expect(await outline("running")).toEqual(["11:06:00 error", "11:07:00 skipped overlap"]);
    const unfinished = await s.history({ status: "queued,running,retrying,paused" });
    // These wait for a schedule that has failed for good, for a check in an hour, and for a person.
    expect(unfinished.filter((run) => !["needing", "waiting", "runbook"].includes(run.schedule_key))).toEqual([]);

    const { id } = await s.schedule({ key: "new", every: "1h", script_id: "note" });
    expect(id).toBeGreaterThan(Math.max(...[...contents.schedules, ...contents.deleted].map((each) => each.id)));
  });
});
