import type { Command } from "commander";
import type { OverviewView } from "../../model/views/overview.ts";
import { call, get, pathOf } from "../client.ts";
import { define, JSON_FLAG, type Json } from "../define.ts";
import { say } from "../language.ts";
import { printTable } from "../terminal/table.ts";
import { answer, print, remark } from "../terminal/terminal.ts";

export function attentionCommands(program: Command): void {
  define(program, "attention", "List what needs a person, and exit with 1 if anything does", ["attention"])
    .option(...JSON_FLAG)
    .action(attention);

  define(program, "dismiss <schedule>", "Take a missed tick off that list without running it", ["dismiss payroll"])
    .option(...JSON_FLAG)
    .action(async (name: string, flags: Json) => {
      await call("POST", `${pathOf("schedules", name)}/missed/dismiss`, {});
      answer(flags, { dismissed: true }, () =>
        print(say(`Dismissed the missed tick of "${name}".`, `Пропуск у «${name}» скрыт.`), "green"),
      );
    });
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
    if (totals.missed > 0)
      remark(
        say(
          "Answer a missed tick with `tickwell run KEY --missed` or `tickwell dismiss KEY`.",
          "Пропуск можно выполнить (`tickwell run KEY --missed`) или скрыть (`tickwell dismiss KEY`).",
        ),
      );
  });
}
