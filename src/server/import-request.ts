import type { z } from "zod";
import { notImported, type ReadOptions, readFiles } from "../formats/index.ts";
import { type FileProblem, refuseOver } from "../model/files/file.ts";
import type { importRequest } from "../model/requests.ts";
import { withoutDefaults } from "../model/schedules/schedule.ts";

type Request = z.input<typeof importRequest>;
export type ImportOptions = Omit<ReadOptions, "now" | "anchor" | "forwarded"> &
  Pick<Request, "activate" | "dry_run" | "instance">;

/**
 * The body of `POST /import` for files, folders and includes that only this side can read. The warnings are the
 * readers'; the server's answer has its own. A bad file throws, with `file:line` as each error's field.
 */
export async function importRequestFor(
  paths: string[],
  { activate, dry_run, instance, ...options }: ImportOptions,
): Promise<{ body: Request; warnings: FileProblem[] }> {
  const set = await readFiles(paths, { ...options, now: Date.now(), anchor: "unknown", forwarded: true });
  refuseOver(set.errors);
  const schedules = set.schedules.map((each) => ({ ...each, definition: withoutDefaults(each.definition) }));
  return {
    body: { definitions: { schedules, scripts: set.scripts, alerts: set.alerts }, activate, dry_run, instance },
    warnings: [...set.warnings, ...notImported(set)],
  };
}
