import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { freshDatabase, scratch } from "../support/databases.ts";
import { program } from "../support/debian.ts";
import { certificate, startHttp } from "../support/http.ts";
import { freePort } from "../support/ports.ts";
import { startServer, writeFiles } from "../support/server.ts";
import { button, FAR, field, go, heading, openPage, pick, row, see, signIn } from "./browser.ts";

const PASSWORD = "correct horse";

test("the console of one instance follows, and acts on, what happens on another", async () => {
  const database = await freshDatabase("postgres");
  const start = (name: string) =>
    startServer({ database, env: { TICKWELL_TIMEZONE: "UTC", TICKWELL_INSTANCE_ID: name } });
  const one = await start("one");
  const { api } = await start("two");
  for (const name of ["root", "ann"]) await api("/users", { name, password: PASSWORD, role: "admin" });
  const page = await openPage({ failures: /40[13]/ });
  await page.goto(`${one.url}/schedules`);
  await signIn(page, "ann", PASSWORD);

  await api("/schedules", { key: "far", ...FAR, command: "echo begun; sleep 600", instance: "two" });
  await button(row(page, "far"), "Run").click();
  await see(row(page, "far"), "Running on two");
  await go(page, `/runs/${(await api("/schedules/far")).active_run.id}`);
  await see(page.getByRole("log"), "begun");
  await button(page, "Stop").click();
  await see(page, "Cancelled");

  // The failure is on one instance, and the run that it holds back is for the other.
  const target = await startHttp((response) => response.writeHead(503).end());
  await api("/scripts", {
    id: "call",
    type: "http",
    url: target.url,
    breaker: { failures: 1, cooldown_seconds: 3600, max_cooldown_seconds: 3600 },
  });
  for (const instance of ["one", "two"])
    await api("/schedules", { key: instance, ...FAR, script_id: "call", instance });
  await go(page, "/instances");
  await api("/schedules/two/run", {});
  await see(page.getByRole("row", { name: "127.0.0.1" }), "Runs are held");
  await go(page, "/schedules");
  await button(row(page, "one"), "Run").click();
  await see(row(page, "one"), "Held");
  expect(target.requests).toHaveLength(1);

  await go(page, "/import");
  await field(page, "The file's text").fill("30 2 * * * ./backup.sh");
  await button(page, "Import 1 schedule").click();
  await heading(page, "Schedules");
  expect((await api("/schedules?q=backup.sh")).items).toMatchObject([{ instance: "one", state: "inactive" }]);

  await go(page, "/scripts?id=call");
  await field(page, "URL").waitFor();
  await api("/users/ann", { role: "viewer" }, "PATCH");
  await page.getByRole("link", { name: "Alerts" }).waitFor({ state: "detached", timeout: 25_000 });
  await expect.poll(() => page.content()).not.toContain(target.url);
});

/** The manual's block for nginx, in a server that speaks HTTPS. */
async function startNginx(port: number, upstream: number) {
  const folder = scratch();
  const { cert, key } = certificate();
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  const location = String(/location \/tickwell\/ \{[^}]+\}/.exec(readFileSync("docs/access.md", "utf8")));
  const conf = `daemon off; master_process off; pid pid; events {}
    http { access_log off; ${temporary.join(" ")}
      server { listen 127.0.0.1:${port} ssl; ssl_certificate cert; ssl_certificate_key key;
        ${location.replace("7070", String(upstream))} } }`;
  writeFiles(folder, { conf, cert, key });
  const nginx = spawn(program("nginx", "nginx-light"), ["-p", folder, "-c", join(folder, "conf"), "-e", "stderr"]);
  const closed = once(nginx, "close");
  onTestFinished(async () => void (nginx.kill("SIGKILL") && (await closed)));
  const listens = () => {
    const socket = connect(port, "127.0.0.1");
    return once(socket, "connect").then(
      () => Boolean(socket.destroy()),
      () => false,
    );
  };
  await expect.poll(listens).toBe(true);
}

test("it works over HTTPS under a sub-path behind nginx: sign-in, deep links, live changes and logs", async () => {
  const [port, upstream] = [await freePort(), await freePort()];
  const base = `https://127.0.0.1:${port}/tickwell`;
  const env = { TICKWELL_TIMEZONE: "UTC", TICKWELL_TRUST_PROXY: "127.0.0.1" };
  const server = await startServer({ args: ["--port", String(upstream), "--public-url", base], env });
  await startNginx(port, upstream);
  const page = await openPage({ ignoreHTTPSErrors: true, failures: /401/ });
  await page.goto(String(/http\S+\/setup#[\w-]+/.exec(server.output())));
  await signIn(page, "admin", PASSWORD);
  await heading(page, "Overview");
  expect(await page.context().cookies()).toMatchObject([{ secure: true, httpOnly: true }]);

  await go(page, "/schedules");
  await heading(page, "Schedules");
  const data = { key: "ops/talk", ...FAR, command: "echo begun; sleep 600" };
  await page.request.post(`${base}/api/v1/schedules`, { data, headers: { origin: new URL(base).origin } });
  await row(page, "ops/talk").waitFor();
  await page.goto(`${base}/schedules/ops%2Ftalk`);
  await pick(page, /^Actions for/, "Trial run");
  await see(page.getByRole("log"), "begun");
  expect(page.url()).toMatch(`${base}/runs/`);
  await button(page, "Stop").click();
  await see(page, "Cancelled");
});
