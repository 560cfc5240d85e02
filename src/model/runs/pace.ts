// The numbers behind "ticks before jobs". next-action.ts has the rules that use most of them.

/** The most runs in one transaction. More would hold the locks, and the thread, for longer than a tick should wait. */
export const BATCH = 1000;

/** Ticks are planned this far ahead, so that at a tick only the commit is left to do. */
export const HORIZON_MS = 4000;

/** How often the cursors are read. It is a little under the loop's poll of a second, which may come early. */
export const LOOK_EVERY_MS = 900;

/** A large batch of other work takes up to this long, so none is begun this close to a tick. */
export const IMMINENT_MS = 150;

/** So many results take only a few milliseconds to store, and may be stored however near a tick is. */
export const SMALL_BATCH = 50;

/** Even a small claim of catch-ups takes up to this long, so none is begun this close to a tick. */
export const SMALL_CLAIM_MS = 15;

/** A tick that an instance has no slot for is left this long to other instances, and then queued. */
export const LEAVE_TO_OTHERS_MS = 250;

/**
 * Queueing a tick costs a second transaction. An instance that can start this many at a time gets through a crowd of
 * ticks sooner without it, so it queues only those that are `OVERDUE_MS` late.
 */
export const AMPLE_ROOM = 32;
export const OVERDUE_MS = 5000;

/** Storing results would slow a crowd of ticks down, so a worker keeps them this long while it is starting some. */
export const RESULT_WAIT_MS = 250;

/**
 * With this many results still to store, a worker takes only ticks and alerts. A longer queue of results would hold up a
 * tick, which waits for its schedule's last one.
 */
export const MOST_UNSTORED = 2 * BATCH;

/** A commit can outlast a short run, so a worker claims as many of those ahead as it can start in this time. */
export const AHEAD_MS = 30;

/** A run that was claimed ahead and hasn't started in this time goes back, for another instance to take. */
export const HAND_BACK_MS = 100;

/** No more are claimed ahead of the slots at a time, except in a crowd. */
export const MOST_AHEAD = 2 * BATCH;

/** This many ticks at one moment are a crowd, which is stored before that moment. Fewer take only a few milliseconds. */
export const CROWD = 200;

/** A crowd is begun this much earlier than it needs, since its timer may be late. */
export const SLACK_MS = 20;

/** A crowd holds its locks, and on SQLite the database, for no longer than this before its tick. */
export const EARLIEST_MS = 600;

/** The most ticks that are stored early. A fast machine could store more, but they would wait too long for a slot. */
export const MOST_EARLY = 16 * BATCH;
