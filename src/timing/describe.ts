import { describeDates } from "./describe-dates.ts";
import type { Field } from "./field.ts";
import { inheritsTime, type Pattern, patternsOf } from "./pattern.ts";
import type { TimingSpec } from "./spec.ts";
import { type Text, text } from "./text.ts";
import { DAY, formatTime, HOUR, MINUTE, pad } from "./units.ts";
import { and, every, join, plain, ranges, runsOf } from "./words.ts";
import { formatLocal } from "./zones.ts";

/** The even distance between a field's values all the way round the dial; 0 if there is none. */
function stepOf({ values }: Field, size: number): number {
  const step = size / values.length;
  return values.every((value, index) => value === (values[0] ?? 0) + index * step) ? step : 0;
}

function period(seconds: number): Text {
  if (seconds % DAY === 0 && seconds > DAY) return every(seconds / DAY, "days");
  if (seconds % HOUR === 0) return every(seconds / HOUR, "hours");
  return seconds % MINUTE ? every(seconds, "seconds") : every(seconds / MINUTE, "minutes");
}

const at = ({ en, ru }: Text): Text => text(`at ${en}`, `в ${ru}`);

/** "at 02:00 and 12:00", if the times are few enough to read better than their rule. */
function listedTimes({ hours, minutes, seconds }: Pattern): Text | null {
  const count = hours.values.length * minutes.values.length * seconds.values.length;
  const scattered = count === hours.values.length && !stepOf(hours, 24) && runsOf(hours.values).length === count;
  if (count > 4 && !scattered) return null;
  const times = hours.values.flatMap((hour) =>
    minutes.values.flatMap((minute) => seconds.values.map((second) => hour * HOUR + minute * MINUTE + second)),
  );
  return at(and(times.map((time) => plain(formatTime(time)))));
}

/** "09–18": like a window, it ends where the last hour does. */
function hourSpans({ values }: Field): Text {
  const runs = runsOf(values);
  const [first, last] = [runs[0], runs.at(-1)];
  if (first?.[0] === 0 && last?.[1] === 23) {
    last[1] = first[1];
    runs.shift();
  }
  return and(runs.map(([from, to]) => plain(`${pad(from)}–${pad(to + 1)}`)));
}

function withinUnit(field: Field, unit: "minutes" | "seconds"): Text {
  const step = field.every || (field.values.length > 1 && field.values[0] === 0 && stepOf(field, 60));
  if (step) return every(step, unit);
  const list = and(ranges(field.values, (value) => plain(unit === "minutes" ? `:${pad(value)}` : String(value))));
  if (unit === "minutes") return at(list);
  return text(`at second${field.values.length > 1 ? "s" : ""} ${list.en}`, `в ${list.ru} с`);
}

function repeatedTimes({ hours, minutes, seconds, pace }: Pattern): Text[] {
  if (pace === "hours") return [every(hours.every, "hours")];
  const parts: Text[] = [];
  const minuteStep = minutes.every || (minutes.values[0] === 0 && stepOf(minutes, 60));
  const onceAMinute = pace === "minutes" || seconds.values.length === 1;
  const hourStep = hours.values[0] === 0 && stepOf(hours, 24);
  const hourly = !minuteStep || minuteStep === 60;
  const hourPeriod = hours.every || (hourly && hourStep && hourStep < 24 ? hourStep : 0);
  if (hourPeriod) parts.push(every(hourPeriod, "hours"));
  else if (!hours.full) parts.push(hourSpans(hours));
  const onTheHour = !minutes.every && minuteStep === 60 && onceAMinute;
  if (!hourPeriod && hourly && !minutes.every) parts.push(every(1, "hours"));

  if (!onTheHour && (onceAMinute || !minutes.full || minutes.every)) {
    const words = withinUnit(minutes, "minutes");
    const lead = hourly && !minutes.every ? parts.pop() : undefined;
    parts.push(lead ? join([lead, words], " ") : words);
  } else if (!onceAMinute && !seconds.every && !(seconds.values[0] === 0 && stepOf(seconds, 60))) {
    parts.push(every(1, "minutes"));
  }
  if (seconds.every) parts.push(period(seconds.every));
  else if (pace !== "minutes" && seconds.values.join() !== "0") parts.push(withinUnit(seconds, "seconds"));
  return parts;
}

/** Dates, then the window, then the times: from the widest to the narrowest. */
function describePattern(pattern: Pattern, window: Text[]): Text {
  const dates = describeDates(pattern);
  const times = listedTimes(pattern);
  if (times) return join([join([dates ?? every(1, "days"), times], " "), ...window.map(within)]);
  if (dates && inheritsTime(pattern)) return join([dates, ...window.map(within)]);
  const rest = repeatedTimes(pattern);
  return join([
    ...(dates ? [dates] : []),
    ...(pattern.hours.full ? [...window, ...rest] : [...rest, ...window.map(within)]),
  ]);
}

const within = ({ en, ru }: Text): Text => text(`within ${en}`, `в окне ${ru}`);

function describeOther({ kind, preset, timezone }: TimingSpec): Text {
  if (kind === "query") {
    return text(`as the query on "${preset.connection}" says`, `по результату запроса к «${preset.connection}»`);
  }
  if (kind === "on_start") {
    return preset.once_per_boot
      ? text("once after each boot of the host", "один раз после каждой загрузки машины")
      : text("each time an instance starts", "при каждом запуске экземпляра");
  }
  const [date = "", clock = ""] = formatLocal(timezone, Date.parse(String(preset.at))).split(" ");
  const time = clock.replace(/:00$/, "");
  return text(`once, on ${date} at ${time}`, `один раз, ${date.split("-").reverse().join(".")} в ${time}`);
}

/** A normalized timing in a few words: "Mon–Fri, 09–18, every 15 min". */
export function describeTiming(spec: TimingSpec): Text {
  const edges = [spec.window_start, spec.window_end].filter((edge) => typeof edge === "string");
  const wholeHours = edges.every((edge) => edge.endsWith(":00"));
  const window = edges.length ? [plain(edges.map((edge) => (wholeHours ? edge.slice(0, 2) : edge)).join("–"))] : [];
  const [pattern] = patternsOf(spec);
  const { en, ru } = pattern ? describePattern(pattern, window) : join([describeOther(spec), ...window.map(within)]);
  const capital = (words: string): string => words.charAt(0).toUpperCase() + words.slice(1);
  return text(capital(en), capital(ru));
}
