import { Console } from "node:console";
import type { Writable } from "node:stream";
import { styleText } from "node:util";
import { type Logger, levels, pino } from "pino";
import type { Settings } from "../model/cluster/settings.ts";

export type { Logger };

type Level = Exclude<Settings["log_level"], "silent">;
type Output = Writable & { isTTY?: boolean; hasColors?: () => boolean };

/** What a reader that has stopped reading may leave in memory. */
const MOST_UNREAD = 4 * 1024 * 1024;
const COLORS = { debug: "gray", info: "green", warn: "yellow", error: "red" } as const;

const rank = (level: string): number => levels.values[level] ?? Number.POSITIVE_INFINITY;
export const logs = (settings: Pick<Settings, "log_level">, level: Level): boolean =>
  rank(level) >= rank(settings.log_level);

/** JSON lines, or readable text on a terminal. It reads `settings.log_level` at each call, so a change applies at once. */
export function createLogger(settings: Pick<Settings, "log_level">, output: Output = process.stdout): Logger {
  const write = writerTo(output, (count) => logger.warn(`${count} log lines were dropped: nothing was reading them.`));
  const colored = output.hasColors?.() ?? false;
  const logger: Logger = pino(
    {
      level: "debug",
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      hooks: {
        logMethod(values, method, level) {
          if (level >= rank(settings.log_level)) method.apply(this, values);
        },
      },
    },
    { write: (line) => write(output.isTTY ? readable(line, colored) : line) },
  );
  return logger;
}

/** Writes a burst of lines at once, and never waits or throws: a `Console` ignores a closed stream. */
function writerTo(output: Output, onDropped: (count: number) => void): (line: string) => void {
  const console = new Console(output);
  let pending = "";
  let dropped = 0;
  const flush = (): void => {
    console.log("%s", pending.slice(0, -1));
    pending = "";
  };
  return (line) => {
    if (output.writableLength > MOST_UNREAD) {
      dropped++;
      return;
    }
    if (pending === "") queueMicrotask(flush);
    pending += line;
    const count = dropped;
    dropped = 0;
    if (count > 0) onDropped(count);
  };
}

function readable(line: string, colored: boolean): string {
  const entry: { level: Level; time: string; msg?: string; stack?: string; err?: { stack?: string } } =
    JSON.parse(line);
  const paint = (color: (typeof COLORS)[Level], words: string): string =>
    colored ? styleText(color, words, { validateStream: false }) : words;
  // Names and errors are users' text, and must not steer the terminal.
  const safe = (words: string): string => words.replace(/[^\P{Cc}\n\t]/gu, "").replaceAll("\n", "\n    ");
  const time = paint("gray", new Date(entry.time).toTimeString().slice(0, 8));
  const level = paint(COLORS[entry.level] ?? "red", entry.level.padEnd(5));
  const stack = entry.stack ?? entry.err?.stack;
  const below = stack?.includes("\n") ? paint("gray", safe(`\n${stack}`)) : "";
  return `${time} ${level} ${safe(entry.msg ?? "")}${below}\n`;
}
