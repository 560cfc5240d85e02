import type { Command } from "commander";
import type { RunSummary, RunView } from "../../model/views/runs.ts";
import type { BackfillView, ScheduleSnapshot } from "../../model/views/schedules.ts";
import { hostZone } from "../../timing/zones/zones.ts";
import { actOnMany, type BulkFlags, isBulk, withBulkFlags } from "../bulk.ts";
import { call, get, getSchedule, isRunName, pathOf } from "../client.ts";
import { define, JSON_FLAG, type Json, positiveNumber, repeated } from "../define.ts";
import { badUsage, CliError, hinting } from "../error.ts";
import type { Fields } from "../flags/assignments.ts";
import { givenValues, withAnswers } from "../flags/inputs.ts";
import { parseWhen } from "../flags/when.ts";
import { say } from "../language.ts";
import { type ListFlags, showList, withHistoryFlags } from "../listing.ts";
import { showEachRun } from "../show/each-run.ts";
import { showWithMisses } from "../show/missed-rows.ts";
import { remarkOn, runColumns, sourceOf, waitFor } from "../show/run.ts";
import { localTime } from "../show/words.ts";
import type { Column } from "../terminal/table.ts";
import { answer, print, remark } from "../terminal/terminal.ts";
import { runMissed, withMissedFlag } from "./attention.ts";
import { previewDownstream, reportDownstream } from "./downstream.ts";

type WaitFlags = Json & { wait?: boolean };
const EXPLAIN_AFTER_MS = 3000;
const WAIT_FLAG = ["-w, --wait", "stream the log, and exit with 0 only if the run succeeds"] as const;

const FORCE_FLAG = ["--force", "start it even in a freeze"] as const;

export function runCommands(program: Command): void {
  const run = define(program, "run <schedule>", "Run a schedule now", [
    "run backup --wait",
    "run digest --param team=sales --trial",
  ])
    .option(...WAIT_FLAG)
    .option("-p, --param <name=value>", "a param for this run, over the schedule's; may be repeated", repeated)
    .option(...FORCE_FLAG)
    .option("--trial", "a trial: no retries, no alerts and no followers")
    .option("--alone", "don't start the schedules that follow it");
  withMissedFlag(run)
    .option(...JSON_FLAG)
    .action(
      async (
        name: string,
        flags: WaitFlags & {
          param?: string[];
          trial?: boolean;
          alone?: boolean;
          missed?: string | true;
          force?: boolean;
        },
      ) => {
        const { trial, alone, force } = flags;
        if (flags.missed) return requested(await runMissed(name, flags.missed, force), flags);
        const params = await paramsFor(name, flags.param);
        const made = await call<RunView>("POST", `${pathOf("schedules", name)}/run`, { params, trial, alone, force });
        await (made.each ? showEachRun(made, flags) : requested(made, flags));
      },
    );

  withHistoryFlags(
    withFilters(
      define(program, "runs [schedule]", "List runs, newest first", [
        "runs backup",
        "runs --status error,timeout --since 1d",
      ]),
    ),
  ).action(runs);

  oneOrMany(
    define(program, "cancel [schedule|run]", "Stop a run that is waiting or running, or many", [
      "cancel backup",
      "cancel 42",
      "cancel --script mail --status queued",
      "cancel --backfill 3",
      "cancel --flow 42",
    ]),
  )
    .option(...JSON_FLAG)
    .action(async (name: string | undefined, flags: Many) => {
      const filters = await filtersOf(flags.schedule, flags);
      if (isBulk(name, filters, flags))
        return actOnMany("/runs/cancel", filters, flags, say("Cancelled runs", "Отменено запусков"));
      const id = await runOf(name, (each) => each.active_run, say("nothing running", "нет текущего запуска"));
      answer(flags, await call<RunView>("POST", `${pathOf("runs", id)}/cancel`, {}), (run) =>
        run.ended_at
          ? print(say(`Cancelled run ${run.id}.`, `Запуск ${run.id} отменён.`), "green")
          : print(say(`Stopping run ${run.id}.`, `Запуск ${run.id} останавливается.`), "green"),
      );
    });

  oneOrMany(
    define(program, "retry [schedule|run]", "Give an ended run another attempt, or many failed ones", [
      "retry 42",
      "retry backup --wait",
      "retry 42 --downstream",
      "retry --script mail --since 2h --dry-run",
    ]),
  )
    .option(...WAIT_FLAG)
    .option(...FORCE_FLAG)
    .option("-p, --param <name=value>", "a secret param, which the run no longer has; may be repeated", repeated)
    .option("--again", "even if another run has done that due time since")
    .option("--downstream", "and then all that comes after it in its flow; --dry-run lists that")
    .option(...JSON_FLAG)
    .action(
      async (
        name: string | undefined,
        flags: WaitFlags & Many & { param?: string[]; force?: boolean; again?: boolean; downstream?: boolean },
      ) => {
        const { force, again, downstream } = flags;
        const filters = await filtersOf(flags.schedule, flags);
        if (name === undefined && flags.wait)
          throw badUsage(say("--wait follows one run.", "--wait следит за одним запуском."));
        const flag = downstream ? "--downstream" : force && "--force";
        if (name === undefined && flag)
          throw badUsage(say(`${flag} goes with one run.`, `${flag} указывается только для одного запуска.`));
        if (isBulk(name, filters, downstream ? { all: flags.all } : flags))
          return actOnMany("/runs/retry", { ...filters, again }, flags, say("Retried runs", "Повторено запусков"));
        const id = await runOf(name, (each) => each.last_run, say("no run to retry", "нечего повторять"));
        if (flags.dryRun) return previewDownstream(id, flags);
        const retry = call<RunView>("POST", `${pathOf("runs", id)}/retry`, {
          force,
          again,
          downstream,
          params: await secretsFor(id, flags.param),
        });
        await (downstream ? reportDownstream : requested)(await hinting(retry, "already_done", "--again"), flags);
      },
    );

  define(program, "backfill <schedule>", "Run the ticks of a past range", [
    "backfill report --from 2027-01-01 --to 2027-01-15 --dry-run",
    'backfill report --from "3d ago"',
  ])
    .requiredOption("--from <when>", "the start, included")
    .option("--to <when>", "the end, included; a day means all of it", "now")
    .option("--only-missing", "leave out the ticks that succeeded or are unfinished")
    .option("--dry-run", "only list the ticks")
    .option(...JSON_FLAG)
    .action(backfill);
}

/** With no flag and no terminal the schedule is not read, so that a token needs only `run`. */
async function paramsFor(name: string, pairs: string[] | undefined): Promise<Fields | undefined> {
  if (!pairs && !process.stdin.isTTY) return undefined;
  const { form = [], params } = await getSchedule(name).catch(unlessUnreadable);
  const given = await withAnswers(givenValues(pairs ?? [], form), form);
  return form.length > 0 ? given : pairs && { ...params, ...given };
}

/** Someone who has `run` and not `view` still runs it, with what they have typed. */
function unlessUnreadable(error: unknown): Partial<ScheduleSnapshot> {
  if (error instanceof CliError && error.code === "forbidden") return {};
  throw error;
}

/** The secret params that a retry must be given again. */
async function secretsFor(id: string | number, pairs: string[] = []): Promise<Fields> {
  const run = process.stdin.isTTY ? await get<RunView>(pathOf("runs", id)).catch(() => null) : null;
  const names = [...(run?.retry_asks_for ?? []), ...Object.keys(givenValues(pairs, []))];
  const form = names.map((name) => ({ name, schema: {}, required: true, secret: true }));
  return withAnswers(givenValues(pairs, form), form);
}

/** A run by its name, or the one that `choose` picks among a schedule's. */
export async function runOf(name: string, choose: (schedule: ScheduleSnapshot) => RunSummary | null, lack: string) {
  if (isRunName(name)) return name.replace("#", "");
  const run = choose(await getSchedule(name));
  if (!run) throw new CliError(say(`"${name}" has ${lack}.`, `«${name}»: ${lack}.`));
  return run.id;
}

async function requested(run: RunView, flags: WaitFlags): Promise<void> {
  if (flags.wait) {
    if (run.message && !run.ended_at) remark(run.message);
    const timer = run.message ? undefined : setTimeout(() => sayIfWaiting(run.id).catch(() => {}), EXPLAIN_AFTER_MS);
    return waitFor(run, flags).finally(() => clearTimeout(timer));
  }
  if (run.status === "skipped") process.exitCode = 1;
  answer(flags, run, () => {
    if (run.ended_at) return remarkOn(run);
    print(say(`Requested run ${run.id} of ${sourceOf(run)}.`, `Запрошен запуск ${run.id}: ${sourceOf(run)}.`), "green");
    if (run.message) remark(run.message);
    remark(say(`Follow it with \`tickwell logs ${run.id} -f\`.`, `Журнал: \`tickwell logs ${run.id} -f\`.`));
  });
}

async function sayIfWaiting(id: number): Promise<void> {
  const { status, message } = await get<RunView>(pathOf("runs", id));
  if (status === "queued") remark(message ?? say("Waiting for a free slot.", "Ждёт свободного слота."));
}

export type Filters = Partial<
  Record<"status" | "script" | "dedupeKey" | "team" | "instance" | "flow" | "parent" | "since" | "until", string>
> & {
  backfill?: number;
};
type Many = BulkFlags & Filters & { schedule?: string };

export const withFilters = (command: Command): Command =>
  command
    .option("--status <statuses>", "one or more, with commas")
    .option("--script <id>", "only of this script")
    .option("--dedupe-key <key>", "only the jobs with this key")
    .option("--team <team>", "only of this team")
    .option("--instance <name>", "only on this instance")
    .option("--backfill <id>", "only of this backfill", positiveNumber)
    .option("--flow <run>", "only of the flow that this run is in")
    .option("--parent <run>", "only the children of this run")
    .option("--since <when>", "due at or after this time")
    .option("--until <when>", "due before this time");

const oneOrMany = (command: Command): Command =>
  withBulkFlags(withFilters(command).option("--schedule <schedule>", "all of this schedule"));

/** Times are read in the schedule's zone, if there is one. */
export async function filtersOf(named: string | ScheduleSnapshot | undefined, flags: Filters) {
  const schedule = typeof named === "string" ? await getSchedule(named) : named;
  const zone = schedule?.timezone ?? hostZone();
  const [since, until] = (["since", "until"] as const).map(
    (flag) => flags[flag] && parseWhen(`--${flag}`, flags[flag], { zone, toward: "past" }),
  );
  const { status, script: script_id, instance, backfill: backfill_id, flow } = flags;
  return {
    schedule_id: schedule?.id,
    team: flags.team,
    status,
    script_id,
    dedupe_key: flags.dedupeKey,
    instance,
    backfill_id,
    flow,
    parent: flags.parent,
    since,
    until,
  };
}

async function runs(name: string | undefined, flags: ListFlags & Filters): Promise<void> {
  const schedule = name === undefined ? undefined : await getSchedule(name);
  const zone = schedule?.timezone ?? hostZone();
  const query = await filtersOf(schedule, flags);
  if (
    schedule &&
    !flags.json &&
    !(
      flags.status ??
      flags.script ??
      flags.dedupeKey ??
      flags.instance ??
      flags.backfill ??
      flags.flow ??
      flags.parent
    ) &&
    (await showWithMisses(schedule, query, flags))
  )
    return;
  const columns: Column<RunView>[] = runColumns(zone);
  if (!schedule) columns.splice(1, 0, { title: say("SCHEDULE", "РАСПИСАНИЕ"), cell: sourceOf, fit: "cut" });
  await showList(flags, { path: "/runs", query, empty: say("No runs found.", "Запусков не найдено.") }, columns);
}

async function backfill(
  name: string,
  flags: Json & { from: string; to: string; dryRun?: boolean; onlyMissing?: boolean },
): Promise<void> {
  const schedule = await getSchedule(name);
  const zone = schedule.timezone;
  const result = await call<BackfillView>("POST", `${pathOf("schedules", schedule.id)}/backfill`, {
    from: parseWhen("--from", flags.from, { zone, toward: "past" }),
    to: parseWhen("--to", flags.to, { zone, toward: "past", dayEnd: true }),
    only_missing: flags.onlyMissing,
    dry_run: flags.dryRun,
  });
  answer(flags, result, ({ id, ticks, succeeded, unfinished, dry_run }) => {
    for (const tick of ticks) print(localTime(zone, tick));
    const [count, command] = [`${ticks.length} (${zone})`, `\`tickwell runs --backfill ${id}\``];
    const before = say(
      `Already succeeded: ${succeeded}, unfinished: ${unfinished}.`,
      `Уже выполнено: ${succeeded}, не завершено: ${unfinished}.`,
    );
    const fate = flags.onlyMissing
      ? say("They are left out.", "Они пропущены.")
      : say("They run again, unless you add --only-missing.", "Без --only-missing они выполняются снова.");
    if (succeeded + unfinished > 0) remark(`${before} ${fate}`);
    if (ticks.length + succeeded + unfinished === 0)
      remark(say("There is no tick in that range.", "В этом диапазоне нет срабатываний."));
    else if (ticks.length === 0) remark(say("No tick is missing.", "Пропущенных срабатываний нет."));
    else if (dry_run)
      remark(say(`Ticks: ${count}. Nothing was started.`, `Срабатываний: ${count}. Ничего не запущено.`));
    else remark(say(`Runs queued: ${count}. See ${command}.`, `Запусков в очереди: ${count}. Смотрите ${command}.`));
  });
}
