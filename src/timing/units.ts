// The search counts in whole seconds. "Wall" seconds are a local clock's reading, counted as if it were UTC.
export const MINUTE = 60;
export const HOUR = 3600;
export const DAY = 86_400;

/** The Gregorian calendar repeats, weekdays included, every 400 years. */
export const CYCLE = 146_097 * DAY;

/** Ticks exist in the years that every database and ISO 8601 reader can hold. */
export const FIRST_SECOND = Date.UTC(1900, 0) / 1000;
export const END_SECOND = Date.UTC(9999, 11, 31) / 1000;

export const toSeconds = (ms: number): number => Math.floor(ms / 1000);

/** The remainder that is never negative. */
export const mod = (value: number, by: number): number => value - Math.floor(value / by) * by;

export const pad = (value: number): string => String(value).padStart(2, "0");

/** "09:00", or "09:00:30" where the seconds matter. */
export function formatTime(second: number): string {
  const short = `${pad(Math.floor(second / HOUR))}:${pad(Math.floor(second / MINUTE) % 60)}`;
  return second % MINUTE ? `${short}:${pad(second % MINUTE)}` : short;
}

/** The second of the day that "9:00" or "09:00:30" names; "24:00" is the day's end. */
export function parseTime(value: unknown): number | null {
  const parts = typeof value === "string" && /^(\d{1,2}):([0-5]\d)(?::([0-5]\d))?$/.exec(value.trim());
  if (!parts) return null;
  const second = Number(parts[1]) * HOUR + Number(parts[2]) * MINUTE + Number(parts[3] ?? 0);
  return second <= DAY ? second : null;
}

const SECONDS_IN: Record<string, number> = { s: 1, m: MINUTE, h: HOUR, d: DAY };

/** The seconds in "90s", "5m", "2h" or "1d". */
export function parseDuration(value: string): number | null {
  const [, amount, unit = ""] = /^(\d{1,9}) ?([smhd])$/.exec(value.trim()) ?? [];
  return Number(amount) * (SECONDS_IN[unit] ?? 0) || null;
}
