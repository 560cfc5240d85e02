import type { Command } from "commander";
import type { FileProblem, FileSet } from "../../model/file.ts";
import { hostZone } from "../../timing/zones.ts";
import { define, JSON_FLAG, type Json } from "../define.ts";
import { Failure } from "../failure.ts";
import { type FileFlags, problemLine, readOptions, withFileFlags } from "../file-flags.ts";
import { pick, say } from "../language.ts";
import { printPlanned } from "../show-schedule.ts";
import { print, printJson, remark, warn } from "../terminal.ts";
import { zoneName } from "../timing-flags.ts";
import { parseWhen } from "../when.ts";
import { commandLine } from "../words.ts";

type Flags = FileFlags & Json & { timezone?: string; from: string };

export function checkCommand(program: Command): void {
  withFileFlags(
    define(program, "check [files...]", "Check files, and show when their schedules would run", [
      "check tickwell.yaml",
      "check /etc/crontab --timezone Europe/Berlin --json",
    ])
      .option("-z, --timezone <zone>", "the zone of schedules that name none", zoneName)
      .option("--from <when>", "show the ticks after this time", "now")
      .option(...JSON_FLAG),
  ).action(check);
}

const shown = ({ file, line, text }: FileProblem) => ({ file, line, message: pick(text) });

async function check(files: string[], flags: Flags): Promise<void> {
  const { readFiles } = await import("../../formats/index.ts");
  const { timezone } = flags;
  const now = Date.parse(parseWhen("--from", flags.from, { zone: timezone ?? hostZone(), toward: "future" }));
  const set = await readFiles(files.length > 0 ? files : ["tickwell.yaml"], { ...readOptions(flags), timezone, now });
  const [errors, warnings] = [set.errors.map(shown), set.warnings.map(shown)];
  if (errors.length > 0) {
    if (flags.json) printJson({ schedules: [], scripts: [], warnings, errors });
    for (const error of errors) remark(problemLine(error), "red");
    throw new Failure(say(`Errors found: ${errors.length}.`, `Найдено ошибок: ${errors.length}.`));
  }

  const schedules = await planned(set, now);
  const scripts = set.scripts.map(({ id, definition }) => ({ id, ...definition }));
  if (flags.json) return printJson({ schedules, scripts, warnings });
  for (const schedule of schedules) {
    const { key, command, script_id, is_active } = schedule;
    printPlanned(is_active ? key : `${key} (${say("off", "выключено")})`, schedule, [
      command ? [say("Command", "Команда"), commandLine(command)] : [say("Script", "Скрипт"), script_id],
    ]);
  }
  for (const warning of warnings) warn(problemLine(warning));
  print(
    say(
      `No errors. Schedules: ${schedules.length}, scripts: ${scripts.length}, warnings: ${warnings.length}.`,
      `Ошибок нет. Расписаний: ${schedules.length}, скриптов: ${scripts.length}, предупреждений: ${warnings.length}.`,
    ),
    "green",
  );
}

async function planned(set: FileSet, from: number) {
  const { previewTiming } = await import("../../timing/preview.ts");
  return set.schedules.map(({ definition, file, line }) => {
    const { preview, description } = previewTiming(definition, { from, count: 5 });
    const ticks = preview.map((at) => new Date(at).toISOString());
    return { ...definition, file, line, description: pick(description), preview: ticks };
  });
}
