import { text } from "../../language/text.ts";
import { displacedTick } from "../../timing/index.ts";
import type { Schedule } from "../schedules/schedule.ts";
import { timingStateOf } from "../ticks/plan.ts";
import { shortTime } from "../time-words.ts";
import type { Reason } from "./reason.ts";

/** The answer for a time at which the schedule, as it then was, would have ticked but for a day off. */
export function dayOff(schedule: Schedule, from: number, to: number): Reason | null {
  const { definition } = schedule;
  const displaced = displacedTick(definition, timingStateOf(schedule), from, to);
  if (!displaced) return null;
  const { at, name, moved_to } = displaced;
  const time = shortTime(definition.timezone, at);
  const { calendar } = definition;
  const by =
    typeof calendar === "string" ? text(` in the calendar "${calendar}"`, ` в календаре «${calendar}»`) : text("", "");
  const target = moved_to === null ? null : shortTime(definition.timezone, moved_to);
  const effect = target
    ? text(`its tick is moved to ${target}`, `срабатывание перенесено на ${target}`)
    : text("there is no tick then", "срабатывания нет");
  const words = text(
    `${time} is not on a working day${by.en} (${name.en}), so ${effect.en}.`,
    `${time} приходится на нерабочий день${by.ru} (${name.ru}), поэтому ${effect.ru}.`,
  );
  return { code: "day_off", text: words, due_at: moved_to ?? undefined };
}
