import { dayOf } from "../dates.ts";
import { DAY, HOUR, MINUTE } from "../units.ts";

// The text form of RFC 5545, as it comes in an .ics file or is pasted from one.

export interface ContentLine {
  /** Where it begins in the text, counted from 1. */
  line: number;
  /** In capitals; empty if the line is not of the form NAME:value. */
  name: string;
  zone: string | undefined;
  value: string;
}

/** A line that begins with a space or a tab continues the one before. */
export function contentLines(content: string): ContentLine[] {
  const unfolded: { line: number; parts: string[] }[] = [];
  for (const [index, written] of content
    .replace(/^\uFEFF/, "")
    .split(/\r\n|\r|\n/)
    .entries()) {
    const previous = unfolded.at(-1);
    if (previous && /^[ \t]/.test(written)) previous.parts.push(written.slice(1));
    else if (written.trim()) unfolded.push({ line: index + 1, parts: [written] });
  }
  return unfolded.map(({ line, parts }) => {
    const whole = parts.join("").trim();
    const [, name = "", params = "", value = whole] = /^([\w-]+)(;(?:[^":]|"[^"]*")*)?:(.*)$/s.exec(whole) ?? [];
    return { line, name: name.toUpperCase(), zone: /;TZID="?([^";]+)/i.exec(params)?.[1], value: value.trim() };
  });
}

/** A date, or a date and time, as a clock shows it. */
export interface DateStamp {
  wall: number;
  timed: boolean;
  utc: boolean;
}

/** Reads "20270302", "20270302T090000" or "20270302T090000Z". */
export function parseStamp(value: string): DateStamp | null {
  const parts = /^(\d{4})(\d\d)(\d\d)(?:T([01]\d|2[0-3])([0-5]\d)([0-5]\d)(Z)?)?$/i.exec(value.trim());
  const [, year, month, date, hour, minute = 0, second = 0, utc] = parts ?? [];
  const day = dayOf(Number(year), Number(month), Number(date));
  if (day === null) return null;
  const wall = day * DAY + Number(hour ?? 0) * HOUR + Number(minute) * MINUTE + Number(second);
  return { wall, timed: hour !== undefined, utc: utc !== undefined };
}
