import { pipeline } from "node:stream/promises";
import type { RunSummary, RunView } from "../../model/views/runs.ts";
import { formatLocal, hostZone } from "../../timing/zones/zones.ts";
import { get, pathOf, send, unreachable } from "../client.ts";
import { CliError } from "../error.ts";
import { say } from "../language.ts";
import { type Column, type Fact, printFacts, printTable } from "../terminal/table.ts";
import { plain, print, printJson, remark } from "../terminal/terminal.ts";
import { duration, moment, relative, shownValue, size, state } from "./words.ts";

type Listed = RunSummary & Partial<Pick<RunView, "message" | "progress">>;

export const sourceOf = (run: RunView): string => run.schedule_key ?? run.schedule_name ?? run.script_id;

function progressOf({ progress }: Listed): string | undefined {
  if (!progress) return undefined;
  const { done, total, note } = progress;
  return [total === null ? done : `${done}/${total}`, note ?? []].flat().join(" ");
}

export const runColumns = (zone: string): Column<Listed>[] => [
  { title: say("RUN", "ЗАПУСК"), cell: ({ id }) => String(id) },
  { title: say("STATUS", "СТАТУС"), cell: ({ status }) => state(status) },
  { title: `${say("DUE", "СРОК")} (${zone})`, cell: ({ due_at }) => formatLocal(zone, Date.parse(due_at)) },
  { title: say("INSTANCE", "ЭКЗЕМПЛЯР"), cell: (run) => (run.each ? run.instance : null), fit: "cut" },
  { title: say("TOOK", "ДЛИЛСЯ"), cell: (run) => duration(run.duration_ms) },
  { title: say("WHEN", "КОГДА"), cell: ({ due_at }) => relative(due_at), optional: true },
  { title: say("TRIGGER", "ПОВОД"), cell: (run) => run.trigger, optional: true },
  { title: say("TRIES", "ПОПЫТОК"), cell: (run) => (run.attempt > 1 ? String(run.attempt) : null), optional: true },
  { title: say("MEMORY", "ПАМЯТЬ"), cell: ({ usage }) => size(usage?.peak_memory_bytes), optional: true },
  { title: say("PROGRESS", "ХОД"), cell: (run) => (run.ended_at ? null : progressOf(run)), fit: "cut" },
  { title: say("NOTE", "ПРИМЕЧАНИЕ"), cell: (run) => run.error ?? run.message ?? run.reason, fit: "cut" },
];

export const hostList = (hosts: RunView["left_out"]): string => hosts.map((host) => host.description).join(", ");

export const lastCheck = ({ last_check: last }: Pick<RunView, "last_check">): Fact => [
  say("Checked", "Проверено"),
  last && [`${relative(last.at)}: ${last.status}`, last.said].filter(Boolean).join(", "),
];

function answerOf({ approval }: RunView): string | undefined {
  if (!approval?.answer) return undefined;
  const { approved, by, at, note } = approval.answer;
  const verdict = approved ? say("approved", "одобрен") : say("rejected", "отклонён");
  return [verdict, by, moment(hostZone(), at), note].filter(Boolean).join(" · ");
}

export function printRun(run: RunView): void {
  print(`${say("Run", "Запуск")} ${run.id}: ${sourceOf(run)}`, "bold");
  printFacts([
    [say("Status", "Статус"), state(run.status)],
    [say("Note", "Примечание"), run.message],
    [say("Progress", "Ход"), progressOf(run)],
    [say("Parent", "Родитель"), run.parent_id?.toString()],
    [
      say("Children", "Дочерние"),
      run.steps.some((step) => step.kind === "children") && `tickwell runs --parent ${run.id}`,
    ],
    lastCheck(run),
    [say("Left out", "Без запуска"), hostList(run.left_out)],
    [say("Due", "Срок"), `${moment(hostZone(), run.due_at)}, ${hostZone()}`],
    [say("Trigger", "Повод"), [run.trigger, run.requested_by].filter(Boolean).join(", ")],
    [say("Approval", "Одобрение"), answerOf(run)],
    [say("Priority", "Приоритет"), run.priority?.toString()],
    [say("Partition", "Раздел"), run.partition],
    [say("Meta", "Метаданные"), run.meta && shownValue(run.meta)],
    [say("Params", "Параметры"), Object.keys(run.params).length > 0 && shownValue(run.params)],
    [say("Result", "Результат"), run.result != null && shownValue(run.result)],
  ]);
  if (run.attempts.length > 0) print();
  printTable(run.attempts, [
    { title: say("ATTEMPT", "ПОПЫТКА"), cell: ({ number }) => String(number) },
    { title: say("STATUS", "СТАТУС"), cell: ({ status }) => state(status) },
    { title: say("TOOK", "ДЛИЛАСЬ"), cell: (attempt) => duration(attempt.duration_ms) },
    { title: say("CPU", "ЦП"), cell: ({ usage }) => duration(usage?.cpu_ms ?? null), optional: true },
    { title: say("MEMORY", "ПАМЯТЬ"), cell: ({ usage }) => size(usage?.peak_memory_bytes), optional: true },
    { title: say("INSTANCE", "ЭКЗЕМПЛЯР"), cell: (attempt) => attempt.instance, optional: true },
    { title: say("ERROR", "ОШИБКА"), cell: (attempt) => attempt.error, fit: "wrap" },
  ]);
  if (run.steps.length > 0) print();
  printTable(run.steps, [
    { title: say("STEP", "ШАГ"), cell: (step) => step.id ?? step.path },
    { title: say("SCRIPT", "СКРИПТ"), cell: (step) => (step.kind === "script" ? step.script_id : null), fit: "cut" },
    { title: say("STATUS", "СТАТУС"), cell: ({ status }) => state(status) },
    { title: say("ERROR", "ОШИБКА"), cell: (step) => step.error, fit: "wrap" },
  ]);
}

/** A pipe gets the log exactly. A terminal gets its colours and carriage returns, and no other control. */
export async function copyLog(path: string, query: { follow?: boolean; attempt?: number }, to: NodeJS.WriteStream) {
  const log = (await send("GET", `${path}/log`, query)).setEncoding("utf8");
  async function* harmless(pieces: AsyncIterable<string>): AsyncIterable<string> {
    let last = "\n";
    for await (last of pieces) yield to.isTTY ? forTerminal(last) : last;
    if (to.isTTY) yield `\x1b[0m${last.endsWith("\n") ? "" : "\n"}`;
  }
  await pipeline(log, harmless, to, { end: false }).catch((error) => Promise.reject(unreachable(error)));
}

const KEPT = new RegExp(`(${"\x1b"}\\[[\\d;]*m|\\r)`);
const forTerminal = (piece: string): string =>
  piece
    .split(KEPT)
    .map((part, index) => (index % 2 ? part : plain(part)))
    .join("");

export function remarkOn(run: RunView): void {
  const { text, style } = state(run.status);
  const took = run.ended_at && duration(run.duration_ms);
  const note = run.error ?? run.message;
  remark(`${say("Run", "Запуск")} ${run.id}: ${text}${took ? ` (${took})` : ""}${note ? `. ${note}` : ""}`, style);
}

/** A script that chose to skip has not failed. A success whose retry was stopped has not done what was asked. */
export const hasGoneWell = (run: RunView): boolean =>
  (run.status === "success" && !run.retry_stopped) || run.reason === "script";

/** Streams the log until the run ends, and gives the process the run's outcome. */
export async function waitFor({ id }: RunView, flags: { json?: boolean }): Promise<void> {
  const run = await followToEnd(id, flags);
  if (flags.json) printJson(run);
  process.exitCode = hasGoneWell(run) ? 0 : 1;
}

/** Copies a run's log until the run ends, and gives the run. */
export async function followToEnd(id: number, flags: { json?: boolean }): Promise<RunView> {
  await copyLog(pathOf("runs", id), { follow: true }, flags.json ? process.stderr : process.stdout);
  const run = await get<RunView>(pathOf("runs", id));
  if (run.ended_at === null)
    throw new CliError(
      say(
        `The server closed the log before the run ended. Go on with \`tickwell logs ${id} -f\`.`,
        `Сервер закрыл журнал до конца запуска. Продолжить: \`tickwell logs ${id} -f\`.`,
      ),
    );
  if (!flags.json) remarkOn(run);
  return run;
}
