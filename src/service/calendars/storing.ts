import { type CalendarEntry, storeCalendar } from "../../engine/calendars/dates.ts";
import type { Cluster } from "../../engine/cluster/cluster.ts";
import { text } from "../../language/text.ts";
import type { StoredCalendar } from "../../model/calendars/calendar.ts";
import { conflict } from "../../model/errors.ts";
import { diff } from "../../model/schedules/change.ts";
import { sha256 } from "../../model/sha256.ts";
import { countUsing, removeCalendar, someUsing } from "../../store/calendars/calendars.ts";
import type { Db, Tx } from "../../store/db.ts";
import { audit } from "../../store/schedules/changes.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";

// How calendars are stored and audited, for the API and for files alike. The caller has locked the definitions.

type Entry = Omit<CalendarEntry, "version">;

/** A file is named by a digest, because its text would drown the trail. */
export const auditedCalendar = (calendar?: Pick<Entry, "definition" | "owner">): object => ({
  ...calendar?.definition,
  files: calendar?.definition.files?.map(({ name, content }) => `${name} (${sha256(content).slice(0, 8)})`),
  owner: calendar?.owner,
});

/** Null deletes it. An unchanged calendar is left alone. */
export async function changeCalendar(
  cluster: Cluster,
  tx: Tx,
  actor: string,
  was: StoredCalendar | undefined,
  after: Entry | null,
): Promise<void> {
  const fields = diff(auditedCalendar(was), auditedCalendar(after ?? undefined));
  const id = after?.id ?? String(was?.id);
  if (was && after && fields.length === 0 && was.source === after.source) return;
  if (after) await storeCalendar(tx, actor, { ...after, version: (was?.version ?? 0) + 1 });
  else await removeCalendar(tx, id);
  const action = !after ? "delete" : was ? "edit" : "create";
  await audit(tx, [{ entity: "calendar", entity_id: id, actor, action, fields }]);
  cluster.catalog.touch(tx);
}

export async function refuseIfInUse(db: Db, id: string): Promise<void> {
  const [first] = (await getSchedules(db, await someUsing(db, id, 1))).values();
  if (!first) return;
  const [count, { name }] = [await countUsing(db, id), first.definition];
  throw conflict(
    "in_use",
    text(
      `The calendar "${id}" is used by schedules (${count}), such as "${name}". Change them first.`,
      `Календарь «${id}» указан в расписаниях (${count}), например в «${name}». Сначала измените их.`,
    ),
  );
}
