import { spawn } from "node:child_process";
import type { Command } from "commander";
import type { LinkView } from "../../model/views/access.ts";
import type { InstanceView } from "../../model/views/cluster.ts";
import type { ScriptView } from "../../model/views/scripts.ts";
import { call, get, pathOf } from "../client.ts";
import { define, JSON_FLAG, type Json } from "../define.ts";
import { problemLine } from "../flags/files.ts";
import { say } from "../language.ts";
import { showList } from "../listing.ts";
import { relative, shownValue, state } from "../show/words.ts";
import { printFacts } from "../terminal/table.ts";
import { answer, print, remark, warn } from "../terminal/terminal.ts";

export function clusterCommands(program: Command): void {
  define(program, "open", "Open the console in a browser, signed in", ["open", "open --print"])
    .option("--print", "only print the link")
    .option(...JSON_FLAG)
    .action(open);

  define(program, "scripts [id]", "List the scripts that schedules can run, or show one", [
    "scripts",
    "scripts reports/daily",
  ])
    .option(...JSON_FLAG)
    .action(scripts);

  define(program, "instances", "List the servers and agents", ["instances"])
    .option(...JSON_FLAG)
    .action(instances);
}

async function open(flags: Json & { print?: boolean }): Promise<void> {
  answer(flags, await call<LinkView>("POST", "/session/link"), ({ url, expires_at }) => {
    print(url);
    const expiry = relative(expires_at);
    remark(say(`The link works once, and expires ${expiry}.`, `Ссылка одноразовая и истечёт ${expiry}.`));
    if (flags.print || !process.stdout.isTTY || !/^https?:\/\//.test(url)) return;
    const opener = process.env.BROWSER || (process.platform === "darwin" ? "open" : "xdg-open");
    spawn(opener, [url], { stdio: "ignore", detached: true })
      .on("error", () => remark(say("Paste it into a browser.", "Откройте её в браузере.")))
      .unref();
  });
}

async function scripts(id: string | undefined, flags: Json): Promise<void> {
  const originOf = (script: ScriptView): string => script.origin ?? say("database", "база данных");
  if (id === undefined)
    await showList<ScriptView>(flags, { path: "/scripts", empty: say("No scripts.", "Скриптов нет.") }, [
      { title: say("SCRIPT", "СКРИПТ"), cell: (row) => ({ text: row.id, style: "bold" }) },
      { title: say("TYPE", "ТИП"), cell: (row) => row.type },
      { title: say("TITLE", "НАЗВАНИЕ"), cell: (row) => row.title, fit: "cut" },
      { title: say("FROM", "ОТКУДА"), cell: originOf, fit: "cut", optional: true },
    ]);
  else
    answer(flags, await get<ScriptView>(pathOf("scripts", id)), (script) => {
      print(script.title ? `${script.id}: ${script.title}` : script.id, "bold");
      printFacts([
        [say("Type", "Тип"), script.type],
        [say("From", "Откуда"), originOf(script)],
        [say("Description", "Описание"), script.description],
        [say("Params", "Параметры"), script.params && shownValue(script.params)],
        [say("Definition", "Определение"), script.definition && shownValue(script.definition)],
      ]);
    });
}

async function instances(flags: Json): Promise<void> {
  const work = ({ scheduling, http, agent }: InstanceView): string =>
    [scheduling && (agent ? say("agent", "агент") : say("runs", "запуски")), http && "HTTP"].filter(Boolean).join(", ");
  const drained = {
    draining: { text: say("draining", "освобождается"), style: "yellow" },
    drained: { text: say("drained", "освобождён"), style: "yellow" },
  } as const;
  const shown = await showList<InstanceView>(
    flags,
    { path: "/instances", empty: say("No instances.", "Экземпляров нет.") },
    [
      { title: say("INSTANCE", "ЭКЗЕМПЛЯР"), cell: (row) => ({ text: row.name, style: "bold" }), fit: "cut" },
      {
        title: say("STATUS", "СТАТУС"),
        cell: (row) => (row.status === "up" && row.drain ? drained[row.drain] : state(row.status)),
      },
      {
        title: say("BUSY", "ЗАНЯТО"),
        cell: ({ busy, busy_with, concurrency, running }) =>
          [`${busy}/${concurrency}`, busy_with !== "ticks" && busy_with, running > busy && `+${running - busy}`]
            .filter(Boolean)
            .join(" "),
      },
      { title: say("SEEN", "НА СВЯЗИ"), cell: (row) => relative(row.last_seen_at) },
      { title: say("VERSION", "ВЕРСИЯ"), cell: (row) => row.version, optional: true },
      { title: say("SERVES", "ОБСЛУЖИВАЕТ"), cell: work, optional: true },
      { title: say("LABELS", "МЕТКИ"), cell: (row) => row.labels.join(", "), fit: "cut", optional: true },
      { title: say("STARTED", "ЗАПУЩЕН"), cell: (row) => relative(row.started_at), optional: true },
    ],
  );
  warnOfFiles(shown);
}

export function warnOfFiles(instances: InstanceView[]): void {
  for (const { name, file_errors } of instances)
    for (const error of file_errors) warn(`${name}: ${problemLine(error)}`);
}
