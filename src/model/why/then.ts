import { type Text, text } from "../../language/text.ts";
import { clockChangeNear, describeTiming, explainInstant, offsetAt } from "../../timing/index.ts";
import { DAY_MS } from "../fields.ts";
import { frozenAt } from "../freezes/freeze.ts";
import { hasEnded, type Run } from "../runs/run.ts";
import type { Change } from "../schedules/change.ts";
import type { ScheduleEvent } from "../schedules/event.ts";
import { describeEvent } from "../schedules/event-words.ts";
import type { Schedule } from "../schedules/schedule.ts";
import { timingOf, timingStateOf } from "../ticks/plan.ts";
import { zonedTime } from "../time-words.ts";
import { dayOff, strandedTick } from "./day-off.ts";
import { type Era, firstTick, modeAt } from "./eras.ts";
import { frozenTick } from "./frozen.ts";
import { obstacles, onStart, untaken } from "./now.ts";
import type { Present } from "./present.ts";
import { type Reason, sentences, stopped } from "./reason.ts";
import { runReason } from "./run.ts";
import { WATCH, WEBHOOK } from "./triggers.ts";
import { withoutTicks } from "./upstream.ts";

/** What was asked about: one second or one minute, `to` excluded. */
export interface Moment {
  from: number;
  to: number;
  /** The reading of the clock that was asked for, if the zone skipped it. `from` is then the end of the gap. */
  skipped?: string;
}

export interface Past extends Moment {
  /** Those that touch the moment, oldest first; none before the schedule was created. */
  eras: Era[];
  /** Due in the moment, oldest first. */
  runs: Run[];
  missed?: ScheduleEvent;
  late?: ScheduleEvent;
  /** A tick that the moment stands for, which was missed because a change of calendar moved it into the past. */
  stranded?: { tick: number; at: number };
  /** The miss of a `once` that was set to this moment only after it had passed. */
  passed?: ScheduleEvent;
  /** The refusal that explains `missed`. */
  refused?: ScheduleEvent;
  stopped_by?: Change;
  pruned_before: number;
}

const RUNS_SHOWN = 5;
const RUN_IT = text("To run it after all, use backfill.", "Выполнить его можно через backfill.");

const isAutomatic = (run: Run): boolean => run.trigger !== "manual" && run.trigger !== "backfill";

/** A backfill that has run, or is going to. One that failed needs a retry, not another backfill. */
const makesUp = (run: Run): boolean =>
  run.trigger === "backfill" && (run.attempt > 0 || !hasEnded(run)) && run.status !== "cancelled";

/** The instant that the answer is about, and the schedule as it was then. */
export function subjectOf({ eras, from, to }: Moment & Pick<Past, "eras">): {
  at: number;
  schedule?: Schedule;
  ticks: boolean;
} {
  const found = firstTick(eras, from, to);
  if (found) return { at: found.tick, schedule: found.schedule, ticks: true };
  return { at: from, schedule: eras.find(({ since }) => since < from)?.schedule, ticks: false };
}

/** Never empty. What was recorded comes first; the rest follows from the schedule as it was. */
export function whyThen(past: Past, present: Present): Reason[] {
  const zone = present.schedule.definition.timezone;
  const automatic = past.runs.find(isAutomatic);
  const { at, ticks } = subjectOf(past);
  // Of several ticks in a minute the first is meant, even if only a later one ran.
  const accounted = automatic && !(ticks && at < automatic.due_at && past.missed);
  const recorded = past.runs
    .filter((run) => !isAutomatic(run) || (accounted && run.due_at === automatic.due_at))
    .slice(0, RUNS_SHOWN)
    .map((run) => runReason(run, zone));
  const reasons = accounted ? recorded : [...recorded, ...deduce(past, present)];
  if (past.late) reasons.push({ code: "late", text: describeEvent(past.late, zone), due_at: automatic?.due_at ?? at });
  if (past.skipped && ticks) reasons.unshift(movedByClockChange(zone, past));
  return reasons.some(({ code }) => code === "pending") ? [...reasons, ...obstacles(present)] : reasons;
}

function deduce(past: Past, present: Present): Reason[] {
  const { at, schedule, ticks } = subjectOf(past);
  const { now, cursor } = present;
  const zone = present.schedule.definition.timezone;
  const time = zonedTime(zone, at);
  const backfill = (advice: Text): Text | null =>
    present.schedule.definition.external || past.runs.some((run) => makesUp(run) && (!ticks || run.due_at === at))
      ? null
      : advice;
  if (past.stranded) return [strandedTick(zone, past.stranded.tick, past.stranded.at)];
  if (past.passed)
    return [
      {
        code: "missed",
        text: sentences(describeEvent(past.passed, zone), backfill(RUN_IT)),
        due_at: Number(past.passed.due_at),
      },
    ];
  if (!schedule) {
    const created = zonedTime(zone, present.schedule.created_at);
    const words = sentences(
      text(`It did not exist yet: it was created at ${created}.`, `Расписания ещё не было: оно создано ${created}.`),
      backfill(
        text("To run it for earlier ticks, use backfill.", "Выполнить его за прошлые даты можно через backfill."),
      ),
    );
    return [{ code: "not_created", text: words }];
  }
  const freeze = ticks && modeAt(schedule, at) === "active" ? frozenAt(present.freezes, schedule, at) : null;
  if (freeze) return [frozenTick(freeze, zone, at)];
  if (past.missed && ticks) {
    const what = missedTick(past.missed, past.refused, at, zone);
    return [{ code: "missed", text: sentences(what, backfill(missedRemedy(past.missed, schedule))), due_at: at }];
  }
  const mode = modeAt(schedule, at);
  if (mode !== "active") {
    const still = past.stopped_by?.at === present.stopped_by?.at && modeAt(present.schedule, now) === mode;
    const stop = stopped(still ? present.schedule : schedule, mode, past.stopped_by, still);
    return ticks ? [{ ...stop, due_at: at }] : mode === "deleted" ? [stop] : [stop, noTick(schedule, past, zone)];
  }
  if (!ticks) return [noTick(schedule, past, zone)];

  const say = (code: Reason["code"], en: string, ru: string): Reason[] => [{ code, text: text(en, ru), due_at: at }];
  if (at > cursor.settled_at || at >= (cursor.next_at ?? Number.POSITIVE_INFINITY))
    return at <= now
      ? [untaken(zone, at)]
      : say("pending", `The tick at ${time} is still to come.`, `Срабатывание ${time} ещё впереди.`);
  if (at < past.pruned_before) {
    const kept = zonedTime(zone, past.pruned_before);
    return say(
      "history_pruned",
      `There was a tick at ${time}, but history before ${kept} has been cleaned up. To keep more, raise "days" in the cleanup schedule.`,
      `Срабатывание ${time} было, но история до ${kept} уже удалена. Чтобы хранить её дольше, увеличьте days в расписании очистки.`,
    );
  }
  const never = text(
    `No tick was made at ${time}, because the system clock was set back or the zone's rules changed.`,
    `Срабатывания ${time} не было: системные часы перевели назад или изменились правила пояса.`,
  );
  const advice = backfill(text("To run it, use backfill.", "Выполнить его можно через backfill."));
  return [{ code: "clock_change", text: sentences(never, advice), due_at: at }];
}

const REFUSALS: Record<string, Text> = {
  script_missing: text("no instance had its script", "ни у одного экземпляра не было его скрипта"),
  bad_timing: text("its timing could not be computed", "не удавалось вычислить его время"),
  no_instance: text(
    "no instance that may run it was up and scheduling",
    "не было подходящего работающего экземпляра с включённым планированием",
  ),
};

function missedTick(event: ScheduleEvent, refused: Past["refused"], tick: number, zone: string): Text {
  const time = (at: number): string => zonedTime(zone, at);
  const [due, noticed] = [time(tick), time(event.at)];
  const cause =
    REFUSALS[refused?.reason ?? ""] ??
    (event.reason === "changed"
      ? text(
          `no instance had taken it when the schedule was changed at ${noticed}`,
          `до него ещё не дошёл ни один экземпляр, когда расписание изменили (${noticed})`,
        )
      : text(
          `the server was down, asleep or cut off from its database until ${noticed}`,
          `сервер был выключен, спал или не видел базу данных до ${noticed}`,
        ));
  const others =
    event.count === 1 ? null : text(` (one of ${event.count} in a row)`, ` (всего подряд: ${event.count})`);
  return text(
    `The tick at ${due} was missed${others?.en ?? ""}: ${cause.en}.`,
    `Срабатывание ${due} пропущено${others?.ru ?? ""}: ${cause.ru}.`,
  );
}

const missedRemedy = (event: ScheduleEvent, was: Schedule): Text =>
  was.definition.missed_policy === "skip" && event.reason !== "changed"
    ? text(
        'Run it with backfill, or set missed_policy to "last" or "all" to catch up next time.',
        "Выполните его через backfill, а чтобы пропуски навёрстывались сами, задайте missed_policy: last или all.",
      )
    : RUN_IT;

function movedByClockChange(zone: string, { from, skipped }: Moment): Reason {
  const time = zonedTime(zone, from);
  const gap = text(
    `There is no ${skipped}; the first tick after the gap is at ${time}.`,
    `Времени ${skipped} не существует; первое срабатывание после перевода — ${time}.`,
  );
  return { code: "clock_change", text: sentences(clockChangeNear(zone, from), gap), due_at: from };
}

function noTick(schedule: Schedule, { from, to, skipped }: Moment, zone: string): Reason {
  const { definition, state } = schedule;
  if (definition.kind === "manual" || definition.kind === "after") return withoutTicks(definition);
  if (definition.kind === "on_start") return onStart(definition);
  if (definition.kind === "webhook") return WEBHOOK;
  if (definition.kind === "watch") return WATCH;
  const off = dayOff(schedule, from, to);
  if (off?.due_at) return off;
  const timing = timingOf(schedule);
  const near = [timing.previous(from), timing.next(from)].flatMap((tick) =>
    tick === null || tick <= schedule.created_at ? [] : zonedTime(zone, tick),
  );
  const nearest = [
    text("It has no ticks at all.", "Срабатываний нет вообще."),
    text(`The nearest tick is at ${near[0]}.`, `Ближайшее срабатывание — ${near[0]}.`),
    text(`The nearest ticks are at ${near.join(" and ")}.`, `Ближайшие срабатывания — ${near.join(" и ")}.`),
  ][near.length] as Text;
  if (off) return { ...off, text: sentences(off.text, nearest) };

  const bare = timingOf({ definition: { ...definition, window_start: null, window_end: null }, state }).next(from - 1);
  const at = bare !== null && bare < to ? bare : from;
  const code = explainInstant(definition, timingStateOf(schedule), at);
  const time = skipped ? `${skipped} (${zone})` : zonedTime(zone, at);
  if (code === "outside_window") {
    const window = `${definition.window_start}–${definition.window_end}`;
    const words = text(
      `${time} is outside its window, ${window}, so there is no tick then. To get one, widen the window.`,
      `${time} — вне окна ${window}, поэтому срабатывания нет. Чтобы оно было, расширьте окно.`,
    );
    return { code, text: words };
  }
  if (code === "clock_change") {
    const repeated = offsetAt(definition.timezone, at - DAY_MS) > offsetAt(definition.timezone, at);
    const effect = repeated
      ? text(
          `${time} comes twice, and only the first is a tick.`,
          `${time} наступает дважды, а срабатывание — только в первый раз.`,
        )
      : sentences(text(`There is no tick at ${time}.`, `На ${time} срабатывания нет.`), nearest);
    return { code, text: sentences(clockChangeNear(definition.timezone, at), effect) };
  }
  const { en, ru } = describeTiming(definition);
  const other = text(`${time} is not a tick of "${en}".`, `${time} не входит в расписание «${ru}».`);
  return { code: "not_a_tick", text: sentences(other, nearest) };
}
