import { readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { freshDatabase } from "../support/databases.ts";
import { program } from "../support/debian.ts";
import { ROOT } from "../support/markdown.ts";
import { startServer } from "../support/server.ts";
import { shell } from "../support/shell.ts";

const read = (path: string) => readFileSync(join(ROOT, path), "utf8");

test("systemd has nothing to say against the units", async () => {
  const verify = `${program("systemd-analyze", "systemd")} verify deploy/tickwell.service deploy/tickwell-agent.service`;
  // An unknown key is only a warning, and the host's own units may draw some too.
  expect(await shell(verify, ROOT)).not.toContain("tickwell");
});

test("the image's health check passes while a server answers, and fails after", async () => {
  const [, script] = /CMD \["node", "-e", "(.*)"\]/.exec(read("Dockerfile"));
  const server = await startServer();
  const check = () => shell(`node -e "${script}"`, ROOT, { ...server.env, TICKWELL_PORT: new URL(server.url).port });
  await check();
  await server.kill();
  await expect(check()).rejects.toMatchObject({ code: 1 });
});

test("the Compose file's instances form a cluster, and publish ports only on loopback", async () => {
  const { one, two, postgres } = load(read("deploy/compose.yaml")).services;
  expect([one.ports, two.ports, postgres.ports]).toEqual([["127.0.0.1:7070:7070"], ["127.0.0.1:7071:7070"], undefined]);
  const TICKWELL_DATABASE = await freshDatabase("postgres");
  const [server] = await Promise.all(
    [one, two].map(({ environment }) => startServer({ env: { ...environment, TICKWELL_DATABASE } })),
  );
  const { items } = await server.api("/instances");
  expect(items.map((instance) => instance.name).sort()).toEqual(["one", "two"]);
});
