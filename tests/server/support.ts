import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { TestSchedulerOptions } from "../../src/library/test-scheduler.ts";
import { Configuration, type ReadFlags } from "../../src/server/configuration.ts";
import { Served } from "../../src/server/files/served.ts";
import { type Engine, scratch } from "../support/databases.ts";
import { openScheduler } from "../support/scheduler.ts";
import { writeFiles } from "../support/server.ts";

export const samplePath = (name: string) => fileURLToPath(new URL(`../formats/fixtures/${name}`, import.meta.url));
export const sample = (name: string) => readFileSync(samplePath(name), "utf8");

/** A tickwell.yaml whose schedules, given as `key: cron`, run the script `job`. */
export const yamlOf = (crons: Record<string, string>, head = "name: shop") =>
  [
    head,
    "schedules:",
    ...Object.entries(crons).map(([key, cron]) => `  ${key}: { cron: "${cron}", script_id: job }`),
    "",
  ].join("\n");

/** A started scheduler on a moved clock, to which files are applied as a server applies them. */
export async function openInstance(kind: Engine, options: TestSchedulerOptions = {}, folder = scratch()) {
  const scheduler = await openScheduler(kind, options);
  const { engine, database, clock } = scheduler;
  scheduler.script("job", () => {});
  await scheduler.start();

  /** The first file is the one that is served; it may include the others. */
  async function serve(files: Record<string, string>, flags: ReadFlags = {}) {
    writeFiles(folder, files);
    const paths = Object.keys(files).map((name) => join(folder, name));
    const configuration = new Configuration(paths.slice(0, 1), { timezone: "UTC" }, flags);
    const served = new Served(engine, configuration, { ...engine.cluster.settings, database });
    await served.readScripts();
    const applied = await served.apply(await configuration.read());
    await engine.settle();
    return { ...applied, warnings: applied.warnings.map(({ line, text }) => `${line}: ${text.en}`) };
  }
  const owned = async () => (await scheduler.schedules.list({ limit: 1000 })).items.filter((each) => each.owner);
  return {
    ...scheduler,
    folder,
    serve,
    serveYaml: (content: string) => serve({ "tickwell.yaml": content }),
    owned,
    /** The served schedules as `key: cron`. */
    crons: async () => Object.fromEntries((await owned()).map((each) => [each.key, each.preset.cron])),
    /** Another pod, with the same folder unless it is given one. */
    peer: (instance_id: string, own = folder) => openInstance(kind, { database, clock, instance_id }, own),
  };
}
