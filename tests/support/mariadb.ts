import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import mysql from "mysql2/promise";
import { program, runAs } from "./debian.ts";
import { freePort } from "./ports.ts";

export async function queryMariadb(url: string, sql: string) {
  const connection = await mysql.createConnection(url);
  const [rows] = await connection.query<mysql.RowDataPacket[]>(sql).finally(() => connection.end());
  return rows;
}

/** A throwaway server on loopback. Its `url` names no database. */
export async function startMariadb(flags: string[] = []) {
  const [install, daemon] = [program("mariadb-install-db", "mariadb-server"), program("mariadbd", "mariadb-server")];
  const user = runAs("mysql");
  const cwd = mkdtempSync(join(tmpdir(), "tickwell-mariadb-"));
  if (user.uid && user.gid) chownSync(cwd, user.uid, user.gid);
  const common = ["--no-defaults", `--datadir=${cwd}/data`, "--innodb-log-file-size=8M", "--innodb-use-native-aio=0"];
  const setup = ["--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve"];
  await promisify(execFile)(install, [...common, ...setup], { ...user, cwd });

  const port = await freePort();
  const listening = [
    `--port=${port}`,
    "--bind-address=127.0.0.1",
    `--socket=${cwd}/socket`,
    `--log-error=${cwd}/log.err`,
  ];
  const server = spawn(daemon, [...common, ...listening, ...flags, "--character-set-server=utf8mb4"], {
    ...user,
    cwd,
    stdio: "ignore",
  });
  const exited = once(server, "exit");
  const url = `mysql://root@127.0.0.1:${port}`;
  while (!(await queryMariadb(url, "select 1").catch(() => null))) {
    if (server.exitCode !== null) throw new Error(`MariaDB did not start:\n${readFileSync(join(cwd, "log.err"))}`);
    await sleep(100);
  }
  return {
    url,
    async remove() {
      server.kill("SIGKILL");
      await exited;
      rmSync(cwd, { recursive: true, force: true });
    },
  };
}
