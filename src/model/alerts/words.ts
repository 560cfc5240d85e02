import { clip } from "../../language/clip.ts";
import { lasting } from "../../language/duration.ts";
import { type Language, type Text, text } from "../../language/text.ts";
import { hasTicks } from "../../timing/spec.ts";
import { plain } from "../../timing/words/grammar.ts";
import { iso, type Params } from "../fields.ts";
import { type FileProblem, placeOf } from "../files/file.ts";
import { errorIn } from "../runs/error-words.ts";
import { isReplacedAgain } from "../runs/outcome.ts";
import type { Run } from "../runs/run.ts";
import { latestAttempt } from "../runs/run.ts";
import type { Schedule } from "../schedules/schedule.ts";
import { zonedTime } from "../time-words.ts";
import { failedRun, overdueTick } from "../why/attention.ts";
import type { Channel, SummaryItem } from "./pace.ts";
import type { AlertKind } from "./rule.ts";
import type { News, SpellKind } from "./spells.ts";
import { CLOSED, CLOSINGS, WORDS } from "./titles.ts";

// With these a message stays inside Telegram's 4,096 characters and Slack's advised 4,000.
const MOST_ERROR_CHARS = 1000;
const MOST_NAME_CHARS = 100;
const MOST_LIST_CHARS = 3000;

export interface AlertNews extends News {
  /** Of the schedule, script, target, instance or file. */
  name: string;
  /** What there is to add to the headline. */
  details?: Text;
  /** Of a run that waits for approval, with the secret ones hidden. */
  run_params?: Params;
}

/** An alert before it has a language. */
export interface Message {
  kind: AlertKind | SpellKind | "test";
  subject: Text;
  body: Text[];
  /** Its page in the console. */
  path: string;
  facts: Params;
  /** What a summary holds, and how many alerts it stands for. */
  summary?: { spell: SpellKind; items: SummaryItem[]; count: number };
}

const titled = (title: Text, what: string): Text => text(`${title.en}: ${what}`, `${title.ru}: ${what}`);

export function overdueWords(schedule: Schedule, due_at: number, run_id: number | null): Text {
  const { definition } = schedule;
  if (!hasTicks(definition)) return overdueTick(due_at, run_id, definition.timezone);
  const due = zonedTime(definition.timezone, due_at);
  const why =
    run_id !== null
      ? text("its run is waiting for a free slot", "запуск ждёт свободного слота")
      : text("no instance has taken it", "его не взял ни один экземпляр");
  return text(`The tick at ${due} has not started: ${why.en}.`, `Срабатывание ${due} не запущено: ${why.ru}.`);
}

export function stuckWords(run_id: number, running_ms: number, usual_ms: number | null): Text {
  const [running, usual] = [lasting(running_ms), lasting(usual_ms ?? 0)];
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
  "It died or went silent. Attempts that did not outlive it are lost, and their retry policy applies.",
  "Он упал или перестал отвечать. Попытки, которые его не пережили, потеряны и повторяются по своим правилам.",
);

export const undeliveredWords = (team: string, message: string): Text =>
  text(
    `No instance has started this alert of the team "${team}" for a minute:\n${clip(message, MOST_LIST_CHARS)}`,
    `Это оповещение команды «${team}» уже минуту не берёт ни один экземпляр:\n${clip(message, MOST_LIST_CHARS)}`,
  );

function failureWords(run: Run, failures: number): Text {
  const { id, attempt } = run;
  if (isReplacedAgain(run)) return failedRun(run, "UTC");
  const tries = attempt > 1 ? text(` after ${attempt} attempts`, `, попыток: ${attempt}`) : plain("");
  const row = failures > 1 ? text(` That is ${failures} in a row.`, ` Ошибок подряд: ${failures}.`) : plain("");
  return text(`Run #${id} failed${tries.en}.${row.en}`, `Запуск #${id} завершился ошибкой${tries.ru}.${row.ru}`);
}

export function invalidFileWords(problem: FileProblem): Text {
  const line = (language: Language): string => `${placeOf(problem)}: ${clip(problem.text[language], MOST_ERROR_CHARS)}`;
  return text(
    `${line("en")}\nChanges to it have no effect until that is put right.`,
    `${line("ru")}\nПока это не исправлено, изменения в нём не действуют.`,
  );
}

export const consolePathOf = ({ spell, schedule, run }: News): string =>
  run ? `/runs/${run.id}` : schedule ? `/schedules/${schedule.id}` : WORDS[spell].path;

export function alertMessage(news: AlertNews, since: number, failures: number, now: number): Message {
  const { spell, ended, closed, name, schedule, run, details } = news;
  const last = run && spell === "failed" && !ended ? latestAttempt(run) : undefined;
  const error = last?.error === undefined ? null : clip(errorIn("en", last.error), MOST_ERROR_CHARS);
  const lasted = lasting(now - since);
  const ofTrouble = ended
    ? text(`The trouble began ${lasted.en} ago.`, `С начала сбоя прошло ${lasted.ru}.`)
    : (details ?? (run && failureWords(run, failures)));
  const said = spell === "approval" ? details : ofTrouble;
  return {
    kind: ended ? "recovered" : spell,
    subject: titled(closed ? CLOSED : WORDS[spell][ended ? "ended" : "began"], clip(name, MOST_NAME_CHARS)),
    body: [
      closed ? CLOSINGS[closed] : [],
      said ?? [],
      error ? text(error, clip(errorIn("ru", last?.error ?? ""), MOST_ERROR_CHARS)) : [],
    ].flat(),
    path: consolePathOf(news),
    facts: {
      spell,
      closed: closed ?? null,
      name,
      since: iso(since),
      failures,
      schedule_id: schedule?.id ?? null,
      schedule_key: schedule?.definition.key ?? null,
      tags: schedule?.definition.tags ?? [],
      script_id: run?.script_id ?? schedule?.definition.script_id ?? null,
      run_id: run?.id ?? null,
      requested_by: run?.detail.requested_by ?? null,
      run_params: news.run_params ?? null,
      failure_class: last?.failure_class ?? null,
      error,
    },
  };
}

export function summaryOf(spell: SpellKind, channel: Channel): Message {
  const count = channel.began + channel.ended;
  const counted = (language: Language): string =>
    (["began", "ended"] as const)
      .flatMap((side) => (channel[side] > 0 ? `${WORDS[spell][side][language]}: ${channel[side]}` : []))
      .join(". ");
  return {
    kind: channel.began > 0 ? spell : "recovered",
    subject: text(`Summary. ${counted("en")}`, `Сводка. ${counted("ru")}`),
    body: [],
    path: "/",
    facts: { spell, summary: true, count },
    summary: { spell, items: channel.items, count },
  };
}

type Linker = (path: string) => string | null;

/** A line for each subject, as far as they fit. */
function summaryLines(
  { spell, items, count }: Required<Message>["summary"],
  language: Language,
  link: Linker,
): string[] {
  const lines: string[] = [];
  let [room, rest] = [MOST_LIST_CHARS, count];
  for (const item of items) {
    const title = titled(WORDS[spell][item.ended ? "ended" : "began"], clip(item.name, MOST_NAME_CHARS))[language];
    const times = item.count > 1 ? text(`(${item.count} alerts)`, `(оповещений: ${item.count})`)[language] : null;
    const line = [title, times, link(item.path)].filter(Boolean).join(" ");
    room -= line.length + 1;
    if (room < 0) break;
    lines.push(line);
    rest -= item.count;
  }
  return rest > 0 ? [...lines, text(`And ${rest} more.`, `И ещё ${rest}.`)[language]] : lines;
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
  requested_by: null,
  run_params: null,
  failure_class: null,
  error: null,
  closed: null,
  items: [],
};

export function alertParams(message: Message, language: Language, base: string | null, now: number): Params {
  const { summary } = message;
  const link: Linker = (path) => base && base + path;
  const lines = [message.subject, ...message.body].map((line) => line[language]);
  if (summary) lines.push(...summaryLines(summary, language, link));
  const items = summary?.items.map(({ ended, name, path, schedule_id, run_id, count }) => {
    return { kind: ended ? "recovered" : summary.spell, name, link: link(path), schedule_id, run_id, count };
  });
  return {
    kind: message.kind,
    subject: message.subject[language],
    text: [...lines, link(message.path) ?? []].flat().join("\n"),
    link: link(message.path),
    at: iso(now),
    ...BLANK,
    ...message.facts,
    ...(items && { items }),
  };
}
