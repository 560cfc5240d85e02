import type { z } from "zod";
import { type Language, text } from "../../language/text.ts";
import { initialAnchor, previewTiming, type Timing, type TimingSpec, type TimingState } from "../../timing/index.ts";
import { invalidField } from "../errors.ts";
import { iso } from "../fields.ts";
import { freezeNotes, spansFrom } from "../freezes/ahead.ts";
import type { Covered, StoredFreeze } from "../freezes/freeze.ts";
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
  covered: Covered;
};

/** With `edited`, the timing counts from where it would if it were saved to that schedule. */
export function readPreviewRequest(
  input: unknown,
  { now, timezone }: { now: number; timezone: string },
  edited?: Schedule,
): PreviewRequest {
  const { from = now, count = 5, last_tick_at, tags, team, ...fields } = validate(previewRequest, input);
  if (last_tick_at !== undefined && last_tick_at > from)
    throw invalidField("last_tick_at", text('Must not be after "from".', "Не может быть позже from."));
  const timing = parseTiming(fields, { now: from, timezone, anchor: edited?.state.anchor });
  const anchor = edited && stateFor({ ...edited.definition, ...timing }, edited, from).anchor;
  const own = edited?.definition ?? { script_id: "", tags: [], team: null };
  const definition = { script_id: own.script_id, tags: tags ?? own.tags, team: team === undefined ? own.team : team };
  return { ...fields, from, count, last_tick_at, timing, anchor, covered: { definition } };
}

export function previewOf(
  { timing, covered, ...options }: PreviewRequest,
  { rows, days }: Pick<TimingState, "rows" | "days">,
  language: Language,
  freezes: readonly StoredFreeze[] = [],
): PreviewView {
  if (days) checkOnWorkingDays(timing, { anchor: initialAnchor(timing, options.from), days }, options.from);
  const { from, last_tick_at = from } = options;
  const without = {
    gaps: spansFrom(freezes, covered, last_tick_at),
    notes: (whole: Timing, until: number) =>
      freezeNotes(whole, freezes, covered, { from, until, zone: timing.timezone }),
  };
  const shown = previewTiming(timing, { ...options, rows, days, without });
  return {
    preview: shown.preview.map(iso),
    catch_up: shown.catch_up?.map(iso),
    timezone: timing.timezone,
    description: shown.description[language],
    warnings: shown.warnings.map((warning) => warning[language]),
    notes: shown.notes.map((note) => ({ at: iso(note.at), message: note.text[language] })),
  };
}
