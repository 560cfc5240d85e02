import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import type { AlertTestView } from "../../model/views/alerts.ts";
import type { RunView } from "../../model/views/runs.ts";
import { call, get, pathOf } from "../client.ts";
import { define, JSON_FLAG, type Json, positiveNumber } from "../define.ts";
import { say } from "../language.ts";
import { state } from "../show/words.ts";
import { printTable } from "../terminal/table.ts";
import { answer } from "../terminal/terminal.ts";

const QUEUED_MS = 30_000;

export function alertCommands(program: Command): void {
  const alert = define(program, "alert", "Try out alerts", ["alert test"]);
  define(alert, "test", "Send a test alert by every rule, and wait for the outcome", [
    "alert test",
    "alert test --rule 2",
  ])
    .option("--rule <id>", "only by this rule", positiveNumber)
    .option("--no-wait", "don't wait for the delivery")
    .option(...JSON_FLAG)
    .action(testAlerts);
}

async function testAlerts(flags: Json & { rule?: number; wait: boolean }): Promise<void> {
  const { items } = await call<AlertTestView>("POST", "/alerts/test", { rule_id: flags.rule });
  if (flags.wait) for (const item of items) item.run = await firstOutcome(item.run);
  answer(flags, { items }, () =>
    printTable(items, [
      { title: say("RULE", "ПРАВИЛО"), cell: ({ rule_id }) => String(rule_id) },
      { title: say("SCRIPT", "СКРИПТ"), cell: ({ run }) => run.script_id, fit: "cut" },
      { title: say("RUN", "ЗАПУСК"), cell: ({ run }) => String(run.id) },
      { title: say("STATUS", "СТАТУС"), cell: ({ run }) => state(run.status) },
      { title: say("NOTE", "ПРИМЕЧАНИЕ"), cell: ({ run }) => run.error ?? run.message, fit: "wrap" },
    ]),
  );
  if (flags.wait && items.some(({ run }) => run.status !== "success")) process.exitCode = 1;
}

/** The run once it has been tried. One that nothing picks up is given as it is, with the reason. */
async function firstOutcome(run: RunView): Promise<RunView> {
  const patience = Date.now() + QUEUED_MS;
  let latest = run;
  while (latest.status === "running" || (latest.status === "queued" && Date.now() < patience)) {
    await sleep(100);
    latest = await get(pathOf("runs", run.id));
  }
  return latest;
}
