import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { freshDatabase, scratch } from "../../support/databases.ts";
import { blocksOf, ROOT } from "../../support/markdown.ts";
import { freePort } from "../../support/ports.ts";
import { writeFiles } from "../../support/server.ts";
import { shell } from "../../support/shell.ts";

// The library inside an application, set up as the manual says. All share one installation, which has no SQLite binary.

vi.setConfig({ testTimeout: 600_000, hookTimeout: 600_000 });

const folder = mkdtempSync(join(tmpdir(), "tickwell-application-"));
const PATH = [join(folder, "node_modules/.bin"), join(ROOT, "node_modules/.bin"), process.env.PATH].join(":");
const environment = async () => ({
  PATH,
  HOME: folder,
  NEXT_TELEMETRY_DISABLED: "1",
  DATABASE: await freshDatabase("postgres"),
  EMPTY_DATABASE: await freshDatabase("postgres"),
});
const fromManual = (language: string, word: string) =>
  String(blocksOf("docs/library.md", language).find((block) => block.includes(word)));

const EVERYWHERE = { next: "1234567890123456790", health: { status: 200 }, exported: true };
const INSTALLED = {
  ...EVERYWHERE,
  command: expect.stringContaining("hi"),
  console: expect.stringContaining("<base href"),
};

beforeAll(async () => {
  cpSync(join(import.meta.dirname, "fixtures"), folder, { recursive: true });
  writeFiles(folder, { "package.json": "{}" });
  // `npm pack` could rebuild dist/ under the other tests.
  await shell(`tar -czf "${folder}/tickwell.tgz" --transform 's,^,package/,' package.json dist`, ROOT);
  const flags = "--ignore-scripts --prefer-offline --no-audit --no-fund";
  await shell(`npm install --prefix . ${flags} ./tickwell.tgz next@16 react@19 react-dom@19 jest@30`, folder);
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

test.each(["app.mjs", "app.cjs"])("bundled by esbuild into %s, it runs with no other file", async (name) => {
  const env = await environment();
  const command = fromManual("sh", "esbuild")
    .replaceAll("\\\n", "")
    .split("\n")
    .find((line) => line.includes(name));
  expect(await shell(`${command} --log-level=warning`, folder, env)).toBe("");
  const alone = scratch();
  cpSync(join(folder, "out", name), join(alone, name));
  const refusal = expect.stringContaining("bundle");
  expect(JSON.parse(await shell(`node ${name}`, alone, env))).toMatchObject({
    ...EVERYWHERE,
    command: refusal,
    console: refusal,
  });
});

test("it runs in a Next.js server", async () => {
  const [env, port] = [await environment(), await freePort()];
  writeFiles(folder, { "next.config.mjs": fromManual("js", "serverExternalPackages") });
  await shell("next build", folder, env);
  const server = spawn("next", ["start", "--hostname", "127.0.0.1", "--port", String(port)], { cwd: folder, env });
  const closed = once(server, "close");
  onTestFinished(async () => {
    server.kill("SIGKILL");
    await closed;
  });
  const url = `http://127.0.0.1:${port}/work`;
  await expect.poll(async () => (await fetch(url)).status).toBe(405);
  await expect.poll(() => readFileSync(join(folder, "started"), "utf8")).toBe("started");
  expect(await (await fetch(url, { method: "POST" })).json()).toMatchObject(INSTALLED);
});

test("it runs under Jest, with no setting", async () => {
  const env = await environment();
  await shell("esbuild work.js --format=cjs --outfile=work.cjs; jest --runInBand --testTimeout 120000", folder, env);
  expect(JSON.parse(readFileSync(join(folder, "seen.json"), "utf8"))).toMatchObject(INSTALLED);
});
