import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { scratch } from "../support/databases.ts";
import { blocksOf } from "../support/markdown.ts";
import { MAIN, startServer, writeFiles } from "../support/server.ts";
import { shell } from "../support/shell.ts";

const CRONTAB = "MAILTO=ops@example.com\n0 0 29 2 * echo leap\n";

test.each(["docs/getting-started.md", "docs/getting-started.ru.md"])("the steps of %s work", async (page) => {
  const home = writeFiles(scratch(), {
    "bin/tickwell": `#!/bin/sh\nexec "${process.execPath}" "${MAIN}" "$@"\n`,
    // Stands in for cron's, so that the real crontab is never touched.
    "bin/crontab": "#!/bin/sh\ncase $1 in -l) cat ~/installed ;; -r) rm ~/installed ;; *) exit 2 ;; esac\n",
    installed: CRONTAB,
  });
  const env = { HOME: home, PATH: `${join(home, "bin")}:${process.env.PATH}` };
  const run = (lines: string, cwd = home) => shell(lines, cwd, env);

  // The package's tests run the first block.
  const [install, start, add, open, bring, switchOver, ...rest] = blocksOf(page, "sh");
  expect([install, rest]).toEqual([blocksOf("docs/getting-started.md", "sh")[0], []]);

  expect(start).toMatch(/\ntickwell serve$/);
  const folder = (await run(start.replace(/tickwell serve$/, "pwd"))).trim().split("\n").at(-1);
  const server = await startServer({ folder, data_dir: null, env });
  expect(server.output()).toContain("Create the first admin");
  // A manual run is skipped if it meets the run of the schedule's own tick, which comes each minute.
  expect(await vi.waitFor(() => run("tickwell run hello --wait"), 30_000)).toContain("Hello, world!");

  expect(await run(add)).toContain("Filesystem");
  expect(await run(open)).toContain(server.url);

  const imported = async () => (await server.api("/schedules?q=jobs-echo")).items;
  await run(bring);
  expect(await imported()).toMatchObject([{ is_active: false }]);
  expect(existsSync(join(home, "installed"))).toBe(true);

  await run(switchOver, folder);
  expect(await imported()).toMatchObject([{ is_active: true }]);
  expect(existsSync(join(home, "installed"))).toBe(false);
  expect(readFileSync(join(folder, "jobs.crontab"), "utf8")).toBe(CRONTAB);
});
