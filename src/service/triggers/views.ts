import { refusingWebhooks } from "../../engine/triggers/webhooks.ts";
import type { Text } from "../../language/text.ts";
import type { Scope } from "../../model/access/access.ts";
import { schedulePlacement } from "../../model/cluster/placement.ts";
import { iso } from "../../model/fields.ts";
import { pluck } from "../../model/lists.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { lastCheckWords, NO_CHECKER, readLine } from "../../model/triggers/check.ts";
import type { LastCheck } from "../../model/triggers/terms.ts";
import type { RunView } from "../../model/views/runs.ts";
import type { ScheduleSnapshot } from "../../model/views/schedules.ts";
import { sentences } from "../../model/why/reason.ts";
import type { Triggers } from "../../model/why/triggers.ts";
import type { Some } from "../../store/insight/overview.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import { brokenChecks, getChecks } from "../../store/triggers/checks.ts";
import { turnedAwayOf } from "../../store/triggers/webhooks.ts";
import type { Context } from "../context.ts";
import { COUNTED, type Item } from "../insight/items.ts";
import { ableInstances } from "../runs/waiting.ts";
import { missingScriptWarning } from "../scripts/missing.ts";

/** A schedule that has neither a webhook nor a check costs no query. */
export async function triggersOf(context: Context, schedule: Schedule): Promise<Triggers> {
  const { id, definition } = schedule;
  const { store } = context.cluster;
  if (definition.kind === "webhook") return { turned_away: await turnedAwayOf(store, id) };
  const check = definition.wait_for ? (await getChecks(store, [id])).get(id) : undefined;
  return check ? { check: { ...check, untaken: untaken(context, schedule, check.line) } } : {};
}

const hasTaker = (context: Context, line: string): boolean => ableInstances(context, ...readLine(line)).length > 0;

/** Why nothing makes a schedule's checks. If nothing could run its job either, that is said elsewhere. */
function untaken(context: Context, schedule: Schedule, line: string): Text | null {
  const { script_id, wait_for, team } = schedule.definition;
  if (hasTaker(context, line) || ableInstances(context, script_id, schedulePlacement(schedule)).length === 0)
    return null;
  return sentences(
    NO_CHECKER,
    wait_for?.script_id ? missingScriptWarning(context.cluster.catalog, { script_id: wait_for.script_id, team }) : null,
  );
}

export const viewCheck = ({ language }: Context, last: LastCheck | undefined): Pick<RunView, "last_check"> =>
  last ? { last_check: { at: iso(last.at), status: last.status, said: last.said[language] } } : {};

export async function viewTriggers(
  context: Context,
  schedule: Schedule,
): Promise<Pick<ScheduleSnapshot, "turned_away" | "last_check">> {
  const { turned_away, check } = await triggersOf(context, schedule);
  if (!turned_away) return viewCheck(context, check?.last);
  return {
    turned_away: turned_away.map(({ at, words, ...rest }) => ({
      at: iso(at),
      ...rest,
      message: words[context.language],
    })),
  };
}

export async function webhooksRefusing({ cluster, scope }: Context & { scope: Scope }): Promise<Item[]> {
  const found = await refusingWebhooks(cluster, scope, COUNTED);
  return found.map(({ schedule, words }) => ({
    title: schedule.definition.name,
    schedule_id: schedule.id,
    text: words,
  }));
}

/** A check that no instance can make is as broken as one that fails. */
export async function checksBroken(context: Context & { scope: Scope }): Promise<Some<Item>> {
  const { store, catalog } = context.cluster;
  const lacking = catalog.check_lines.filter((line) => !hasTaker(context, line));
  const rows = catalog.check_lines.length > 0 ? await brokenChecks(store, context.scope, lacking, COUNTED) : [];
  const schedules = await getSchedules(store, pluck(rows, "schedule_id"));
  const items = rows.flatMap(({ schedule_id, line, last, broken_at: since }) => {
    const schedule = schedules.get(schedule_id);
    if (!schedule) return [];
    const { name: title, timezone } = schedule.definition;
    const words = untaken(context, schedule, line) ?? (since === null ? null : lastCheckWords(last, timezone));
    return words ? { title, schedule_id, since, text: words } : [];
  });
  return { items, total: items.length };
}
