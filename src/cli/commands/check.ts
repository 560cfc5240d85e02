import { existsSync } from "node:fs";
import type { Command } from "commander";
import type { FileSet } from "../../model/files/file.ts";
import { hostZone } from "../../timing/zones/zones.ts";
import { define, JSON_FLAG, type Json } from "../define.ts";
import { Failure } from "../failure.ts";
import { type FileFlags, NAME_FLAG, problemLine, readOptions, shownProblem, withFileFlags } from "../file-flags.ts";
import { pick, say } from "../language.ts";
import { printPlanned, whatRuns } from "../show-schedule.ts";
import { print, printJson, remark, warn } from "../terminal.ts";
import { zoneName } from "../timing-flags.ts";
import { parseWhen } from "../when.ts";

type Flags = FileFlags & Json & { timezone?: string; from: string; name?: string };

export function checkCommand(program: Command): void {
  withFileFlags(
    define(program, "check [files...]", "Check files, and show when their schedules would run", [
      "check tickwell.yaml",
      "check /etc/crontab --timezone Europe/Berlin --json",
    ])
      .option("-z, --timezone <zone>", "the zone of schedules that name none", zoneName)
      .option("--from <when>", "show the ticks after this time", "now")
      .option(...JSON_FLAG),
  )
    .option(...NAME_FLAG)
    .action(check);
}

/** Reads the files as `serve` would, and makes every check of its that needs no database. */
async function read(files: string[], flags: Flags, now: number): Promise<FileSet> {
  const { readFiles } = await import("../../formats/index.ts");
  const { FileErrors } = await import("../../model/files/file.ts");
  const { Configuration } = await import("../../server/configuration.ts");
  const { checkOffline, offlineWarnings } = await import("../../server/served.ts");
  const { givenSettings } = await import("../../server/settings.ts");
  // The database in the environment is left out: the files may be meant for `import`, which needs no name.
  const { database, ...given } = givenSettings({ timezone: flags.timezone });
  const configuration = new Configuration(files, given, { ...readOptions(flags), name: flags.name });
  const set = await readFiles(files, { ...configuration.reading, now });
  if (set.errors.length > 0) return set;
  return checkOffline(set, configuration, configuration.settingsOf(set)).then(
    (folder) => ({ ...set, warnings: [...set.warnings, ...offlineWarnings(set, folder)] }),
    (error) => (error instanceof FileErrors ? { ...set, errors: error.problems } : Promise.reject(error)),
  );
}

async function check(files: string[], flags: Flags): Promise<void> {
  const now = Date.parse(parseWhen("--from", flags.from, { zone: flags.timezone ?? hostZone(), toward: "future" }));
  const usual = existsSync("tickwell.yml") && !existsSync("tickwell.yaml") ? "tickwell.yml" : "tickwell.yaml";
  const set = await read(files.length > 0 ? files : [usual], flags, now);
  const [errors, warnings] = [set.errors.map(shownProblem), set.warnings.map(shownProblem)];
  if (errors.length > 0) {
    if (flags.json) printJson({ schedules: [], scripts: [], warnings, errors });
    for (const error of errors) remark(problemLine(error), "red");
    throw new Failure(say(`Errors found: ${errors.length}.`, `Найдено ошибок: ${errors.length}.`));
  }

  const schedules = await planned(set, now);
  const scripts = set.scripts.map(({ id, definition }) => ({ id, ...definition }));
  if (flags.json) return printJson({ schedules, scripts, warnings });
  for (const schedule of schedules) {
    const { key, is_active } = schedule;
    printPlanned(is_active ? key : `${key} (${say("off", "выключено")})`, schedule, [whatRuns(schedule)]);
  }
  for (const warning of warnings) warn(problemLine(warning));
  print(
    say(
      `No errors. Schedules: ${schedules.length}, warnings: ${warnings.length}.`,
      `Ошибок нет. Расписаний: ${schedules.length}, предупреждений: ${warnings.length}.`,
    ),
    "green",
  );
}

async function planned(set: FileSet, from: number) {
  const { previewTiming } = await import("../../timing/words/preview.ts");
  return set.schedules.map(({ definition, file, line }) => {
    const { preview, description } = previewTiming(definition, { from, count: 5 });
    const ticks = preview.map((at) => new Date(at).toISOString());
    return { ...definition, file, line, description: pick(description), preview: ticks };
  });
}
