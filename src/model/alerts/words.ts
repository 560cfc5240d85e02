import { clip } from "../../language/clip.ts";
import { type Language, type Text, text } from "../../language/text.ts";
import { plain } from "../../timing/words/grammar.ts";
import { iso, type Params } from "../fields.ts";
import type { Run } from "../runs/run.ts";
import { latestAttempt } from "../runs/run.ts";
import type { Schedule } from "../schedules/schedule.ts";
import { zonedTime } from "../time-words.ts";
import type { AlertKind } from "./rule.ts";
import type { Digest, SpellKind, Tally } from "./spells.ts";

// With these a message stays inside Telegram's 4,096 characters and Slack's advised 4,000.
const MOST_ERROR_CHARS = 1000;
const MOST_NAME_CHARS = 100;

/** That a spell goes on, or has ended. */
export interface AlertNews {
  spell: SpellKind;
  ended: boolean;
  /** Of the schedule, script, target or instance. */
  name: string;
  schedule?: Schedule;
  run?: Run;
  /** What there is to add to the headline. */
  details?: Text;
}

/** An alert before it has a language. */
export interface Message {
  kind: AlertKind | "test";
  subject: Text;
  body: Text[];
  /** Its page in the console. */
  path: string;
  facts: Params;
}

interface Words {
  began: Text;
  ended: Text;
  path: string;
}

const WORDS: Record<SpellKind, Words> = {
  failed: { began: text("Failed", "Ошибка"), ended: text("Recovered", "Снова работает"), path: "/runs" },
  missed: {
    began: text("Missed", "Пропуск"),
    ended: text("Running again", "Снова запускается"),
    path: "/schedules",
  },
  overdue: {
    began: text("Overdue", "Задержка"),
    ended: text("No longer overdue", "Задержки больше нет"),
    path: "/schedules",
  },
  stuck: { began: text("Stuck", "Зависание"), ended: text("No longer stuck", "Больше не висит"), path: "/runs" },
  breaker_open: {
    began: text("Unavailable", "Нет связи"),
    ended: text("Available again", "Связь восстановлена"),
    path: "/",
  },
  instance_lost: {
    began: text("Instance lost", "Экземпляр потерян"),
    ended: text("Instance is back", "Экземпляр вернулся"),
    path: "/instances",
  },
};

const titled = (title: Text, what: string): Text => text(`${title.en}: ${what}`, `${title.ru}: ${what}`);

function lengthOf(ms: number): Text {
  const [seconds, minutes] = [Math.round(ms / 1000), Math.round(ms / 60_000)];
  if (seconds < 60) return text(`${seconds} s`, `${seconds} с`);
  const [hours, rest] = [Math.floor(minutes / 60), minutes % 60];
  return hours === 0 ? text(`${rest} min`, `${rest} мин`) : text(`${hours} h ${rest} min`, `${hours} ч ${rest} мин`);
}

export function overdueWords(schedule: Schedule, due_at: number, queued: boolean): Text {
  const due = zonedTime(schedule.definition.timezone, due_at);
  const why = queued
    ? text("its run is waiting for a free slot", "запуск ждёт свободного слота")
    : text("no instance has taken it", "его не взял ни один экземпляр");
  return text(`The tick at ${due} has not started: ${why.en}.`, `Срабатывание ${due} не запущено: ${why.ru}.`);
}

export function stuckWords(run_id: number, running_ms: number, usual_ms: number | null): Text {
  const [running, usual] = [lengthOf(running_ms), lengthOf(usual_ms ?? 0)];
  const why =
    usual_ms === null
      ? text("and tick after tick is skipped for it", "из-за него пропускаются срабатывания")
      : text(`and usually takes up to ${usual.en}`, `а обычно занимает до ${usual.ru}`);
  return text(
    `Run #${run_id} has been going for ${running.en}, ${why.en}.`,
    `Запуск #${run_id} идёт уже ${running.ru}, ${why.ru}.`,
  );
}

export const BREAKER_WORDS = text(
  "Its circuit breaker is open. Runs that call it are paused, and resume by themselves.",
  "Сработал предохранитель. Запуски, которые к нему обращаются, приостановлены и продолжатся автоматически.",
);

export const INSTANCE_WORDS = text(
  "It died or went silent. Any attempts that it was running are lost, and their retry policy applies.",
  "Он упал или перестал отвечать. Его незавершённые попытки потеряны и повторяются по своим правилам.",
);

function failureWords({ id, attempt }: Run, failures: number): Text {
  const tries = attempt > 1 ? text(` after ${attempt} attempts`, `, попыток: ${attempt}`) : plain("");
  const row = failures > 1 ? text(` That is ${failures} in a row.`, ` Ошибок подряд: ${failures}.`) : plain("");
  return text(`Run #${id} failed${tries.en}.${row.en}`, `Запуск #${id} завершился ошибкой${tries.ru}.${row.ru}`);
}

export function messageOf(news: AlertNews, since: number, failures: number, now: number): Message {
  const { spell, ended, name, schedule, run, details } = news;
  const last = run && spell === "failed" && !ended ? latestAttempt(run) : undefined;
  const error = last?.error === undefined ? null : clip(last.error, MOST_ERROR_CHARS);
  const lasted = lengthOf(now - since);
  const said = ended
    ? text(`The trouble began ${lasted.en} ago.`, `С начала сбоя прошло ${lasted.ru}.`)
    : (details ?? (run && failureWords(run, failures)));
  return {
    kind: ended ? "recovered" : spell,
    subject: titled(WORDS[spell][ended ? "ended" : "began"], clip(name, MOST_NAME_CHARS)),
    body: [said ?? [], error ? plain(error) : []].flat(),
    path: run ? `/runs/${run.id}` : schedule ? `/schedules/${schedule.id}` : WORDS[spell].path,
    facts: {
      spell,
      name,
      since: iso(since),
      failures,
      schedule_id: schedule?.id ?? null,
      schedule_key: schedule?.definition.key ?? null,
      tags: schedule?.definition.tags ?? [],
      script_id: run?.script_id ?? schedule?.definition.script_id ?? null,
      run_id: run?.id ?? null,
      failure_class: last?.failure_class ?? null,
      error,
    },
  };
}

export function summaryOf(spell: SpellKind, { began, ended }: Digest): Message {
  const count = began.count + ended.count;
  const parts = (["began", "ended"] as const)
    .map((side) => ({ title: WORDS[spell][side], ...{ began, ended }[side] }))
    .filter((part) => part.count > 0);
  const counted = (language: Language): string =>
    parts.map((part) => `${part.title[language]}: ${part.count}`).join(". ");
  const names = (tally: Tally): string =>
    tally.names.map((name) => clip(name, MOST_NAME_CHARS)).join(", ") + (tally.count > tally.names.length ? "…" : "");
  return {
    kind: began.count > 0 ? spell : "recovered",
    subject: text(`Summary. ${counted("en")}`, `Сводка. ${counted("ru")}`),
    body: parts.map((part) => titled(part.title, names(part))),
    path: WORDS[spell].path,
    facts: { spell, summary: true, count },
  };
}

export const TEST_MESSAGE: Message = {
  kind: "test",
  subject: text("A test alert from Tickwell", "Проверочное оповещение Tickwell"),
  body: [text("Alerts of this rule will arrive here.", "Оповещения по этому правилу будут приходить сюда.")],
  path: "/alerts",
  facts: {},
};

/** Every alert has every param, so that a template which passes the test also works for real. */
const BLANK = {
  spell: null,
  summary: false,
  count: 1,
  name: null,
  since: null,
  failures: 0,
  schedule_id: null,
  schedule_key: null,
  tags: [],
  script_id: null,
  run_id: null,
  failure_class: null,
  error: null,
};

export function alertParams(message: Message, language: Language, base: string | null, now: number): Params {
  const link = base && base.replace(/\/+$/, "") + message.path;
  const lines = [message.subject, ...message.body].map((line) => line[language]);
  return {
    kind: message.kind,
    subject: message.subject[language],
    text: [...lines, link ?? []].flat().join("\n"),
    link,
    at: iso(now),
    ...BLANK,
    ...message.facts,
  };
}
