import { clip } from "../../language/clip.ts";
import { type Text, text } from "../../language/text.ts";
import { settingsInput } from "../../model/cluster/settings.ts";
import { validate } from "../../model/validate.ts";
import { about, type Reading } from "../reading.ts";

const ASSIGNMENT = /^(?:"([^"=]+)"|'([^'=]+)'|([^\s="']+))\s*=\s*(.*)$/s;
/** Every job carries a copy of the variables above it; this bounds the copies of one file. */
const MAX_COPIED_SIZE = 64 * 1024 * 1024;
const VARIABLE_SIZE = 32;
const MAX_VARIABLES = 1000;

const NOTES = new Map<string, Text>([
  [
    "CRON_TZ",
    text(
      "The lines below run in this zone, as with cronie. Debian's and Ubuntu's cron ignores it, so if the file comes from there, those lines move. Remove it to keep their times.",
      "Строки ниже выполняются в этом поясе, как в cronie. Cron в Debian и Ubuntu его не учитывает, поэтому, если файл оттуда, их время сдвинется. Чтобы сохранить время, удалите эту строку.",
    ),
  ],
  [
    "TZ",
    text(
      "Reaches the job, but doesn't change when it runs. CRON_TZ does.",
      "Передаётся задаче, но не меняет время запуска. Для этого есть CRON_TZ.",
    ),
  ],
  ...["MAILFROM", "CONTENT_TYPE", "CONTENT_TRANSFER_ENCODING"].map(
    (name) =>
      [name, text("Has no effect: output is not mailed.", "Не действует: вывод не отправляется почтой.")] as const,
  ),
]);

/** The `NAME=value` lines read so far, which apply to the jobs below them. */
export class Variables {
  readonly lines = new Map<string, number>();
  private readonly values = new Map<string, string>();
  private readonly reading: Reading;
  private copied = 0;

  constructor(reading: Reading) {
    this.reading = reading;
  }

  /** Takes the line if it is an assignment. */
  assign(source: string, line: number): boolean {
    const match = ASSIGNMENT.exec(source);
    if (!match) return false;
    const name = match[1] ?? match[2] ?? match[3] ?? "";
    const warn = (message: Text): void => this.reading.warn(line, about(name, message));
    const fail = (message: Text): void => this.reading.error(line, about(name, message));
    const value = unquote(match[4] ?? "", warn);

    if (value === null)
      fail(
        text("Expected the value to end at its closing quote.", "Значение должно заканчиваться закрывающей кавычкой."),
      );
    else if (name === "RANDOM_DELAY" && !/^\d{0,6}$/.test(value))
      fail(
        text(
          `Expected whole minutes, got "${clip(value)}".`,
          `Ожидается целое число минут, получено «${clip(value)}».`,
        ),
      );
    else if (name === "LOGNAME") warn(text("Is ignored, as it is by cron.", "Не учитывается, как и в cron."));
    else if (name !== "CRON_TZ" || value === "" || this.isZone(value, line)) {
      const note = name === "MAILTO" ? mailNote(value) : name === "CRON_TZ" && value === "" ? null : NOTES.get(name);
      if (note) warn(note);
      if (/\$\{?(PATH|HOME|USER)\b/.test(value))
        warn(text("Variables are not expanded here, as in cron.", "Переменные здесь не подставляются, как и в cron."));
      this.values.set(name, value);
      this.lines.set(name, line);
    }
    return true;
  }

  /** The schedule fields that the variables stand for. */
  fields(line: number): Record<string, unknown> {
    for (const [name, value] of this.values) this.copied += name.length + value.length + VARIABLE_SIZE;
    if (this.values.size > MAX_VARIABLES || this.copied > MAX_COPIED_SIZE)
      this.reading.abandon(
        line,
        text(
          "Too many variables for so many jobs. Split the file.",
          "Слишком много переменных для такого числа задач. Разделите файл.",
        ),
      );
    const given = (name: string): string | undefined => this.values.get(name) || undefined;
    return {
      env: this.values.size > 0 ? Object.fromEntries(this.values) : undefined,
      shell: given("SHELL"),
      cwd: given("HOME"),
      timezone: given("CRON_TZ"),
      jitter_seconds: Number(given("RANDOM_DELAY") ?? 0) * 60,
    };
  }

  private isZone(timezone: string, line: number): boolean {
    const where = { at: () => line, label: () => "CRON_TZ" };
    return this.reading.check(() => validate(settingsInput, { timezone }), where) !== undefined;
  }
}

function unquote(source: string, warn: (message: Text) => void): string | null {
  const [quote] = source;
  if (quote !== '"' && quote !== "'") {
    if (/\s#/.test(source))
      warn(
        text(
          "The # and what follows are part of the value, as in cron.",
          "Знак # и всё после него входят в значение, как и в cron.",
        ),
      );
    return source;
  }
  const end = source.indexOf(quote, 1);
  const rest = source.slice(end + 1).trim();
  if (end < 0 || (rest !== "" && !rest.startsWith("#"))) return null;
  if (rest) warn(text("The comment after the value is dropped.", "Комментарий после значения отброшен."));
  return source.slice(1, end);
}

function mailNote(address: string): Text {
  if (address === "")
    return text(
      "Output is never mailed; it is kept in each run's log. No alert rule is needed.",
      "Вывод не отправляется почтой, а хранится в журнале запуска. Правило оповещения не нужно.",
    );
  const script = `scripts: {mail-me: {type: email, connection: smtp, to: ${JSON.stringify(clip(address, 200))}, subject: Tickwell, text: "\${{ params.text }}"}}`;
  const rule = "alerts: [{on: [failed], run: mail-me}]";
  return text(
    `Output is kept in each run's log, not mailed. To be mailed about failures, give tickwell.yaml an smtp connection, ${script} and ${rule}.`,
    `Вывод хранится в журнале запуска и не отправляется почтой. Чтобы получать письма об ошибках, добавьте в tickwell.yaml подключение smtp, ${script} и ${rule}.`,
  );
}
