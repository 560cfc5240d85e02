import { clip } from "../../language/clip.ts";
import { type Text, text } from "../../language/text.ts";
import { badValue, TimingError } from "../error.ts";
import { type CronDialect, DIALECTS, type Preset } from "../spec.ts";
import { cronPatterns } from "../ticks/pattern.ts";
import { describeTiming } from "../words/describe.ts";
import { readCalendarLines } from "./systemd.ts";

// Some expressions are valid in several schedulers and mean something else in each. Those must name their dialect.

export function readDialect(value: unknown): CronDialect {
  const dialect = DIALECTS.find((name) => name === String(value).trim().toLowerCase());
  if (dialect) return dialect;
  throw badValue(
    "preset.dialect",
    value,
    text(`one of ${DIALECTS.join(", ")}`, `одно из значений ${DIALECTS.join(", ")}`),
  );
}

/** A `?` among six fields marks an expression from Quartz, Spring or AWS, which order and number them differently. */
function isAmbiguous(expression: string): boolean {
  const words = expression.split(" ");
  if (words.length !== 6 || !expression.includes("?")) return false;
  if (words.some((word, index) => word.includes("?") && index !== 3 && index !== 5)) return true;
  return /(^|[,-])\d/.test(words[5] ?? "");
}

/** The preset of a stored schedule, as valid input: one that was stored without a dialect is read as `unix`. */
export const withStatedDialect = (preset: Preset): Preset =>
  typeof preset.cron === "string" && !preset.dialect && isAmbiguous(preset.cron)
    ? { ...preset, dialect: "unix" }
    : preset;

/** What an expression means in a dialect; null if it is not valid there. */
export function readingIn(dialect: CronDialect, cron: string): Text | null {
  try {
    const stored = dialect === "systemd" ? readCalendarLines(cron, "UTC").cron : cron;
    return describeTiming({ kind: "cron", preset: { cron: stored, dialect }, timezone: "UTC" });
  } catch (error) {
    if (error instanceof TimingError) return null;
    throw error;
  }
}

/** No timer's expression begins with four such words, so the commonest cron need not be tried as one. */
const NUMERIC_CRON = /^([\d*,/-]+ ){4}/;

/** The stored form of an expression as it was typed, and the schedule's zone, which the expression may name. */
export function readCron(
  typed: string,
  given: CronDialect | undefined,
  zone: string,
): { preset: Preset; zone: string } {
  const spaced = typed.replace(/\s+/g, " ");
  // Only AWS wraps its expressions.
  const wrapped = (given ?? "aws") === "aws" ? /^cron ?\((.*)\)$/i.exec(spaced)?.[1]?.trim() : undefined;
  const dialect = wrapped === undefined ? given : "aws";
  const read = dialect === "systemd" ? readCalendarLines(typed, zone) : { cron: wrapped ?? spaced, zone };
  if (!dialect && !NUMERIC_CRON.test(spaced) && readingIn("systemd", typed))
    throw new TimingError(
      "preset.cron",
      text(
        `"${clip(spaced)}" is not cron, but systemd's timers read it. To use it, give the dialect systemd.`,
        `«${clip(spaced)}» — не cron, но так пишут таймеры systemd. Чтобы использовать это выражение, укажите диалект (dialect) systemd.`,
      ),
    );
  checkCron(read.cron, dialect);
  return { preset: { cron: read.cron, ...(dialect && { dialect }) }, zone: read.zone };
}

/** Throws unless the expression has exactly one meaning. */
function checkCron(cron: string, dialect: CronDialect | undefined): void {
  const readings = (dialect || !isAmbiguous(cron) ? [] : DIALECTS).flatMap((each) => {
    const reading = readingIn(each, cron);
    return reading ? { each, ...reading } : [];
  });
  if (readings.length === 0) return void cronPatterns(cron, dialect);
  const en = readings.map(({ each, en }) => `${each} reads it as "${en}"`).join("; ");
  const ru = readings.map(({ each, ru }) => `${each} — «${ru}»`).join("; ");
  throw new TimingError(
    "preset.cron",
    text(
      `Schedulers differ on "${cron}", so give its dialect: ${en}.`,
      `Планировщики понимают «${cron}» по-разному, поэтому укажите диалект (dialect): ${ru}.`,
    ),
  );
}
