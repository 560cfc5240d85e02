import type { Text } from "../../language/text.ts";
import { scopeOf } from "../../model/access/access.ts";
import { isInPlace } from "../../model/calendars/calendar.ts";
import { runsOutSoon } from "../../model/calendars/knowledge.ts";
import { calendarHeads, someUsing } from "../../store/calendars/calendars.ts";
import { getDates } from "../../store/calendars/dates.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import type { Context } from "../context.ts";

interface EndingCalendar {
  title: string;
  text: Text;
  schedule_id?: number;
}

/** The calendars in use that will soon be guessing. One that is written in place goes by a schedule that has it. */
export async function endingCalendars({ cluster: { store }, actor }: Context): Promise<EndingCalendar[]> {
  const found: EndingCalendar[] = [];
  for (const head of await calendarHeads(store)) {
    const days = await getDates(store, head.dates);
    const text = days && runsOutSoon(days, store.clock.now());
    if (!text) continue;
    const [user] = (await getSchedules(store, await someUsing(store, head.id, 1, scopeOf(actor, "view")))).values();
    if (!user) continue;
    found.push(
      isInPlace(head.id) ? { title: user.definition.name, text, schedule_id: user.id } : { title: head.id, text },
    );
  }
  return found;
}
