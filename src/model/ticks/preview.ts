import type { z } from "zod";
import { type Language, text } from "../../language/text.ts";
import { initialAnchor, previewTiming, type TimingSpec, type TimingState } from "../../timing/index.ts";
import { invalidField } from "../errors.ts";
import { iso } from "../fields.ts";
import { previewRequest } from "../requests.ts";
import { checkOnWorkingDays, parseTiming } from "../schedules/input.ts";
import type { Schedule } from "../schedules/schedule.ts";
import { validate } from "../validate.ts";
import type { PreviewView } from "../views/schedules.ts";
import { stateFor } from "./cursor.ts";

// The API and the offline command give one and the same preview.

type PreviewRequest = z.output<typeof previewRequest> & {
  timing: TimingSpec;
  from: number;
  count: number;
  anchor?: number;
};

/** With `edited`, the timing counts from where it would if it were saved to that schedule. */
export function readPreviewRequest(
  input: unknown,
  { now, timezone }: { now: number; timezone: string },
  edited?: Schedule,
): PreviewRequest {
  const { from = now, count = 5, last_tick_at, ...fields } = validate(previewRequest, input);
  if (last_tick_at !== undefined && last_tick_at > from)
    throw invalidField("last_tick_at", text('Must not be after "from".', "Не может быть позже from."));
  const timing = parseTiming(fields, { now: from, timezone, anchor: edited?.state.anchor });
  const anchor = edited && stateFor({ ...edited.definition, ...timing }, edited, from).anchor;
  return { ...fields, from, count, last_tick_at, timing, anchor };
}

export function previewOf(
  { timing, ...options }: PreviewRequest,
  { rows, days }: Pick<TimingState, "rows" | "days">,
  language: Language,
): PreviewView {
  if (days) checkOnWorkingDays(timing, { anchor: initialAnchor(timing, options.from), days }, options.from);
  const shown = previewTiming(timing, { ...options, rows, days });
  return {
    preview: shown.preview.map(iso),
    catch_up: shown.catch_up?.map(iso),
    timezone: timing.timezone,
    description: shown.description[language],
    warnings: shown.warnings.map((warning) => warning[language]),
    notes: shown.notes.map((note) => ({ at: iso(note.at), message: note.text[language] })),
  };
}
