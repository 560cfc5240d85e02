// This folder reads the scheduler's part of a BGERP configuration.

import { clip } from "../../language/clip.ts";
import { text } from "../../language/text.ts";
import { settingsInput } from "../../model/cluster/settings.ts";
import { CLEANUP } from "../../model/scripts/script.ts";
import { validate } from "../../model/validate.ts";
import { optionName } from "../option-names.ts";
import { about, type ReaderContext, type Reading, suggesting } from "../reading.ts";
import { type ConfigEntry, parseConfig, REFERENCE } from "./config.ts";

const TASK = /^scheduler\.task\.([^.]+)\.(.+)$/s;
const OFF = /^(0|false|no|off)$/i;
const ON = /^(1|true|yes|on|)$/i;
/** BGERP's name for each field of a mask. */
const MASKS = { minutes: "minutes", hours: "hours", weekdays: "dw", days: "dm", months: "month" };
const OWN_KEYS = ["class", "enable", "seconds", ...Object.values(MASKS)];
const LIKE_OWN_KEY = /^(class|enabled?|(second|minute|hour|month)s?|do?[wm])$/i;

const number = (value: string): unknown => (/^\d{1,15}$/.test(value) ? Number(value) : value);
const SETTINGS = new Map<string, [string, (value: string) => unknown]>([
  ["scheduler.start", ["scheduling", (value) => (OFF.test(value) ? false : ON.test(value) || value)]],
  ["scheduler.pool.size", ["concurrency", number]],
  ["scheduler.claim.lease.sec", ["lease_seconds", number]],
  ["server.instance.id", ["instance_id", String]],
  ["server.telemetry.trace.endpoint", ["otlp_endpoint", String]],
]);

/** The scheduler's part of a BGERP configuration. The other keys are only ever looked up by a reference. */
export function readBgerp(content: string, reading: Reading, { fallback_script }: ReaderContext): void {
  const tasks = new Map<string, Map<string, ConfigEntry>>();
  for (const [key, entry] of parseConfig(content, reading)) {
    const [, id, name] = TASK.exec(key) ?? [];
    if (id && name) {
      checkReferences(key, name, entry, reading);
      tasks.set(id, (tasks.get(id) ?? new Map()).set(name, entry));
    } else if (SETTINGS.has(key)) readSetting(key, entry, reading);
    else if (key.startsWith("include.")) {
      const message = text(
        "Names a configuration in BGERP's database, which is not read. Save it as a file and read that too.",
        "Ссылается на конфигурацию в базе BGERP, она не читается. Сохраните её в файл и укажите его тоже.",
      );
      reading.warn(entry.line, about(key, message));
    } else if (/^(sched|shed)\w*\./i.test(key)) {
      const message = text("Has no equivalent, and is ignored.", "Не имеет аналога и не учитывается.");
      const valid = [...SETTINGS.keys(), key.replace(/^\w+\.tasks?\./i, "scheduler.task.")].filter(
        (each) => each !== key,
      );
      reading.warn(entry.line, about(key, suggesting(message, key, valid)));
    }
  }

  const classes = new Set<string>();
  for (const [id, keys] of tasks) {
    const script = readTask(id, keys, reading, fallback_script);
    if (script && script !== CLEANUP) classes.add(script);
  }
  if (classes.size === 0 || fallback_script) return;
  const list = clip([...classes].join(", "), 2000);
  const option = optionName(reading, "--fallback-script");
  reading.warn(
    null,
    text(
      `Java is not run. Give each class a script with its name as the id, or use ${option.en}: ${list}.`,
      `Java не выполняется. Создайте для каждого класса скрипт с таким же идентификатором или используйте ${option.ru}: ${list}.`,
    ),
  );
}

/** A reference that stayed as written is text in a param, and would be a wrong timing anywhere else. */
function checkReferences(key: string, name: string, { value, line }: ConfigEntry, reading: Reading): void {
  const inKey = key.match(REFERENCE)?.[0];
  const reference = inKey ?? value.match(REFERENCE)?.[0];
  if (!reference) return;
  const message = text(
    `${reference} is not filled in: it is not defined above, is too large, or holds a password, which is never copied.`,
    `${reference} не подставлено: значение не задано выше, слишком велико или содержит пароль, а пароли не копируются.`,
  );
  if (inKey || OWN_KEYS.includes(name)) reading.error(line, about(key, message));
  else reading.warn(line, about(key, message));
}

function readSetting(key: string, { value, line, expanded }: ConfigEntry, reading: Reading): void {
  const [name, convert] = SETTINGS.get(key) ?? [];
  if (!name || !convert || value === "") return;
  const input = { [name]: convert(value) };
  if (expanded && !settingsInput.safeParse(input).success) {
    reading.error(line, about(key, BAD_EXPANSION));
    return;
  }
  const setting = reading.check(() => validate(settingsInput, input), { at: () => line, label: () => key });
  if (!setting) return;
  Object.assign(reading.settings, setting);
  reading.settingLines.set(name, line);
  const message =
    setting.scheduling === false
      ? text(
          "NOTHING WILL RUN while this file is served: it switches scheduling off. An import ignores it.",
          "НИЧЕГО НЕ БУДЕТ ЗАПУСКАТЬСЯ, пока сервер работает с этим файлом: планирование выключено. При импорте не учитывается.",
        )
      : text(
          `Sets ${name} when the file is served. An import ignores it.`,
          `Задаёт ${name}, когда сервер работает с этим файлом. При импорте не учитывается.`,
        );
  reading.warn(line, about(key, message));
}

const BAD_EXPANSION = text(
  "Is not valid once its {@…} references are filled in.",
  "После подстановки {@…} получается недопустимое значение.",
);

/** Returns the id of the script that the task needs. */
function readTask(id: string, keys: Map<string, ConfigEntry>, reading: Reading, fallback?: string): string | null {
  const prefix = `scheduler.task.${id}`;
  const [first] = keys.values();
  const javaClass = keys.get("class");
  const line = (javaClass ?? first)?.line ?? null;
  const value = (name: string): string => keys.get(name)?.value.trim() ?? "";
  const warn = (name: string, en: string, ru: string): void =>
    reading.warn(keys.get(name)?.line ?? line, about(`${prefix}.${name}`, text(en, ru)));

  if (javaClass?.replaces) {
    const place = `${reading.file}:${javaClass.replaces}`;
    const message = text(
      `The task already has a class, at ${place}. Give each task its own id.`,
      `У задачи уже есть класс в ${place}. Дайте каждой задаче свой идентификатор.`,
    );
    reading.error(line, about(prefix, message));
  }
  if (!value("class")) {
    const message = text(
      "The task has no class. Add one, or comment out the task's other lines too.",
      "У задачи не указан class. Добавьте его или закомментируйте и остальные строки задачи.",
    );
    reading.error(line, about(prefix, message));
    return null;
  }
  if (keys.has("seconds"))
    warn(
      "seconds",
      "Is ignored: BGERP's tasks start on the minute.",
      "Не учитывается: задачи BGERP запускаются в начале минуты.",
    );
  if ([value("dm"), value("dw")].every((mask) => mask !== "" && mask !== "*"))
    warn(
      "dw",
      "A day must match both dm and dw. Some versions of BGERP take either; for that, make two tasks.",
      "День должен подходить и под dm, и под dw. В некоторых версиях BGERP достаточно одного; для этого заведите две задачи.",
    );
  if (!OFF.test(value("enable")) && !ON.test(value("enable")))
    warn(
      "enable",
      "Only 0, false, no and off switch a task off, so it is active.",
      "Задачу выключают только 0, false, no и off, поэтому она активна.",
    );

  const preset: Record<string, string> = {};
  for (const [field, name] of Object.entries(MASKS)) {
    const entry = keys.get(name);
    if (!entry || value(name) === "" || entry.value.match(REFERENCE)) continue;
    if (entry.expanded && !/^(\d\d?(?!\d)|[\s,*/-])*$/.test(entry.value.slice(0, 1000)))
      reading.error(entry.line, about(`${prefix}.${name}`, BAD_EXPANSION));
    else preset[field] = name === "dw" ? sundayAsSeven(value(name)) : value(name);
  }

  const cleanup = value("class").endsWith("SchedulerHistoryCleanupTask");
  const params = new Map<string, unknown>();
  for (const [name, entry] of keys) {
    if (OWN_KEYS.includes(name)) continue;
    params.set(name, cleanup ? number(entry.value) : entry.value);
    if (!LIKE_OWN_KEY.test(name)) continue;
    const { en, ru } = suggesting(
      text("Is passed on as a param.", "Передаётся как параметр."),
      name.toLowerCase(),
      OWN_KEYS,
    );
    warn(name, en, ru);
  }
  if (fallback && !cleanup) params.set("class", value("class"));

  const script_id = cleanup ? CLEANUP : (fallback ?? value("class"));
  const keyOf = (field: string): string | undefined =>
    Object.entries(MASKS).find(([each]) => field === `preset.${each}`)?.[1];
  reading.drafts.push({
    input: {
      key: `task-${id}`,
      script_id,
      kind: "mask",
      preset,
      params: Object.fromEntries(params),
      is_active: !OFF.test(value("enable")),
      group: value("class"),
    },
    at: (field) => keys.get(keyOf(field) ?? "class")?.line ?? line,
    label: (field) => [prefix, keyOf(field)].filter(Boolean).join("."),
  });
  return script_id;
}

/** A mask's week is 1–7; BGERP also takes 0 for Sunday, alone or at either end of a range. */
const sundayAsSeven = (mask: string): string =>
  mask
    .split(",")
    .map((item) => {
      const [zero, to, step] = /^0+(?:-([0-7]))?(?:\/([1-7]))?$/.exec(item.trim()) ?? [];
      if (!zero) return item.replace(/^(\s*[1-7]-)0(?!\d)/, (_, from: string) => `${from}7`);
      const last = Number(to ?? (step ? 7 : 0));
      const days = [7, 1, 2, 3, 4, 5, 6].filter((_, day) => day <= last && day % Number(step ?? 1) === 0);
      return days.join(",");
    })
    .join(",");
