import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { LIST_SOURCES } from "../support/loaded.ts";
import type { Server } from "../support/server.ts";
import { sharedServer } from "./support.ts";

const connect = sharedServer({
  "tickwell.yaml": "alerts:\n  - {on: [failed], run: works}\n  - {on: [missed], run: broken}\n",
  "scripts/works": "#!/bin/sh\n",
  "scripts/broken": "#!/bin/sh\nexit 7\n",
});

async function signsIn({ url }: Server, body: object): Promise<boolean> {
  const headers = { "content-type": "application/json", origin: new URL(url).origin };
  return (await fetch(new URL("/api/v1/session", url), { method: "POST", headers, body: JSON.stringify(body) })).ok;
}

test("users are added, changed and removed, with passwords from standard input", async () => {
  const { cli, server } = await connect();
  await cli.exits(0, ["user", "add", "ada", "--role", "operator"], "first password\r\n");
  expect(await signsIn(server, { name: "ada", password: "first password" })).toBe(true);
  await cli.exits(0, ["user", "passwd", "ada"], "second password");
  expect(await signsIn(server, { name: "ada", password: "second password" })).toBe(true);
  await cli.out("user", "role", "ada", "viewer");
  expect(await cli.out("user", "list")).toMatch(/ada +viewer/);
  expect(await cli.out("user", "roles")).toMatch(/operator +view, create/);
  expect(await cli.out("user", "rm", "ada")).toBe("Removed ada.\n");
  expect(await cli.badUsage("user", "add", "bob")).toContain("password: ");
});

test("a terminal asks for the password twice and never shows it", async () => {
  const { cli, server } = await connect();
  const { child, seen, ended } = cli.terminal(["user", "add", "eve"]);
  for (const prompt of ["Password: ", "Once more: "]) {
    await expect.poll(() => seen.out).toContain(prompt);
    child.stdin.write("typed unseen\r");
  }
  expect(await ended).toMatchObject({ code: 0, out: expect.not.stringContaining("unseen") });
  expect(await signsIn(server, { name: "eve", password: "typed unseen" })).toBe(true);
});

test("a token works from elsewhere, within its permissions, until it is revoked", async () => {
  const { cli, server } = await connect();
  const token = await cli.out("token", "create", "ci", "--expires", "90d");
  const remote = cli.with({ HOME: cli.folder, TICKWELL_URL: `${server.url}/`, TICKWELL_TOKEN: token });
  expect(await remote.out("instances")).toMatch(/ up /);
  expect(await remote.failure("token", "list", "--lang", "ru")).toContain("нужно разрешение «admin»");
  expect(await cli.out("token", "list")).toMatch(/ci +in \d+d.* view/);
  await cli.out("token", "revoke", "ci");
  expect(await remote.failure("instances")).toMatch(/token/i);
  expect(await cli.failure("token", "revoke", "ci")).toContain('There is no token "ci"');
});

test("the local token never goes to TICKWELL_URL, and a stranger's answer is explained", async () => {
  const { cli } = await connect();
  const seen: unknown[] = [];
  const other = createServer((request, response) => {
    seen.push([request.url?.split("?")[0], request.headers.authorization]);
    response.writeHead(502).end("<html>");
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void other.close());
  await once(other, "listening");
  const remote = cli.with({ TICKWELL_URL: `http://127.0.0.1:${(other.address() as AddressInfo).port}/jobs` });
  expect(await remote.badUsage("list")).toContain("needs TICKWELL_TOKEN");
  expect(await remote.with({ TICKWELL_TOKEN: "given" }).failure("list")).toContain("is not Tickwell's (HTTP 502)");
  expect(seen).toEqual([["/jobs/api/v1/schedules", "Bearer given"]]);
});

test("open prints a link that signs in once", async () => {
  const { cli, server } = await connect();
  const token = new URL(await cli.out("open")).hash.slice(1);
  expect([await signsIn(server, { token }), await signsIn(server, { token })]).toEqual([true, false]);
});

test("alert test waits for each delivery, and fails if one does", async () => {
  const { cli, server } = await connect();
  expect((await cli.exits(1, ["alert", "test"])).out).toMatch(
    /works +\d+ +success\n.*broken +\d+ +\w+ +Exited with code 7/,
  );
  const [{ id }] = (await server.api("/alerts")).items;
  expect((await cli.json("alert test", "--rule", String(id))).items).toMatchObject([{ run: { status: "success" } }]);
});

test("a client command loads no schemas, engine or database driver", async () => {
  const { cli } = await connect();
  const { err } = await cli.with({ NODE_OPTIONS: LIST_SOURCES }).exits(0, ["list"]);
  expect(err).toContain("src/cli/client.ts");
  expect(err).not.toMatch(/src\/(engine|store|service|http|formats)\/|node_modules\/(zod|pg|better-sqlite3)\//);
});
