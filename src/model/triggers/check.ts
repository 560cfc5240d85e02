import { startOf } from "../../language/clip.ts";
import { type Text, text } from "../../language/text.ts";
import { schedulePlacement } from "../cluster/placement.ts";
import { writeJson } from "../json.ts";
import type { Outcome } from "../runs/attempt.ts";
import { errorIn, type RunError } from "../runs/error-words.ts";
import { isFailure, type Run } from "../runs/run.ts";
import type { Schedule } from "../schedules/schedule.ts";
import { truthy } from "../scripts/cel.ts";
import { INLINE } from "../scripts/script.ts";
import { zonedTime } from "../time-words.ts";
import type { LastCheck, Verdict } from "./terms.ts";

// One check: where and how it executes, and what its outcome means.

/** Each instance has this many slots for checks, apart from those for runs. */
export const CHECK_SLOTS = 16;
export const CHECK_TIMEOUT_SECONDS = 60;
/** A check that has said nothing this long after its timeout is taken for lost, and is made again. */
export const LOST_AFTER_MS = 15_000;
const LONGEST_BACK_OFF_MS = 3_600_000;
const MAX_SAID = 300;

export const everyMs = ({ definition }: Schedule): number => (definition.wait_for?.every_seconds ?? 60) * 1000;

/**
 * The script and the placement that an instance must suit to take a schedule's checks, as one text. A command runs
 * wherever the schedule's own script could.
 */
export function lineOf({ definition, state }: Schedule): string {
  const { script_id = definition.script_id, confined } = definition.wait_for ?? {};
  const own = definition.wait_for?.script_id ? { env: undefined } : confined && { confined };
  return JSON.stringify([script_id, schedulePlacement({ definition: { ...definition, ...own }, state })]);
}

export const readLine = (line: string): [script_id: string, placement: string | null] => JSON.parse(line);

/** The schedule as if its check were its job. A command keeps the shell, folder, user and variables of the job's own. */
export function asCheck(schedule: Schedule, timeout_seconds: number): Schedule {
  const { definition } = schedule;
  const { script_id = INLINE, command, cwd = definition.cwd, confined } = definition.wait_for ?? {};
  const unset = { stdin: undefined, success_exit_codes: undefined, skip_exit_codes: undefined };
  const own = { script_id, command, cwd, timeout_seconds, confined: confined || definition.confined };
  // An entry point would take the check for its arguments, and might do the job itself.
  const entrypoint = definition.image && "";
  return { ...schedule, definition: { ...definition, ...unset, ...own, entrypoint } };
}

/** The argument of the error, or of the one that it begins with, if that has this code. */
function firstArgument(error: RunError | undefined, code: string): string | undefined {
  if (Array.isArray(error)) return firstArgument(error[0], code);
  if (typeof error !== "object" || !("code" in error)) return undefined;
  return error.code === code ? errorIn("en", error.args[0] ?? "") : firstArgument(error.args[0], code);
}

function statusOf(outcome: Outcome, type: string | undefined): LastCheck["status"] {
  if (outcome.status === "success")
    return outcome.result === undefined || truthy(outcome.result) ? "passed" : "not_yet";
  if (outcome.status === "skipped" || outcome.status === "deferred") return "not_yet";
  if (outcome.status !== "error") return "broken";
  if (type === "http") {
    const absent = (outcome.result as { status?: number } | undefined)?.status === 404;
    return absent || firstArgument(outcome.error, "unexpected_answer") ? "not_yet" : "broken";
  }
  // From 126 on, the code is the shell's: the command could not be started, or was killed.
  return type === "shell" && Number(firstArgument(outcome.error, "exit_code")) < 126 ? "not_yet" : "broken";
}

function saidIn(outcome: Outcome, output: string): RunError {
  if (outcome.status === "error") return outcome.error;
  if (outcome.status === "skipped") return outcome.message ?? "";
  if (!("result" in outcome) || outcome.result === undefined) return output.trim();
  const { rows, columns } = Object(outcome.result);
  return writeJson(Array.isArray(rows) && Array.isArray(columns) ? rows.slice(0, 1) : outcome.result);
}

/** `type` is that of the check's script. */
export function verdictOf(outcome: Outcome, type: string | undefined, output: string): Omit<Verdict, "check"> {
  const [status, said] = [statusOf(outcome, type), saidIn(outcome, output)];
  const short = (words: string): string => startOf(words.split("\n    at ")[0] ?? "", MAX_SAID).replace(/\s+/g, " ");
  const event =
    status === "passed" ? { result: ("result" in outcome ? outcome.result : null) ?? null, output } : undefined;
  return { status, said: text(short(errorIn("en", said)), short(errorIn("ru", said))), event };
}

/** The earliest time for a watch's next check, given its ended runs, newest first. Each failure in a row doubles the pause. */
export function backedOffUntil(schedule: Schedule, recent: Run[]): number {
  const failures = recent.findIndex((run) => !isFailure(run.status));
  const count = failures < 0 ? recent.length : failures;
  const every = everyMs(schedule);
  const pause = Math.min(every * 2 ** count, Math.max(every, LONGEST_BACK_OFF_MS));
  return count === 0 ? 0 : Number(recent[0]?.ended_at) + pause;
}

const STATUSES: Record<LastCheck["status"], Text> = {
  passed: text("passed", "прошла"),
  not_yet: text('said "not yet"', "ответила «ещё нет»"),
  broken: text("was broken", "не сработала"),
};

export function lastCheckWords(last: LastCheck | undefined, zone: string): Text {
  if (!last) return text("No check has ended yet.", "Ни одна проверка ещё не завершилась.");
  const [time, status] = [zonedTime(zone, last.at), STATUSES[last.status]];
  const quote = (said: string): string => (said ? `: ${said.replace(/\.?$/, ".")}` : ".");
  return text(
    `The last check, at ${time}, ${status.en}${quote(last.said.en)}`,
    `Последняя проверка (${time}) ${status.ru}${quote(last.said.ru)}`,
  );
}

export const NO_CHECKER = text(
  "No instance that is up can make its check.",
  "Ни один работающий экземпляр не может выполнить проверку.",
);
