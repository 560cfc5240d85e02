export type Cancel = () => void;

/** All time comes from here, so that a test can move it. */
export interface Clock {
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
