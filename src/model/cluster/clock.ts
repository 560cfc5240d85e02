export type Cancel = () => void;

/** All time comes from here, so that a test can move it. */
export interface Clock {
  /** Set if it moves only once all work has ended, so that no work may wait for it while holding a lock. */
  readonly by_hand?: true;
  /** The time that decides what is due, in epoch milliseconds. */
  now(): number;
  /** Elapsed milliseconds, which no correction of the clock disturbs. */
  elapsed(): number;
  /** Calls back after `ms`, however long that is. */
  after(ms: number, callback: () => void): Cancel;
  /** The same, for a look around that nothing is known to depend on: a test's clock need not stop for it. */
  poll(ms: number, callback: () => void): Cancel;
}

// Past this, setTimeout overflows and fires at once.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

function after(ms: number, callback: () => void): Cancel {
  let timer: NodeJS.Timeout;
  const wait = (left: number): void => {
    timer =
      left > LONGEST_TIMER_MS
        ? setTimeout(wait, LONGEST_TIMER_MS, left - LONGEST_TIMER_MS)
        : setTimeout(callback, Math.max(0, left));
  };
  wait(ms);
  return () => clearTimeout(timer);
}

export const systemClock: Clock = { now: () => Date.now(), elapsed: () => performance.now(), after, poll: after };

export interface FollowedClock extends Clock {
  set(now: number): void;
}

/**
 * The database's time, on a host that only hears it now and then. The host's own clock may be set back, and the elapsed
 * one stands still while the host sleeps, so it goes by whichever has gone further.
 */
export function followedClock(): FollowedClock {
  let [by_wall, by_elapsed] = [0, Date.now() - performance.now()];
  return {
    ...systemClock,
    now: () => Math.floor(Math.max(Date.now() + by_wall, performance.now() + by_elapsed)),
    set(now) {
      [by_wall, by_elapsed] = [now - Date.now(), now - performance.now()];
    },
  };
}
