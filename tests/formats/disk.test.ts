import { symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readFiles } from "../../src/formats/index.ts";
import { MAX_FILE_BYTES } from "../../src/model/files/file.ts";
import { byKey, folderWith, like, listed, now } from "./support.ts";

async function readFolder(files: Record<string, string | Buffer>, names: string[], options = {}) {
  const folder = folderWith(files);
  const paths = names.map((name) => join(folder, name));
  return { folder, ...(await readFiles(paths, { now, ...options })) };
}
const job = (key: string) => `schedules:\n  ${key}: {every: 1h, command: x}\n`;

test("relative paths start at their own file's folder", async () => {
  const { folder, ...set } = await readFolder(
    {
      "a.yaml": `
settings: {data_dir: data, secrets_dir: ../secrets, database: db/t.db}
connections: {a: shop.db, b: "sqlite:shop.db", c: "postgres://db/shop", d: "\${{ secrets.DB }}"}
include: [more/b.yaml]
scripts:
  s: {type: shell, command: x, cwd: bin}
  h: {type: http, url: "https://example.com", tls: {ca: ca.pem}}
${job("a")}  cronlike: {every: 1h, command: x, clean_env: true}`,
      "more/b.yaml": job("b"),
    },
    ["a.yaml"],
  );
  expect(set.errors).toEqual([]);
  expect(set.settings).toEqual({
    data_dir: join(folder, "data"),
    secrets_dir: join(folder, "../secrets"),
    database: join(folder, "db/t.db"),
  });
  const shop = join(folder, "shop.db");
  expect(set.connections).toEqual({ a: shop, b: `sqlite:${shop}`, c: "postgres://db/shop", d: "${{ secrets.DB }}" });
  expect(set.scripts[0].definition.cwd).toBe(join(folder, "bin"));
  expect(set.scripts[1].definition.tls).toEqual({ ca: join(folder, "ca.pem") });
  expect(set.schedules.map(({ definition }) => definition.cwd)).toEqual([folder, undefined, join(folder, "more")]);
});

test("the zone is the include's, the caller's, the file's, then its includer's", async () => {
  const files = {
    "a.yaml": `settings: {timezone: Europe/Berlin}\ninclude: [b, {path: c, timezone: Asia/Tokyo, user: shop}]\n${job("a")}`,
    b: "@daily x",
    c: "@daily x",
    d: "@daily x",
  };
  const zones = async (options: object) =>
    (await readFolder(files, ["d", "a.yaml"], options)).schedules.map(({ definition }) => definition.timezone);
  expect(await zones({})).toEqual(["Europe/Berlin", "Europe/Berlin", "Europe/Berlin", "Asia/Tokyo"]);
  expect(await zones({ timezone: "UTC" })).toEqual(["UTC", "UTC", "UTC", "Asia/Tokyo"]);
  expect(byKey(await readFolder(files, ["a.yaml"]))["c-x"].user).toBe("shop");
});

test("a missing include and a circle are errors on the line that names them, and are still watched", async () => {
  const files = { "a.yaml": "include:\n  - gone\n  - b.yaml", "b.yaml": "\ninclude: [a.yaml]" };
  const { folder, errors, files: watched } = await readFolder(files, ["a.yaml"]);
  expect(listed(errors)).toEqual(like(/^2: .*gone: There is no such file/, /^2: .*circle/));
  expect(watched.map(({ path }) => path)).toEqual(["a.yaml", "gone", "b.yaml"].map((name) => join(folder, name)));
});

test("what two files both define is an error that names both", async () => {
  const content = `connections: {c: x}\nscripts: {s: {type: shell, command: x}}\n${job("k")}`;
  const files = { "a.yaml": `${content}name: a`, "b.yaml": `${content}name: b` };
  const { folder, errors } = await readFolder(files, ["a.yaml", "b.yaml"]);
  expect(listed(errors)).toEqual(
    like(/^1: "c".*a\.yaml:1/, /^2: "s".*a\.yaml:2/, /^4: "k".*a\.yaml:4/, /^5: name.*a\.yaml:5/),
  );
  expect(errors[0].file).toBe(join(folder, "b.yaml"));
});

test("a file's settings win over those that it includes, with a warning", async () => {
  const files = {
    "a.yaml": "settings: {concurrency: 9}\ninclude: b.properties",
    "b.properties": "scheduler.pool.size=2",
  };
  const { settings, errors, warnings } = await readFolder(files, ["a.yaml"]);
  expect([settings, errors]).toEqual([{ concurrency: 9 }, []]);
  expect(listed(warnings)).toContainEqual(expect.stringMatching(/^1: concurrency: Is overridden/));
});

test("a folder stands for its files, and says which it leaves out", async () => {
  const names = ["php", "shop.cron", ".placeholder", "php~", "php.dpkg-old", "sub/x"];
  const files = Object.fromEntries(names.map((name) => [`cron.d/${name}`, "@daily root x"]));
  const set = await readFolder({ ...files, "cron.d/blank": "" }, ["cron.d"]);
  expect(set.errors).toEqual([]);
  expect(byKey(set)).toEqual({ "php-x": expect.objectContaining({ user: "root" }), "shop-x": expect.anything() });
  expect(set.folders).toEqual([join(set.folder, "cron.d")]);
  expect(listed(set.warnings).filter((each) => each.includes("left out"))).toEqual(like(/dpkg-old/, /php~/, /sub/));
});

test("in a folder, an included file is read once, as its includer asks", async () => {
  const set = await readFolder({ a: "@daily root x", "z.yaml": "include: [{path: a, format: system-crontab}]" }, ["."]);
  expect([set.errors, Object.keys(byKey(set))]).toEqual([[], ["a-x"]]);
});

test("a file that is missing, empty, too large or not text is one clear error", async () => {
  const folder = folderWith({
    empty: "",
    large: "",
    latin: Buffer.from("@daily a\n# caf\xe9\n", "latin1"),
    binary: "@daily a\n\n\0",
    "odd.xml": '<?xml version="1.0" encoding="klingon"?><Scheduler/>',
    "links/.keep": "",
  });
  truncateSync(join(folder, "large"), MAX_FILE_BYTES + 1);
  symlinkSync("nowhere", join(folder, "links/swapped"));
  const paths = ["gone", "empty", "large", "latin", "binary", "odd.xml", "links"].map((name) => join(folder, name));
  expect(listed((await readFiles(paths, { now })).errors)).toEqual(
    like(/no such file/, /empty/, /16 MiB/, /^2: .*UTF-8/, /^3: .*UTF-8/, /^1: .*klingon/, /no such file/),
  );
});

test("a zone that doesn't exist is one error, not one for each schedule", async () => {
  const { errors } = await readFolder({ a: "@daily a\n@daily b" }, ["a"], { timezone: "Mars/Olympus" });
  expect(listed(errors)).toEqual(like(/Mars\/Olympus/));
});
