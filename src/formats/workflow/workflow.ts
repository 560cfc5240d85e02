// This folder reads the scheduler's part of a Workflow Engine configuration.

import { clip } from "../../language/clip.ts";
import { text } from "../../language/text.ts";
import { parseScript } from "../../model/scripts/check.ts";
import { scriptsUsedBy } from "../../model/scripts/script.ts";
import { type MissedPolicy, maskFromRow, TimingError } from "../../timing/index.ts";
import { about, type Draft, type ReaderContext, type Reading, suggesting } from "../reading.ts";
import { type Element, parseRoot, spelling } from "../xml.ts";
import { LIST, Steps } from "./steps.ts";

const STRATEGIES: Record<string, MissedPolicy> = {
  ExecuteMissed: "all",
  ExecuteLastMissed: "last",
  WaitNext: "skip",
  Restart: "restart",
  RestartAndWaitNext: "restart_and_wait",
};
const VALUES = { Year: [], Month: [], Day: [], Hour: [], Minute: [], Second: [] };

/** The `<Scheduler>` of a Workflow Engine configuration. Each task is a schedule and a `steps` script. */
export function readWorkflow(content: string, reading: Reading, context: ReaderContext): void {
  for (const scheduler of findSchedulers(parseRoot(content, reading), reading))
    for (const task of scheduler.children({ Task: ["Name"] })) readTask(task, reading, context);

  const needed = new Set(reading.scripts.flatMap(({ definition }) => scriptsUsedBy(definition)));
  if (needed.size === 0) return;
  const list = clip([...needed].join(", "), 2000);
  reading.warn(
    null,
    text(
      `Give each command and condition a script with its name as the id: ${list}.`,
      `Создайте для каждой команды и условия скрипт с таким же идентификатором: ${list}.`,
    ),
  );
}

function findSchedulers(root: Element, reading: Reading): Element[] {
  const name = root.oneOf(root.name, ["Scheduler", "Workflow"]);
  if (name !== "Workflow") return name ? [root] : [];
  const schedulers = root.elements().filter((child) => {
    if (spelling(child.name, ["Scheduler"])) return true;
    const message = text(
      "Is not part of the scheduler, and is not read.",
      "Не относится к планировщику и не читается.",
    );
    reading.warn(child.line, about(`<${child.name}>`, suggesting(message, child.name, ["Scheduler"])));
    return false;
  });
  if (schedulers.length === 0) root.error(text("Needs a <Scheduler>.", "Нужен элемент <Scheduler>."));
  return schedulers;
}

function readTask(task: Element, reading: Reading, context: ReaderContext): void {
  const key = task.requiredName();
  const parts = task.children({ Condition: ["Type"], Commands: LIST, ExecutionStrategy: [] });
  const condition = task.single(parts, "Condition", true);
  const commands = task.single(parts, "Commands", true);
  const strategy = task.single(parts, "ExecutionStrategy");
  const missed_policy =
    STRATEGIES[strategy?.oneOf(strategy.text() || "ExecuteMissed", Object.keys(STRATEGIES)) ?? "ExecuteMissed"];
  const timing = condition && readTiming(condition);

  // A task often has the name of its own command, so its script's id must differ from that name.
  const script_id = `workflow/${key}`;
  const label = (): string => key ?? "";
  if (commands) {
    const steps = new Steps();
    const script = steps.script(commands);
    if (commands.elements().length === 0)
      reading.warn(commands.line, about(label(), text("The task has no commands.", "В задаче нет команд.")));
    const at = (field: string): number => {
      let [node, line]: [unknown, number] = [script, commands.line];
      for (const part of field.split(".")) {
        node = Object(node)[part];
        line = steps.lines.get(node) ?? line;
      }
      return line;
    };
    const definition = reading.check(() => parseScript(script), { at, label });
    if (key && definition) reading.scripts.push({ id: script_id, definition, line: task.line });
  }
  if (!key || !timing) return;

  const run_on_create = context.run_on_create === true && missed_policy === "all" && timing.kind !== "on_start";
  reading.drafts.push({
    input: { key, script_id, ...timing, missed_policy, run_on_create },
    at: (field) => (field.startsWith("preset") ? condition.line : task.line),
    label,
  });
}

function readTiming(condition: Element): Draft["input"] | null {
  const type = condition.oneOf(condition.attribute("Type") ?? "", ["Values", "Query", "OnStart"]);
  if (!type) return null;
  if (type === "OnStart") {
    condition.children({});
    return { kind: "on_start" };
  }
  if (type === "Query") {
    const sql = condition.single(condition.children({ Text: [] }), "Text", true)?.text();
    return sql === undefined ? null : { kind: "query", preset: { connection: "default", sql } };
  }

  const children = condition.children(VALUES);
  const fields = Object.keys(VALUES).flatMap((name) => condition.single(children, name) ?? []);
  const row = Object.fromEntries(fields.map((field) => [field.name, field.text()]));
  if (Object.values(row).every((value) => value === "")) {
    const list = Object.keys(VALUES).join(", ");
    condition.error(text(`Give at least one of ${list}.`, `Укажите хотя бы одно из значений: ${list}.`));
    return null;
  }
  try {
    return { kind: "mask", preset: maskFromRow(row) };
  } catch (error) {
    if (!(error instanceof TimingError)) throw error;
    const culprit = fields.find(({ name }) => error.field.toLowerCase().includes(name.toLowerCase()));
    (culprit ?? condition).error(error.text);
    return null;
  }
}
