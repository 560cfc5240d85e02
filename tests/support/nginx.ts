import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { program } from "./debian.ts";
import { freePort } from "./ports.ts";

/** nginx with its default limits, which deals requests under /jobs/ out to these ports in turn. */
export async function startNginx(ports: number[]) {
  const folder = mkdtempSync(join(tmpdir(), "tickwell-nginx-"));
  const port = await freePort();
  chmodSync(folder, 0o755);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {}
http {
  access_log off; ${temporary.join(" ")}
  upstream tickwell { ${ports.map((each) => `server 127.0.0.1:${each} max_fails=0;`).join(" ")} }
  server {
    listen 127.0.0.1:${port};
    location /jobs/ { proxy_pass http://tickwell/; }
  }
}`,
  );
  const child = spawn(program("nginx", "nginx-light"), ["-p", folder, "-c", "nginx.conf", "-e", "error.log"], {
    stdio: "ignore",
  });
  const exited = once(child, "exit");
  const url = `http://127.0.0.1:${port}/jobs`;
  while (!(await fetch(new URL("/", url)).catch(() => null))) {
    if (child.exitCode !== null) throw new Error(`nginx did not start; see ${folder}`);
    await sleep(20);
  }
  return {
    url,
    async close() {
      child.kill("SIGKILL");
      await exited;
      rmSync(folder, { recursive: true });
    },
  };
}
