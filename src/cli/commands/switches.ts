import type { Command } from "commander";
import type { ScheduleSnapshot } from "../../model/views/schedules.ts";
import { hostZone } from "../../timing/zones/zones.ts";
import { actOnMany, type BulkFlags, isBulk, withBulkFlags } from "../bulk.ts";
import { call, getSchedule, pathOf } from "../client.ts";
import { define, JSON_FLAG } from "../define.ts";
import { CliError } from "../error.ts";
import { parseWhen } from "../flags/when.ts";
import { say } from "../language.ts";
import { handleOf, moment, titleOf } from "../show/words.ts";
import { answer, print, remark } from "../terminal/terminal.ts";

// The commands that move a schedule from one state to another.

type Flags = BulkFlags &
  Partial<Record<"until" | "note" | "tag" | "team" | "script" | "state" | "lastStatus" | "search", string>>;
type Words = [en: string, ru: string];
type Change = (path: string, name: string, flags: Flags) => Promise<ScheduleSnapshot>;

const post =
  (action: string): Change =>
  (path) =>
    call("POST", `${path}/${action}`, {});

const activity =
  (is_active: boolean): Change =>
  (path) =>
    call("PATCH", path, { is_active });

const pause: Change = async (path, name, { until, note }) => {
  const zone = (await getSchedule(name)).timezone;
  const end = until === undefined ? undefined : parseWhen("--until", until, { zone, toward: "future" });
  return call("POST", `${path}/pause`, { note, until: end });
};

/** The API takes a repeated restore as done, but a person who is told "Restored" would believe that it had been deleted. */
const restore: Change = async (path, name, flags) => {
  const schedule = await getSchedule(name);
  if (schedule.state === "deleted") return post("restore")(path, name, flags);
  throw new CliError(say(`${titleOf(schedule)} is not deleted.`, `Расписание ${titleOf(schedule)} не удалено.`));
};

function report(done: Words, schedule: ScheduleSnapshot): void {
  print(`${say(done[0], `${done[1]}:`)} ${titleOf(schedule)}.`, "green");
  const next = outlook(schedule);
  if (next) remark(next);
}

export function switchCommands(program: Command): void {
  const one = async (name: string, flags: Flags, done: Words, change: Change): Promise<void> =>
    answer(flags, await change(pathOf("schedules", name), name, flags), (schedule) => report(done, schedule));
  const command = (verb: string, summary: string, done: Words, change: Change) =>
    define(program, `${verb} <schedule>`, summary, [`${verb} backup`])
      .option(...JSON_FLAG)
      .action((name: string, flags: Flags) => one(name, flags, done, change));
  const oneOrMany = (verb: string, summary: string, done: Words, change: Change, more: string[] = []) =>
    withBulkFlags(
      define(program, `${verb} [schedule]`, summary, [`${verb} backup`, ...more, `${verb} --tag deploy`])
        .option("--tag <tag>", "all with this tag")
        .option("--team <team>", "all of this team")
        .option("--script <id>", "all of this script")
        .option("--search <text>", "all that `list` finds by this text")
        .option("--state <state>", "all that are active, inactive, paused, broken or running")
        .option("--last-status <status>", "all whose last run ended so"),
    )
      .option(...JSON_FLAG)
      .action((name: string | undefined, flags: Flags) => {
        const { tag, script: script_id, search: q, state, lastStatus: last_status, note } = flags;
        const filters = { tag, team: flags.team, script_id, q, state, last_status };
        if (!isBulk(name, filters, flags)) return one(name, flags, done, change);
        const until = flags.until && parseWhen("--until", flags.until, { zone: hostZone(), toward: "future" });
        const heading = say(`${done[0]} schedules`, `${done[1]} расписаний`);
        return actOnMany(`/schedules/${verb}`, { ...filters, note, until }, flags, heading);
      });

  oneOrMany("pause", "Hold a schedule's ticks for a while", ["Paused", "Приостановлено"], pause, [
    'pause backup --until "monday 9:00" --note "disk swap"',
  ])
    .option("--until <when>", 'resume by itself at this time: "2h", "tomorrow 9:00"')
    .option("--note <text>", "why, for the others");
  oneOrMany("resume", "End a pause", ["Resumed", "Возобновлено"], post("resume"));
  oneOrMany("enable", "Switch a schedule on", ["Enabled", "Включено"], activity(true));
  oneOrMany("disable", "Switch a schedule off", ["Disabled", "Выключено"], activity(false));
  command("rm", "Delete a schedule, keeping its history", ["Deleted", "Удалено"], (path) => call("DELETE", path)).alias(
    "delete",
  );
  command("restore", "Bring back a deleted schedule", ["Restored", "Восстановлено"], restore);
  command("adopt", "Take a schedule over from its file", ["Adopted", "Перенесено из файла"], post("adopt"));
}

/** What happens next, or how to get it going again. */
function outlook(schedule: ScheduleSnapshot): string | null {
  const { state, pause, next_at, timezone } = schedule;
  const run = (verb: string): string => `\`tickwell ${verb} ${handleOf(schedule)}\``;
  const at = (instant: string): string => `${moment(timezone, instant)}, ${timezone}`;
  if (state === "deleted") return say(`${run("restore")} brings it back.`, `Вернуть: ${run("restore")}.`);
  if (state === "inactive") return say(`It is off until ${run("enable")}.`, `Чтобы включить: ${run("enable")}.`);
  if (pause?.until) return say(`It resumes ${at(pause.until)}.`, `Пауза закончится: ${at(pause.until)}.`);
  if (pause) return say(`It is paused until ${run("resume")}.`, `Чтобы снять паузу: ${run("resume")}.`);
  return next_at && say(`Next: ${at(next_at)}.`, `Следующий запуск: ${at(next_at)}.`);
}
