import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { freePort } from "../tests/support/ports.ts";
import { until } from "./measure.ts";

/** A real `tickwell serve` with its default settings, in the current folder. */
export async function startServer(database: string) {
  const port = await freePort();
  const main = join(import.meta.dirname, "../dist/cli/main.js");
  const env = { PATH: process.env.PATH, HOME: process.cwd(), TICKWELL_TOKEN: "a-token-for-this-benchmark-alone" };
  const child = spawn(process.execPath, [main, "serve", `--port=${port}`, `--database=${database}`], {
    env,
    stdio: ["ignore", "ignore", "inherit"],
  });
  process.on("exit", () => child.kill("SIGKILL"));
  const request = async (path: string, body?: object, token = env.TICKWELL_TOKEN): Promise<string> => {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const response = await fetch(`http://127.0.0.1:${port}${path}`, {
      headers,
      ...(body && { method: "POST", body: JSON.stringify(body) }),
    });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.text();
  };
  await until(() => request("/readyz").catch(() => false), 100);
  return {
    pid: Number(child.pid),
    main,
    env: { ...env, TICKWELL_URL: `http://127.0.0.1:${port}` },
    request,
    stop: () => child.kill() && once(child, "exit"),
  };
}
