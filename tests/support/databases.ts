import { randomBytes } from "node:crypto";
import { copyFileSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { inject, onTestFinished } from "vitest";

export const ENGINES = ["sqlite", "postgres"] as const;
export type Engine = (typeof ENGINES)[number];

/** An empty folder, removed when the test ends. */
export function scratch(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "tickwell-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

export async function queryPostgres(url: string, sql: string, values?: unknown[]) {
  const client = new pg.Client(url);
  await client.connect();
  return client.query(sql, values).finally(() => client.end());
}

/** The `database` setting for an empty database, removed when the test ends. */
export async function freshDatabase(engine: Engine, options = ""): Promise<string> {
  if (engine === "sqlite") return join(scratch(), "tickwell.db");
  const server = inject("postgres");
  const name = `test_${randomBytes(8).toString("hex")}`;
  await queryPostgres(server, `create database ${name} ${options}`);
  onTestFinished(async () => void (await queryPostgres(server, `drop database ${name} with (force)`)));
  return Object.assign(new URL(server), { pathname: `/${name}` }).href;
}

/** A fresh database that has its tables already. */
export async function migratedDatabase(engine: Engine): Promise<string> {
  const database = await freshDatabase(engine, `template ${inject("migrated")}`);
  if (engine === "sqlite") copyFileSync(inject("migrated_file"), database);
  return database;
}
