import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import type { TestProject } from "vitest/node";
import { openStore } from "../../src/store/store.ts";
import { install } from "./debian.ts";
import { startPostgres } from "./postgres.ts";

declare module "vitest" {
  interface ProvidedContext {
    postgres: string;
    /** The name of a database that has the tables and nothing else. Copying it is quicker than migrating. */
    migrated: string;
    /** The same for SQLite: the path of its file. */
    migrated_file: string;
  }
}

export default async function setup(project: TestProject) {
  // Installed up front: two workers can't both run apt.
  install({
    mariadbd: "mariadb-server",
    pgbouncer: "pgbouncer",
    nginx: "nginx-light",
    promtool: "prometheus",
    "chromium-headless-shell": "chromium-headless-shell",
    "systemd-analyze": "systemd",
    crun: "crun",
    podman: "podman",
    busybox: "busybox-static",
  });

  const given = process.env.TICKWELL_TEST_POSTGRES;
  const server = given ? undefined : await startPostgres({ fsync: "off", max_connections: 300 });
  const url = server?.url ?? String(given);
  const admin = new pg.Pool({ connectionString: url, max: 1 }).on("error", () => {});
  const migrated = `migrated_${randomBytes(8).toString("hex")}`;
  await admin.query(`create database ${migrated}`);
  await (await openStore(Object.assign(new URL(url), { pathname: `/${migrated}` }).href, {})).driver.close();
  const folder = mkdtempSync(join(tmpdir(), "tickwell-migrated-"));
  const file = join(folder, "tickwell.db");
  await (await openStore(file)).driver.close();
  project.provide("migrated_file", file);
  project.provide("postgres", url);
  project.provide("migrated", migrated);
  return async () => {
    rmSync(folder, { recursive: true });
    await admin.query(`drop database ${migrated}`).finally(() => admin.end());
    await server?.remove();
  };
}
