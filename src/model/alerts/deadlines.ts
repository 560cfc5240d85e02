import { z } from "zod";
import { lasting } from "../../language/duration.ts";
import { type Text, text } from "../../language/text.ts";
import { compile, type Timing } from "../../timing/index.ts";
import { hasTicks } from "../../timing/spec.ts";
import { invalidField } from "../errors.ts";
import { seconds } from "../fields.ts";
import type { ScheduleDefinition } from "../schedules/schedule.ts";
import { zonedTime } from "../time-words.ts";
import { saying } from "../validate.ts";

// By when a tick must have succeeded, and how long an attempt may take before someone is told. Pure.

export const deadlineFields = z.strictObject({
  succeed_by: z
    .string()
    .refine(
      (time) => /^([01]?\d|2[0-3]):[0-5]\d$/.test(time),
      saying(text('Expected a time such as "06:00".', "Ожидается время вида «06:00».")),
    )
    .transform((time) => time.padStart(5, "0"))
    .nullish()
    .describe("A tick is late if it has not succeeded by the first such local time after it"),
  succeed_within_seconds: seconds().nullish().describe("A tick is late if it has not succeeded this long after it"),
  slow_after_seconds: seconds().nullish().describe("An attempt is slow once it has run this long. It is not stopped"),
});

type Promised = Pick<ScheduleDefinition, "succeed_by" | "succeed_within_seconds" | "timezone">;

export const hasDeadline = ({ succeed_by, succeed_within_seconds }: Promised): boolean =>
  succeed_by !== null || succeed_within_seconds !== null;

export function checkDeadlines(definition: ScheduleDefinition): void {
  const field = definition.succeed_within_seconds === null ? "succeed_by" : "succeed_within_seconds";
  if (definition.succeed_by !== null && field !== "succeed_by")
    throw invalidField(field, text("Can't be combined with succeed_by.", "Нельзя сочетать с succeed_by."));
  if (hasDeadline(definition) && definition.when === "failed")
    throw invalidField(
      field,
      text(
        "It runs only after a failure, so every good day would count as late.",
        "Оно выполняется только после сбоя, поэтому каждый удачный день считался бы опозданием.",
      ),
    );
  if (hasDeadline(definition) && !hasTicks(definition) && definition.kind !== "after")
    throw invalidField(
      field,
      text(
        "A deadline counts from a tick, and this schedule has none.",
        "Срок отсчитывается от срабатывания, а у этого расписания их нет.",
      ),
    );
}

/** As a daily timing, so that a change of the clocks moves a deadline just as it moves a tick. */
const daily = ({ succeed_by, timezone }: Promised): Timing =>
  compile({ kind: "daily", preset: { time: succeed_by }, timezone }, { anchor: null });

export const deadlineOf = (promised: Promised, tick: number): number =>
  promised.succeed_within_seconds === null
    ? Number(daily(promised).next(tick))
    : tick + promised.succeed_within_seconds * 1000;

/** The latest tick whose deadline has come. A success counts for earlier ticks too, so only this one needs judging. */
export function latestTickPastDeadline(promised: Promised, timing: Timing, now: number): number | null {
  const { succeed_within_seconds: within } = promised;
  return timing.previous(within === null ? Number(daily(promised).previous(now + 1)) : now - within * 1000 + 1);
}

/** A tick that had no success by its deadline, and has had none since. */
export interface Lateness {
  schedule_id: number;
  due_at: number;
  deadline: number;
}

export function lateWords({ due_at, deadline }: Lateness, { timezone, run_on }: ScheduleDefinition): Text {
  const [due, by] = [zonedTime(timezone, due_at), zonedTime(timezone, deadline)];
  if (run_on === "each")
    return text(
      `The tick at ${due} had not succeeded on every instance by ${by}.`,
      `Срабатывание ${due} завершилось успешно до ${by} не на всех экземплярах.`,
    );
  return text(`The tick at ${due} had not succeeded by ${by}.`, `Срабатывание ${due} не завершилось успешно до ${by}.`);
}

export function slowWords(run_id: number, running_ms: number, limit_ms: number): Text {
  const [running, limit] = [lasting(running_ms), lasting(limit_ms)];
  return text(
    `Run #${run_id} has been going for ${running.en}, and counts as slow after ${limit.en}. It has not been stopped.`,
    `Запуск #${run_id} идёт уже ${running.ru}, а медленным считается после ${limit.ru}. Он не остановлен.`,
  );
}
