import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Writable } from "node:stream";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { openEngine } from "../../src/library/open.ts";
import { ENGINES, freshDatabase, queryPostgres } from "../support/databases.ts";
import { openScheduler } from "../support/scheduler.ts";

test.each(ENGINES)("an upgrade logs one line before and one after, and other starts none, on %s", async (kind) => {
  const fresh = await openScheduler(kind);
  await fresh.stop();
  async function linesOnOpening(database: string) {
    const lines: string[] = [];
    const write = (chunk, _, done) => {
      lines.push(...String(chunk).trim().split("\n"));
      done();
    };
    const settings = { ...fresh.cluster.settings, database, log_level: "info" } as const;
    await (await openEngine(settings, { logs: new Writable({ write }), clock: fresh.clock })).stop();
    return lines.map((line) => JSON.parse(line).msg);
  }

  const old = await freshDatabase(kind);
  const dump = readFileSync(join(import.meta.dirname, "fixtures", "0.1.0", `${kind}.sql`), "utf8");
  if (kind === "sqlite") new Database(old).exec(`begin; ${dump} commit`).close();
  else await queryPostgres(old, `${dump}; delete from tickwell.leases`);
  expect(await linesOnOpening(old)).toEqual([
    expect.stringMatching(/^Migrating the database from format 1 to \d/),
    expect.stringMatching(/^Migrated the database in \d+\.\d s\.$/),
  ]);
  expect(await linesOnOpening(old)).toEqual([]);
  expect(await linesOnOpening(await freshDatabase(kind))).toEqual([]);
});
