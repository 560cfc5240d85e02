import { execFile } from "node:child_process";
import { chownSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { program, runAs } from "./debian.ts";
import { freePort } from "./ports.ts";

export interface Postgres {
  /** Of the database `postgres`. */
  url: string;
  port: number;
  /** Stops without a checkpoint, as a crash would. */
  crash(): Promise<void>;
  start(): Promise<void>;
  remove(): Promise<void>;
}

/** A throwaway server on loopback. */
export async function startPostgres(settings: Record<string, string | number> = {}): Promise<Postgres> {
  const [initdb, pgCtl] = [program("initdb", "postgresql"), program("pg_ctl", "postgresql")];
  const user = runAs("postgres");
  const folder = mkdtempSync(join(tmpdir(), "tickwell-postgres-"));
  if (user.uid && user.gid) chownSync(folder, user.uid, user.gid);
  const data = join(folder, "data");
  const run = async (file: string, ...args: string[]): Promise<void> => {
    await promisify(execFile)(file, ["-D", data, ...args], { ...user, cwd: folder });
  };

  const port = await freePort();
  const options = Object.entries({ port, listen_addresses: "127.0.0.1", unix_socket_directories: folder, ...settings })
    .map(([name, value]) => `-c ${name}=${value}`)
    .join(" ");
  const start = () => run(pgCtl, "start", "-w", "-l", join(folder, "log"), "-o", options);
  const crash = () => run(pgCtl, "stop", "-m", "immediate");
  await run(initdb, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync");
  await start();
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    port,
    start,
    crash,
    remove: () => crash().finally(() => rmSync(folder, { recursive: true, force: true })),
  };
}
