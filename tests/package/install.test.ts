import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { VERSION } from "../../src/model/version.ts";
import { scratch } from "../support/databases.ts";
import { blocksOf, ROOT } from "../support/markdown.ts";
import { startServer, writeFiles } from "../support/server.ts";
import { shell } from "../support/shell.ts";

vi.setConfig({ testTimeout: 900_000, hookTimeout: 900_000 });

// Everything happens in a copy of the sources: other tests are running from the checkout's dist/.
const work = mkdtempSync(join(tmpdir(), "tickwell-package-"));
const clone = join(work, "clone");
const tarball = join(clone, `tickwell-${VERSION}.tgz`);
const json = (...path: string[]) => JSON.parse(readFileSync(join(...path), "utf8"));

const env = {
  ...process.env,
  PATH: `${join(work, "global/bin")}:${process.env.PATH}`,
  npm_config_prefix: join(work, "global"),
  npm_config_global_prefix: undefined,
  npm_config_local_prefix: undefined,
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
  // SQLite's installer looks here first, and so takes the checkout's binary instead of compiling its own.
  npm_config_better_sqlite3_local_prebuilds: work,
};
let packing = "";

beforeAll(async () => {
  const driver = join(ROOT, "node_modules/better-sqlite3");
  const { version } = json(driver, "package.json");
  const binary = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}`;
  const compiled = "build/Release/better_sqlite3.node";
  // From version 13 on, the driver's package has its binaries in it.
  if (existsSync(join(driver, compiled))) await shell(`tar -czf "${work}/${binary}.tar.gz" ${compiled}`, driver);

  const filter = (path: string) => !["node_modules", "dist", ".git", ".tickwell"].includes(basename(path));
  cpSync(ROOT, clone, { recursive: true, filter });
  const git = "git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false";
  await shell(`${git} init -q; ${git} add .; ${git} commit -qm Sources`, clone);

  const [pack, ...install] = blocksOf("docs/getting-started.md", "sh")[0].split("\n");
  packing = await shell(pack, clone, env);
  expect(await shell(install.join("\n"), clone, env)).toContain(`\n${VERSION}\n`);
});
afterAll(() => rmSync(work, { recursive: true, force: true }));

const project = () => {
  const folder = writeFiles(scratch(), { "package.json": '{ "allowScripts": { "better-sqlite3": true } }' });
  cpSync(join(import.meta.dirname, "fixtures"), folder, { recursive: true });
  return folder;
};

/** The main job: a shell command and a TypeScript module run on their ticks, and the console loads. */
async function expectToServe(folder: string, main: string) {
  const server = await startServer({ folder, main });
  for (const key of ["shell", "module"]) {
    const ended = async () => (await server.api(`/runs?schedule_id=${key}&status=success,error`)).items[0];
    await expect.poll(ended).toMatchObject({ status: "success" });
    expect(await server.api(`/runs/${(await ended()).id}/log`)).toContain(`from a ${key}`);
  }
  const page = await (await fetch(server.url, { headers: { accept: "text/html" } })).text();
  const script = await fetch(new URL(/<script type="module"[^>]* src="([^"]+)"/.exec(page)[1], server.url));
  expect([script.status, script.headers.get("content-type")]).toEqual([200, expect.stringContaining("javascript")]);
  await script.arrayBuffer();
  expect(await server.kill()).toBe(0);
}

test("a bare clone installs without an engine warning, and builds once", async () => {
  expect(packing).not.toContain("EBADENGINE");
  expect(packing.match(/^Building\.$/gm)).toHaveLength(1);
  expect(await shell("node tools/ready.mjs", clone, env)).toBe("");
});

test("the lock file names no registry", () => {
  expect(readFileSync(join(ROOT, "package-lock.json"), "utf8")).not.toContain('"resolved"');
});

test("the tarball has the console, the types and the schema, and no sources or tests", async () => {
  const files = (await shell(`tar -tzf "${tarball}"`, work))
    .trim()
    .replaceAll(/^package\//gm, "")
    .split("\n");
  const needed = ["console/index.html", "index.d.ts", "testing.d.ts", "tickwell.schema.json"];
  expect(files).toEqual(expect.arrayContaining(["LICENSE", ...needed.map((name) => `dist/${name}`)]));
  expect(files.filter((name) => !/^(dist\/|\w+\.md$|LICENSE$|package\.json$)/.test(name))).toEqual([]);
});

test("installed globally, it serves a folder that has no node_modules", async () => {
  await expectToServe(project(), join(work, "global/bin/tickwell"));
});

test("it takes under 50 MB beside SQLite's driver", async () => {
  const megabytes = await shell("du -sm --exclude=better-sqlite3 global/lib/node_modules/tickwell", work);
  expect(Number.parseInt(megabytes, 10)).toBeLessThan(50);
});

test("it serves through npx", async () => {
  const folder = project();
  const npx = `npx --yes --allow-scripts=better-sqlite3 --package "${tarball}"`;
  const found = await shell(`${npx} tickwell check; ${npx} -c 'command -v tickwell'`, folder, {
    ...env,
    PATH: process.env.PATH,
  });
  const main = found.trim().split("\n").at(-1);
  expect(main).toMatch(/\/_npx\/\w+\/node_modules\/\.bin\/tickwell$/);
  // npx keeps each installation for good, under a name made from the tarball's path.
  onTestFinished(() => rmSync(join(main, "../../.."), { recursive: true }));
  await expectToServe(folder, main);
});

test("installed from a git URL, it serves, and has the very library that the tarball has", async () => {
  const folder = project();
  await shell(`npm install --allow-git=root "git+file://${clone}"`, folder, env);
  await expectToServe(folder, join(folder, "node_modules/.bin/tickwell"));
  // The names of the console's files hold hashes, which may depend on where they were built.
  await shell(`diff -rq -x assets -x index.html "${clone}/dist" node_modules/tickwell/dist`, folder);
});

test("installed from the tarball, it serves, and the library's examples type-check and run", async () => {
  const folder = project();
  await shell(`npm install "${tarball}" zod@4 @types/node@20`, folder, env);
  await expectToServe(folder, join(folder, "node_modules/.bin/tickwell"));

  const examples = blocksOf("docs/library.md", "ts").map((code, index) => [`example-${index}.mts`, code]);
  writeFiles(folder, Object.fromEntries(examples));
  // No skipLibCheck: our declarations must need no types that a user doesn't get.
  await shell(`"${ROOT}/node_modules/.bin/tsc" --strict --module nodenext --types node *.mts`, folder);
  expect(await shell("node consumer.mjs", folder)).toBe("in 3 days\n");
  expect(examples).not.toEqual([]);
  await shell("for example in example-*.mjs; do node $example; done", folder);
});
