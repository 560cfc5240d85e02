import { z } from "zod";
import type { Cluster } from "../../engine/cluster/cluster.ts";
import { lackOfKey } from "../../engine/triggers/webhooks.ts";
import { authorize, can, EVERYTHING, INSTALLATION, SOMEWHERE } from "../../model/access/access.ts";
import { ownName } from "../../model/access/teams.ts";
import { schedulePlacement } from "../../model/cluster/placement.ts";
import { instant, isoOrNull } from "../../model/fields.ts";
import { pluck } from "../../model/lists.ts";
import type { Reference } from "../../model/requests.ts";
import { isBlocking } from "../../model/runs/breaker.ts";
import { isOfTick } from "../../model/runs/outcome.ts";
import { hasEnded, type Run } from "../../model/runs/run.ts";
import type { Change } from "../../model/schedules/change.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { connectionUsedBy } from "../../model/scripts/script.ts";
import type { Cursor } from "../../model/ticks/cursor.ts";
import { usableTiming } from "../../model/ticks/plan.ts";
import { validate } from "../../model/validate.ts";
import { type WhyQuery, type WhyView, whyQuery } from "../../model/views/why.ts";
import { landedTick } from "../../model/why/day-off.ts";
import { modeAt } from "../../model/why/eras.ts";
import { whyNow } from "../../model/why/now.ts";
import type { Present } from "../../model/why/present.ts";
import { type Moment, type Past, subjectOf, whyThen } from "../../model/why/then.ts";
import { latenessOf } from "../../store/alerts/deadlines.ts";
import { failuresOf } from "../../store/alerts/failures.ts";
import { getMisses } from "../../store/alerts/misses.ts";
import { countByLane } from "../../store/cluster/attempts.ts";
import type { Db } from "../../store/db.ts";
import { queueDepth } from "../../store/insight/counts.ts";
import { eventOfTick, passedIn, refusalOf, stoppingChange } from "../../store/insight/why.ts";
import { listBreakers } from "../../store/runs/breakers.ts";
import { getRuns, lastRunIds, recentRuns } from "../../store/runs/history.ts";
import { listRuns, unfinishedRuns } from "../../store/runs/list.ts";
import { prunedBefore } from "../../store/runs/prune.ts";
import { erasOf } from "../../store/schedules/eras.ts";
import { getCursors } from "../../store/ticks/cursors.ts";
import { formatLocal, fromLocal, offsetAt } from "../../timing/index.ts";
import { scriptsBehind } from "../access/guards.ts";
import type { Context } from "../context.ts";
import { scheduleAt } from "../find.ts";
import { withUpstream } from "../flows/why.ts";
import { ableInstances, usageFor, withOwnNews } from "../runs/waiting.ts";
import { missingScriptWarning } from "../scripts/missing.ts";
import { triggersOf } from "../triggers/views.ts";

const PAGE = 500;
/** How many unfinished runs of each status are read. No overlap policy counts more than this. */
const MOST_UNFINISHED = 1000;
const LOCAL = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?$/;
const instantQuery = z.object({ at: instant });

/** Why a schedule is or is not running now or, with `at`, what became of that instant. */
export async function explainSchedule(context: Context, reference: Reference, query: WhyQuery = {}): Promise<WhyView> {
  const { cluster, language } = context;
  authorize(context.actor, "view", SOMEWHERE);
  const { at } = validate(whyQuery, query);
  const schedule = await scheduleAt(cluster.store, reference, context.actor, "view");
  const { timezone } = schedule.definition;
  // With a timing that can't be computed, that is the only answer for any time.
  const moment = at === undefined || !usableTiming(schedule) ? null : momentOf(at, timezone);
  // The cursor is read before the runs, so a tick that is planned meanwhile is found in one or the other.
  const present = await presentOf(context, schedule, moment?.from);
  const past = moment && (await pastOf(cluster.store, schedule, moment));
  const reasons = await withUpstream(context, past ? whyThen(past, present) : whyNow(present), present, past);
  return {
    reasons: reasons.map(({ code, text, run_id = null, due_at }) => ({
      code,
      message: text[language],
      run_id,
      due_at: isoOrNull(due_at),
    })),
    at: isoOrNull(moment?.from),
    timezone,
  };
}

function momentOf(given: string, zone: string): Moment {
  const local = LOCAL.test(given);
  const { at } = validate(instantQuery, { at: local ? `${given.replace(" ", "T")}Z` : given });
  const from = Math.floor((local ? fromLocal(zone, at) : at) / 1000) * 1000;
  const skipped = local && from + offsetAt(zone, from) !== at ? formatLocal("UTC", at).slice(0, 16) : undefined;
  return { from, to: from + (from % 60_000 === 0 ? 60_000 : 1000), skipped };
}

async function presentOf(context: Context, schedule: Schedule, asked_at?: number): Promise<Present> {
  const { cluster, actor } = context;
  const { store, catalog, outage } = cluster;
  const { id, definition } = schedule;
  await catalog.refreshLeases();
  const cursors = await getCursors(store, [id]);
  const live = await unfinishedRuns(store, id, MOST_UNFINISHED);
  const last = await lastRunIds(store, [id]);
  const now = store.clock.now();
  const targets = targetsOf(cluster, definition, live);
  return {
    ...(await triggersOf(context, schedule)),
    keyless: await lackOfKey(cluster, schedule),
    schedule,
    cursor: cursors.get(id) as Cursor,
    now,
    freezes: await catalog.freezesFrom(asked_at ?? now),
    backoffs: catalog.backoffs,
    stopped_by: await stoppedBy(store, schedule, now, Number.MAX_SAFE_INTEGER),
    live,
    last: [...(await getRuns(store, [...last.values()])).values()][0],
    newest: cursors.get(id)?.next_at === null ? (await recentRuns(store, [id], 1))[0] : undefined,
    failed: [...(await getRuns(store, pluck(await failuresOf(store, [id]), "run_id"))).values()].find(hasEnded),
    missing: missingScriptWarning(catalog, definition),
    miss: (await getMisses(store, [id])).get(id),
    late: await latenessOf(store, id),
    queue_depth: live.some((run) => run.ready_at !== null) ? await queueDepth(store) : 0,
    sees_all: can(actor, "view", INSTALLATION),
    script: catalog.summary(definition.script_id),
    usage: (await usageFor(context, live)).get(definition.script_id),
    leases: withOwnNews(context, catalog.leases),
    lackOf: ({ token }) =>
      catalog.missing(definition.script_id, catalog.offers.get(token), schedulePlacement(schedule)),
    ticks_running: new Map([...(await countByLane(store))].map(([token, { ticks }]) => [token, ticks])),
    eligible: ableInstances(context, definition.script_id, schedulePlacement(schedule)),
    // The cause names the database's path, or its host and user.
    outage: outage ? { cause: can(actor, "admin", INSTALLATION) ? outage.text : null } : undefined,
    breaker: (await listBreakers(store)).find((each) => isBlocking(each, now) && targets.has(each.target)),
    may_read_scripts: can(actor, "inspect", INSTALLATION),
  };
}

/** The targets that hold these runs, and those that the script names outright. */
function targetsOf({ catalog }: Cluster, { script_id, team }: Schedule["definition"], live: Run[]): Set<string | null> {
  const named = [...scriptsBehind(catalog, script_id)].map((id) => {
    const [script, breaker] = [catalog.script(id), catalog.summary(id)?.breaker];
    if (breaker === false) return null;
    if (breaker?.key || !script) return breaker?.key ?? null;
    if (script.type !== "http") return script.type === "sql" ? connectionUsedBy(script) : null;
    return URL.canParse(script.url) ? new URL(script.url).origin : null;
  });
  return new Set([
    ...named.map((name) => name && ownName(team, name)),
    ...live.map(({ hold }) => (hold?.kind === "breaker" ? hold.name : null)),
  ]);
}

async function stoppedBy(db: Db, schedule: Schedule, at: number, before: number): Promise<Change | undefined> {
  const mode = modeAt(schedule, at);
  return mode === "active" ? undefined : stoppingChange(db, schedule.id, mode, before);
}

async function pastOf(db: Db, current: Schedule, moment: Moment): Promise<Past> {
  const { id } = current;
  const { items } = await listRuns(
    db,
    { scope: EVERYTHING, schedule_id: id, since: moment.from, until: moment.to },
    { limit: PAGE },
  );
  const eras = await erasOf(db, current, moment);
  const { at, schedule = current, ticks } = subjectOf({ ...moment, eras });
  const missed = ticks ? await eventOfTick(db, id, "missed", at) : undefined;
  return {
    ...moment,
    passed: await passedIn(db, id, moment.from, moment.to),
    stranded: ticks ? undefined : await strandedAt(db, current, moment),
    eras,
    runs: items.reverse(),
    missed,
    late: await lateAt(db, id, ticks ? at : items.find(isOfTick)?.due_at),
    refused: missed && (await refusalOf(db, id, missed.due_at ?? at)),
    stopped_by: await stoppedBy(db, schedule, at, at),
    pruned_before: await prunedBefore(db),
  };
}

/** The miss of a tick that a change of calendar put in the past, if the moment is where it landed or where it was. */
async function strandedAt(db: Db, current: Schedule, { from, to }: Moment): Promise<Past["stranded"]> {
  // A later edit makes the schedule forget where its ticks were moved, but the miss still names that instant.
  const named = await eventOfTick(db, current.id, "missed", from);
  if (named?.reason === "calendar" && (named.due_at === from || named.until === from))
    return { tick: from, at: named.at };
  const tick = landedTick(current, from, to);
  const landed = tick === null ? undefined : await eventOfTick(db, current.id, "missed", tick);
  return tick !== null && landed?.reason === "calendar" ? { tick, at: landed.at } : undefined;
}

async function lateAt(db: Db, id: number, tick: number | undefined): Promise<Past["late"]> {
  return tick === undefined ? undefined : eventOfTick(db, id, "late", tick);
}
