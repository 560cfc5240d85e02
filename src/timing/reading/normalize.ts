import { nearest } from "../../language/nearest.ts";
import { text } from "../../language/text.ts";
import { initialAnchor, Timing } from "../compile.ts";
import { badValue, TimingError } from "../error.ts";
import { KINDS, type TimingSpec } from "../spec.ts";
import { patternsOf } from "../ticks/pattern.ts";
import { DAY, formatTime, MINUTE, parseTime } from "../units.ts";
import { describeTiming } from "../words/describe.ts";
import { canonicalZone, unknownZone } from "../zones/zones.ts";
import { readPreset } from "./presets.ts";

function readWindowEdge(value: unknown, field: string): number {
  const second = parseTime(value);
  if (second !== null && second % MINUTE === 0) return second;
  const form = text(
    'a time from "00:00" to "24:00" at both ends of the window',
    'время от "00:00" до "24:00" на обеих границах окна',
  );
  throw badValue(field, value ?? undefined, form);
}

function readWindow(spec: TimingSpec): Pick<TimingSpec, "window_start" | "window_end"> {
  if ((spec.window_start ?? "") === "" && (spec.window_end ?? "") === "") {
    return { window_start: null, window_end: null };
  }
  const start = readWindowEdge(spec.window_start, "window_start") % DAY;
  const end = readWindowEdge(spec.window_end, "window_end");
  if (start === end) {
    const form = text("an end that differs from the window's start", "конец окна, не совпадающий с началом");
    throw badValue("window_end", spec.window_end, form);
  }
  return { window_start: formatTime(start), window_end: formatTime(end) };
}

function refuseIfNeverTicks(spec: TimingSpec, now: number, anchor: number | null): void {
  if (spec.kind === "on_start" || spec.kind === "query") return;
  // A timing that has run out is still valid, or its file would be refused from that day on.
  const from = spec.kind === "once" || patternsOf(spec).some(({ years }) => years) ? -2 * DAY * 1000 : now;
  const ticks = (timing: TimingSpec): boolean => new Timing(timing, { anchor }).next(from) !== null;
  if (ticks(spec)) return;
  const bare = { ...spec, window_start: null, window_end: null };
  const { en, ru } = describeTiming(bare);
  if (spec.window_start && ticks(bare)) {
    const window = `${spec.window_start}–${spec.window_end}`;
    const message = text(
      `"${en}" never ticks inside the window ${window}. Move the time or the window.`,
      `«${ru}» никогда не попадает в окно ${window}. Измените время или окно.`,
    );
    throw new TimingError("window_start", message);
  }
  const message = text(
    `"${en}" never ticks: no date and time matches all of its fields.`,
    `«${ru}» никогда не сработает: нет даты и времени, подходящих под все поля сразу.`,
  );
  throw new TimingError(spec.kind === "cron" ? "preset.cron" : "preset", message);
}

/**
 * Checks an untrusted timing and returns its stored form, or throws a TimingError.
 * Whether a `/n` ever ticks can depend on its anchor, so pass the stored one when checking an existing schedule.
 * With "unknown", a mask that counts from an anchor is given the benefit of the doubt, whatever the time of day.
 */
export function normalizeTiming(spec: TimingSpec, now: number, anchor?: number | null | "unknown"): TimingSpec {
  const { kind } = spec;
  if (!KINDS.includes(kind)) {
    const form = text(`one of ${KINDS.join(", ")}`, `одно из значений ${KINDS.join(", ")}`);
    throw badValue("kind", kind, form, nearest(String(kind), KINDS));
  }
  const timezone = typeof spec.timezone === "string" ? canonicalZone(spec.timezone) : null;
  if (!timezone) throw unknownZone(spec.timezone);
  const normal = { kind, preset: readPreset(kind, spec.preset ?? {}, timezone), timezone, ...readWindow(spec) };
  const from = typeof anchor === "number" ? anchor : initialAnchor(normal, now);
  if (anchor !== "unknown" || kind !== "mask" || from === null) refuseIfNeverTicks(normal, now, from);
  return normal;
}
