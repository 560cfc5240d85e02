import { text } from "../../language/text.ts";
import { badValue, TimingError } from "../error.ts";
import { type CronDialect, DIALECTS, type Preset } from "../spec.ts";
import { cronPattern } from "../ticks/pattern.ts";
import { describeTiming } from "../words/describe.ts";

// Some expressions are valid in several schedulers and mean something else in each. Those must name their dialect.

export function readDialect(value: unknown): CronDialect {
  const dialect = DIALECTS.find((name) => name === String(value).trim().toLowerCase());
  if (dialect) return dialect;
  throw badValue("preset.dialect", value, text("unix, quartz or aws", "unix, quartz или aws"));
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

/** Throws unless the expression has exactly one meaning. */
export function checkCron(cron: string, dialect: CronDialect | undefined): void {
  const readings = (dialect || !isAmbiguous(cron) ? [] : DIALECTS).flatMap((each) => {
    try {
      return { each, ...describeTiming({ kind: "cron", preset: { cron, dialect: each }, timezone: "UTC" }) };
    } catch (error) {
      if (error instanceof TimingError) return [];
      throw error;
    }
  });
  if (readings.length === 0) return void cronPattern(cron, dialect);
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
