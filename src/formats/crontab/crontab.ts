// This folder reads crontabs, and gives their lines the meaning that they have to cron.

import { clip } from "../../language/clip.ts";
import { text } from "../../language/text.ts";
import { formatOption } from "../option-names.ts";
import { type Draft, type ReaderContext, type Reading, suggesting } from "../reading.ts";
import { hashOf, keyMaker } from "./key.ts";
import { Variables } from "./variables.ts";

const JOB = /^(-?)(@\S*|[\d*~?]\S*(?:\s+\S+){4})(?:\s+(.*))?$/s;
const MACROS = ["@reboot", "@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"];
/** A job that was commented out, or the legend of the columns: neither describes the line below. */
const NOT_A_COMMENT = /^(@[a-z]+\s|([\d*][\d*,/~-]*\s+){3}|m\s+h\s+dom\s)/;
/** What an open `~` picks from. It stops at the 28th, so that no month is left out. */
const RANGES = [
  [0, 59],
  [0, 23],
  [1, 28],
  [1, 12],
  [0, 6],
] as const;
/** Known without asking the host, for text that comes from another one. */
const USUAL_USERS = new Set(["root", "nobody", "www-data"]);

/** Debian's and cronie's crontab, with or without the user column. */
export function readCrontab(content: string, reading: Reading, context: ReaderContext): void {
  const system = reading.format === "system-crontab";
  const variables = new Variables(reading);
  const keyOf = keyMaker(reading.file);
  let comment: string[] = [];

  for (const [index, raw] of content.split("\n").entries()) {
    const [source, line] = [raw.trim(), index + 1];
    if (source.startsWith("#")) {
      const words = source.replace(/^#+\s*/, "");
      if (NOT_A_COMMENT.test(words)) comment = [];
      else comment.push(words);
      continue;
    }
    const job = source === "" || variables.assign(source, line) ? null : splitJob(source, line, reading);
    if (job) {
      const key = keyOf(job.command);
      const timing =
        job.time === "@reboot"
          ? { kind: "on_start", preset: { once_per_boot: true, unless_cron_ran: true }, jitter_seconds: 0 }
          : { cron: pickRandoms(job.time, key) };
      const input = {
        key,
        ...splitInput(job.command, line, reading),
        ...variables.fields(line),
        ...timing,
        clean_env: true,
        user: system ? job.user : context.user,
        overlap_policy: "allow",
        comment: clip(comment.join("\n").trim(), 9000) || null,
      };
      const delayLine = variables.lines.get("RANDOM_DELAY") ?? line;
      reading.drafts.push({
        input,
        at: (field) => (field === "jitter_seconds" ? delayLine : line),
        label: (field) => field,
      });
    }
    if (comment.length > 0) comment = [];
  }
  if (!system) checkUsers(reading, context);
}

function splitJob(
  source: string,
  line: number,
  reading: Reading,
): { time: string; user?: string; command: string } | null {
  const [, quiet, fields, rest = ""] = JOB.exec(source) ?? [];
  const refuse = (en: string, ru: string): null => {
    reading.error(line, text(en, ru));
    return null;
  };
  // The line is not quoted: it may be a password in a file of another kind.
  if (fields === undefined)
    return refuse(
      "Expected five time fields and a command, NAME=value or a # comment.",
      "Ожидаются пять полей времени и команда, ИМЯ=значение или комментарий с #.",
    );
  const time = fields.startsWith("@") ? fields.toLowerCase() : fields;
  if (time.startsWith("@") && !MACROS.includes(time)) {
    const [macro, list] = [clip(fields), MACROS.join(", ")];
    const message = text(`Expected one of ${list}; got "${macro}".`, `Допустимо: ${list}; получено «${macro}».`);
    reading.error(line, suggesting(message, time, MACROS));
    return null;
  }
  if (
    /^([*?]|\*\/\d+|\d+([,-]\d+)*|(mon|tue|wed|thu|fri|sat|sun)([,-]\w{3})+)\s/i.test(rest.slice(0, 100)) &&
    !/^\d{3}/.test(rest)
  )
    return refuse(
      "This line has a sixth time field; a crontab has five. For seconds, use tickwell.yaml.",
      "В строке шестое поле времени, а в crontab их пять. Секунды можно задать в tickwell.yaml.",
    );

  const system = reading.format === "system-crontab";
  const [, user, tail = ""] = system ? (/^(\S*)\s*(.*)$/s.exec(rest) ?? []) : [rest, undefined, rest];
  if (user && (tail === "" || !/^[\p{L}\p{N}_][\p{L}\p{N}_.@\\$-]*$/u.test(user))) {
    const plain = formatOption(reading, "crontab");
    return refuse(
      `Expected a user's name and then a command. If the file has no user column, use ${plain.en}.`,
      `Ожидается имя пользователя, затем команда. Если столбца с пользователем нет, укажите ${plain.ru}.`,
    );
  }
  const command = tail.replace(/^-n\s+/, "");
  if (command === "")
    return refuse("Expected a command after the five time fields.", "После пяти полей времени ожидается команда.");
  if (quiet || command !== tail)
    reading.warn(
      line,
      text(
        "The - and -n options have no effect: every run is recorded, and none is mailed.",
        "Параметры - и -n не действуют: каждый запуск записывается, а письма не отправляются.",
      ),
    );
  return { time, user, command };
}

/** Replaces each `a~b` with a number that depends on the key alone, so it is the same at every reading. */
function pickRandoms(time: string, key: string): string {
  const picked = time.split(/\s+/).map((field, index) =>
    field.replace(/(?<=^|,)(\d*)~(\d*)(?=,|$)/g, (item, from: string, to: string) => {
      const [first, last] = RANGES[index] ?? RANGES[0];
      const low = from ? Number(from) : first;
      const high = to ? Number(to) : Math.max(low, last);
      // Bad bounds go on as they are, to be refused with the rest of the timing.
      if (low < first || low > high || high > ([59, 23, 31, 12, 7][index] ?? 0)) return item;
      return String(low + (Number.parseInt(hashOf(`${key} ${index}`), 16) % (high - low + 1)));
    }),
  );
  return picked.join(" ");
}

/** The first unescaped % ends the command and later ones end lines of its input. */
function splitInput(source: string, line: number, reading: Reading): { command: string; stdin?: string } {
  const [command = "", ...lines] = source
    .replace(/\\.|%/gs, (found) => (found === "%" ? "\n" : found === "\\%" ? "%" : found))
    .split("\n");
  if (lines.length === 0) return { command };
  reading.warn(
    line,
    text(
      "The % ends the command, and the rest is its standard input, as in cron. For a percent sign, write \\%.",
      "Знак % завершает команду, а остальное идёт ей на стандартный ввод, как и в cron. Знак процента пишется как \\%.",
    ),
  );
  const stdin = lines.join("\n");
  return { command, stdin: stdin === "" || stdin.endsWith("\n") ? stdin : `${stdin}\n` };
}

function checkUsers(reading: Reading, { format, users }: ReaderContext): void {
  const { drafts } = reading;
  if (drafts.length === 0) return;
  // `mail` and `sync` are users as well as programs, but no command begins with an option or a redirection.
  const firstWord = ({ input }: Draft): string => /^(\S+)\s+[^\s<>|&;-]/.exec(String(input.command))?.[1] ?? "";
  const usual = drafts.find((draft) => USUAL_USERS.has(firstWord(draft)));
  const all = drafts.map(firstWord).every((name) => USUAL_USERS.has(name) || users?.has(name));
  const [system, plain] = [formatOption(reading, "system-crontab"), formatOption(reading, "crontab")];
  const advice = text(
    `If that is a user column, use ${system.en}; if not, ${plain.en}.`,
    `Если это столбец пользователя, укажите ${system.ru}, иначе ${plain.ru}.`,
  );
  if (format === undefined && all)
    reading.error(
      drafts[0]?.at("") ?? null,
      text(
        `Every command begins with a user's name. ${advice.en}`,
        `Каждая команда начинается с имени пользователя. ${advice.ru}`,
      ),
    );
  else if (format === undefined && usual)
    reading.warn(
      usual.at(""),
      text(
        `The command begins with a user's name. ${advice.en}`,
        `Команда начинается с имени пользователя. ${advice.ru}`,
      ),
    );
}
