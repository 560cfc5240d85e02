import { type Command, Option } from "commander";
import type { ReportCounts, ReportItem, ReportView } from "../../model/views/report.ts";
import { formatLocal, hostZone } from "../../timing/zones/zones.ts";
import { get, send, textOf } from "../client.ts";
import { define, JSON_FLAG, type Json } from "../define.ts";
import { parseWhen } from "../flags/when.ts";
import { say } from "../language.ts";
import { teamColumn } from "../listing.ts";
import { duration, shellWord, size } from "../show/words.ts";
import { type Column, printTable } from "../terminal/table.ts";
import { answer, plain, print, remark, type Style, warn } from "../terminal/terminal.ts";

type Flags = Json & Partial<Record<"month" | "since" | "until" | "tag" | "team" | "timezone", string>> & { csv?: true };

export function reportCommand(program: Command): void {
  define(program, "report", "Add up what became of each schedule's ticks in a period", [
    "report",
    "report --month 2027-01 --tag billing",
    "report --since 7d --csv",
  ])
    .addOption(new Option("--month <month>", "such as 2027-01 (default: this one)").conflicts(["since", "until"]))
    .option("--since <when>", "due at or after")
    .option("--until <when>", "due before")
    .option("--timezone <zone>", "of the period (default: the server's for a month, and else yours)")
    .option("--tag <tag>", "only schedules with this tag")
    .option("--team <team>", "only this team's")
    .addOption(new Option("--csv", "print CSV, for a spreadsheet").conflicts("json"))
    .option(...JSON_FLAG)
    .action(report);
}

async function report({ json, csv, since, until, ...filters }: Flags): Promise<void> {
  const timezone = filters.timezone ?? ((since ?? until) === undefined ? undefined : hostZone());
  const when = (flag: string, typed?: string): string | undefined =>
    typed === undefined ? undefined : parseWhen(flag, typed, { zone: String(timezone), toward: "past" });
  const query = { ...filters, timezone, since: when("--since", since), until: when("--until", until) };
  if (!csv) return answer({ json }, await get<ReportView>("/report", query), show);
  const text = (await textOf(await send("GET", "/report/csv", query))).replace(/^\uFEFF/, "");
  process.stdout.write(process.stdout.isTTY ? plain(text) : text);
}

const percent = (share: number | null): string | null =>
  share === null ? null : `${Math.floor(Math.round(share * 10_000) / 10) / 10}%`.replace(".", say(".", ","));

const count = (title: string, field: keyof ReportCounts, style?: Style): Column<ReportItem> => ({
  title,
  cell: (item) => (item[field] ? { text: String(item[field]), style } : null),
});

const columns = (): Column<ReportItem>[] => [
  { title: say("SCHEDULE", "РАСПИСАНИЕ"), cell: ({ key, name }) => key ?? name, fit: "cut" },
  teamColumn(),
  { title: say("DUE", "ВСЕГО"), cell: ({ due }) => String(due) },
  {
    title: say("SUCCEEDED", "УСПЕШНО"),
    cell: (it) =>
      it.due > 0 ? `${it.succeeded} ${percent(it.success_rate) ? `(${percent(it.success_rate)})` : ""}` : null,
  },
  count(say("FAILED", "СБОЙ"), "failed", "red"),
  count(say("MISSED", "ПРОСТОЙ"), "missed", "red"),
  count(say("SKIPPED", "ПРОПУСК"), "skipped"),
  count(say("CANCELLED", "ОТМЕНА"), "cancelled"),
  count(say("UNFINISHED", "В РАБОТЕ"), "unfinished"),
  count(say("LATE", "НЕ В СРОК"), "late", "yellow"),
  ...[
    { title: say("MEDIAN", "МЕДИАНА"), cell: (item: ReportItem) => duration(item.median_ms) },
    {
      title: say("CHANGE", "ИЗМЕНЕНИЕ"),
      cell: ({ median_change: by }: ReportItem) =>
        by === null ? null : `${by > 0 ? "+" : ""}${Math.round(by * 100)}%`,
    },
    { title: "P95", cell: (item: ReportItem) => duration(item.p95_ms) },
    { title: say("LONGEST", "МАКСИМУМ"), cell: (item: ReportItem) => duration(item.longest_ms) },
    count(say("OTHER RUNS", "ПРОЧИЕ"), "other_runs"),
    count(say("OF THEM FAILED", "ИЗ НИХ СБОЙ"), "other_failed", "red"),
    { title: say("MEMORY", "ПАМЯТЬ"), cell: (item: ReportItem) => size(item.peak_memory_bytes) },
    { title: "CPU", cell: (item: ReportItem) => duration(item.cpu_ms) },
  ].map((column) => ({ ...column, optional: true })),
];

function show({ since, until, timezone, known_since, totals, previous, items }: ReportView): void {
  const local = (at: string): string => formatLocal(timezone, Date.parse(at)).slice(0, 16).replace(" 00:00", "");
  const [from, to] = [local(since), local(until)];
  print(say(`From ${from} until ${to} (${timezone})`, `С ${from} до ${to} (${timezone})`), "bold");
  if (known_since)
    warn(say(`History before ${local(known_since)} is not kept.`, `История до ${local(known_since)} не сохранилась.`));
  const { due, succeeded, failed, missed, late } = totals;
  const [rate, was] = [percent(totals.success_rate), percent(previous?.totals.success_rate ?? null)];
  const share = rate
    ? ` (${rate}${was ? say(`, after ${was} in the period before`, `, периодом раньше — ${was}`) : ""})`
    : "";
  print(
    say(
      `${succeeded} of ${due} ticks succeeded${share}. Failed: ${failed}, missed: ${missed}, late: ${late}.\n`,
      `Успешных срабатываний: ${succeeded} из ${due}${share}. Сбой: ${failed}, простой: ${missed}, не в срок: ${late}.\n`,
    ),
  );
  printTable(items, columns());
  const notes = items.flatMap(({ key, name, warnings }) => warnings.map(({ message }) => `${key ?? name}: ${message}`));
  if (notes.length > 0) print(`\n${notes.join("\n")}`, "yellow");
  const [worst] = items.toSorted((a, b) => b.failed - a.failed);
  if (!worst?.failed) return;
  const runs = `tickwell runs ${shellWord(worst.key ?? String(worst.schedule_id))} --status error,timeout --since ${since} --until ${until}`;
  remark(say(`The runs behind a figure: \`${runs}\`.`, `Запуски, стоящие за числом: \`${runs}\`.`));
}
