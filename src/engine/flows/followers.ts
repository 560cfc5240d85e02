import { SCHEDULER } from "../../model/access/access.ts";
import {
  concerns,
  flowOf,
  followingAgain,
  hasLeft,
  isOpen,
  isSkippedForUpstream,
  judge,
  type Member,
  moveFor,
  type Standing,
  type Verdict,
} from "../../model/flows/follow.ts";
import { frozenAt } from "../../model/freezes/freeze.ts";
import { indexBy, partition, pluck } from "../../model/lists.ts";
import type { RunDetail } from "../../model/runs/detail.ts";
import { following } from "../../model/runs/following.ts";
import { cancel, release, skip } from "../../model/runs/lifecycle.ts";
import { hasEnded, type Run } from "../../model/runs/run.ts";
import { isTicking, modeOf, type Schedule } from "../../model/schedules/schedule.ts";
import { runOf } from "../../model/ticks/plan.ts";
import type { Tx } from "../../store/db.ts";
import { endedStandings, getMembers, idOf, memberId, ownStandings, updateMembers } from "../../store/flows/members.ts";
import { insertNews } from "../../store/flows/news.ts";
import { getRuns, lockEndedRuns, reviveRun, updateEndedDetails } from "../../store/runs/history.ts";
import { lockRuns } from "../../store/runs/live.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { admit } from "../runs/admission.ts";
import { saveRuns } from "../runs/save.ts";

/** A member whose run has ended. */
export interface Ended {
  run: Run;
  member: Member;
}

/** A follower that has been judged. */
export interface Turn {
  member: Member;
  verdict: Verdict;
  move: ReturnType<typeof moveFor>;
  /** The run whose end brought it about. */
  cause: Run;
  /** The ids of the runs that its `after` have in the flow. */
  upstream: number[];
}

/** Call under the flows' locks. */
export async function judgeFollowers(tx: Tx, ended: Ended[]): Promise<Turn[]> {
  const told = ended.flatMap(({ run, member }) =>
    member.place.followers.map((follower) => ({ id: memberId(member.flow_id, follower), cause: run })),
  );
  const followers = await getMembers(tx, pluck(told, "id"));
  const own = await ownStandings(
    tx,
    [...followers.values()].flatMap((member) => member.run_id ?? []),
  );
  const causes = new Map<Member, Run>();
  for (const { id, cause } of told) {
    const member = followers.get(id);
    if (member && isOpen(member, own.get(member.run_id)) && concerns(member, cause)) causes.set(member, cause);
  }

  const above = [...causes.keys()].flatMap(({ flow_id, place }) => place.after.map((id) => memberId(flow_id, id)));
  const known = indexBy(pluck(ended, "member"), idOf);
  for (const [id, member] of await getMembers(
    tx,
    above.filter((id) => !known.has(id)),
  ))
    known.set(id, member);
  const standings = await endedStandings(
    tx,
    [...known.values()].flatMap((member) => member.run_id ?? []),
  );
  return [...causes].map(([member, cause]) => {
    const runIdOf = (id: number): number | null => known.get(memberId(member.flow_id, id))?.run_id ?? null;
    const verdict = judge(member.place, (id): Standing => standings.get(runIdOf(id)));
    const upstream = member.place.after.flatMap((id) => runIdOf(id) ?? []);
    return { member, verdict, move: moveFor(verdict, own.get(member.run_id)), cause, upstream };
  });
}

/** `locked` has the schedule of each turn that has a move. */
export async function moveFollowers(cluster: Cluster, tx: Tx, turns: Turn[], locked: Schedule[]): Promise<void> {
  const schedules = indexBy(locked, (schedule) => schedule.id);
  const scheduleOf = ({ member }: Turn): Schedule => schedules.get(member.schedule_id) as Schedule;

  // `admit` needs the new runs of one schedule to be next to each other, oldest first.
  const adding = turns.filter((turn) => turn.move === "add");
  adding.sort((a, b) => a.member.schedule_id - b.member.schedule_id || a.cause.due_at - b.cause.due_at);
  const arrivals = adding.map((turn) => {
    const schedule = scheduleOf(turn);
    const run = followerRun(turn.member, schedule, turn.cause, tx.now);
    return { schedule, run: byVerdict(cluster, run, turn, schedule, tx.now) };
  });
  const [skipped, starting] = partition(arrivals, ({ run }) => run.status === "skipped");
  const started = starting.length > 0 ? await admit(cluster, tx, starting) : [];
  const stored = [...started, ...(await addEnded(cluster, tx, pluck(skipped, "run")))];
  // One arrival may have become several runs, as with `run_on: each`. The first of them stands for its member.
  const runs = indexBy(stored.toReversed(), (run) => memberId(Number(flowOf(run)), run.schedule_id));
  await updateMembers(
    tx,
    turns.map((turn) => ({
      ...turn.member,
      run_id: runs.get(idOf(turn.member))?.id ?? turn.member.run_id,
      watched: turn.verdict.watched,
    })),
  );

  await releaseHeld(cluster, tx, turns, scheduleOf);

  const again = indexBy(
    turns.filter(({ move }) => move === "revive" || move === "blame"),
    (turn) => Number(turn.member.run_id),
  );
  if (again.size === 0) return;
  // A person may have retried one since it was judged.
  const still = (await lockEndedRuns(tx, [...again.keys()])).filter(isSkippedForUpstream);
  const [reviving, blaming] = partition(
    still.map((run) => {
      const turn = again.get(run.id) as Turn;
      return byVerdict(cluster, afresh(run, turn, scheduleOf(turn), tx.now), turn, scheduleOf(turn), tx.now);
    }),
    (run) => !hasEnded(run),
  );
  await Promise.all(reviving.map((run) => reviveRun(tx, run.id)));
  await saveRuns(cluster, tx, { changed: reviving });
  await updateEndedDetails(tx, blaming);
  await insertNews(
    tx,
    blaming.filter(({ detail }) => detail.leads),
  );
  tx.afterCommit(() => cluster.hint("flows"));
}

/** Lets the runs go, or skips them, that have waited for their flow to run again. */
async function releaseHeld(
  cluster: Cluster,
  tx: Tx,
  turns: Turn[],
  scheduleOf: (turn: Turn) => Schedule,
): Promise<void> {
  const byRun = indexBy(
    turns.filter(({ move }) => move === "release"),
    (turn) => Number(turn.member.run_id),
  );
  if (byRun.size === 0) return;
  // A person may have cancelled one since it was judged.
  const held = (await lockRuns(tx, [...byRun.keys()])).filter((run) => run.hold?.kind === "flow");
  const above = await getRuns(tx, [...new Set([...byRun.values()].flatMap((turn) => turn.upstream))]);
  const changed = held.map((run) => {
    const turn = byRun.get(run.id) as Turn;
    if (turn.member.cancelled) return cancel(run, String(run.detail.requested_by), tx.now);
    // It waited for a retry that was called off, as by a rejection. That run has its old result again, and no new one.
    const off = turn.upstream
      .map((id) => above.get(id)?.detail)
      .find((each) => Number(each?.called_off_at) >= run.start_at);
    const before = run.detail.had?.status;
    if (off && (turn.verdict.action === "start" || before === "cancelled"))
      return cancel(run, off.cancelled_by ?? SCHEDULER, tx.now);
    // A run that is skipped as it was before has no new result either, and its own followers must know that.
    const detail = off && before === "skipped" ? { ...run.detail, called_off_at: tx.now } : run.detail;
    return byVerdict(cluster, release({ ...run, detail }, tx.now), turn, scheduleOf(turn), tx.now);
  });
  await saveRuns(cluster, tx, { changed });
}

/** A member's new run, queued. `cause` is any run of its flow. */
export function followerRun({ flow_id, origin, place }: Member, schedule: Schedule, cause: Run, now: number): Run {
  const detail: RunDetail = {
    flow: { id: flow_id, trigger: origin },
    leads: place.followers.length > 0 || undefined,
    in_bulk: cause.detail.in_bulk,
  };
  return runOf(schedule, { trigger: "after", due_at: cause.due_at, start_at: now, detail }, now);
}

/** Stores new runs that have ended without starting. No overlap policy has a say in that. */
export async function addEnded(cluster: Cluster, tx: Tx, runs: Run[]): Promise<Run[]> {
  if (runs.length === 0) return [];
  const ids = await tx.dialect.nextIds(tx, "run", runs.length);
  const added = runs.map((run, index) => ({ ...run, id: Number(ids[index]) }));
  await saveRuns(cluster, tx, { added });
  return added;
}

/** Gives a queued run as it is if the verdict lets it start, and otherwise skips it. */
function byVerdict(
  { catalog }: Cluster,
  queued: Run,
  { member, verdict, upstream }: Turn,
  schedule: Schedule,
  now: number,
): Run {
  const run = { ...queued, detail: { ...queued.detail, awaits: undefined, upstream } };
  if (verdict.action === "skip") return skip(run, "upstream", now, verdict.fault);
  if (hasLeft(member, schedule)) return skip(run, "inactive", now);
  if (!isTicking(schedule)) return skip(run, modeOf(schedule) === "paused" ? "paused" : "inactive", now);
  return frozenAt(catalog.freezes, schedule, now) ? skip(run, "frozen", now) : run;
}

/** A skipped run, queued as if it were new. It takes its turn, since skipping it for overlap would lose it again. */
function afresh(skipped: Run, { member, cause }: Turn, schedule: Schedule, now: number): Run {
  const { id, salt, created_at, attempt } = skipped;
  const fresh = followerRun(member, schedule, cause, now);
  // One that had run before its flow was run again keeps those attempts.
  if (attempt > 0) return following(followingAgain({ ...skipped, params: fresh.params }, {}, now), schedule);
  const serial = schedule.definition.overlap_policy !== "allow";
  return { ...fresh, id, salt, created_at, serial };
}
