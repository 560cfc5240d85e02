import { z } from "zod";
import { text } from "../../language/text.ts";
import { hasTicks } from "../../timing/index.ts";
import { invalidField } from "../errors.ts";
import { shortText } from "../fields.ts";
import { WHENS } from "../schedules/defaults.ts";
import type { ScheduleDefinition } from "../schedules/schedule.ts";
import { MAX_NEEDS, MAX_UPSTREAM } from "./graph.ts";

/** One key may stand for a list of one. */
const keys = (most: number) =>
  z.preprocess(
    (value: string | string[]) => (typeof value === "string" ? [value] : value),
    z.array(shortText).max(most),
  );

export const flowFields = z.strictObject({
  after: keys(MAX_UPSTREAM).optional().describe("Instead of a timing: the keys of the schedules that it follows"),
  when: z.enum(WHENS).optional().describe("How the schedules in `after` must end; default succeeded"),
  needs: keys(MAX_NEEDS).optional().describe("Each tick waits until these have succeeded for their latest tick"),
});

/** The checks that take no other schedule. */
export function checkFlowFields(definition: ScheduleDefinition): void {
  const { kind, after, when, needs, run_on, run_on_create } = definition;
  const refuse = (field: string, en: string, ru: string): never => {
    throw invalidField(field, text(en, ru));
  };
  if (kind === "after" && after.length === 0)
    refuse("after", "Name a schedule to follow, or give a timing.", "Укажите, за кем следовать, или задайте время.");
  if (kind !== "after" && after.length > 0)
    refuse(
      "after",
      "A follower has no timing of its own. To make ticks wait for another schedule, use needs.",
      "У последователя нет своего времени. Чтобы срабатывания ждали другое расписание, используйте needs.",
    );
  if (kind !== "after" && when !== "succeeded")
    refuse("when", "Applies only with after.", "Действует только вместе с after.");
  if (kind === "after" && run_on_create)
    refuse("run_on_create", "Can't be combined with after.", "Нельзя сочетать с after.");
  if (run_on === "each" && after.length + needs.length > 0)
    refuse("run_on", "Can't be combined with after or needs.", "Нельзя сочетать с after и needs.");
  if (needs.length > 0 && !hasTicks(definition))
    refuse(
      "needs",
      "Only ticks can wait, and this schedule has none. Give it a timing such as cron.",
      "Ждать могут только срабатывания, а у этого расписания их нет. Задайте время, например cron.",
    );
  for (const field of ["after", "needs"] as const) {
    const seen = new Set<string>();
    const twice = definition[field].find((key) => seen.size === seen.add(key).size);
    if (twice) refuse(field, `"${twice}" is named twice.`, `«${twice}» указано дважды.`);
  }
}
