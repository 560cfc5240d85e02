import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { program, runAs } from "./debian.ts";
import { freePort } from "./ports.ts";

/** PgBouncer in transaction mode, with so few server connections that every session is shared. */
export async function startPgBouncer(database: string) {
  const { hostname, port: target, username, password } = new URL(database);
  const folder = mkdtempSync(join(tmpdir(), "tickwell-pgbouncer-"));
  const port = await freePort();
  chmodSync(folder, 0o755);
  writeFileSync(
    join(folder, "pgbouncer.ini"),
    `[databases]
* = host=${hostname} port=${target || 5432} user=${username}${password ? ` password=${decodeURIComponent(password)}` : ""}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 5
server_round_robin = 1
server_login_retry = 1
`,
  );
  const child = spawn(program("pgbouncer", "pgbouncer"), ["pgbouncer.ini"], { cwd: folder, ...runAs("nobody") });
  const exited = once(child, "exit");
  await new Promise<void>((resolve, reject) => {
    let output = "";
    child.stderr.on("data", (data) => {
      if (!output.includes("process up")) output += data;
      if (output.includes("process up")) resolve();
    });
    exited.then(() => reject(new Error(`PgBouncer exited: ${output}`)));
  });
  return {
    url: Object.assign(new URL(database), { hostname: "127.0.0.1", port }).href,
    async close() {
      child.kill("SIGKILL");
      await exited;
      rmSync(folder, { recursive: true });
    },
  };
}
