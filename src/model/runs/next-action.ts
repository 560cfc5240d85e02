// What an instance does next. Its loop works in rounds, and does each action at most once in a round, so that no kind
// of work can starve another of the loop's time.

import { LANES, type Lane } from "./lanes.ts";
import {
  AMPLE_ROOM,
  BATCH,
  HORIZON_MS,
  IMMINENT_MS,
  LEAVE_TO_OTHERS_MS,
  LOOK_EVERY_MS,
  OVERDUE_MS,
  SMALL_BATCH,
  SMALL_CLAIM_MS,
} from "./pace.ts";

/** What an instance has planned. A time is Infinity if there is no such thing. */
export interface Outlook {
  /** When the first planned tick is due. */
  tick_at: number;
  /** The first tick that it has heard of, and whose cursor it has not read. */
  unread_at: number;
  since_look_ms: number;
  /** It has read cursors that it has yet to plan. Any of them may be due. */
  planning: boolean;
  /** Some schedules are far behind, and their missed ticks have yet to be stored. */
  far_behind: boolean;
}

export interface LaneState {
  /** When its first queued run may start. */
  ready_at: number;
  /** How many of its runs could be claimed now. */
  room: number;
  /** How many it has claimed ahead of the slots. Their room will be free again in a moment. */
  claimed_ahead: number;
}

export interface WorkState extends Outlook {
  now: number;
  /** When to begin storing the first planned ticks, if they are a crowd. */
  crowd_at: number;
  /** Null for a loop that starts nothing, and only queues ticks for agents. */
  lanes: Record<Lane, LaneState> | null;
}

/** An action that is named after a lane claims runs from that lane's queue. */
export type Action =
  { do: Lane | "look" | "crowd" | "catch_up" } | { do: "commit"; most: number } | { do: "wait"; until: number | null };

export const isImminent = (tick_at: number, now: number): boolean => tick_at <= now + IMMINENT_MS;

/** How many results to store in one transaction, so that it ends before the next tick. */
export const resultsToStore = (tick_at: number, now: number): number =>
  now < tick_at && isImminent(tick_at, now)
    ? Math.max(SMALL_BATCH, Math.floor((BATCH * (tick_at - now)) / IMMINENT_MS))
    : BATCH;

/** `done` has the actions of this round so far. `wait` ends the round. */
export function nextAction(state: WorkState, done: ReadonlySet<Action["do"]>): Action {
  const { now, planning, far_behind, tick_at } = state;
  const mayClaim = (lane: Lane): boolean => !done.has(lane) && claimAt(state, lane) <= now;

  if (mayClaim("ticks")) return { do: "ticks" };
  const most = done.has("commit") ? 0 : ticksToCommit(state);
  if (most > 0) return { do: "commit", most };
  if (!done.has("look") && shouldLook(state, done.has("commit"))) return { do: "look" };
  if (mayClaim("alerts")) return { do: "alerts" };
  // Other work between the chunks of planning could hold up the last of them for seconds.
  if (planning) return { do: "wait", until: now };
  const crowd_at = crowdAt(state);
  if (!done.has("crowd") && crowd_at <= now) return { do: "crowd" };
  const lane = LANES.find(mayClaim);
  if (lane) return { do: lane };
  const catches_up = far_behind && !isImminent(tick_at, now);
  if (catches_up && !done.has("catch_up")) return { do: "catch_up" };

  const commit_at = tick_at <= now && roomForNewTicks(state) === 0 ? queueAt(state) : tick_at;
  const claims_at = LANES.map((lane) => claimAt(state, lane));
  const until = Math.min(catches_up ? now : commit_at, crowd_at, state.unread_at, ...claims_at);
  return { do: "wait", until: Number.isFinite(until) ? until : null };
}

/** Whether ticks are due that the instance has yet to commit, or could start. */
export const ticksGoFirst = (state: WorkState): boolean =>
  state.tick_at <= state.now || claimAt(state, "ticks") <= state.now;

/** Infinity for a lane that is full or must let ticks go first: the end of a run, or of those ticks, wakes the loop. */
function claimAt(state: WorkState, lane: Lane): number {
  if (!state.lanes) return Number.POSITIVE_INFINITY;
  const { ready_at, room } = state.lanes[lane];
  const too_near = (lane === "catch_ups" || lane === "before_ticks") && state.tick_at <= state.now + SMALL_CLAIM_MS;
  const yields = too_near || (lane !== "ticks" && lane !== "alerts" && ticksGoFirst(state));
  return ready_at <= state.now && (room === 0 || yields) ? Number.POSITIVE_INFINITY : ready_at;
}

/** The loop does nothing else from then until the crowd's tick, so no other tick may be due before it. */
function crowdAt({ now, crowd_at, tick_at, unread_at, lanes }: WorkState): number {
  const is_next = lanes !== null && now < tick_at && tick_at <= Math.min(unread_at, lanes.ticks.ready_at);
  return is_next ? crowd_at : Number.POSITIVE_INFINITY;
}

/** New ticks may not start before older ones that wait in the queue. */
const roomForNewTicks = ({ lanes, now }: WorkState): number =>
  !lanes ? BATCH : lanes.ticks.ready_at <= now ? 0 : lanes.ticks.room;

/** Those that there is no room for are queued by the commit. */
function ticksToCommit(state: WorkState): number {
  if (state.now < state.tick_at) return 0;
  return state.now >= queueAt(state) ? BATCH : Math.min(roomForNewTicks(state), BATCH);
}

/** From when the first planned ticks are committed even with no room for them. */
function queueAt(state: WorkState): number {
  const ample = roomForNewTicks(state) + (state.lanes?.ticks.claimed_ahead ?? 0) >= AMPLE_ROOM;
  return state.tick_at + (ample ? OVERDUE_MS : LEAVE_TO_OTHERS_MS);
}

function shouldLook({ now, tick_at, unread_at, since_look_ms, planning }: WorkState, committing: boolean): boolean {
  // The plans are about to run out, so the next seconds' ticks need the time more than those at hand.
  if (since_look_ms > HORIZON_MS - LOOK_EVERY_MS) return true;
  if (committing) return false;
  if (planning || unread_at <= now) return true;
  return (since_look_ms >= LOOK_EVERY_MS || unread_at <= now + LOOK_EVERY_MS) && !isImminent(tick_at, now);
}
