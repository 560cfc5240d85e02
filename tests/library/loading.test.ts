import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { ENGINES, freshDatabase } from "../support/databases.ts";
import { LIST_SOURCES } from "../support/loaded.ts";
import { ROOT } from "../support/markdown.ts";

/** What every scheduler uses. Any other dependency must be loaded on first use: see src/packages/on-demand.cjs. */
const ALWAYS = ["fastest-levenshtein", "kysely", "lru-cache", "moment-timezone", "pino", "zod"];
const DRIVERS = { sqlite: "better-sqlite3", postgres: "pg" };

/** The files that a program has loaded by its end, and which of the package's dependencies they belong to. */
async function loadedBy(program: string) {
  const source = `import { createScheduler } from "tickwell"; ${program}`;
  const flags = [LIST_SOURCES, "--input-type=module", "-e", source];
  const { stderr: files } = await promisify(execFile)(process.execPath, flags, { cwd: ROOT });
  const { dependencies, devDependencies } = (await import("../../package.json")).default;
  const names = Object.keys({ ...dependencies, ...devDependencies });
  return { files, packages: names.filter((name) => files.includes(`node_modules/${name}/`)).sort() };
}

test("importing the library loads only what every scheduler uses", async () => {
  const { files, packages } = await loadedBy("");
  expect(packages).toEqual(ALWAYS);
  expect(files).not.toMatch(/^src\/(cli|server|http)\/|^NativeModule (https?|zlib)$/m);
});

test.each(ENGINES)("scheduling and running a function adds only the database's driver (%s)", async (engine) => {
  const { packages } = await loadedBy(`
    const scheduler = await createScheduler({ database: ${JSON.stringify(await freshDatabase(engine))} });
    const ran = new Promise((resolve) => scheduler.script("job", () => resolve()));
    await scheduler.schedule({ key: "job", script_id: "job", cron: "0 9 * * *", timezone: "Europe/Berlin" });
    await scheduler.enqueue({ script_id: "job", params: { n: 1 } });
    await scheduler.start();
    await ran;
    await scheduler.stop();`);
  expect(packages).toEqual([...ALWAYS, DRIVERS[engine]].sort());
});
