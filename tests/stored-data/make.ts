// Stores this version's fixture: `npm run fixture`. Each dump is taken under a running scheduler, as a crash leaves it.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { VERSION } from "../../src/model/version.ts";
import { program } from "../support/debian.ts";
import { ROOT } from "../support/markdown.ts";
import { startPostgres } from "../support/postgres.ts";
import { contentsOf } from "./contents.ts";
import { fill } from "./fill.ts";

function dumpSqlite(path: string): string {
  const db = new Database(path, { readonly: true });
  const column = (query: string) => db.prepare<[], string>(query).pluck().all();
  const empty: string[] = [];
  const inserts = (table: string) => {
    const values = column(`select name from pragma_table_info('${table}')`).map((name) => `quote("${name}")`);
    const rows = column(`select ${values.join(" || ', ' || ")} from ${table}`);
    if (rows.length === 0) empty.push(table);
    return rows.map((row) => `insert into ${table} values (${row})`);
  };
  const statements = [
    ...column("select sql from sqlite_schema where name not glob 'sqlite_*'"),
    ...column("select name from sqlite_schema where type = 'table' and name not glob 'sqlite_*'").flatMap(inserts),
    "delete from sqlite_sequence",
    ...inserts("sqlite_sequence"),
  ];
  db.close();
  if (empty.length > 0) throw new Error(`These tables are empty: ${empty.join(", ")}. Fill them in fill.ts.`);
  return `${statements.join(";\n")};\n`;
}

/** Without comments, psql's commands and session settings, which differ between versions of pg_dump. */
function dumpPostgres(url: string): string {
  const flags = ["--schema=tickwell", "--inserts", "--no-owner", "--no-privileges"];
  const dump = execFileSync(program("pg_dump", "postgresql"), [...flags, url], { encoding: "utf8" });
  // One setting stays, since functions come before the tables that they use.
  return dump.replaceAll(/^(--.*|\\.*|SET (?!check_function_bodies).*|SELECT pg_catalog\.set_config.*|)\n/gm, "");
}

const target = join(import.meta.dirname, "fixtures", VERSION);
const folder = realpathSync(mkdtempSync(join(tmpdir(), "tickwell-fixture-")));

function save(name: string, content: string): void {
  const portable = content.replaceAll(folder, "/srv/jobs");
  if (portable.includes(join(ROOT, "/")) || portable.split(/[^\w.-]+/).includes(hostname()))
    throw new Error(`${name} would give away the checkout's path or the host's name.`);
  writeFileSync(join(target, name), portable);
}

async function store(engine: string, database: string, dump: (database: string) => string): Promise<void> {
  const { scheduler, token } = await fill(database);
  try {
    const expected = { now: new Date(scheduler.clock.now()), token, contents: await contentsOf(scheduler) };
    save(`${engine}.sql`, dump(database));
    save(`${engine}.json`, `${JSON.stringify(expected, null, 1)}\n`);
  } finally {
    await scheduler.stop();
  }
}

mkdirSync(target, { recursive: true });
process.chdir(folder);
const postgres = await startPostgres();
try {
  await store("sqlite", join(folder, "tickwell.db"), dumpSqlite);
  await store("postgres", postgres.url, dumpPostgres);
  console.log(`Wrote ${target}.`);
} finally {
  await postgres.remove();
  rmSync(folder, { recursive: true });
}
