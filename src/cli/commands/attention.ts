import { type Command, Option } from "commander";
import type { OverviewView } from "../../model/views/overview.ts";
import type { MissedRunView, RunView } from "../../model/views/runs.ts";
import { call, get, getSchedule, isRunName, pathOf } from "../client.ts";
import { define, JSON_FLAG, type Json } from "../define.ts";
import { CliError, hinting } from "../error.ts";
import { say } from "../language.ts";
import { printTable } from "../terminal/table.ts";
import { answer, print, remark } from "../terminal/terminal.ts";

export function attentionCommands(program: Command): void {
  define(program, "attention", "List what needs a person, and exit with 1 if anything does", ["attention"])
    .option(...JSON_FLAG)
    .action(attention);

  define(program, "dismiss <schedule|run>", "Take a failure or a missed tick off that list", [
    "dismiss payroll",
    "dismiss 42",
  ])
    .option(...JSON_FLAG)
    .action(dismiss);
}

async function dismiss(name: string, flags: Json): Promise<void> {
  const said: string[] = [];
  const ofRun = async (id: string | number): Promise<void> => {
    const run = await call<RunView>("POST", `${pathOf("runs", id)}/dismiss`, {});
    said.push(say(`Dismissed the failure of run ${run.id}.`, `Сбой запуска ${run.id} скрыт.`));
  };
  if (isRunName(name)) await ofRun(name.replace("#", ""));
  else {
    const { failed_run_id } = await getSchedule(name);
    if (failed_run_id) await ofRun(failed_run_id);
    try {
      await call("POST", `${pathOf("schedules", name)}/missed/dismiss`, {});
      said.push(say(`Dismissed the missed tick of "${name}".`, `Пропуск у «${name}» скрыт.`));
    } catch (error) {
      if (!(error instanceof CliError) || error.code !== "nothing_missed") throw error;
    }
    if (said.length === 0)
      throw new CliError(
        say(`"${name}" has no failure or missed tick to dismiss.`, `У «${name}» нет ни сбоя, ни пропуска.`),
      );
  }
  answer(flags, { dismissed: true }, () => print(said.join("\n"), "green"));
}

export function withMissedFlag(run: Command): Command {
  const choices = ["latest", "all"];
  const parseOptions = run.parseOptions.bind(run);
  // In `run --missed backup` the word after the flag is the schedule, so the flag is read last.
  run.parseOptions = (words) => {
    const at = words.indexOf("--missed");
    const bare = at >= 0 && run.parent?.args[1]?.startsWith("-") && !choices.includes(String(words[at + 1]));
    return parseOptions(bare ? [...words.toSpliced(at, 1), "--missed"] : words);
  };
  const option = new Option("--missed [which]", "run what was missed, under its own due time");
  return run.addOption(option.choices(choices).conflicts(["param", "trial", "alone"]));
}

export async function runMissed(name: string, which: string | true, force?: boolean): Promise<RunView> {
  const body = { force, ticks: which === true ? undefined : which };
  const request = call<MissedRunView>("POST", `${pathOf("schedules", name)}/missed/run`, body);
  const made = await hinting(request, "choice_needed", "--missed latest | --missed all");
  const { run, left_out } = made.missed_ticks;
  if (run + left_out > 1)
    remark(
      say(
        `Running ${run} of the ${run + left_out} missed ticks. None of them needs attention now.`,
        `Запущено пропущенных срабатываний: ${run} из ${run + left_out}. Внимания они больше не требуют.`,
      ),
    );
  return made;
}

async function attention(flags: Json): Promise<void> {
  const { attention } = await get<OverviewView>("/overview", { days: 1 });
  if (attention.total > 0) process.exitCode = 1;
  answer(flags, attention, ({ items, total, totals }) => {
    if (total === 0) return print(say("All is well.", "Всё в порядке."), "green");
    printTable(items, [
      { title: say("KIND", "ВИД"), cell: ({ kind }) => ({ text: kind, style: "yellow" }) },
      { title: say("WHAT", "ЧТО"), cell: ({ title }) => title, fit: "cut" },
      { title: say("DETAILS", "ПОДРОБНОСТИ"), cell: ({ message }) => message, fit: "wrap" },
    ]);
    const rest = total - items.length;
    if (rest > 0) remark(say(`And ${rest} more of the same kinds.`, `И ещё ${rest} того же рода.`));
    if (totals.failed + totals.backfill_failed > 0)
      remark(
        say(
          "Answer a failure with `tickwell retry RUN` or `tickwell dismiss RUN`.",
          "Запуск можно повторить (`tickwell retry RUN`), а сбой — скрыть (`tickwell dismiss RUN`).",
        ),
      );
    if (totals.missed > 0)
      remark(
        say(
          "Answer a missed tick with `tickwell run KEY --missed` or `tickwell dismiss KEY`.",
          "Пропуск можно выполнить (`tickwell run KEY --missed`) или скрыть (`tickwell dismiss KEY`).",
        ),
      );
  });
}
