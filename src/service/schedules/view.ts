import type { Catalog } from "../../engine/cluster/catalog.ts";
import { hostsFor } from "../../engine/runs/each.ts";
import { secretNamesOfScript } from "../../engine/secrets/params.ts";
import { text } from "../../language/text.ts";
import { can, INSTALLATION } from "../../model/access/access.ts";
import { noAgentOf } from "../../model/access/teams.ts";
import { runsOutSoon } from "../../model/calendars/knowledge.ts";
import { fits, type Placement, placementOf, schedulePlacement } from "../../model/cluster/placement.ts";
import { iso, isoOrNull } from "../../model/fields.ts";
import { freezeNotes, nextToRun, thawed } from "../../model/freezes/ahead.ts";
import { frozenAt, type StoredFreeze } from "../../model/freezes/freeze.ts";
import { groupBy, indexBy, pluck } from "../../model/lists.ts";
import { dedicatedWarning, viewHost } from "../../model/runs/each.ts";
import type { Run } from "../../model/runs/run.ts";
import { unshared } from "../../model/schedules/defaults.ts";
import { formOf } from "../../model/schedules/inputs.ts";
import {
  COMMAND_FIELDS,
  isTicking,
  modeOf,
  type Schedule,
  type ScheduleDefinition,
} from "../../model/schedules/schedule.ts";
import { hideInCheck, hideParams } from "../../model/secrets/params.ts";
import { moveWarnings } from "../../model/ticks/moves.ts";
import { usableTiming } from "../../model/ticks/plan.ts";
import type { RunSummary } from "../../model/views/runs.ts";
import type { ScheduleSnapshot, ScheduleView } from "../../model/views/schedules.ts";
import { notOnAgents } from "../../model/why/instance.ts";
import { failuresOf } from "../../store/alerts/failures.ts";
import { listLeases } from "../../store/cluster/leases.ts";
import { getRuns, lastRunIds, recentRuns } from "../../store/runs/history.ts";
import { activeRunIds } from "../../store/runs/list.ts";
import { getCursors } from "../../store/ticks/cursors.ts";
import { describeTiming, startTime, timingWarnings } from "../../timing/index.ts";
import type { Context } from "../context.ts";
import { shownPingUrl } from "../external/pings.ts";
import { summarizeRun } from "../runs/view.ts";
import { usageFor, waitInQueue } from "../runs/waiting.ts";
import { missingScriptWarning } from "../scripts/missing.ts";
import { unfitParams } from "../scripts/unfit.ts";
import { viewTriggers } from "../triggers/views.ts";
import { shownWebhookUrl } from "../triggers/webhooks.ts";

const RECENT = 5;
const PREVIEW = 5;

/** Without `inspect`, what executes is left out. */
export function readable<T extends Partial<ScheduleDefinition>>({ actor }: Context, definition: T): T {
  if (can(actor, "inspect", { team: definition.team ?? null })) return definition;
  const { sql, ...preset } = definition.preset ?? {};
  const shown = { ...definition, preset };
  for (const field of COMMAND_FIELDS) delete shown[field];
  if (shown.wait_for) shown.wait_for = { ...shown.wait_for, command: undefined, cwd: undefined };
  return shown;
}

/** A secret param is never given back, whatever the reader may do. */
export function withHiddenParams(catalog: Catalog, definition: ScheduleDefinition): ScheduleDefinition {
  const params = hideParams(definition.params, secretNamesOfScript(catalog, definition));
  const wait_for = hideInCheck(definition.wait_for);
  return params === definition.params && wait_for === definition.wait_for
    ? definition
    : { ...definition, params, wait_for };
}

const HIDDEN_ERROR = text(
  'Reading the error needs the permission "inspect".',
  "Чтобы прочитать ошибку, нужно право «inspect».",
);

/** A database's error can quote the query. */
export const readableTimingError = ({ actor, language }: Context, error: string): string =>
  can(actor, "inspect", INSTALLATION) ? error : HIDDEN_ERROR[language];

export const isUnknownPlacement = (catalog: Catalog, placement: Placement): boolean =>
  placementOf(placement) !== null && !catalog.leases.some((lease) => fits(placement, lease));

/** A tick that has come may still be waiting for its jitter. */
function nextStart(schedule: Schedule, tick: number | null, active: Run | undefined, now: number): number | null {
  const { jitter_seconds } = schedule.definition;
  if (!jitter_seconds) return tick;
  if (active?.trigger === "schedule" && active.attempt === 0 && active.start_at > now) return active.start_at;
  const timing = usableTiming(schedule);
  return tick === null || !timing ? tick : startTime(timing, tick, jitter_seconds, schedule.uuid);
}

export async function viewSchedules(context: Context, schedules: Schedule[]): Promise<ScheduleView[]> {
  const { store, catalog } = context.cluster;
  const ids = schedules.map((schedule) => schedule.id);
  // Unfinished runs are read before history, so that one which ends meanwhile is not missed in both.
  const [active, cursors] = await Promise.all([activeRunIds(store, ids), getCursors(store, ids)]);
  const failed = indexBy(await failuresOf(store, ids), (failure) => failure.schedule_id);
  const [last, ended] = await Promise.all([lastRunIds(store, ids), recentRuns(store, ids, RECENT)]);
  const runs = new Map(ended.map((run) => [run.id, run]));
  const others = [...last.values(), ...active.values()].flatMap((id) => (runs.has(id) ? [] : id));
  for (const [id, run] of await getRuns(store, others)) runs.set(id, run);
  const recent = groupBy(ended, (run) => run.schedule_id);
  const usage = await usageFor(context, [...runs.values()]);

  const summary = (schedule: Schedule, id = 0): RunSummary | null => {
    const run = runs.get(id);
    return run ? summarizeRun(context, run, schedule, waitInQueue(context, run, schedule, usage)) : null;
  };
  return schedules.map((schedule) => {
    const { id, definition, state } = schedule;
    const active_run = summary(schedule, active.get(id));
    const next_at = nextToRun(schedule, cursors.get(id)?.next_at ?? null, catalog.freezes);
    return {
      id,
      uuid: schedule.uuid,
      version: schedule.version,
      ...unshared(readable(context, withHiddenParams(catalog, definition))),
      form: formOf(definition, catalog.summary(definition.script_id, definition.team)?.params),
      ...shownPingUrl(context, schedule),
      ...shownWebhookUrl(context, schedule),
      state: modeOf(schedule),
      pause: state.pause ? { ...state.pause, at: iso(state.pause.at), until: isoOrNull(state.pause.until) } : null,
      owner: schedule.owner,
      owned_via: schedule.owner === null ? null : (state.via ?? "serve"),
      source: state.source ?? null,
      anchor: isoOrNull(state.anchor),
      has_followers: state.has_followers ?? false,
      is_needed: state.is_needed ?? false,
      frozen_until: isoOrNull(frozenAt(catalog.freezes, schedule, store.clock.now())?.to_at),
      script_missing: catalog.missingEverywhere(definition.script_id, schedulePlacement(schedule)) !== null,
      pin_unknown: isUnknownPlacement(catalog, definition),
      timing_error: state.timing_error ? readableTimingError(context, state.timing_error) : null,
      description: describeTiming(definition)[context.language],
      next_at: isoOrNull(next_at),
      next_start_at: isoOrNull(nextStart(schedule, next_at, runs.get(active.get(id) ?? 0), store.clock.now())),
      failed_run_id: failed.get(id)?.run_id ?? null,
      last_run: summary(schedule, last.get(id)),
      active_run: active_run?.ended_at === null ? active_run : null,
      recent_runs: (recent.get(id) ?? []).slice(0, RECENT).map((run) => summarizeRun(context, run, schedule)),
      created_at: iso(schedule.created_at),
      updated_at: iso(schedule.updated_at),
      deleted_at: isoOrNull(schedule.deleted_at),
    };
  });
}

export function upcomingTicks(
  schedule: Pick<Schedule, "definition" | "state">,
  freezes: readonly StoredFreeze[],
  after: number,
  count = PREVIEW,
): string[] {
  const whole = usableTiming(schedule);
  if (!whole) return [];
  const timing = thawed(whole, freezes, schedule, after);
  const ticks: string[] = [];
  for (let tick = timing.next(after); tick !== null && ticks.length < count; tick = timing.next(tick))
    ticks.push(iso(tick));
  return ticks;
}

export async function snapshot(context: Context, schedule: Schedule): Promise<ScheduleSnapshot> {
  const { catalog, store } = context.cluster;
  const [view] = await viewSchedules(context, [schedule]);
  const now = store.clock.now();
  const { team, confined, wait_for, timezone: zone } = schedule.definition;
  const [timing, preview] = [usableTiming(schedule), upcomingTicks(schedule, catalog.freezes, now)];
  const until = preview.length < PREVIEW ? Number.POSITIVE_INFINITY : Date.parse(String(preview.at(-1)));
  const frozen =
    timing && isTicking(schedule) ? freezeNotes(timing, catalog.freezes, schedule, { from: now, until, zone }) : [];
  const wanted = { script_id: schedule.definition.script_id, placement: schedulePlacement(schedule) };
  const hosts =
    schedule.definition.run_on === "each" ? hostsFor(catalog, await listLeases(store), wanted, now) : undefined;
  const warnings = [
    dedicatedWarning(hosts ?? []) ?? [],
    missingScriptWarning(catalog, schedule.definition) ?? [],
    (wait_for?.script_id && missingScriptWarning(catalog, { script_id: wait_for.script_id, team })) || [],
    unfitParams(context, schedule.definition) ?? [],
    confined && team && isUnknownPlacement(catalog, schedule.definition)
      ? (notOnAgents(schedule.definition, team, catalog.leases) ?? noAgentOf(team))
      : [],
    timing ? timingWarnings(schedule.definition, now, schedule.state) : [],
    (schedule.state.days && runsOutSoon(schedule.state.days, now)) ?? [],
    moveWarnings(schedule, now),
    pluck(frozen, "text"),
  ];
  return {
    ...(view as ScheduleView),
    preview,
    warnings: warnings.flat().map((warning) => warning[context.language]),
    ...(hosts && { hosts: hosts.map((host) => viewHost(host, context.language)) }),
    ...(await viewTriggers(context, schedule)),
    server_time: iso(now),
  };
}
