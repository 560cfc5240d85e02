import { compile, initialAnchor, normalizeTiming, TimingError, type TimingSpec } from "../../src/timing/index.ts";

export const at = Date.parse;
export const iso = (instant: number) => new Date(instant).toISOString().replace(".000", "");
export const NOW = at("2027-01-01T10:07:13Z");
export const OFFICE = { window_start: "09:00", window_end: "18:00" };

export const spec = (kind: string, preset: unknown, rest: object = {}) =>
  normalizeTiming({ kind, preset, timezone: "Europe/Berlin", ...rest } as TimingSpec, NOW);

export const cron = (expression: string, rest: object = {}) => spec("cron", { cron: expression }, rest);

export const timingOf = (timing: TimingSpec) => compile(timing, { anchor: initialAnchor(timing, NOW) });

export function refusal(action: () => unknown): TimingError {
  try {
    action();
  } catch (error) {
    if (error instanceof TimingError) return error;
    throw error;
  }
  throw new Error("It was accepted");
}
