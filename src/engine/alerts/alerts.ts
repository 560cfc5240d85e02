// This folder raises alerts. This file hears what transactions do, and watch.ts finds the troubles that only show as
// time passes. sending.ts turns both into runs that deliver the messages.

import { ownName, teamOfName } from "../../model/access/teams.ts";
import { describeMiss, joinMiss, type Miss, missOfEvent, missOfRun } from "../../model/alerts/miss.ts";
import { follows, hostSubject, type SpellKind } from "../../model/alerts/spells.ts";
import { BREAKER_WORDS, INSTANCE_WORDS } from "../../model/alerts/words.ts";
import type { Lease } from "../../model/cluster/instance.ts";
import { pluck } from "../../model/lists.ts";
import type { Breaker } from "../../model/runs/breaker.ts";
import { isLostTick, isStoppedRetry, needsMending } from "../../model/runs/outcome.ts";
import type { Run } from "../../model/runs/run.ts";
import type { ScheduleEvent } from "../../model/schedules/event.ts";
import { isTicking, type Schedule } from "../../model/schedules/schedule.ts";
import { getMisses, putMisses } from "../../store/alerts/misses.ts";
import { deleteSpells, getSpells } from "../../store/alerts/spells.ts";
import type { Tx } from "../../store/db.ts";
import { getLiveRuns } from "../../store/runs/live.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { askings, awaitsApproval } from "./approvals.ts";
import { closingOf, closings } from "./closing.ts";
import type { AlertHooks } from "./hooks.ts";
import { releaseNextAlerts } from "./order.ts";
import { announce, type Happening } from "./sending.ts";

const EDIT_MS = 60_000;

const mayAlert = (run: Run): boolean => run.trigger !== "alert" && !run.detail.trial;
/** What a spell is about: the run's schedule or, for a job that has none, its script. */
export const subjectOf = (run: Run): string => String(run.schedule_id ?? ownName(run.team, `script:${run.script_id}`));

/** Each instance of a `run_on: each` schedule fails and recovers by itself. */
const failingOf = (run: Run): string => (run.detail.each ? hostSubject(run.schedule_id, run.instance) : subjectOf(run));

/** Hears of what transactions do, and adds the alerts that follow to the same commit. It also keeps the list of missed ticks. */
export class Alerts implements AlertHooks {
  private readonly cluster: Cluster;

  constructor(cluster: Cluster) {
    this.cluster = cluster;
  }

  follows(kind: SpellKind): boolean {
    return this.cluster.catalog.rules.some(({ rule }) => follows(rule, kind));
  }

  runsWait(tx: Tx, runs: Run[]): void {
    const asking = runs.filter(awaitsApproval);
    if (asking.length > 0 && this.follows("approval")) this.raise(tx, () => askings(this.cluster, tx, asking));
  }

  runsEnded(tx: Tx, ended: Run[]): void {
    const [delivered, expired] = [ended.filter((run) => run.trigger === "alert"), ended.filter(isLostTick)];
    if (expired.length > 0) {
      const misses = expired.map(missOfRun);
      tx.beforeCommit(async () => putMisses(tx, await inStretches(tx, misses)));
      this.missed(tx, misses);
    }
    if (delivered.length > 0) tx.beforeCommit(() => releaseNextAlerts(this.cluster, tx, pluck(delivered, "id")));
    const kinds = (["failed", "missed"] as const).filter((kind) => this.follows(kind));
    const runs =
      kinds.length === 0 ? [] : ended.filter((run) => run.attempt > 0 && mayAlert(run) && !isStoppedRetry(run));
    if (runs.length === 0) return;
    this.raise(tx, async () => {
      // Most runs succeed and have no spell to end. One read shows that, and spares them the lock.
      const open = await getSpells(tx, kinds, [...new Set([...runs.map(subjectOf), ...runs.map(failingOf)])]);
      const failed = kinds.includes("failed") ? runs.filter(needsMending) : [];
      const subjectsOf = (kind: SpellKind) => open.filter((spell) => spell.kind === kind);
      const failing = new Set([...failed.map(failingOf), ...subjectsOf("failed").map((spell) => spell.subject)]);
      const missing = new Map(subjectsOf("missed").map((spell) => [spell.subject, spell.since]));
      const telling = runs.filter((run) => failing.has(failingOf(run)) || missing.has(subjectOf(run)));
      const schedules = await getSchedules(tx, pluck(telling, "schedule_id"));
      return telling.flatMap((run) => {
        const schedule = schedules.get(run.schedule_id ?? 0);
        const about = { subject: subjectOf(run), name: schedule?.definition.name ?? run.script_id, schedule, run };
        const news: Happening[] = [];
        if (failing.has(failingOf(run)) && (needsMending(run) || run.status === "success"))
          news.push({
            ...about,
            subject: failingOf(run),
            name: run.detail.each ? `${about.name} (${run.instance})` : about.name,
            spell: "failed",
            ended: !needsMending(run),
          });
        if (run.trigger === "schedule" && run.due_at > (missing.get(about.subject) ?? Number.POSITIVE_INFINITY))
          news.push({ ...about, spell: "missed", ended: true });
        return news;
      });
    });
  }

  eventsSaved(tx: Tx, events: ScheduleEvent[]): void {
    const misses = events.flatMap(missOfEvent);
    if (misses.length === 0) return;
    tx.beforeCommit(() => putMisses(tx, misses));
    this.missed(tx, misses);
  }

  private missed(tx: Tx, misses: Miss[]): void {
    if (!this.follows("missed")) return;
    // A tick that was missed because it fell at the very moment of an edit raises no alert: the person who made the
    // edit is present.
    const news = misses.filter(({ reason, due_at }) => reason !== "changed" || due_at < tx.now - EDIT_MS);
    this.raise(tx, async () => {
      const schedules = await getSchedules(tx, pluck(news, "schedule_id"));
      return news.flatMap((miss): Happening | Happening[] => {
        const schedule = schedules.get(miss.schedule_id);
        if (!schedule || !isTicking(schedule)) return [];
        const details = describeMiss(miss, schedule.definition.timezone);
        return { ...aboutSchedule(schedule), spell: "missed", ended: false, since: miss.due_at, details };
      });
    });
  }

  /**
   * If only alerts or trials have met an open breaker, nobody is told. The alert comes when an ordinary run meets it.
   */
  breakerCalled(tx: Tx, before: Breaker, { target, opened_at }: Breaker, run_id: number): void {
    if ((before.opened_at === null && opened_at === null) || !this.follows("breaker_open")) return;
    const news = {
      spell: "breaker_open",
      team: teamOfName(target),
      subject: target,
      name: target,
      details: BREAKER_WORDS,
    } as const;
    this.raise(tx, async () => {
      if (opened_at === null) return [{ ...news, ended: true }];
      return (await getLiveRuns(tx, [run_id]))
        .filter(mayAlert)
        .map(() => ({ ...news, ended: false, since: opened_at }));
    });
  }

  instanceLost(tx: Tx, { name, team, seen_at }: Lease): void {
    if (this.follows("instance_lost"))
      this.raise(tx, async () => [
        { spell: "instance_lost", ended: false, team, subject: name, name, since: seen_at, details: INSTANCE_WORDS },
      ]);
  }

  schedulesChanged(tx: Tx, changes: { was?: Schedule; schedule: Schedule }[]): void {
    const ending = changes.flatMap(({ was, schedule }) => (was ? (closingOf(was, schedule) ?? []) : []));
    if (ending.length === 0) return;
    tx.beforeCommit(() =>
      deleteSpells(
        tx,
        ["refused"],
        ending.map(({ schedule }) => String(schedule.id)),
      ),
    );
    this.raise(tx, () => closings(tx, ending));
  }

  private raise(tx: Tx, gather: () => Promise<Happening[]>): void {
    tx.beforeCommit(async () => announce(this.cluster, tx, await gather()));
  }
}

/** Each schedule's latest stretch of lost ticks, now that these have been lost one by one. */
async function inStretches(tx: Tx, misses: Miss[]): Promise<Miss[]> {
  const ids = [...new Set(pluck(misses, "schedule_id"))];
  const [latest, schedules] = await Promise.all([getMisses(tx, ids), getSchedules(tx, ids)]);
  for (const miss of misses.toSorted((a, b) => a.due_at - b.due_at)) {
    const [before, schedule] = [latest.get(miss.schedule_id), schedules.get(miss.schedule_id)];
    if (!before || before.last_due_at < miss.due_at) latest.set(miss.schedule_id, joinMiss(before, miss, schedule));
  }
  return [...latest.values()];
}

export const aboutSchedule = (schedule: Schedule): Pick<Happening, "subject" | "name" | "schedule"> => ({
  subject: String(schedule.id),
  name: schedule.definition.name,
  schedule,
});
